"""Claude Code's tool calls: the guard's verdict before each, and the request that the person hears."""

from dataclasses import replace
from pathlib import Path

from voice_agent.agents.drivers.base import new_id, permission
from voice_agent.agents.drivers.claude_code import tools
from voice_agent.agents.host.guard import Guard
from voice_agent.agents.protocol import Json
from voice_agent.domain.agents import Permission, Plan, Request


class ToolCalls:
    def __init__(self, guard: Guard, folder: Path) -> None:
        self._guard = guard
        self._folder = folder
        self._guarded: list[tuple[Json, Permission]] = []  # those that the guard has made Claude ask about

    def before(self, payload: Json) -> Json | None:
        """The answer to PreToolUse. None leaves the call to Claude Code's own mode and rules."""
        call = payload["tool_use_id"], payload["tool_name"], payload["tool_input"]
        asked = self._guard.check(payload["session_id"], *call, payload.get("cwd"))
        self._forget(payload)
        if asked is None or payload.get("permission_mode") == "bypassPermissions":
            return None
        self._guarded.append((payload, asked))
        return tools.ask_first(asked.effect)

    def after(self, payload: Json) -> None:
        self._guard.ran(payload["tool_use_id"])
        self._forget(payload)

    def request(self, payload: Json) -> Request:
        tool, given = payload["tool_name"], payload["tool_input"]
        if tool == tools.QUESTION_TOOL:
            return tools.choice(given)
        if tool == tools.PLAN_TOOL:
            return Plan(new_id(), given.get("plan", ""))
        for call, asked in self._guarded:
            if tools.is_same_call(call, payload):
                return replace(asked, id=new_id())
        return permission([(tool, given)], self._folder, payload.get("cwd"))

    def _forget(self, payload: Json) -> None:
        self._guarded = [each for each in self._guarded if not tools.is_same_call(each[0], payload)]
