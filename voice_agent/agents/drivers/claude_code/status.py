"""The file in which Claude Code keeps its own state. Nothing else shows an Escape or an answer by keyboard."""

import json
import time
from dataclasses import dataclass
from pathlib import Path

from voice_agent.agents.conversations import claude_home
from voice_agent.system.child import family_of


@dataclass(frozen=True)
class Status:
    name: str  # idle, busy, waiting, or shell when only a background command runs
    since: float  # on the monotonic clock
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
        self._stamp: float | None = None
        self._since = 0.0

    def read(self) -> Status | None:
        # `claude` may be a script that starts the real program.
        if not self._file:
            files = (claude_home() / "sessions" / f"{each.pid}.json" for each in family_of(self._pid))
            self._file = next(filter(Path.exists, files), None)
        if self._file:
            try:
                content = json.loads(self._file.read_bytes())
                if (stamp := content["statusUpdatedAt"] / 1000) != self._stamp:  # once, as the clock may be set later
                    self._stamp, self._since = stamp, time.monotonic() - max(time.time() - stamp, 0)
                self._last = Status(content["status"], self._since, content.get("waitingFor", ""))
            except (OSError, ValueError, KeyError):
                pass  # caught while it was being written
        return self._last
