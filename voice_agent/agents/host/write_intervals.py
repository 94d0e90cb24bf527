"""When an agent's own tools were changing files. Undo goes by this, to leave what the person did in the same turn."""

import os
import time

from voice_agent.agents.files import AgentFiles
from voice_agent.agents.protocol import Json
from voice_agent.domain.acts import ActKind
from voice_agent.domain.agents import FileEdit, Permission, Request, ToolRun
from voice_agent.domain.write_intervals import WriteInterval
from voice_agent.risk.changes.targets import targets
from voice_agent.risk.tools import acts_anywhere

LAG_S = 1  # how late we may hear that a command has begun
WRITE_NOTHING = {ActKind.SAY, ActKind.LOOK, ActKind.READ, ActKind.TEST}


class WriteIntervals:
    def __init__(self, files: AgentFiles) -> None:
        self._files = files
        self._running: dict[str, float] = {}  # a command that may write -> since when

    def begin(self, tool: str, given: Json) -> None:
        if tool == "Bash" and not WRITE_NOTHING.issuperset(act.kind for act in acts_anywhere(tool, given)):
            self._running.setdefault(given["command"], time.time() - LAG_S)

    def waited(self, request: Request, until: float) -> None:
        """A command did not run while it awaited permission."""
        self._running |= dict.fromkeys(self._asked_about(request), until)

    def refused(self, request: Request) -> None:
        for command in self._asked_about(request):
            del self._running[command]

    def end(self, run: ToolRun) -> None:
        if isinstance(run, FileEdit):
            removes = [] if os.path.lexists(run.path) else [str(run.path)]
            self._files.note_write_interval(
                WriteInterval(time.time() - LAG_S, time.time(), str(run.path), removes=removes)
            )
        elif began := self._running.pop(run.command, None):
            self._note(run.command, began)

    def cut_short(self) -> None:
        for command, began in self._running.items():
            self._note(command, began)
        self.forget()

    def forget(self) -> None:
        self._running.clear()

    def _note(self, command: str, began: float) -> None:
        self._files.note_write_interval(WriteInterval(began, time.time(), "", *targets(command)))

    def _asked_about(self, request: Request) -> list[str]:
        exact = " ".join(request.exact.split()) if isinstance(request, Permission) else ""
        return [command for command in self._running if exact.startswith(" ".join(command.split()))]
