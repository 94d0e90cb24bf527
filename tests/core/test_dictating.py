import pytest

from tests.support.replay import Replay
from voice_agent.domain import effects as fx
from voice_agent.domain import events as ev
from voice_agent.domain.agents import AgentState
from voice_agent.domain.intents import Intent, Route, Speaker

RETRY = "Add a retry to the upload."
LONG = " ".join(f"Check that rule number {number} holds for every order." for number in range(6))
LLM = ev.LlmChanged(available=True, label="A model")


@pytest.fixture
def talk():
    return Replay()


def finish(talk, kind, text):
    talk.post(ev.JobDone(talk.given(kind)[-1].job, text))
    talk.listen()


def test_dictation_shows_at_once_and_settles_on_the_accurate_words(talk):
    talk.say("Um, add a retry to the up load.", accurate="Um, add a retry to the upload.")
    drafts = [(each["text"], each["settled"]) for each in talk.published("draft")]
    assert drafts == [("Add a retry to the up load.", False), (RETRY, True)]
    assert talk.cues == {fx.Cue.POP: 1}


@pytest.mark.parametrize("pause_s", [0.8, 3])
def test_scratch_that_takes_back_only_the_last_sentence(talk, pause_s):
    for sentence in (RETRY, "Log each failure.", "Delete the old logs."):
        talk.say(sentence, pause_s=pause_s)
    for words in ("Scratch that.", "Send it.", "Yes."):
        talk.say(words)
    assert talk.sent == [f"{RETRY} Log each failure."]


def test_a_sentence_that_broke_off_waits_in_silence_for_the_rest(talk):
    talk.start_turn()
    talk.say("Rename the")
    talk.post(ev.StepTaken("shop", "running the tests"))
    talk.wait(20)
    assert talk.conversation.view().waiting_for_rest == "Rename the"
    assert talk.said == []
    talk.say("billing module.", Route.UNCLEAR)
    assert (talk.draft, talk.sent) == ("Rename the billing module.", [])
    assert talk.given(fx.Settle)[-1].utterances == (1, 2)
    assert talk.conversation.view().waiting_for_rest == ""


def test_an_aside_does_not_finish_a_broken_sentence(talk):
    talk.say("Rename the")
    talk.say("Sweetie, put your shoes on.", Route.ASIDE)
    talk.say("billing module.")
    assert talk.draft == "Rename the billing module."


def test_a_broken_sentence_stands_after_two_minutes(talk):
    talk.say("Rename the")
    talk.wait(121)
    view = talk.conversation.view()
    assert (view.draft.text, view.waiting_for_rest) == ("Rename the", "")


def test_an_answer_word_right_after_a_broken_sentence_is_its_next_word(talk):
    talk.say("Change the button label to", pause_s=0.6)
    talk.say("yes.")
    assert talk.draft == "Change the button label to yes."


def test_utterances_apply_in_spoken_order_whichever_result_is_first():
    delays = iter([3.0])
    talk = Replay(delay=lambda: next(delays, 0.05))
    talk.say(RETRY, pause_s=1.6)
    talk.say("Scratch that.")
    assert talk.draft == ""
    assert [each["route"] for each in talk.published("heard")] == ["dictation", "scratch"]


def test_a_command_misheard_by_the_quick_recogniser_still_works(talk):
    talk.say(RETRY)
    talk.say("Scratched hat.", accurate="Scratch that.")
    assert talk.draft == ""


@pytest.mark.parametrize("words", ["Bring it back.", "Scratch that."])
def test_start_over_can_be_undone(talk, words):
    talk.say(RETRY)
    talk.say("Start over.")
    assert talk.draft == ""
    talk.say(words)
    assert talk.draft == RETRY


def test_read_back_waits_for_the_accurate_words():
    talk = Replay(delay=lambda: 0.4)
    talk.say("Add a read try.", accurate=RETRY, pause_s=0.5)
    talk.say("Read it back.", pause_s=8)
    assert talk.said == [RETRY]


def test_a_common_correction_needs_no_model(talk):
    talk.say("Store the orders in SQLite.")
    talk.say("Actually, make it Postgres.", Route.EDIT)
    assert talk.draft == "Store the orders in Postgres."


def test_an_edit_that_nothing_understands_is_kept_in_the_persons_words(talk):
    talk.post(LLM)
    talk.say(RETRY)
    talk.say("Word that more gently.", Route.EDIT)
    assert not talk.conversation.view().draft.settled
    talk.post(ev.JobFailed(talk.given(fx.Rewrite)[0].job, "The model did not answer."))
    talk.listen()
    assert talk.draft == f"{RETRY} Word that more gently."
    assert talk.conversation.view().draft.settled
    assert talk.said == ["The model did not answer."]


