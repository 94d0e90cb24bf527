"""Tool calls that wait in the guard's hook for the person's answer. Codex has no way for a hook to ask."""

import asyncio
import contextlib
import json
from collections.abc import Awaitable, Callable

from voice_agent.agents.drivers.hooks import check_call, pre_tool_use
from voice_agent.agents.drivers.requests import AwaitedRequests
from voice_agent.agents.host.guard import Guard
from voice_agent.agents.host.state import HostState
from voice_agent.domain.agents import Allow, Answer, Deny, Permission
from voice_agent.system.json_lines import JsonConnection

HEARTBEAT_S = 10  # the hook blocks the call if we are silent for long


class HeldCalls:
    def __init__(
        self,
        host: HostState,
        guard: Guard,
        applies: Callable[[], bool],
        ask_on_screen: Callable[[Permission], Awaitable[bool]],
    ) -> None:
        self.requests = AwaitedRequests(host)
        self._guard = guard
        self._applies = applies
        self._ask_on_screen = ask_on_screen
        self._allowed: set[str] = set()

    def take_consent(self, call_id: str) -> bool:
        """Whether the person has just allowed this call, so that Codex's own request need not be put to them too."""
        allowed = call_id in self._allowed
        self._allowed.discard(call_id)
        return allowed

    async def on_hook(self, hook: JsonConnection) -> None:
        # If we fail or are killed before the reply is whole, it is not JSON, and Codex blocks the call.
        hook.writer.write(b"{")
        call, decision = await hook.read(), {}
        asked = check_call(self._guard, call)
        # A patch in a shell command comes here twice.
        if asked and self._applies() and call.get("parent_tool_use_id") not in self._allowed:
            if isinstance(answer := await self._hold(asked, hook), Allow):
                self._allowed.add(call["tool_use_id"])
            else:
                words = answer.message if isinstance(answer, Deny) else ""
                decision = pre_tool_use("deny", f"The user refused this. {words or 'Do not do it another way.'}")
        hook.writer.write(json.dumps(decision).encode()[1:])

    async def _hold(self, asked: Permission, hook: JsonConnection) -> Answer | None:
        async def at_keyboard() -> None:
            self.requests.resolve(asked.id, Allow() if await self._ask_on_screen(asked) else Deny())

        async def while_hook_lives() -> None:
            with contextlib.suppress(ConnectionError):
                while not hook.reader.at_eof():
                    with contextlib.suppress(TimeoutError):
                        await asyncio.wait_for(hook.reader.read(), HEARTBEAT_S)
                    hook.writer.write(b" ")
            self.requests.resolve(asked.id, None)

        watching = [asyncio.create_task(at_keyboard()), asyncio.create_task(while_hook_lives())]
        try:
            return await self.requests.ask(asked)
        finally:
            for task in watching:
                task.cancel()
