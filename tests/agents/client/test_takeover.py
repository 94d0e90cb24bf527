"""An agent that the first release started stays usable until it is idle, and is then restarted on its conversation.

The calls, replies and events are lines recorded from that release's host, with shorter ids and paths.
"""

import asyncio
import json
import sys
from pathlib import Path

import pytest

from tests.support.supervision import Supervised, supervisor_of
from voice_agent import agents
from voice_agent.agents.client.fast_state import read_state
from voice_agent.domain.agents import AgentState, Allow, Interruption, Permission
from voice_agent.domain.events import AgentChanged, RequestOpened, TurnEnded, TurnFailed
from voice_agent.english.sentences.about_hosts import with_title
from voice_agent.storage.paths import write_private
from voice_agent.system.json_lines import serving

ASKED = {
    "type": "Permission",
    "id": "c0",
    "effect": "create one dot txt",
    "exact": "touch one.txt",
    "destructive": False,
}
EVENTS = [
    None,
    {"type": "AgentChanged", "agent": "3c", "state": {"type": "AgentState", "text": "dialog"}},
    {"type": "RequestOpened", "agent": "3c", "request": ASKED},
]
UNKNOWN_CALL = {"failure": "The agent behaved in a way that I don't know. The detail is in host.log."}
OUTBOX = [
    {
        "type": "TurnEnded",
        "agent": "3c",
        "prompt": "Edit it.",
        "reply": "Done.",
        "runs": [{"type": "FileEdit", "path": {"type": "Path", "text": "/shop/a.txt"}}],
    },
    {"type": "TurnFailed", "agent": "3c", "problem": "hit a rate limit"},
]


class OldHost:
    def __init__(self, socket):
        self.socket, self.calls = socket, {}
        self.values = {"state": "dialog", "is_at_rest": False, "requests": [ASKED], "answer": True, "interrupt": []}

    async def serve(self, client):
        message = await client.read()
        assert message["version"] == 1
        self.calls[name := message["do"]] = message["arguments"]
        if name == "watch":
            for event in EVENTS:
                client.write({"event": event})
            await client.reader.read()
        elif name == "stop":
            self.socket.unlink()
            client.write({"value": None})
        else:
            client.write({"value": self.values[name]} if name in self.values else UNKNOWN_CALL)


@pytest.mark.parametrize(("kind", "mode"), [("claude_code", "plan"), ("codex", "read_only")])
async def test_an_old_host_is_used_until_it_is_idle_and_then_replaced_in_the_same_mode(start, stack, kind, mode):
    first = await start(kind, listen=False)
    async with first.listening():
        await first.turn("MOCK_SAY Hello.")
    agent, supervisor = first.agent, supervisor_of(first.sandbox)
    conversation = agent.files.resume_point().conversation
    first.host().terminate()
    await first.until(lambda: not agent.files.socket.exists() and not first.sandbox.processes())
    list(agent.files.collect_results())

    for number, event in enumerate(OUTBOX):
        write_private(agent.files.folder / f"outbox/{number}.json", json.dumps({"version": 1, "event": event}))
    old = OldHost(agent.files.socket)
    await stack.enter_async_context(serving(old.socket, old.serve))
    async with Supervised(first.sandbox, agent).listening() as run:
        assert (await run.next(TurnEnded)).runs[0].path == Path("/shop/a.txt")
        assert with_title((await run.next(TurnFailed)).problem, "Claude") == "Claude hit a rate limit."
        assert await run.next(AgentChanged) == AgentChanged("3c", AgentState.DIALOG)
        asked = (await run.next(RequestOpened)).request
    assert await agent.requests() == [asked] == [Permission("c0", "create one dot txt", "touch one.txt", False)]
    assert await agent.state() == await asyncio.to_thread(read_state) == AgentState.DIALOG
    assert await agent.answer("c0", Allow()) and old.calls["answer"] == {"request": "c0", "answer": {"type": "Allow"}}
    assert await agent.interrupt() == Interruption(stopped=True)
    await supervisor.renew(agent)
    assert "stop" not in old.calls

    old.values |= {"state": "ready", "is_at_rest": True, "mode": mode}
    await agent.send("MOCK_SAY Again.")
    assert "stop" in old.calls and not await agent.is_outdated()
    async with Supervised(first.sandbox, agent).listening() as run:
        assert (await run.next(TurnEnded)).reply == "Again."
    assert (agent.files.resume_point().conversation, await agent.mode()) == (conversation, mode)


async def test_the_hook_that_an_old_claude_code_was_given_outlasts_the_upgrade(paths):
    async def echo(hook):
        hook.write({"got": await hook.read()})

    script, socket = Path(agents.__file__).parent / "claude_code" / "hook.py", paths.socket("hook.sock")
    async with serving(socket, echo):
        pipes = {"stdin": asyncio.subprocess.PIPE, "stdout": asyncio.subprocess.PIPE}
        hook = await asyncio.create_subprocess_exec(sys.executable, "-IS", script, socket, "wait", **pipes)
        output, _ = await hook.communicate(b'{"hook_event_name": "PermissionRequest"}')
    assert json.loads(output) == {"got": {"hook_event_name": "PermissionRequest"}}