def test_a_late_rewrite_cannot_restore_scratched_text(talk):
    talk.post(LLM)
    talk.say(RETRY)
    talk.say("Word that more gently.", Route.EDIT)
    talk.say("Start over.")
    finish(talk, fx.Rewrite, "Please add a retry to the upload.")
    assert talk.draft == ""


@pytest.mark.parametrize(
    ("rewrite", "accepted"),
    [
        (f"{LONG}\nDo not touch the migrations.", True),
        (LONG, False),
        ("I am an AI assistant that tidies dictated prompts. How can I help?", False),
    ],
)
def test_a_tidy_up_is_sent_only_if_it_is_faithful(talk, rewrite, accepted):
    dictated = f"{LONG} And do not touch the migrations."
    talk.post(LLM)
    talk.say(dictated)
    talk.say("Send it.")
    finish(talk, fx.Rewrite, rewrite)
    talk.say("Yes.")
    assert talk.sent == [rewrite if accepted else dictated]
    assert len(talk.given(fx.Rewrite)) == 1


def test_an_outage_is_announced_once_and_costs_no_words(talk):
    talk.post(LLM)
    talk.say(RETRY)
    for edit in ("Word that more gently.", "Soften the tone a bit."):
        talk.say(edit, Route.EDIT)
        talk.post(ev.JobFailed(talk.given(fx.Rewrite)[-1].job, "The model can't be reached."))
        talk.listen()
    assert talk.times_said("can't be reached") == 1
    assert Replay(session=talk.conversation.snapshot()).draft == talk.draft
    talk.start_turn()
    talk.say("Stop.")
    assert talk.agents["shop"].state is AgentState.READY


def test_editing_by_hand_keeps_what_was_dictated_meanwhile(talk):
    talk.say(RETRY)
    talk.say("Log each failure.")
    talk.post(ev.DraftEdited("shop", RETRY, "Add three retries."))
    assert talk.draft == "Add three retries. Log each failure."


def test_typed_text_loses_its_escape_codes_and_nothing_else(talk):
    talk.tell("First line\n\tsecond \x1b[31mline ✓")
    assert talk.draft == "First line\n\tsecond line ✓"


def test_more_than_a_megabyte_is_refused(talk):
    talk.tell("word " * 300_000)
    assert (talk.draft, talk.times_said("1 megabyte")) == ("", 1)


def test_asides_are_dropped_and_never_saved_or_given_as_context(talk):
    talk.say("Sweetie, put your shoes on.", Route.ASIDE)
    talk.say(RETRY)
    assert (talk.draft, talk.cues[fx.Cue.BOTTLE]) == (RETRY, 1)
    assert "shoes" not in repr(talk.conversation.snapshot()) + repr(talk.given(fx.Classify)[-1])


def test_unclear_speech_on_the_topic_is_asked_about_on_return_to_it(talk):
    talk.say(RETRY)
    talk.say("The upload retry thing maybe twice.", Route.UNCLEAR)
    talk.say("The cat is on the table again.", Route.UNCLEAR)
    assert talk.said == []
    talk.say("Log each failure.")
    talk.say("Yes.")
    assert talk.draft == f"{RETRY} The upload retry thing maybe twice. Log each failure."
    assert talk.times_said("cat") == 0


def test_an_unclear_prohibition_is_always_asked_about(talk):
    talk.say("Don't push.", Route.UNCLEAR)
    talk.say("Yes.")
    assert talk.draft == "Don't push."


def test_two_equally_good_names_lead_to_a_choice():
    talk = Replay(delay=lambda: 0.1)
    talk.say("Fix user store dot pie.", pause_s=0.6)
    doubt = ev.Doubt("user store dot pie", ("user_store.py", "UserStore.py"))
    talk.post(ev.Settled(talk.given(fx.Settle)[0].job, "Fix user store dot pie.", doubts=(doubt,)))
    talk.listen()
    assert "1, the one with underscores. 2, the one that starts with a capital." in " ".join(talk.said)
    talk.say("The second one.")
    assert talk.draft == "Fix UserStore.py."


def test_a_correction_is_not_taken_for_the_rest_of_a_sentence(talk):
    talk.say("Cache the sessions in red is")
    talk.say("Change red is to Redis.", Route.EDIT)
    assert talk.draft == "Cache the sessions in Redis"
    assert talk.given(fx.LearnWord) == [fx.LearnWord("red is", "Redis")]


