from dataclasses import replace

import pytest

from tests.support.replay import Replay, agent_named
from voice_agent.domain import effects as fx
from voice_agent.domain import events as ev
from voice_agent.domain.agents import AgentState, Allow, Choice, Deny, Option, Permission, Picks, Plan, Poll, Trust
from voice_agent.domain.intents import Intent, Route, Speaker
from voice_agent.domain.session import SavedAgent, SavedPrompt, SavedSession

RETRY = "Add a retry to the upload."
TESTS = Permission("tests", "run the tests", "pytest", destructive=False)
LINT = Permission("lint", "run the linter", "ruff check", destructive=False)
PUSH = Permission("push", "push to origin", "git push", destructive=True)
PLAN = Plan("plan", "# Plan\n\n1. Add a cache.\n2. Test it.")
DATABASE = Poll("Which database?", (Option("Postgres"), Option("MySQL"), Option("Redis")))


@pytest.fixture
def talk():
    return Replay()


@pytest.fixture
def confirming(talk):
    talk.say(RETRY)
    talk.say("Send it.")
    return talk


def asked(talk, request, agent="shop"):
    talk.request(request, agent)
    talk.listen()
    return talk


def test_a_draft_is_sent_once_and_only_after_yes(confirming):
    assert (confirming.said, confirming.sent) == ([f"{RETRY} Send it to Claude?"], [])
    confirming.say("Yes.")
    confirming.say("Yes.")
    assert (confirming.sent, confirming.draft, confirming.cues[fx.Cue.GLASS]) == ([RETRY], "", 1)
    assert [each["kind"] for each in confirming.published("asking")] == ["send", None]


@pytest.mark.parametrize("words", ["No.", "Not yet.", "Cancel.", "Log each failure."])
def test_anything_but_yes_cancels_the_question_and_keeps_the_draft(confirming, words):
    confirming.say(words)
    confirming.say("Yes.")
    assert confirming.sent == []
    assert confirming.draft.startswith(RETRY)


@pytest.mark.parametrize("words", ["Wait, no.", "Hang on.", "Stop.", "But use a backoff.", "Mute."])
def test_words_within_the_breath_gap_take_a_yes_back(confirming, words):
    confirming.say("Yes.", pause_s=0.6)
    confirming.say(words)
    assert confirming.sent == []


def test_a_cough_does_not_take_a_yes_back_nor_hide_a_no(talk):
    asked(talk, TESTS).say("Yes.", pause_s=0.4)
    talk.say("")
    asked(talk, LINT).say("Yes.", pause_s=0.4)
    talk.say("", pause_s=0.4)
    talk.say("No.")
    assert talk.answers == [("tests", Allow()), ("lint", Deny())]


def test_a_yes_that_began_before_the_question_ended_does_not_count(talk):
    talk.request(TESTS)
    talk.wait(0.5)
    talk.say("Yes.")
    assert talk.answers == []
    talk.say("Yes.")
    assert talk.answers == [("tests", Allow())]


def test_a_late_bare_yes_is_asked_again(talk):
    asked(talk, TESTS).wait(12)
    talk.say("Yes.")
    assert (talk.answers, talk.said[-1]) == ([], "Just to check. Claude is waiting to run the tests. Allow it?")
    talk.say("Yes.")
    assert (talk.answers, talk.said[-1]) == ([("tests", Allow())], "Allowed.")


@pytest.mark.parametrize("between", [{"route": Route.ASIDE}, {"speaker": Speaker.OTHER}])
def test_a_bare_yes_does_not_reach_across_other_talk(talk, between):
    asked(talk, TESTS).say("Can I have a biscuit?", **between)
    talk.say("Yes.")
    assert talk.answers == []


@pytest.mark.parametrize("answer", [lambda talk: talk.say("Allow it."), lambda talk: talk.tell("yes")])
def test_a_typed_or_named_answer_counts_while_the_question_is_open(talk, answer):
    asked(talk, TESTS).wait(20)
    answer(talk)
    assert talk.answers == [("tests", Allow())]


