"""Which files the agent made in one conversation. It is kept on disk, so that it outlasts the host.

A file is the agent's own if it appeared during a call that named it or a folder above it, and has changed only during
such calls. So one that the person has edited is theirs, even if the agent's tests were running at the time.
"""

import hashlib
import json
import os
import time
from bisect import bisect_right
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from stat import S_ISDIR

from voice_agent.risk.budget import Budget, Unreadable
from voice_agent.risk.changes.losses import MAX_ENTRIES, Forecast, tree
from voice_agent.risk.rulebook import is_listed
from voice_agent.storage.paths import write_private
from voice_agent.system.files import status_of

VERSION = 1
KEPT_PATHS = 5_000
RECHECKED_PATHS = 300
KEPT_CALLS = 2_000
KEPT_CONVERSATIONS = 200
CLOCK_LAG_NS = 10_000_000  # Linux stamps files by a clock that may be one tick behind


@dataclass(frozen=True, slots=True)
class CallStart:
    """The disk as a call found it."""

    began_ns: int
    watched: dict[str, set[str]]  # a path at or under which files may appear -> what was there
    moved_in: tuple[str, ...]


class GuardRecord:
    def __init__(self, folder: Path, conversation: str) -> None:
        self._file = folder / f"{hashlib.sha256(conversation.encode(errors='replace')).hexdigest()[:32]}.json"
        self._made: dict[str, int] = {}  # and its ctime when the agent last changed it
        self._calls: list[int] = []  # in order: when one began, when it ended, when the next began
        # Without a record nothing is the agent's own, which only means more questions.
        with suppress(OSError, ValueError, LookupError, TypeError):
            if (stored := json.loads(self._file.read_bytes()))["version"] == VERSION:
                self._made, self._calls = dict(stored["made"]), list(map(int, stored["calls"]))
        with suppress(OSError):
            for stale in sorted(folder.glob("*.json"), key=os.path.getmtime)[:-KEPT_CONVERSATIONS]:
                stale.unlink()

    def is_own(self, path: str) -> bool:
        if path not in self._made or not (status := status_of(path)):
            return False
        return S_ISDIR(status.st_mode) or status.st_ctime_ns == self._made[path] or is_listed(path, "guard.logs")

    def before(self, forecast: Forecast) -> CallStart:
        watched: dict[str, set[str]] = {}
        budget = Budget(MAX_ENTRIES)
        real = {named: os.path.realpath(named) for named in forecast.named}
        for path in (*real.values(), *list(self._made)[-RECHECKED_PATHS:]):
            if not self.is_own(path):
                self._made.pop(path, None)  # or the agent's next edit would make the person's changes its own
        for named, path in real.items():
            if not os.path.lexists(path):
                watched[_first_missing(path)] = set()
            elif named in forecast.removed and is_listed(named.name, "guard.outputs"):
                watched[path] = set()
            elif path in self._made:
                try:
                    watched[path] = set(tree(path, budget))
                except (Unreadable, OSError):
                    del self._made[path]  # too large to keep track of
        return CallStart(time.time_ns() - CLOCK_LAG_NS, watched, tuple(f"{path}/" for path in forecast.moved_in))

    def after(self, before: CallStart) -> None:
        began = before.began_ns
        while self._calls and self._calls[-1] >= began:  # calls may overlap
            began = min(began, self._calls[-2])
            del self._calls[-2:]
        self._calls = [*self._calls, began, time.time_ns()][-2 * KEPT_CALLS :]
        budget = Budget(MAX_ENTRIES)
        for root, known in sorted(
            before.watched.items(), key=lambda item: is_listed(Path(item[0]).name, "guard.outputs")
        ):
            with suppress(Unreadable, OSError):
                for path in tree(root, budget):
                    if (path in self._made or path not in known) and (status := status_of(path)):
                        # A new file that was last written at some other time has been moved here.
                        is_new = path not in known and self._during_a_call(status.st_mtime_ns)
                        if is_new or (path in known and status.st_ctime_ns >= before.began_ns):
                            self._made[path] = status.st_ctime_ns
        made = [each for each in self._made.items() if not f"{each[0]}/".startswith(before.moved_in)][-KEPT_PATHS:]
        if self._made:
            self._made = dict(made)
            write_private(self._file, json.dumps({"version": VERSION, "made": self._made, "calls": self._calls}))

    def _during_a_call(self, time_ns: int) -> bool:
        return bisect_right(self._calls, time_ns) % 2 == 1


def _first_missing(path: str) -> str:
    while not os.path.lexists(above := path.rpartition("/")[0] or "/"):
        path = above
    return path
