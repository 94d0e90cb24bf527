import pytest

from tests.support.replay import Replay, agent_named
from voice_agent.domain import effects as fx
from voice_agent.domain import events as ev
from voice_agent.domain.agents import AgentState, Allow, CommandRun, Permission
from voice_agent.domain.intents import Act, Route, Speaker

RETRY = "Add a retry to the upload."
LONG_REPLY = "I added the retry to the upload client. " + "It backs off between attempts and logs each one. " * 12
LLM = ev.LlmChanged(available=True, label="A model")


@pytest.fixture
def talk():
    return Replay()


@pytest.fixture
def pair():
    return Replay(agents=("shop", "billing"))


def test_only_the_meaning_of_a_reply_is_spoken(talk):
    talk.end_turn("**Fixed** it in 3f2a9c81d. See https://example.com/pull/7.\n\n```py\nprint(1)\n```")
    talk.listen()
    [said] = talk.said
    assert said.startswith("Claude finished. Fixed it")
    assert not any(noise in said for noise in ("*", "`", "https", "3f2a9c81d", "print"))


@pytest.mark.parametrize(
    ("result", "spoken"),
    [(ev.JobDone, "It now retries."), (ev.JobFailed, "I added the retry to the upload client.")],
)
def test_a_long_reply_is_summarised_with_or_without_the_model(talk, result, spoken):
    talk.post(LLM)
    talk.end_turn(LONG_REPLY)
    talk.post(result(talk.given(fx.Summarise)[0].job, "It now retries."))
    talk.listen()
    assert talk.said[0].startswith(f"Claude finished. {spoken}")


def test_a_false_claim_leads_the_summary_and_holds_back_the_follow_up(talk):
    talk.start_turn()
    talk.say("When it finishes, commit the change.")
    talk.say("Yes.")
    talk.end_turn("All tests pass.", runs=(CommandRun("pytest | tail", 0, "=== 7 failed, 3 passed in 1.2s ==="),))
    talk.listen()
    lead = talk.said[-2].partition("Claude finished")[0]
    assert "7" in lead or "seven" in lead.lower()
    assert talk.sent == []
    assert "commit the change" in talk.draft.lower()


def test_a_follow_up_is_confirmed_now_and_sent_after_a_successful_finish(talk):
    talk.start_turn()
    talk.say("When it finishes, run the tests.")
    talk.say("Yes.")
    assert talk.sent == []
    talk.end_turn()
    talk.listen()
    assert [prompt.lower() for prompt in talk.sent] == ["run the tests"]


def test_follow_ups_are_listed_and_cancelled(talk):
    talk.start_turn()
    for words in ("When it finishes, run the tests.", "Yes.", "List the follow-ups."):
        talk.say(words)
    assert "run the tests" in talk.said[-1].lower()
    talk.say("Cancel the follow-ups.")
    talk.end_turn()
    talk.listen()
    assert talk.sent == []


def test_progress_is_spoken_only_when_the_step_changed_and_ends_with_a_failure(talk):
    talk.start_turn()
    talk.post(ev.StepTaken("shop", "running the tests"))
    talk.wait(11)
    assert talk.said == []
    talk.wait(60)
    talk.post(ev.StepTaken("shop", "editing the client"))
    talk.wait(5)
    talk.post(ev.StepTaken("shop", "reading the docs"))
    talk.post(ev.TurnFailed("shop", "hit a rate limit"))
    talk.wait(120)
    assert talk.said == ["Running the tests.", "Editing the client.", "Claude hit a rate limit."]


def test_stop_names_what_still_runs_and_carry_on_resumes(talk):
    talk.start_turn()
    talk.agents["shop"].background = "the dev server"
    talk.say("Stop.")
    assert talk.said == ["I interrupted Claude, but this is still running: the dev server."]
    talk.say("Carry on.")
    assert talk.sent == ["Carry on from where you were interrupted."]


def test_stop_skips_the_line_and_voids_the_yes_before_it():
    delays = iter(())
    talk = Replay(delay=lambda: next(delays, 0.05))
    talk.request(Permission("tests", "run the tests", "pytest", False))
    talk.listen()
    delays = iter([5.0])
    talk.say("Yes.", pause_s=1)
    talk.say("Stop.", pause_s=0.5)
    assert talk.agents["shop"].interrupts == 1
    talk.wait(10)
    assert talk.answers == []


