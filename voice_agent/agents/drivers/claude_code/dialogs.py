"""Claude Code's open requests. Each is a PermissionRequest hook that waits on our socket for its answer."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass

from voice_agent.agents.drivers.claude_code import tools
from voice_agent.agents.drivers.claude_code.keyboard import Keyboard
from voice_agent.agents.drivers.claude_code.status import Status
from voice_agent.agents.host.state import HostState
from voice_agent.agents.protocol import Json
from voice_agent.domain.agents import Allow, Answer, Deny, Request
from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_drivers
from voice_agent.system.json_lines import JsonConnection

SUBAGENT_HOLD_S = 10
DIALOG_OPENS_S = 3


@dataclass
class Dialog:
    payload: Json
    hook: JsonConnection
    opened_at: float
    # A subagent's dialog appears only once its hook has ended, and from then on only keys can answer it.
    released_at: float | None = None

    @property
    def is_hidden(self) -> bool:
        return "agent_id" in self.payload and self.released_at is None

    def release(self) -> None:
        self.released_at = time.monotonic()
        self.hook.writer.close()


class Dialogs:
    def __init__(self, host: HostState, keyboard: Keyboard) -> None:
        self._host = host
        self._keyboard = keyboard
        self._open: dict[str, Dialog] = {}
        self.last_closed_at = 0.0

    async def hold(self, request: Request, dialog: Dialog) -> None:
        """Returns when the hook has ended: answered, withdrawn, or killed because the keyboard said no."""
        self._open[request.id] = dialog
        self._host.open(request, lambda answer: self._answer(request.id, answer))
        with contextlib.suppress(ConnectionError):
            await dialog.hook.reader.read()
        if dialog.released_at is None:
            self._close(request.id)

    def withdraw(self, answered: Callable[[Dialog], bool]) -> None:
        for request_id in [request_id for request_id, dialog in self._open.items() if answered(dialog)]:
            self._close(request_id)

    def follow(self, status: Status) -> None:
        """When the keyboard allows, the hook goes on waiting. Only the status shows that the dialog has gone."""

        def gone(dialog: Dialog) -> bool:
            if dialog.released_at is None:
                return not dialog.is_hidden and status.since > dialog.opened_at
            return status.since > dialog.released_at or time.monotonic() > dialog.released_at + DIALOG_OPENS_S

        if status.name != "waiting":
            self.withdraw(gone)

    def deny_hidden(self) -> None:
        """Escape cannot reach a dialog that is not on the screen."""
        for dialog in self._open.values():
            if dialog.is_hidden:
                dialog.hook.write(tools.decision(dialog.payload, Deny()))
        self.withdraw(lambda dialog: dialog.is_hidden)

    def overdue(self) -> Dialog | None:
        began_by = time.monotonic() - SUBAGENT_HOLD_S
        return next((each for each in self._open.values() if each.is_hidden and each.opened_at < began_by), None)

    async def _answer(self, request_id: str, answer: Answer) -> bool:
        dialog = self._open[request_id]
        if dialog.released_at is None:
            dialog.hook.write(tools.decision(dialog.payload, answer))
        elif sum(not each.is_hidden for each in self._open.values()) > 1:
            raise Failure(about_drivers.CLAUDE_SEVERAL_DIALOGS)
        else:
            await self._keyboard.answer_permission(isinstance(answer, Allow), lambda: request_id in self._open)
        self._close(request_id)
        return True

    def _close(self, request_id: str) -> None:
        if dialog := self._open.pop(request_id, None):
            self.last_closed_at = time.monotonic()
            dialog.hook.writer.close()
            self._host.close(request_id)
