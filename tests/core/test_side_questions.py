"""What the person hears before the agent is first used as the model, and while a model hangs."""

import pytest

from tests.support.replay import Replay
from voice_agent.domain.effects import Research, Rewrite, SaveSetting, Summarise
from voice_agent.domain.events import JobFailed, JobStepped, LlmChanged
from voice_agent.domain.intents import Route, Speaker

QUESTION = "How does the cache work?"


@pytest.fixture
def talk():
    talk = Replay()
    talk.post(LlmChanged(False, "No language model", offer="Claude Code"))
    return talk


@pytest.mark.parametrize("how", ["say", "tell"])
def test_the_first_side_question_asks_and_a_yes_is_saved_before_the_agent_is_used(talk, how):
    talk.say("Please add a retry to the uploader and log each attempt. " * 6)
    talk.start_turn()
    talk.end_turn("I changed `a.py` and a great deal more besides.\n\n" * 20)
    talk.listen()
    assert not talk.times_said("plan's limits")
    getattr(talk, how)(QUESTION, Route.QUESTION)
    talk.listen()
    assert talk.times_said("plan's limits") == 1
    assert not talk.given(Research) + talk.given(Summarise) + talk.given(Rewrite)
    getattr(talk, how)("Yes.")
    [saved, research] = [effect for effect in talk.effects if isinstance(effect, SaveSetting | Research)]
    assert saved == SaveSetting("llm", "use_agent", "yes") and research.question == QUESTION
    assert not talk.sent


def test_a_no_is_saved_too(talk):
    talk.say(QUESTION, Route.QUESTION)
    talk.say("No.")
    assert talk.settings.llm.use_agent == "no" and not talk.given(Research)
    assert talk.times_said("that was for the prompt") == 1


@pytest.mark.parametrize("between", ["silence", "another voice", "dictation", "stop", "agreed in setup"])
def test_nothing_else_is_an_answer(talk, between):
    talk.say(QUESTION, Route.QUESTION)
    match between:
        case "silence":
            talk.wait(60)
        case "another voice":
            talk.say("Yes.", speaker=Speaker.OTHER)
        case "dictation":
            talk.say("Add a retry to the uploader.")
        case "stop":
            talk.say("Stop.")
        case "agreed in setup":
            talk.post(LlmChanged(True, "Claude Code"))
    talk.say("Yes.")
    assert not talk.given(SaveSetting) and not talk.given(Research)


def test_a_hung_model_is_never_met_with_long_silence():
    talk = Replay()
    talk.post(LlmChanged(True, "Claude"))
    talk.say(QUESTION, Route.QUESTION)
    [research] = talk.given(Research)
    for stretch in range(6):
        if stretch == 2:
            talk.post(JobStepped(research.job, "reading cache dot py"))
        before = len(talk.said)
        talk.wait(25)
        assert len(talk.said) > before
    assert talk.times_said("Reading cache dot py") == 1 and talk.said[-1] == "Still waiting for the model."
    talk.post(JobFailed(research.job, "Anthropic took too long to answer."))
    talk.wait(60)
    assert talk.said[-1] == "Anthropic took too long to answer."