def test_stop_over_a_read_back_only_silences_and_a_second_one_interrupts(talk):
    talk.start_turn()
    talk.say(RETRY * 5)
    talk.say("Read it back.", pause_s=1)
    talk.say("Stop.")
    assert talk.agents["shop"].interrupts == 0
    talk.say("Stop.")
    assert talk.agents["shop"].interrupts == 1


def test_muted_means_silence_and_then_one_catch_up(talk):
    talk.start_turn()
    talk.say("Mute.")
    heard_so_far = len(talk.published("heard"))
    talk.end_turn("The retry is in.")
    talk.request(Permission("tests", "run the tests", "pytest", False))
    for words in ("Yes.", "Stop.", "My bank password is hunter two."):
        talk.say(words)
    talk.say("Unmute.", speaker=Speaker.OTHER)
    talk.wait(100)
    assert (talk.said, talk.answers, talk.draft, len(talk.published("heard"))) == ([], [], "", heard_so_far)
    assert "hunter" not in repr(talk.effects) + repr(talk.conversation.view())
    talk.say("Unmute.", speaker=Speaker.UNSURE)
    assert talk.conversation.view().activity == "muted"
    talk.say("Please unmute and start listening again.")
    assert talk.said[1:] == ["Unmuted. Claude finished. The retry is in.", "Claude wants to run the tests. Allow it?"]
    talk.say("Yes.")
    assert talk.answers == [("tests", Allow())]


def test_speech_waits_for_the_earbuds_and_replays_on_their_return(talk):
    talk.end_turn("The retry is in. It backs off.")
    talk.wait(1)
    talk.post(ev.OutputChanged(available=False))
    spoken = len(talk.given(fx.Speak))
    talk.wait(60)
    assert len(talk.given(fx.Speak)) == spoken
    talk.post(ev.OutputChanged(available=True))
    talk.listen()
    assert talk.said[-1] == "You're back. Claude finished. The retry is in. It backs off."


def test_a_side_question_is_answered_as_it_arrives_and_can_be_used(talk):
    talk.post(LLM)
    talk.say(RETRY)
    talk.say("What is a sensible number of retries?", Route.QUESTION, pause_s=8)
    [research] = talk.given(fx.Research)
    assert (talk.said, research.background.draft) == (["One sec."], RETRY)
    talk.post(ev.JobSaid(research.job, "Three is usual."))
    talk.listen()
    assert (talk.said[-1], talk.draft) == ("Three is usual.", RETRY)
    talk.say("Use that.")
    talk.post(ev.JobFailed(talk.given(fx.Rewrite)[0].job, "The model did not answer."))
    assert talk.draft == f"{RETRY} Three is usual."


def test_each_agent_has_its_own_draft(pair):
    for words in (RETRY, "Switch to billing.", "Round the totals.", "Send it.", "Yes.", "Switch to shop."):
        pair.say(words)
    assert (pair.agents["billing"].prompts, pair.agents["shop"].prompts) == (["Round the totals."], [])
    assert pair.draft == RETRY


def test_telling_another_agent_is_confirmed_and_a_no_keeps_the_words(pair):
    pair.say("Tell billing to rerun the tests.")
    assert pair.said[-1].endswith("Send it to billing?")
    pair.say("No.")
    pair.say("Switch to billing.")
    assert (pair.sent, pair.draft.lower()) == ([], "rerun the tests")


def test_a_yes_cannot_reach_an_agent_that_took_anothers_place(talk):
    talk.say(RETRY)
    talk.say("Send it.")
    talk.post(ev.AgentListChanged((agent_named("billing"),)))
    talk.post(ev.AgentChanged("billing", AgentState.READY))
    talk.say("Yes.")
    assert (talk.given(fx.Deliver), talk.draft) == ([], RETRY)


def test_unguarded_modes_need_i_am_sure(talk):
    talk.say("Command, permission mode bypass.")
    talk.say("Yes.")
    assert talk.given(fx.RunCommand) == []
    talk.say("Yes, I'm sure.")
    assert [order.intent.act for order in talk.given(fx.RunCommand)] == [Act.SET_MODE]


def preview(talk, text="Undo the agent's changes to poem"):
    talk.post(ev.JobDone(talk.given(fx.RunCommand)[-1].job, text))
    talk.listen()


def carried_out(talk):
    return [order.intent.act for order in talk.given(fx.RunCommand) if not order.preview]


