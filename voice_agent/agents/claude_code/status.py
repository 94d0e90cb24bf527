"""The file in which Claude Code keeps its own state. It alone tells of an Escape or a keyboard's answer."""

import json
from dataclasses import dataclass
from pathlib import Path

from voice_agent.agents.conversations import claude_home
from voice_agent.agents.driver import family_of


@dataclass(frozen=True)
class Status:
    name: str  # idle, busy, waiting, or shell when only a background command runs
    since: float
    waiting_for: str = ""

    @property
    def is_known(self) -> bool:
        return self.name in ("idle", "busy", "waiting", "shell")

    @property
    def is_idle(self) -> bool:
        return self.name in ("idle", "shell")


class StatusFile:
    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._file: Path | None = None
        self._last: Status | None = None

    def read(self) -> Status | None:
        # `claude` may be a script that starts the real program.
        files = (
            (claude_home() / "sessions" / f"{each.pid}.json" for each in family_of(self._pid)) if not self._file else ()
        )
        self._file = self._file or next((file for file in files if file.exists()), None)
        if self._file:
            try:
                content = json.loads(self._file.read_bytes())
                self._last = Status(content["status"], content["statusUpdatedAt"] / 1000, content.get("waitingFor", ""))
            except (OSError, ValueError, KeyError):
                pass  # caught while it was being written
        return self._last
