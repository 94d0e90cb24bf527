"""What an ACP agent can do that OpenCode cannot be made to."""

import sys

import pytest

from voice_agent.domain.agents import AgentState, Interruption
from voice_agent.domain.events import TurnFailed, TurnStarted
from voice_agent.domain.failure import Failure

SIGNED_OUT = """
import json, sys
for request in map(json.loads, sys.stdin):
    reply = {
        "initialize": {"result": {"protocolVersion": 1}},
        "session/new": {"result": {"sessionId": "one"}},
        "session/prompt": {"error": {"code": -32000, "message": "Authentication required"}},
    }[request["method"]]
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""


async def test_a_prompt_that_the_agent_refuses_is_not_reported_as_sent(start):
    run = await start("acp", command=[sys.executable, "-c", SIGNED_OUT])
    with pytest.raises(Failure, match="did not take the prompt: Authentication required"):
        await run.send("hello")
    await run.reaches(AgentState.READY)
    assert not await run.agent.took("hello", 0)
    assert await run.agent.interrupt() == Interruption(stopped=False)
    assert not run.seen(TurnStarted) and not run.seen(TurnFailed)