@pytest.mark.parametrize(
    ("words", "act"),
    [
        ("Undo that turn.", Act.UNDO_TURN),
        ("Undo the whole turn.", Act.UNDO_WHOLE_TURN),
        ("Undo those too.", Act.UNDO_WHOLE_TURN),
        ("Redo that turn.", Act.REDO_TURN),
    ],
)
def test_undo_names_the_files_and_needs_i_am_sure(talk, words, act):
    talk.say(words)
    talk.say("Yes, I'm sure.")
    preview(talk)
    assert "changes to poem?" in talk.said[-1]
    talk.say("Yes.")
    assert carried_out(talk) == []
    talk.say("Yes, I'm sure.")
    assert carried_out(talk) == [act]


def test_the_whole_turn_can_be_asked_for_at_the_undo_question(talk):
    for words in ("Undo that turn.", "Undo the whole turn."):
        talk.say(words)
        preview(talk)
    talk.say("Yes, I'm sure.")
    assert carried_out(talk) == [Act.UNDO_WHOLE_TURN]


def test_a_preview_that_a_new_turn_overtook_asks_nothing(talk):
    talk.say("Undo that turn.")
    talk.start_turn()
    preview(talk)
    talk.say("Yes, I'm sure.")
    assert carried_out(talk) == []


def test_the_undo_question_names_its_agent_among_several(pair):
    pair.say("Undo that turn.")
    preview(pair)
    assert "shop" in pair.said[-1].lower()


def test_a_slash_command_is_confirmed_like_a_prompt(talk):
    talk.say("Run slash compact.")
    assert talk.given(fx.Deliver) == []
    talk.say("Yes.")
    assert [(each.text, each.slash_command) for each in talk.given(fx.Deliver)] == [("/compact", True)]


@pytest.mark.parametrize("wait_s", [0, 0.3, 5])
def test_carry_on_works_however_soon_it_follows_stop(talk, wait_s):
    talk.start_turn()
    talk.post(ev.Typed("stop"))
    talk.wait(wait_s)
    talk.tell("carry on")
    assert talk.sent == ["Carry on from where you were interrupted."]


@pytest.mark.parametrize("spoken", [["What were you saying?"], ["Hang on.", "Go ahead."]])
def test_words_about_our_speech_do_not_set_a_stopped_agent_going(talk, spoken):
    talk.start_turn()
    for words in ("Stop.", *spoken):
        talk.say(words)
    assert talk.sent == []


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Tell billing to rerun the tests", "and fix what fails"),
        ("Tell billing to", "rerun the tests and fix what fails"),
    ],
)
def test_a_prompt_for_another_agent_may_take_two_breaths(pair, first, second):
    pair.say(first, pause_s=0.8)
    pair.say(second)
    pair.say("Yes.")
    assert (pair.agents["billing"].prompts, pair.draft) == (["rerun the tests and fix what fails"], "")


def test_a_follow_up_confirmed_behind_a_waiting_prompt_depends_on_that_prompts_turn(talk):
    talk.start_turn()
    for words in (RETRY, "Send it.", "Yes.", "When it finishes, commit the change.", "Yes."):
        talk.say(words)
    talk.end_turn()
    talk.listen()
    talk.post(ev.TurnFailed("shop", "hit a rate limit"))
    talk.set_state(AgentState.READY)
    talk.listen()
    assert (talk.sent, talk.draft) == ([RETRY], "commit the change")


def test_an_update_is_not_started_over_and_over_against_a_television(talk):
    talk.start_turn()
    talk.post(ev.StepTaken("shop", "running the unit tests of the upload client"))
    for _ in range(60):
        talk.say("And now the weather.", speaker=Speaker.OTHER, pause_s=0.8)
    assert 1 <= talk.times_said("Running") <= 3


def test_stop_never_claims_that_nothing_is_running_while_others_work():
    talk = Replay(agents=("shop", "billing", "docs"))
    talk.start_turn(agent="billing")
    talk.start_turn(agent="docs")
    talk.say("Stop.")
    assert talk.said == ["I stopped nothing. Still working: billing and docs. Say: stop billing, or stop everyone."]
    talk.say("Stop everyone.")
    assert [agent.interrupts for agent in talk.agents.values()] == [0, 1, 1]


def test_a_guessed_carry_on_is_confirmed_first(talk):
    talk.start_turn()
    talk.say("Stop.")
    talk.say("Onwards and upwards, my friend.", Route.GO_ON)
    assert (talk.sent, talk.said[-1]) == ([], "Tell Claude to carry on?")