def test_naming_another_act_is_not_consent(confirming):
    confirming.say("Allow it.")
    assert confirming.sent == []


def test_a_key_answers_only_the_question_that_was_showing(talk):
    talk.request(TESTS)
    showing = talk.conversation.view().question.id
    talk.withdraw("tests")
    asked(talk, LINT).post(ev.KeyPressed(Intent(Route.YES), seen=showing))
    talk.listen()
    assert talk.answers == []
    talk.post(ev.KeyPressed(Intent(Route.YES), seen=talk.conversation.view().question.id))
    talk.listen()
    assert talk.answers == [("lint", Allow())]


def test_a_yes_to_a_request_that_was_replaced_allows_nothing(talk):
    asked(talk, TESTS).say("Yes.", pause_s=0.4)
    talk.withdraw("tests")
    asked(talk, LINT)
    assert talk.answers == []
    assert talk.said[-1] == "Claude wants to run the linter. Allow it?"


def test_only_the_enrolled_voice_approves_and_only_when_sure(talk):
    asked(talk, PUSH)
    talk.say("Yes, I'm sure.", speaker=Speaker.OTHER)
    talk.say("Yes, I'm sure.", speaker=Speaker.UNSURE)
    assert talk.said[-1] == "I couldn't tell that was you. Say: yes, I'm sure, go ahead and allow it."
    talk.say("Yes.")
    talk.say("Yes, I'm sure.", confident=False)
    assert talk.answers == []
    talk.say("Yes, I'm sure, go ahead and allow it.")
    assert talk.answers == [("push", Allow())]


def test_a_destructive_yes_has_a_longer_breath_gap(talk):
    asked(talk, PUSH).say("Yes, I'm sure.", pause_s=1.0)
    talk.say("No.")
    assert talk.answers == [("push", Deny())]


def test_an_unsure_voice_may_deny_with_a_reason(talk):
    asked(talk, TESTS).say("No, use PM PM instead.", accurate="No, use pnpm instead.", speaker=Speaker.UNSURE)
    [(_, answer)] = talk.answers
    assert isinstance(answer, Deny)
    assert "pnpm instead" in answer.message


def test_when_the_speaker_model_fails_consent_is_typed(talk):
    talk.post(ev.EnrolmentChanged("broken"))
    asked(talk, TESTS).say("Yes.", speaker=Speaker.UNSURE)
    assert "type the answer" in talk.said[-1]
    talk.tell("yes")
    assert talk.answers == [("tests", Allow())]


def test_the_exact_command_is_read_and_the_question_asked_again(talk):
    asked(talk, TESTS).say("What's the exact command?")
    talk.say("Yes.")
    assert talk.said[1:] == ["pytest", "Claude is waiting to run the tests. Allow it?", "Allowed."]


def test_an_unanswered_request_is_recalled_less_and_less_often(talk):
    asked(talk, TESTS).wait(110)
    assert talk.times_said("is waiting") == 3
    talk.wait(3600)
    assert 6 < talk.times_said("is waiting") < 16


def test_a_request_waits_for_dictation_but_not_for_a_television(talk):
    talk.say(RETRY, pause_s=0.4)
    talk.request(TESTS)
    talk.say("Log each failure.", pause_s=0.5)
    assert talk.said == []
    talk.say("And now " + "more of the weather " * 10, speaker=Speaker.OTHER, pause_s=0.3)
    assert talk.times_said("Allow it?") == 1


def test_two_agents_are_named_and_one_yes_answers_one():
    talk = Replay(agents=("shop", "billing"))
    talk.request(TESTS, "billing")
    asked(talk, LINT, "shop").say("Yes.")
    assert talk.agents["billing"].answers == [("tests", Allow())]
    assert talk.agents["shop"].answers == []
    assert talk.said == [
        "billing wants to run the tests. Allow it?",
        "billing: Allowed.",
        "shop wants to run the linter. Allow it?",
    ]


