"""Compares a request's changes with the disk, to find the work that it would destroy."""

import os
import re
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

from voice_agent.domain.acts import ANY_NAME, UNKNOWN, ActKind, ToolAct
from voice_agent.risk.budget import Budget, Unreadable
from voice_agent.risk.changes.log import ChangeKind, ChangeLog, PathChange
from voice_agent.risk.paths import WorkingDir
from voice_agent.risk.rulebook import is_listed
from voice_agent.risk.tools import ToolInput, acts_of

# Both keep a decision to milliseconds beside any tree. What is too large to look through counts as someone's work.
MAX_ENTRIES = 2_000
GLOB_STEPS = 2_000
MAX_NAMED_CHARS = 1_000

_WILD = re.compile(rf"[*?\[{ANY_NAME}]")
# For code that could not be followed.
_SOUNDS_DESTRUCTIVE = re.compile(
    r"(?<![\w.-])(?:rm|rmdir|mv|cp|shred|rimraf|truncate|tee|dd|rsync)(?=[\s'\")]|$)|\b(?:unlink|rmtree|rmSync|os\.remove)"
    r"|\s-delete\b|\bgit\b.{0,80}\b(?:clean|restore|checkout|reset|stash (?:drop|clear))\b"
    r"|\*\*\* (?:Delete File|Add File|Move to)|\+\+\+ /dev/null"
)
_REDIRECT = re.compile(r"(?<![-=>])>[|!]?+\s*+(?![&=>]|/dev/)")


@dataclass(slots=True)
class Forecast:
    losses: list[ToolAct] = field(default_factory=list)  # `file` is what an act's wording must hold to cover the loss
    named: set[Path] = field(default_factory=set)  # whatever the request may create or edit
    removed: set[Path] = field(default_factory=set)
    moved_in: set[Path] = field(default_factory=set)  # where it puts files that are not the agent's own


def forecast(tool: str, given: ToolInput, folder: Path, project: Path, is_own: Callable[[str], bool]) -> Forecast:
    """`is_own` says whether the agent made one file, or one folder apart from what is in it."""
    log, cwd = ChangeLog(), WorkingDir.at(folder, project)
    acts_of(tool, given, replace(cwd, log=log))
    disk = _Disk(replace(cwd, budget=Budget(GLOB_STEPS)), log, is_own)
    names = dict.fromkeys(change for change in log.changes if change.kind is ChangeKind.NAME)  # each only once
    for change in (*names, *(change for change in log.changes if change.kind is not ChangeKind.NAME)):
        disk.apply(change)
    text = str(given.get("command") or given.get("cmd") or "")
    suspect = _SOUNDS_DESTRUCTIVE.search(text) or ("shell" in log.unread and _REDIRECT.search(text))
    if log.unread and suspect and not disk.forecast.losses:
        disk.forecast.losses.append(ToolAct(ActKind.DELETE, "run a command that may delete or overwrite files"))
    return disk.forecast


def tree(path: str, budget: Budget) -> Iterator[str]:
    """The path and all that is under it, but for caches. Links are not followed."""
    pending = [(path, os.path.isdir(path) and not os.path.islink(path))]  # noqa: PTH112, PTH114
    while pending:
        path, is_folder = pending.pop()
        yield path
        if is_folder:
            with os.scandir(path) as entries:
                for entry in entries:
                    budget.spend()
                    if not is_listed(entry.name, "guard.caches"):
                        pending.append((entry.path, entry.is_dir(follow_symlinks=False)))


