"""Decides, before each tool call, whether it would destroy work that the agent did not make in this conversation."""

import logging
from pathlib import Path

from voice_agent.agents.drivers.requests import new_id
from voice_agent.agents.files import AgentFiles
from voice_agent.agents.host.guard_record import CallStart, GuardRecord
from voice_agent.agents.protocol import Json
from voice_agent.domain.acts import ActKind, ToolAct
from voice_agent.domain.agents import Permission
from voice_agent.risk import assess
from voice_agent.risk.changes.losses import forecast
from voice_agent.risk.rulebook import entries
from voice_agent.risk.tools import SHELL_TOOLS

log = logging.getLogger(__name__)

KEPT_OPEN_CALLS = 100  # one that was refused never ends


class Guard:
    def __init__(self, project: Path, files: AgentFiles) -> None:
        self._project = project
        # Beside the agents' folders, since another agent may resume the conversation.
        self._folder = files.folder.parent.with_name("guard")
        self._records: dict[str, GuardRecord] = {}
        self._open: dict[str, tuple[GuardRecord, CallStart]] = {}
        # Loads the rules now, so that the first call does not wait for them.
        forecast("Bash", {"command": "git status > /dev/null; npm test"}, self._folder, self._folder, lambda _: False)

    def check(self, conversation: str, call_id: str, tool: str, given: Json, cwd: str | None) -> Permission | None:
        """The request to put to the person before this call runs, or None to let it through. It never raises."""
        try:
            return self._check(conversation, call_id, tool, given, self._project / (cwd or "."))
        except Exception:
            log.exception("the guard could not judge a call")
            act = ToolAct(ActKind.UNKNOWN, "take a step that I can't check")
            return Permission(new_id(), act.doing, f"{tool} {given!a}", True, tool, given, (act,))

    def ran(self, call_id: str) -> None:
        """The call has ended, well or badly. What it made is the agent's own from now on."""
        if call_id in self._open:
            record, before = self._open.pop(call_id)
            try:
                record.after(before)
            except OSError:
                log.exception("what the agent made could not be saved")

    def _check(self, conversation: str, call_id: str, tool: str, given: Json, cwd: Path) -> Permission | None:
        if conversation not in self._records:
            self._records[conversation] = GuardRecord(self._folder, conversation)
        record = self._records[conversation]
        expected = forecast(tool, given, cwd, self._project, record.is_own)
        if tool in SHELL_TOOLS:
            expected.named.update(cwd / name for name in entries("guard.outputs"))
        # A question or a subagent lasts long and writes nothing itself, so what changes meanwhile is not its doing.
        if expected.named:
            self._open[call_id] = record, record.before(expected)
            self._open = dict(list(self._open.items())[-KEPT_OPEN_CALLS:])
        if not expected.losses:
            return None
        verdict = assess(tool, given, cwd, self._project, expected.losses)
        return Permission(new_id(), verdict.effect, verdict.exact, True, tool, given, verdict.acts)