def test_a_yes_after_another_agents_result_is_not_for_the_request():
    talk = Replay(agents=("shop", "billing"))
    asked(talk, TESTS).end_turn("Shall I deploy it?", "billing")
    talk.wait(13)
    assert talk.said[-1] == "billing finished. Shall I deploy it?"
    talk.say("Yes.")
    assert talk.answers == []


@pytest.mark.parametrize(
    ("words", "picked"), [("The second one.", "MySQL"), ("Redis.", "Redis"), ("None, use SQLite.", "use SQLite")]
)
def test_a_choice_is_read_out_and_picked(talk, words, picked):
    asked(talk, Choice("db", (DATABASE,))).say(words)
    assert talk.said == ["Claude asks: Which database? 1, Postgres. 2, MySQL. 3, Redis.", "Got it."]
    assert (talk.answers, talk.draft) == ([("db", Picks(((picked,),)))], "")


def test_several_polls_are_asked_in_turn(talk):
    checks = Poll("Which checks?", (Option("Lint"), Option("Types"), Option("Tests")), multiple=True)
    asked(talk, Choice("setup", (DATABASE, checks))).say("Postgres.")
    talk.say("One and three.")
    assert talk.answers == [("setup", Picks((("Postgres",), ("Lint", "Tests"))))]


@pytest.mark.parametrize(("words", "answer"), [("Yes.", Allow()), ("Skip the cache.", Deny("Skip the cache."))])
def test_a_plan_is_approved_or_sent_back(talk, words, answer):
    asked(talk, PLAN).say(words)
    assert talk.answers == [("plan", answer)]


def test_a_folder_is_trusted_only_on_i_am_sure(talk, tmp_path):
    asked(talk, Trust("trust", tmp_path / "shop")).say("Yes.")
    assert "the folder shop" in talk.said[0]
    assert talk.answers == []
    talk.say("Yes, I'm sure.")
    assert talk.answers == [("trust", Allow())]


def test_a_failed_send_is_spoken_and_keeps_the_draft(confirming):
    confirming.agents["shop"].refusal = "Claude did not take the prompt."
    confirming.say("Yes.")
    assert (confirming.draft, confirming.cues[fx.Cue.GLASS]) == (RETRY, 0)
    assert confirming.said[-1] == "Claude did not take the prompt. Your draft is kept."


def test_a_busy_agent_gets_the_prompt_when_its_turn_ends(confirming):
    confirming.start_turn()
    confirming.say("Yes.")
    assert (confirming.sent, confirming.times_said("is busy")) == ([], 1)
    confirming.end_turn()
    confirming.listen()
    assert confirming.sent == [RETRY]


def test_send_it_now_interrupts_first(talk):
    talk.start_turn()
    for words in (RETRY, "Send it now.", "Yes."):
        talk.say(words)
    assert (talk.agents["shop"].interrupts, talk.sent) == (1, [RETRY])


def test_stop_does_not_release_a_waiting_prompt(confirming):
    confirming.start_turn()
    confirming.say("Yes.")
    confirming.say("Stop.")
    assert (confirming.sent, confirming.draft) == ([], RETRY)


def test_a_dead_agent_leaves_the_prompt_in_the_draft(confirming):
    confirming.set_state(AgentState.STOPPED)
    confirming.say("Yes.")
    assert (confirming.draft, confirming.times_said("not running")) == (RETRY, 1)


def test_a_restart_asks_again_and_never_consents(confirming):
    confirming.say("Yes.", pause_s=0.5)
    again = Replay(session=confirming.conversation.snapshot())
    again.wait(60)
    assert (again.sent, again.said) == ([], [f"{RETRY} Send it to Claude?"])


