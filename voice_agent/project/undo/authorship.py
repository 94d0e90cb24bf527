"""Whose work a change is. The person, and other agents, go on editing while a turn runs.

A version of a file is the agent's only if one of its tools named the file and was running when the version appeared.
The time alone proves nothing, since people save files during builds.
"""

import fnmatch
import math
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from voice_agent.domain.write_intervals import WriteInterval
from voice_agent.project.undo.snapshot_store import Blob, Snapshot, SnapshotStore
from voice_agent.system.files import status_of

FORMAT_HOOK_S = 2  # a hook of the person's may reformat a file just after the agent's edit
SETTLED_S = 0.1  # a file that changed more recently than this may be half written


@dataclass
class Version:
    blob: Blob
    t: float
    is_agents: bool = False


@dataclass
class Authorship:
    without_agent: dict[str, Blob] = field(default_factory=dict)  # its files, with its changes taken out
    edited: set[str] = field(default_factory=set)  # those that an edit tool named
    shared: set[str] = field(default_factory=set)  # those where someone else's change is mixed with its own


class FileVersions:
    """The versions that files go through in one turn."""

    def __init__(self, store: SnapshotStore, start: Snapshot) -> None:
        self._store, self._start = store, start
        self._seen: dict[str, list[tuple[Blob, float]]] = {}
        self.trees = {start.tree}

    def note(self, tree: str, taken_at: float) -> None:
        self.trees.add(tree)
        for name, (_, blob) in self._store.differences(self._start.tree, tree).items():
            seen = self._seen.setdefault(name, [])
            if not (seen and seen[-1][0] == blob) and (t := self._changed_at(name)) < taken_at - SETTLED_S:
                seen.append((blob, t))

    def attribute(
        self, changed: dict[str, tuple[Blob, Blob]], end: str, intervals: Iterable[WriteInterval]
    ) -> Authorship:
        tools = [_Tool(self._store.root, interval) for interval in intervals if interval.ended >= self._start.t]
        histories = {name: self._history(name, last) for name, (_, last) in changed.items()}
        found = Authorship(edited={tool.edited for tool in tools} & changed.keys())
        for name, versions in histories.items():
            for version in versions:
                version.is_agents = any(tool.made(name, version) for tool in tools)
            if any(_is_mixed_in(tool.interval, versions) for tool in tools if tool.edited == name):
                found.shared.add(name)
        for old, new in self._store.renames(self._start.tree, end):
            if old in histories and new in histories:
                _join_move(histories[old][-1], histories[new][0], new, tools)
        for name, versions in histories.items():
            earlier = self._without_agent(changed[name][0], versions)
            if earlier is None or name in found.shared:
                found.shared.add(name)
                found.without_agent[name] = changed[name][0]
            elif earlier != changed[name][1]:
                found.without_agent[name] = earlier
        return found

    def _history(self, name: str, last: Blob) -> list[Version]:
        versions = [Version(blob, t) for blob, t in self._seen.get(name, ())]
        if not versions or versions[-1].blob != last:
            versions.append(Version(last, self._changed_at(name) if last.exists else math.inf))
        return versions

    def _without_agent(self, first: Blob, versions: list[Version]) -> Blob | None:
        blob: Blob | None = versions[-1].blob
        for earlier, version in reversed(list(zip([first, *(each.blob for each in versions)], versions, strict=False))):
            if blob and version.is_agents:
                blob = self._store.reversed_in(blob, earlier, version.blob)
        return blob

    def _changed_at(self, name: str) -> float:
        return status.st_ctime if (status := status_of(self._store.root / name)) else math.inf


class _Tool:
    def __init__(self, root: Path, interval: WriteInterval) -> None:
        self.interval = interval
        self.edited = os.path.relpath((root / interval.edited).resolve(), root) if interval.edited else ""
        self.writes, self.removes = _matcher(root, interval.writes), _matcher(root, interval.removes)
        self.writes_into = _matcher(root, [*interval.writes, *(f"{name}/*" for name in interval.writes)])

    def made(self, name: str, version: Version) -> bool:
        if not version.blob.exists:  # and so it has no time
            return bool(self.removes.match(name))
        if name == self.edited:
            return self.interval.began <= version.t <= self.interval.ended + FORMAT_HOOK_S
        return self.interval.began <= version.t <= self.interval.ended and bool(self.writes.match(name))


def _is_mixed_in(edit: WriteInterval, versions: list[Version]) -> bool:
    """Whether someone changed the file again before we saw what this edit had made of it."""
    following = next((version for version in versions if version.t >= edit.began), None)
    if following is None:  # we heard of the edit late
        versions[-1].is_agents = True
    return following is not None and not following.is_agents


def _join_move(gone: Version, arrived: Version, name: str, tools: list[_Tool]) -> None:
    """A file that moves with its folder keeps its old time. Undoing only its arrival would lose it."""
    named = any(arrived.t <= tool.interval.ended and tool.writes_into.match(name) for tool in tools)
    arrived.is_agents |= gone.is_agents and named
    gone.is_agents |= arrived.is_agents


def _matcher(root: Path, patterns: Sequence[str]) -> re.Pattern[str]:
    """We don't know which folder a command ran in, so a relative pattern may begin in any."""
    choices = []
    for pattern in map(os.path.expanduser, patterns):
        is_absolute = pattern.startswith("/")
        name = os.path.relpath(os.path.realpath(pattern), root) if is_absolute else re.sub(r"^(\.\./)+", "", pattern)
        literal = name.replace("[", "[[]")  # more often a route, as in `[id].tsx`, than a set of letters
        choices.append(("" if is_absolute else "(?:.*/)?") + fnmatch.translate(literal))
    return re.compile("|".join(choices) or "(?!)")