def test_another_voice_changes_nothing(talk):
    talk.say(RETRY)
    talk.start_turn()
    for words in ("Start over.", "Stop.", "Mute.", "Delete all the tests."):
        talk.say(words, speaker=Speaker.OTHER)
    assert (talk.draft, talk.said, talk.agents["shop"].interrupts) == (RETRY, [], 0)
    assert len(talk.given(fx.Classify)) == 1


def test_audio_is_let_go_and_memory_stays_flat_with_a_television_on(talk):
    for _ in range(700):
        talk.say("And now the weather.", speaker=Speaker.OTHER, pause_s=2)
    talk.wait(601)
    assert {clip for each in talk.given(fx.Forget) for clip in each.utterances} == set(range(1, 701))
    assert len(talk.conversation.view().remarks) == 100


@pytest.mark.parametrize(
    ("spoken", "merged"),
    [
        ([("Actually, make it Postgres.", Route.EDIT)], "Store the orders in Postgres and add two indexes."),
        ([("Start over.",), ("Store nothing.",)], "Store the orders in SQLite and add two indexes. Store nothing."),
    ],
)
def test_editing_by_hand_neither_doubles_nor_loses_what_speech_changed_meanwhile(talk, spoken, merged):
    opened = "Store the orders in SQLite and add an index."
    talk.say(opened)
    for words in spoken:
        talk.say(*words)
    talk.post(ev.DraftEdited("shop", opened, opened.replace("an index", "two indexes")))
    assert talk.draft == merged


def test_words_from_before_an_edit_by_hand_can_still_join_the_draft(talk):
    talk.say(RETRY)
    talk.say("Log each failure.", Route.ASIDE)
    talk.post(ev.DraftEdited("shop", RETRY, "Add two retries."))
    talk.say("That was for the prompt.")
    assert talk.draft == "Add two retries. Log each failure."


def test_a_sentence_that_broke_off_before_an_edit_by_hand_does_not_swallow_the_next(talk):
    talk.say("Rename the", pause_s=0.5)
    talk.post(ev.DraftEdited("shop", "Rename the", "Rename the module."))
    talk.listen()
    talk.say("Log each failure.")
    assert talk.draft == "Rename the module. Log each failure."


def test_a_scratched_edit_comes_back_as_an_edit(talk):
    talk.say("Store the orders in SQLite.")
    talk.say("Actually, make it Postgres.", Route.EDIT)
    talk.say("Scratch that.")
    assert talk.draft == "Store the orders in SQLite."
    talk.say("Bring it back.")
    assert talk.draft == "Store the orders in Postgres."


def test_each_scratch_takes_back_one_breath(talk):
    for sentence in (RETRY, "Log it.", "Delete all of the old logs once a week."):
        talk.say(sentence, pause_s=0.8)
    talk.listen()
    talk.say("Scratch that.")
    talk.say("Scratch that.")
    assert talk.draft == RETRY


def test_a_breathless_talker_is_not_transcribed_from_the_start_each_time(talk):
    for number in range(60):
        talk.say(f"and check rule {number} as well", pause_s=0.5)
    talk.listen()
    assert talk.draft == " ".join(f"and check rule {number} as well" for number in range(60))
    assert max(len(each.utterances) for each in talk.given(fx.Settle)) < 20


@pytest.mark.parametrize(
    ("lines", "draft"),
    [
        ([RETRY, "mute", "Log each failure.", "unmute", "Test it."], f"{RETRY} Test it."),
        ([RETRY, "mute", "My password is hunter two.", "stop", "mute"], RETRY),
        ([RETRY, "Log each failure.", "scratch that", "Test it.", "send it", "yes"], f"{RETRY} Test it."),
    ],
)
def test_lines_typed_all_at_once_apply_in_order(talk, lines, draft):
    for line in lines:
        talk.post(ev.Typed(line))
    talk.listen()
    assert (talk.draft, talk.sent) == (draft, [])


def test_stop_while_muted_does_not_let_earlier_speech_in():
    delays = iter(())
    talk = Replay(delay=lambda: next(delays, 0.05))
    talk.say("Mute.")
    delays = iter([5.0])
    talk.say("My password is hunter two.", pause_s=1)
    talk.say("Stop.", pause_s=10)
    assert "hunter" not in repr(talk.effects)


def test_the_keyboard_works_during_enrolment_which_ends_by_itself(talk):
    talk.say("Command, calibrate my voice.")
    talk.tell(RETRY)
    talk.end_turn()
    talk.wait(60)
    assert (talk.draft, talk.times_said("stopped calibrating"), talk.times_said("finished")) == (RETRY, 1, 1)