@pytest.mark.parametrize("arrived", [True, False])
def test_a_send_cut_short_by_a_crash_is_never_repeated(confirming, arrived):
    confirming.say("Yes.", pause_s=0.72)
    assert (len(confirming.given(fx.Deliver)), confirming.sent) == (1, [])
    again = Replay(session=confirming.conversation.snapshot())
    again.agents["shop"].prompts += [RETRY] * arrived
    again.listen()
    assert (again.given(fx.Deliver), again.draft) == ([], "" if arrived else RETRY)


def test_a_second_yes_in_an_unsure_voice_does_not_strand_the_first(talk):
    asked(talk, TESTS).say("Yes.", pause_s=0.4)
    talk.say("Yes.", speaker=Speaker.UNSURE)
    assert talk.answers == [("tests", Allow())]


def test_a_television_does_not_hold_up_a_yes(talk):
    asked(talk, TESTS).say("Yes.", pause_s=0.4)
    talk.say("And now " + "more of the weather " * 10, speaker=Speaker.OTHER, pause_s=0.3)
    assert talk.answers == [("tests", Allow())]


def test_a_yes_is_asked_again_if_the_microphone_stops_within_the_breath_gap(talk):
    asked(talk, TESTS).post(ev.SpeechStarted(1, talk.now, 5))
    for event in (ev.SpeechEnded(1), ev.Transcribed(1, "Yes.", Speaker.ME), ev.Problem("The microphone is gone.")):
        talk.post(event)
    talk.wait(20)
    assert talk.answers == []
    assert talk.said[1:] == ["The microphone is gone.", "Claude is waiting to run the tests. Allow it?"]


def test_a_draft_that_changes_under_the_question_is_asked_about_afresh(confirming):
    confirming.post(ev.DraftEdited("shop", RETRY, "Add two retries."))
    confirming.say("Yes.")
    assert (confirming.sent, confirming.said[-1]) == ([], "Add two retries. Send it to Claude?")
    confirming.say("Yes.")
    assert confirming.sent == ["Add two retries."]


def test_cancel_right_after_send_it_cancels_the_send_and_not_the_agent():
    talk = Replay(delay=lambda: 0.4)
    talk.start_turn()
    talk.say(RETRY, pause_s=0.5)
    talk.say("Send it.", pause_s=0.9)
    talk.say("Cancel.", pause_s=10)
    assert (talk.agents["shop"].interrupts, talk.said, talk.draft) == (0, [], RETRY)


def test_no_to_a_held_remark_does_not_forget_the_send(talk):
    talk.say(RETRY)
    talk.say("Don't push.", Route.UNCLEAR, pause_s=0.9)
    for words in ("Send it.", "No.", "Yes."):
        talk.say(words)
    assert talk.sent == [RETRY]


@pytest.mark.parametrize(
    "successor", [agent_named("billing"), replace(agent_named("shop"), folder=agent_named("billing").folder)]
)
def test_a_waiting_prompt_never_goes_to_another_agent_or_project(confirming, successor):
    confirming.start_turn()
    confirming.say("Yes.")
    confirming.post(ev.AgentListChanged((successor,)))
    confirming.post(ev.AgentChanged(successor.id, AgentState.READY))
    confirming.listen()
    assert (confirming.given(fx.Deliver), confirming.draft) == ([], RETRY)
    assert confirming.times_said("The agent changed") == 1


def test_a_request_leaves_with_its_agent(talk):
    asked(talk, TESTS).post(ev.AgentListChanged((agent_named("billing"),)))
    talk.say("Allow it.")
    assert talk.given(fx.AnswerRequest) == []


def test_undo_is_only_for_the_turn_that_was_asked_about(talk):
    talk.say("Undo that turn.")
    talk.post(ev.JobDone(talk.given(fx.RunCommand)[-1].job, "Undo the changes to the cart"))
    talk.listen()
    talk.start_turn()
    talk.say("Yes, I'm sure.")
    assert [order.preview for order in talk.given(fx.RunCommand)] == [True]


