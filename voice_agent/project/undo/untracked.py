"""Changes that no snapshot holds: to ignored files, huge files, other repositories inside this one, and modes."""

import os
import re
from collections.abc import Container
from pathlib import Path

from voice_agent.english.sentences.about_changes import UntrackedChange
from voice_agent.project.undo.snapshot_store import Snapshot

MOST_SEARCHED = 50_000  # entries, in all the folders together
CACHE = re.compile(
    r"__pycache__|\..*cache|\.(git|DS_Store|hypothesis|tox|nox|turbo|gradle|idea|coverage)|.*\.(py[co]|sw[op]|tsbuildinfo)"
)
# These change in most turns, and can be huge. Only their deletion is reported.
GENERATED = re.compile(
    r"node_modules|\.?venv|Pods|DerivedData|\.?build|dist|target|coverage|htmlcov|\.(next|nuxt|svelte-kit|terraform)"
    r"|logs|.*\.(log|egg-info|o|class)"
)


def untracked_changes(
    root: Path, start: Snapshot, end: Snapshot, tracked: Container[str]
) -> dict[str, UntrackedChange]:
    """Goes by change times, so the opening snapshot, which a send waits for, need not search anything."""
    outcomes: dict[str, UntrackedChange] = {}
    search = _Search(start.t)
    for name in sorted(start.left_out | end.left_out):
        path = root / name
        if name in tracked or CACHE.fullmatch(path.name):
            continue
        if not os.path.lexists(path):
            outcomes[name] = UntrackedChange.DELETED
        elif not GENERATED.fullmatch(path.name) and (outcome := search.outcome(path)):
            outcomes[name] = outcome if name in start.left_out or name in start.modes else UntrackedChange.ADDED
    altered = (name for name, mode in start.modes.items() if end.modes.get(name, mode) != mode)
    return {name: UntrackedChange.MODE for name in altered if name not in tracked} | outcomes


def skips_any(*snapshots: Snapshot) -> bool:
    return any(_is_skipped(Path(name).name) for snapshot in snapshots for name in snapshot.left_out)


def _is_skipped(name: str) -> bool:
    return bool(CACHE.fullmatch(name) or GENERATED.fullmatch(name))


class _Search:
    def __init__(self, since: float) -> None:
        self._since, self._budget = since, MOST_SEARCHED

    def outcome(self, top: Path) -> UntrackedChange | None:
        try:
            if top.is_symlink() or not top.is_dir():
                return UntrackedChange.CHANGED if top.lstat().st_ctime >= self._since else None
            return self._folder_outcome(str(top))
        except OSError:
            return UntrackedChange.UNCHECKED

    def _folder_outcome(self, top: str) -> UntrackedChange | None:
        waiting, outcome = [top], None
        for folder in waiting:
            lost_entry = os.lstat(folder).st_ctime >= self._since  # unless a new entry explains it
            with os.scandir(folder) as entries:
                for entry in entries:
                    self._budget -= 1
                    if self._budget < 0:
                        return UntrackedChange.CHANGED if lost_entry else outcome or UntrackedChange.UNCHECKED
                    is_new = entry.stat(follow_symlinks=False).st_ctime >= self._since
                    if _is_skipped(entry.name):
                        lost_entry &= not is_new
                    elif entry.is_dir(follow_symlinks=False):
                        waiting.append(entry.path)
                        if is_new and lost_entry:
                            return UntrackedChange.CHANGED
                    elif is_new:
                        return UntrackedChange.CHANGED
            outcome = UntrackedChange.PART_DELETED if lost_entry else outcome
        return outcome
