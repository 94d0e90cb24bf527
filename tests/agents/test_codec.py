import json
from pathlib import Path

import pytest
from pydantic import ValidationError

from voice_agent.agents.codec import decode_event, decode_for, encode
from voice_agent.agents.protocol import HostCalls
from voice_agent.domain import events as ev
from voice_agent.domain.acts import ActKind, ToolAct
from voice_agent.domain.agents import (
    AgentState,
    Allow,
    Choice,
    CommandRun,
    Deny,
    FileEdit,
    Interruption,
    Option,
    Permission,
    Picks,
    Plan,
    Poll,
    Trust,
)

ODD = "a\0b\udcff"  # a file name that is not UTF-8 gives a lone surrogate
ARGUMENTS = {"type": "Path", "text": ODD, ODD: [{"type": "ActKind", "text": "no such kind"}, None]}
REQUESTS = [
    Permission("1", "delete it", ODD, True, "mcp__tool", ARGUMENTS, (ToolAct(ActKind.DELETE, ODD, file=ODD),)),
    Choice("2", (Poll("Which?", (Option("This", "or that"),), multiple=True),)),
    Plan("3", "# Plan"),
    Trust("4", Path("/projects/caf\udce9"), holds_home=True),
]
EVENTS = [
    ev.AgentChanged("shop", AgentState.READY, will_restart=True),
    ev.TurnStarted("shop", ODD),
    ev.StepTaken("shop", "running the tests"),
    ev.TurnEnded("shop", "Test it.", ODD, (CommandRun("pytest", None, ODD), FileEdit(Path("caf\udce9")))),
    ev.TurnFailed("shop", "{agent} has exited."),
    ev.AgentNotice("shop", "{agent} was closed."),
    ev.RequestClosed("shop", "1"),
    *(ev.RequestOpened("shop", request) for request in REQUESTS),
]


def sent(value):
    return json.loads(json.dumps(encode(value)))


@pytest.mark.parametrize("event", EVENTS, ids=lambda event: type(event).__name__)
def test_an_event_arrives_as_it_was_sent(event):
    assert repr(decode_event(sent(event))) == repr(event)


def test_arguments_and_results_arrive_as_they_were_sent():
    for answer in (Allow(), Deny(), Deny(ODD), Picks((("This", "That"),))):
        assert decode_for(HostCalls.answer, "answer", sent(answer)) == answer
    assert decode_for(HostCalls.requests, "return", sent(REQUESTS)) == REQUESTS
    for outcome in (Interruption(stopped=False, tasks=("npm start",)), ("npm start",), ()):
        assert decode_for(HostCalls.interrupt, "return", sent(outcome)) == outcome


@pytest.mark.parametrize("answer", [{}, {"message": "No."}, {"type": "Maybe"}, "yes", None])
def test_a_malformed_answer_is_not_a_yes(answer):
    with pytest.raises((ValidationError, LookupError, TypeError)):
        decode_for(HostCalls.answer, "answer", answer)