def test_okay_after_feedback_does_not_approve_the_plan(talk):
    asked(talk, PLAN).say("Skip the cache.", pause_s=1)
    talk.say("Okay.")
    assert talk.answers == [("plan", Deny("Skip the cache."))]


@pytest.mark.parametrize(
    "mishap",
    [
        lambda talk: talk.withdraw("plan"),
        lambda talk: talk.say("Put your shoes on, sweetie.", Route.ASIDE),
        lambda talk: talk.say("No, that was for the prompt."),
        lambda talk: talk.agents["shop"].open_requests.clear(),
    ],
)
def test_feedback_that_does_not_reach_the_agent_goes_to_the_draft_once(talk, mishap):
    asked(talk, PLAN).say("Skip the cache.", pause_s=1.1)
    mishap(talk)
    talk.listen()
    assert (talk.answers, talk.draft) == ([], "Skip the cache.")


def test_dictation_is_not_taken_as_the_answer_to_a_choice_not_yet_spoken(talk):
    talk.say(RETRY, pause_s=0.5)
    talk.request(Choice("db", (DATABASE,)))
    talk.say("Use a backoff.")
    assert (talk.answers, talk.draft) == ([], f"{RETRY} Use a backoff.")


def test_only_a_listed_mode_answers_which_mode(talk):
    talk.say("Command, permission mode.")
    talk.post(ev.JobDone(talk.given(fx.RunCommand)[0].job, "manual"))
    talk.listen()
    talk.say("Use a backoff.")
    assert (len(talk.given(fx.RunCommand)), talk.draft) == (1, "Use a backoff.")


def test_when_a_send_fails_those_behind_it_return_too_and_in_order(confirming):
    confirming.start_turn()
    for words in ("Yes.", "Log each failure.", "Send it.", "Yes."):
        confirming.say(words)
    confirming.agents["shop"].refusal = "Claude did not take the prompt."
    confirming.end_turn()
    confirming.listen()
    assert (confirming.draft, len(confirming.given(fx.Deliver))) == (f"{RETRY} Log each failure.", 1)


def test_an_agent_that_looks_idle_but_takes_nothing_is_not_tried_for_ever(confirming):
    confirming.agents["shop"].state = AgentState.BUSY
    confirming.say("Yes.", pause_s=60)
    assert (confirming.draft, confirming.said[-1]) == (RETRY, "Not sent. Your draft is kept.")


def test_a_prompt_that_arrived_before_a_crash_does_not_return_with_those_that_did_not():
    outbox = (SavedPrompt("Commit it."), SavedPrompt(RETRY, sending_since=1))
    talk = Replay(session=SavedSession(agents=(SavedAgent("shop", "/projects/shop", outbox=outbox),)))
    talk.agents["shop"].prompts.append(RETRY)
    talk.listen()
    assert talk.draft == "Commit it."


@pytest.mark.parametrize(
    ("words", "route", "reason"),
    [("Use pnpm instead.", None, "Use pnpm instead."), ("Yes.", None, ""), ("Put your shoes on.", Route.ASIDE, "")],
)
def test_a_no_stands_and_its_reason_may_follow_in_the_next_breath(talk, words, route, reason):
    asked(talk, PUSH).say("No.", pause_s=0.6)
    talk.say(words, route)
    assert (talk.answers, talk.draft) == ([("push", Deny(reason))], "")


@pytest.mark.parametrize(("words", "answers"), [("Redis.", [("db", Picks((("Redis",),)))]), ("Three.", [])])
def test_after_a_long_think_an_option_is_picked_only_by_its_name(talk, words, answers):
    asked(talk, Choice("db", (DATABASE,))).wait(15)
    talk.say(words)
    assert talk.answers == answers


def test_disowning_a_yes_that_took_effect_says_so(confirming):
    confirming.say("Yes.")
    confirming.say("I was talking to my son.")
    assert confirming.said[-1] == "I already acted on that yes. To interrupt the agent, say: stop."