class _Disk:
    """The disk as it is, with the moves of the request's earlier steps laid over it."""

    def __init__(self, cwd: WorkingDir, log: ChangeLog, is_own: Callable[[str], bool]) -> None:
        self.forecast = Forecast()
        self._place, self._log, self._is_own = cwd, log, is_own
        self._entries = Budget(MAX_ENTRIES)
        self._moves: list[tuple[Path, Path]] = []

    def apply(self, change: PathChange) -> None:
        cwd = replace(self._place, folder=change.folder)
        # The project's own scripts rebuild their output, so only what they plainly delete besides that counts.
        script = change.script
        routine = script is not None and script not in self._log.texts and not self._is_own(str(_entry(script)))
        if change.kind is ChangeKind.DISCARD:
            self.forecast.losses.append(ToolAct(ActKind.DELETE, change.word, file=change.word))
            return
        for word in change.word.split("\n") if change.kind is not ChangeKind.NAME else [change.word]:
            if len(word) < MAX_NAMED_CHARS and not _WILD.search(word.replace("[", "")):
                self.forecast.named.update(replace(cwd, budget=Budget()).matches(word, expand=False))
            if change.kind is ChangeKind.NAME or (
                routine and (change.kind is not ChangeKind.REMOVE or _is_output(word))
            ):
                continue
            if routine and not _WILD.search(word):
                # A folder that a script works out for itself is nearly always the project's.
                word, cwd = word.removeprefix(f"{UNKNOWN}/"), replace(cwd, folder=cwd.folder or cwd.project)
            try:
                lost = self._destroys(change, word, cwd)
            except (Unreadable, OSError):
                lost = not routine
            if lost:
                name = replace(cwd, budget=Budget()).name(word.replace(f"/{ANY_NAME}/", "/"))
                verb = "delete" if change.kind is ChangeKind.REMOVE else "overwrite"
                self.forecast.losses.append(ToolAct(ActKind.DELETE, f"{verb} {name}", file=name))

    def _destroys(self, change: PathChange, word: str, cwd: WorkingDir) -> bool:
        if word == "-" or is_listed(word, "files.streams") or is_listed(Path(word).name, "guard.caches"):
            return False
        if self.forecast.moved_in and _WILD.search(word):
            return True  # it may match what has not arrived yet
        paths = self._matches(word, cwd)
        if change.kind is ChangeKind.REMOVE:
            # With a slash after it, a link stands for the folder that it leads to.
            removed = [path.resolve() if word.endswith("/") else _entry(path) for path in paths]
            self.forecast.removed.update(removed)
            return any(self._holds_work(each) for path in removed for each in (path, *self._origins(path)))
        if change.kind is ChangeKind.OVERWRITE:
            return any(self._overwrites(path.resolve()) for path in paths)
        sources = [_entry(path) for path in cwd.matches(change.source, expand=False)]
        if change.kind is ChangeKind.COPY:
            return any(self._collides(sources[0] if sources else None, path.resolve()) for path in paths)
        source, landing = sources[0] if sources else None, _entry(paths[0])
        lost = any(self._collides(source, _entry(path)) for path in paths)
        if source is None or _WILD.search(change.source) or self._may_hold_work(source):
            self.forecast.moved_in.add(landing.parent if _WILD.search(landing.name) else landing)
        if source and not landing.is_relative_to(source):
            self._moves.append((source, landing))
            self._log.branches |= not landing.parent.is_dir() or word.endswith("/")  # the move may fail
        return lost

    def _matches(self, word: str, cwd: WorkingDir) -> list[Path]:
        """`src/…/*.py` is whatever has such a name anywhere under `src`."""
        above, listed, name = f"{word}/".partition(f"/{ANY_NAME}/")
        if not (paths := cwd.matches((above if listed else word).replace(ANY_NAME, "*") or "/")):
            raise Unreadable
        if not listed:
            return paths
        name = name.strip("/").rpartition("/")[2].lower() or "*"
        found = (each for path in paths for each in tree(str(path.resolve()), self._entries))
        return [Path(each) for each in found if fnmatchcase(each.rpartition("/")[2].lower(), name)] or [paths[0] / name]

    def _origins(self, path: Path) -> list[Path]:
        """Where whatever will have been moved to `path`, or under it, is now."""
        found = [path]
        for source, landing in reversed(self._moves):
            found += [source / each.relative_to(landing) for each in found if each.is_relative_to(landing)]
            found += [source] if any(each in landing.parents for each in found) else []
            self._entries.spend(len(found))
        return found[1:]

    def _holds_work(self, path: Path) -> bool:
        return os.path.lexists(path) and not all(map(self._is_own, tree(str(path), self._entries)))

    def _may_hold_work(self, path: Path) -> bool:
        try:
            return any(map(self._holds_work, (path, *self._origins(path))))
        except (Unreadable, OSError):
            return True

    def _overwrites(self, path: Path) -> bool:
        last = next((move for move in reversed(self._moves) if any(map(path.is_relative_to, move))), None)
        if last and last[0] == path and not self._log.branches:
            return False  # it has been moved away
        return any(_has_content(each) and not self._is_own(str(each)) for each in (path, *self._origins(path)))

    def _collides(self, source: Path | None, landing: Path) -> bool:
        """A folder lands on only those files that it holds too. Of an unknown source, that may be any."""
        if source and not self._moves and _is_same_entry(source, landing):
            return False  # a change of case, on a disk that ignores case
        if not landing.is_dir() or landing.is_symlink():
            return self._overwrites(landing)
        if source is None or not source.exists():
            return self._holds_work(landing)
        inside = (each[len(str(source.resolve())) :] for each in tree(str(source.resolve()), self._entries))
        return any(self._overwrites(Path(f"{landing}{each}")) for each in inside)


def _entry(path: Path) -> Path:
    """Where a name is, without following it if it is a link."""
    return path.resolve() if path.name == ".." else path.parent.resolve() / path.name


def _is_same_entry(one: Path, other: Path) -> bool:
    return os.path.lexists(one) and os.path.lexists(other) and os.path.samestat(one.lstat(), other.lstat())


def _has_content(path: Path) -> bool:
    if not os.path.lexists(path):
        return False
    status = path.lstat()
    return stat.S_ISBLK(status.st_mode) or (status.st_size > 0 and not stat.S_ISDIR(status.st_mode))


def _is_output(word: str) -> bool:
    parts = Path(word).parts[-3:] if word.startswith("/") else Path(word).parts
    return any(is_listed(part, "guard.outputs") or is_listed(part, "guard.script_outputs") for part in parts)
