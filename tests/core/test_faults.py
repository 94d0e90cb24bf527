"""True reports, and a conversation that outlasts its own faults."""

import pytest

from tests.support.replay import Replay
from voice_agent.domain import effects as fx
from voice_agent.domain import events as ev
from voice_agent.domain.agents import AgentState, Choice, Permission
from voice_agent.english.sentences import about_agents, about_consent, about_listener


class Forgiving(Replay):
    def _perform(self, effect):
        if not isinstance(effect, fx.LogFault):
            super()._perform(effect)


def stopped(name):
    talk = Replay(agents=("shop", "billing"))
    talk.say(f"Switch to {name}.")
    talk.start_turn(agent=name)
    talk.say("Stop.")
    return talk


def test_continue_at_another_agents_question_restarts_nothing():
    talk = stopped("billing")
    talk.say("Switch to shop.")
    talk.request(Permission("r1", "run the tests", "npm test", False))
    talk.listen()
    talk.say("Continue.")
    assert (talk.sent, talk.answers) == ([], [])
    assert talk.said[-1] == "shop is waiting to run the tests. Allow it?"


@pytest.mark.parametrize("since", [lambda talk: talk.say("Switch to shop."), lambda talk: talk.wait(300)])
def test_carry_on_is_confirmed_for_an_agent_out_of_focus_or_stopped_long_ago(since):
    talk = stopped("billing")
    since(talk)
    talk.say("Carry on.")
    assert (talk.sent, talk.said[-1]) == ([], "Tell billing to carry on?")
    talk.say("Yes.")
    assert talk.agents["billing"].prompts == [about_agents.CARRY_ON_PROMPT]


def test_a_turn_that_ended_by_itself_is_not_called_stopped():
    talk = Replay()
    talk.start_turn()
    talk.agents["shop"].state = AgentState.READY
    talk.say("Stop.")
    assert talk.said[-1] == "Claude was not working, so I stopped nothing."
    talk.say("Carry on.")
    assert talk.sent == []


def test_stop_reaches_an_idle_agent_that_would_continue_by_itself():
    talk = Replay()
    talk.post(ev.AgentChanged("shop", AgentState.READY, will_restart=True))
    talk.say("Stop.")
    assert talk.agents["shop"].interrupts == 1


def test_the_status_tells_of_a_restart_to_come():
    talk = Replay()
    talk.post(ev.AgentChanged("shop", AgentState.READY, will_restart=True))
    talk.say("What's the status?")
    assert "will continue by itself" in talk.said[-1]


def test_a_stop_over_a_problem_is_not_spent_on_a_reply_that_waits_behind_it():
    talk = Replay()
    talk.post(ev.TurnFailed("shop", "hit its usage limit, and will continue by itself at 5pm. Say stop to cancel that"))
    talk.post(ev.AgentChanged("shop", AgentState.READY, will_restart=True))
    talk.wait(1)
    for text in ("What's the status?", "Stop."):
        talk.post(ev.Typed(text))
        talk.wait(0.5)
    assert talk.agents["shop"].interrupts == 1


def test_a_read_back_that_has_not_begun_is_dropped_when_the_draft_changes():
    talk = Replay()
    talk.tell("Add a retry.")
    talk.post(ev.TurnFailed("shop", "hit its usage limit, and it will be a long while before it can go on"))
    for text in ("Read it back.", "Start over."):
        talk.wait(0.5)
        talk.post(ev.Typed(text))
    talk.listen()
    assert talk.said[-1] == "Cleared."


def test_a_request_that_cannot_be_asked_is_set_aside_and_the_next_is_asked():
    talk = Forgiving()
    talk.request(Choice("r1", ()))
    talk.request(Permission("r2", "run the tests", "npm test", False))
    talk.listen()
    assert [type(fault.error) for fault in talk.given(fx.LogFault)] == [IndexError]
    assert talk.said == [
        about_consent.CANNOT_ASK.format(title="Claude"),
        about_listener.FAULT,
        "Claude wants to run the tests. Allow it?",
    ]
    talk.say("Yes.")
    assert [request for request, _ in talk.answers] == ["r2"]


def test_words_that_break_the_grammar_are_held_and_listening_goes_on(monkeypatch):
    talk = Forgiving()
    with monkeypatch.context() as broken:
        broken.setattr("voice_agent.english.grammar.PhraseMatcher.match", lambda *_: 1 / 0)
        talk.say("Do not touch the schema.")
    talk.say("Add a retry.")
    assert talk.times_said(about_listener.FAULT) == 1
    assert (talk.conversation.view().held, talk.draft) == (("Do not touch the schema.",), "Add a retry.")


def test_a_line_typed_just_before_a_mute_is_heard_is_kept():
    talk = Replay(delay=lambda: 1)
    talk.say("Mute.", pause_s=0.5)
    assert talk.conversation.refusal(ev.Typed("Add a retry.")) is None
    talk.tell("Add a retry.")
    talk.wait(20)
    assert (talk.conversation.view().activity, talk.draft) == ("muted", "Add a retry.")
    assert talk.conversation.refusal(ev.Typed("Add a test.")) == about_listener.MUTED
    assert talk.conversation.refusal(ev.Typed("unmute")) is None