@pytest.mark.parametrize("pause_s", [0.35, 3])
@pytest.mark.parametrize(
    ("words", "draft"),
    [("Make it five attempts.", "Allow five attempts."), ("Scratch that.", "")],
)
def test_the_breath_before_a_correction_is_no_change_of_its_own(pause_s, words, draft):
    talk = Replay(classify=lambda text, _: Intent(Route.DICTATION if text.startswith("Allow") else Route.EDIT))
    talk.say("Allow three attempts.")
    talk.say("Actually.", pause_s=pause_s)
    talk.say(words)
    assert talk.draft == draft


def test_a_scratched_edit_by_hand_comes_back_without_doubling_the_draft(talk):
    talk.say(RETRY)
    talk.post(ev.DraftEdited("shop", RETRY, f"{RETRY} Be brief."))
    for words in ("Scratch that.", "Log each failure.", "Bring it back."):
        talk.say(words)
    assert talk.draft == f"{RETRY} Log each failure. Be brief."


def test_garbled_pieces_are_transcribed_as_one_even_across_a_long_pause(talk):
    talk.say("Here's one.", Route.ASIDE, confident=False, pause_s=2.4)
    talk.say("More than.", confident=False, pause_s=0.8)
    talk.say("Key doesn't.", Route.NO)
    assert talk.given(fx.Settle)[-1].utterances == (1, 2, 3)


@pytest.mark.parametrize("garbled", ["aside", "dictation"])
def test_a_clear_remark_after_a_long_pause_stays_apart_from_a_garbled_one(talk, garbled):
    talk.say("Sweetie, put your shoes on.", Route.ASIDE, confident=garbled != "aside", pause_s=2.5)
    talk.say(RETRY, confident=garbled != "dictation", pause_s=2.5)
    talk.say("Dinner is nearly ready, everyone.", Route.ASIDE)
    assert talk.draft == RETRY


@pytest.mark.parametrize(
    ("first", "second", "pause_s", "joined"),
    [
        ((RETRY, Route.DICTATION, True), ("please", Route.ASIDE, True), 0.6, True),
        ((RETRY, Route.DICTATION, True), ("Sweetie!", Route.ASIDE, True), 0.6, False),
        (("which lives in the depths of", Route.QUESTION, True), ("the parser.", Route.DICTATION, True), 0.8, True),
        (("And then she said.", Route.ASIDE, True), ("Go again.", None, False), 1.2, True),
        (("Not now, honey.", Route.ASIDE, True), (RETRY, Route.DICTATION, True), 1, False),
        ((RETRY, Route.DICTATION, True), ("But your shoes on, sweetie, we're leaving.", Route.ASIDE, True), 1, False),
        ((RETRY, Route.DICTATION, False), ("Dinner is nearly ready, everyone.", Route.ASIDE, True), 1, False),
        (("Plus the kids.", Route.ASIDE, True), ("Really like the dogs.", Route.UNCLEAR, True), 1, True),
        (("What a perfect", Route.ASIDE, True), ("ending to the day.", Route.DICTATION, True), 3, True),
        (("sweetie put your shoes on", Route.ASIDE, True), (RETRY, Route.DICTATION, True), 3, False),
        (("Come one, come all.", Route.ASIDE, True), ("The pirate is here now.", Route.ASIDE, True), 2, True),
        (("Come one, come all.", Route.ASIDE, True), ("The pirate is here now.", Route.ASIDE, True), 3, False),
        (("Open the tap room.", Route.UNCLEAR, False), (RETRY, Route.DICTATION, True), 2, True),
        ((RETRY, Route.DICTATION, True), ("The whole world.", Route.UNCLEAR, False), 2, False),
        ((RETRY, Route.DICTATION, False), ("Dinner is nearly ready, everyone.", Route.ASIDE, True), 2, False),
        (("Dinner is nearly ready, everyone.", Route.ASIDE, True), (RETRY, Route.DICTATION, False), 2, False),
    ],
)
def test_which_pieces_are_transcribed_as_one(talk, first, second, pause_s, joined):
    for text, route, confident in (first, second):
        talk.say(text, route, confident=confident, pause_s=pause_s)
    assert talk.given(fx.Settle)[-1].utterances == ((1, 2) if joined else (2,))


@pytest.mark.parametrize(("pause_s", "route"), [(1, Route.DICTATION), (1, Route.UNCLEAR), (2, Route.ASIDE)])
def test_a_word_to_a_child_stays_out_of_a_sentence_that_broke_off(talk, pause_s, route):
    talk.say("I'd like you to rename the", pause_s=pause_s)
    talk.say("Sit down, sweetie.", Route.ASIDE, pause_s=pause_s)
    talk.say("upload function.", route)
    assert talk.draft == "I'd like you to rename the upload function."
