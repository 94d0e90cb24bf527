"""Whose work a change is. The person, and other agents, go on editing while a turn runs."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from voice_agent.project.turns.shadow import Blob

# When one of the agent's tools began and ended, and the file that it edited. With no file, it was a command.
Stint = tuple[float, float, str]

CLOCK_TICK_S = 0.01  # file times come from a coarser clock
FORMAT_HOOK_S = 2  # a hook of the person's may reformat a file just after the agent's edit


@dataclass
class Authorship:
    own: dict[str, Blob] = field(default_factory=dict)
    edited: set[str] = field(default_factory=set)  # of its own, those that an edit tool named
    shared: set[str] = field(default_factory=set)  # of those, the ones that someone changed after it


def attribute(root: Path, changed: dict[str, Blob], stints: Iterable[Stint], since: float, alone: bool) -> Authorship:
    """`alone`: no other agent was at work, so what changed while a command ran can be put down to that command."""
    recent = [stint for stint in stints if stint[1] >= since]
    commands = [(began, ended) for began, ended, path in recent if not path]
    edits = {os.path.relpath((root / path).resolve(), root): ended for _, ended, path in recent if path}
    found = Authorship()
    for name, blob in changed.items():
        at = _changed_at(root / name) if blob.exists else 0
        # A deleted file has no time, and one that moved with its folder has an old one.
        by_command = any(began <= at <= ended or at < since - CLOCK_TICK_S for began, ended in commands)
        # Half of a move would lose the file, and bringing back a deleted one loses nothing.
        if name in edits or (by_command and (alone or not blob.exists)):
            found.own[name] = blob
        if name in edits:
            found.edited.add(name)
            if at > edits[name] + FORMAT_HOOK_S and not by_command:
                found.shared.add(name)
    return found


def _changed_at(path: Path) -> float:
    try:
        return path.lstat().st_ctime
    except OSError:
        return float("inf")  # someone has removed it since the snapshot
