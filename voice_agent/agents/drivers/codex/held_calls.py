"""Tool calls that wait in the guard's hook for the person's answer. Codex has no way for a hook to ask."""

import asyncio
import contextlib
import json
from collections.abc import Awaitable, Callable

from voice_agent.agents.host.guard import Guard
from voice_agent.agents.host.state import HostState
from voice_agent.agents.protocol import Json
from voice_agent.domain.agents import Allow, Answer, Deny, Permission

HEARTBEAT_S = 10  # the hook blocks the call if we are silent for long


class HeldCalls:
    def __init__(
        self,
        board: HostState,
        guard: Guard,
        applies: Callable[[], bool],
        ask_on_screen: Callable[[Permission], Awaitable[bool]],
    ) -> None:
        self._board = board
        self._guard = guard
        self._applies = applies
        self._ask_on_screen = ask_on_screen
        self._verdicts: dict[str, asyncio.Future[Answer]] = {}
        self._allowed: set[str] = set()

    def holds(self, request_id: str) -> bool:
        return request_id in self._verdicts

    def take_consent(self, call_id: str) -> bool:
        """Whether the person has just allowed this call, so that Codex's own request need not be put to them too."""
        allowed = call_id in self._allowed
        self._allowed.discard(call_id)
        return allowed

    def deny_all(self) -> None:
        for request_id in list(self._verdicts):
            self._decide(request_id, Deny())

    async def on_hook(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # Python 3.11 logs a fault for each connection that is cancelled as the host exits.
        with contextlib.closing(writer), contextlib.suppress(ConnectionError, asyncio.CancelledError):
            # If we fail or are killed before the reply is whole, it is not JSON, and Codex blocks the call.
            writer.write(b"{")
            call = json.loads(await reader.readuntil())
            call_id = call["tool_use_id"]
            asked = self._guard.check(call["session_id"], call_id, call["tool_name"], call["tool_input"], call["cwd"])
            answer: Answer = Allow()
            # A patch in a shell command comes here twice.
            if asked and self._applies() and call.get("parent_tool_use_id") not in self._allowed:
                answer = await self._hold(asked, reader, writer)
                if isinstance(answer, Allow):
                    self._allowed.add(call_id)
            writer.write(json.dumps(_decision(answer)).encode()[1:])

    async def _hold(self, asked: Permission, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> Answer:
        async def respond(answer: Answer) -> bool:
            return self._decide(asked.id, answer)

        async def at_keyboard() -> None:
            await respond(Allow() if await self._ask_on_screen(asked) else Deny())

        async def while_hook_lives() -> None:
            with contextlib.suppress(ConnectionError):
                while not reader.at_eof():
                    with contextlib.suppress(TimeoutError):
                        await asyncio.wait_for(reader.read(), HEARTBEAT_S)
                    writer.write(b" ")
            await respond(Deny())

        self._verdicts[asked.id] = verdict = asyncio.Future[Answer]()
        self._board.open(asked, respond)
        watching = [asyncio.create_task(at_keyboard()), asyncio.create_task(while_hook_lives())]
        try:
            return await verdict
        finally:
            for task in watching:
                task.cancel()
            self._decide(asked.id, Deny())

    def _decide(self, request_id: str, answer: Answer) -> bool:
        verdict = self._verdicts.pop(request_id, None)
        self._board.close(request_id)
        if verdict is None or verdict.done():
            return False
        verdict.set_result(answer)
        return True


def _decision(answer: Answer) -> Json:
    if isinstance(answer, Allow):
        return {}
    words = answer.message if isinstance(answer, Deny) else ""
    reason = f"The user refused this. {words or 'Do not do it another way.'}"
    output = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": output}
