"""Serves Claude Code's hooks: the guard's verdict before each tool call, its requests, and its other events."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace

from voice_agent.agents.drivers.base import Driver
from voice_agent.agents.drivers.claude_code import tools
from voice_agent.agents.drivers.claude_code.dialogs import Dialog, Dialogs
from voice_agent.agents.drivers.claude_code.turns import TurnTracker
from voice_agent.agents.drivers.hooks import check_call, pre_tool_use
from voice_agent.agents.drivers.requests import choice, new_id, permission
from voice_agent.agents.protocol import Json
from voice_agent.domain.agents import Permission, Plan, Request
from voice_agent.system.json_lines import JsonConnection

log = logging.getLogger(__name__)

STOPPED = "The user said stop."


class HookHandler:
    def __init__(
        self, driver: Driver, turns: TurnTracker, dialogs: Dialogs, on_failure: Callable[[Json], Awaitable[None]]
    ) -> None:
        self._guard, self._folder = driver.guard, driver.folder
        self._turns, self._dialogs, self._on_failure = turns, dialogs, on_failure
        self._guarded: list[tuple[Json, Permission]] = []  # the calls that the guard has made Claude ask about
        self.arrived = asyncio.Event()
        self.last_at = 0.0

    async def serve(self, hook: JsonConnection) -> None:
        try:
            payload = await hook.read()
            self.last_at = time.monotonic()
            self.arrived.set()
            match event := payload["hook_event_name"]:
                case "PermissionRequest":
                    return await self._dialogs.hold(self._request(payload), Dialog(payload, hook, self.last_at))
                case "PreToolUse" if self._turns.must_stop and payload.get("agent_id") not in self._turns.tasks:
                    return hook.write(pre_tool_use("deny", STOPPED) | {"continue": False, "stopReason": STOPPED})
                case "PreToolUse":
                    self._check(payload, hook)
                case "PostToolUse" | "PostToolUseFailure":
                    self._guard.ran(payload["tool_use_id"])
                    self._forget(payload)
                    self._dialogs.withdraw(lambda dialog: tools.is_same_call(dialog.payload, payload))
                case "Stop":
                    self._dialogs.withdraw(lambda dialog: "agent_id" not in dialog.payload)
            self._turns.on_hook(payload)
            if event == "StopFailure" and "agent_id" not in payload:
                hook.writer.close()
                await self._on_failure(payload)
        except (ValueError, LookupError, TypeError, AttributeError, asyncio.IncompleteReadError):
            log.exception("a hook's payload was not understood")

    def _check(self, payload: Json, hook: JsonConnection) -> None:
        """No reply leaves the call to Claude Code's own mode and rules. "ask" opens a request whatever they allow."""
        asked = check_call(self._guard, payload)
        self._forget(payload)
        if asked and payload.get("permission_mode") != "bypassPermissions":
            self._guarded.append((payload, asked))
            hook.write(pre_tool_use("ask", f"Vybespk: this would {asked.effect}"))

    def _request(self, payload: Json) -> Request:
        tool, given = payload["tool_name"], payload["tool_input"]
        if tool == tools.QUESTION_TOOL:
            return choice(given["questions"])
        if tool == tools.PLAN_TOOL:
            return Plan(new_id(), given.get("plan", ""))
        for call, asked in self._guarded:
            if tools.is_same_call(call, payload):
                return replace(asked, id=new_id())
        return permission([(tool, given)], self._folder, payload.get("cwd"))

    def _forget(self, payload: Json) -> None:
        self._guarded = [each for each in self._guarded if not tools.is_same_call(each[0], payload)]
