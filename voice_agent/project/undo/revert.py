"""Taking one change out of the working tree: all of it, keeping later edits, or none of it."""

import os
import stat
import subprocess
from collections.abc import Iterable

from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_changes
from voice_agent.project.undo.records import Modes, TreeChange
from voice_agent.project.undo.snapshot_store import Blob, Snapshot, SnapshotStore
from voice_agent.project.undo.worktree import folders_above

Changes = dict[str, tuple[Blob, Blob]]


def revert(store: SnapshotStore, step: TreeChange) -> TreeChange:
    """Reverse a step. Returns the step that this made, which reverses in the same way."""
    now = store.take()
    since = store.differences(step.after, now.tree)
    wanted: dict[str, Blob] = {}
    blocked: list[str] = []
    changes = store.differences(step.before, step.after)
    if not store.has(blob for pair in changes.values() for blob in pair):
        raise Failure(about_changes.VERSION_DISCARDED)
    for name, (old, new) in changes.items():
        if blob := store.reversed_in(since[name][1] if name in since else new, old, new):
            wanted[name] = blob
        else:
            blocked.append(name)
    target = store.with_blobs(now.tree, wanted)
    moves = store.differences(now.tree, target)
    blocked += [name for name in moves if name not in wanted]  # a later file where a folder must go, or the reverse
    blocked += [name for name, (old, _) in moves.items() if not old.exists and _is_obstructed(name, now)]
    if blocked := blocked or _move_files(store, now, target, moves, step.modes):
        raise Failure(about_changes.WOULD_LOSE_WORK.format(names=about_changes.names_aloud(blocked)))
    modes = _set_modes(store, now, moves, step.modes)
    return TreeChange(before=now.tree, after=target, modes=modes_between(moves, now.modes, now.modes | modes))


def modes_between(names: Iterable[str], before: dict[str, int], after: dict[str, int]) -> Modes:
    return {each: (before.get(each, 0), after.get(each, 0)) for name in names for each in (name, *folders_above(name))}


def _is_obstructed(name: str, now: Snapshot) -> bool:
    """Git would remove an ignored file without asking, to make room for a file or its folder."""
    holds_ignored = any(other.startswith(f"{name}/") for other in now.left_out)
    return holds_ignored or any(folder[:-1] in now.left_out for folder in folders_above(name))


def _move_files(store: SnapshotStore, now: Snapshot, target: str, moves: Changes, modes: Modes) -> list[str]:
    """Removes first, since on a disk that ignores case two names can be one file. Returns what is in the way."""
    removals = {name: pair for name, pair in moves.items() if not pair[1].exists}
    emptied = store.with_blobs(now.tree, {name: new for name, (_, new) in removals.items()})
    store.move_files(now.tree, emptied)
    added = (store.root / name for name, (old, _) in moves.items() if not old.exists)
    in_the_way = [path.name for path in added if os.path.lexists(path) and (path.is_symlink() or not path.is_dir())]
    if not in_the_way:
        try:
            store.move_files(emptied, target, privately=bool(modes))
            return []
        except subprocess.CalledProcessError:
            in_the_way = [name for name in moves if name not in removals]
    store.move_files(emptied, now.tree, privately=True)
    _set_modes(store, now, {name: (new, old) for name, (old, new) in removals.items()}, {})
    return in_the_way


def _set_modes(store: SnapshotStore, now: Snapshot, moves: Changes, recorded: Modes) -> dict[str, int]:
    """Git knows only "executable or not", and would make a private file readable by all. A later `chmod` stands."""
    written = {name: new for name, (_, new) in moves.items() if new.exists}
    folders = {folder for name in written for folder in folders_above(name)}
    modes = {}
    for name in [*(name for name, blob in written.items() if blob.is_file), *sorted(folders, reverse=True)]:
        (before, after), current = recorded.get(name, (0, 0)), now.modes.get(name, 0)
        path = store.root / name
        made = stat.S_IMODE(path.stat().st_mode)
        mode = (before if current in (0, after) else 0) or current or made
        if name in written and (mode ^ made) & stat.S_IXUSR:
            mode = mode | (mode & 0o444) >> 2 if made & stat.S_IXUSR else mode & ~0o111
        if mode != made:
            path.chmod(mode)
        modes[name] = mode
    return modes
