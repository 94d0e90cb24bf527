"""Taking one change out of the working tree: all of it, keeping later edits, or none of it."""

import os
import stat
from pathlib import Path

from voice_agent.domain.failure import Failure
from voice_agent.language.review import names_aloud
from voice_agent.project.turns.shadow import Blob, Shadow, Snapshot


def revert(shadow: Shadow, before: str, after: str) -> tuple[str, str]:
    """Reverse the step from `before` to `after`. Returns the step that this made, which reverses in the same way."""
    now = shadow.take()
    since = shadow.differences(after, now.tree)
    wanted: dict[str, Blob] = {}
    blocked: list[str] = []
    changes = shadow.differences(before, after)
    if not shadow.has(blob for pair in changes.values() for blob in pair):
        raise Failure("I changed nothing, because git has discarded an earlier version that I would need.")
    for name, (old, new) in changes.items():
        current = since[name][1] if name in since else new
        if blob := old if current in (old, new) else shadow.merged(current, new, old):
            wanted[name] = blob
        else:
            blocked.append(name)
    target = shadow.with_blobs(now.tree, wanted)
    step = shadow.differences(now.tree, target)
    blocked += [name for name in step if name not in wanted]  # a later file where a folder must go, or the reverse
    blocked += [name for name, (old, new) in step.items() if not old.exists and _in_the_way(shadow.root, name, now)]
    if blocked:
        raise Failure(f"I changed nothing, because later work on {names_aloud(blocked)} would be lost.")

    permissions = {name: (shadow.root / name).stat().st_mode for name, pair in step.items() if _both_files(*pair)}
    shadow.move_files(now.tree, target)
    for name, mode in permissions.items():
        _keep_permissions(shadow.root / name, mode)
    return now.tree, target


def is_left_out(name: str, left_out: frozenset[str]) -> bool:
    return name in left_out or any(f"{parent}/" in left_out for parent in Path(name).parents)


def _in_the_way(root: Path, name: str, now: Snapshot) -> bool:
    """Git would overwrite an ignored file without asking, and no snapshot holds it."""
    above = (str(parent) for parent in Path(name).parents)
    holds_ignored = any(other.startswith(f"{name}/") for other in now.left_out)
    is_ignored = os.path.lexists(root / name) and is_left_out(name, frozenset(now.left_out))
    return is_ignored or holds_ignored or any(parent in now.left_out for parent in above)


def _both_files(old: Blob, new: Blob) -> bool:
    return old.is_file and new.is_file


def _keep_permissions(path: Path, earlier_mode: int) -> None:
    """Git knows only "executable or not", and would make a private file readable by all."""
    plain = stat.S_IMODE(earlier_mode) & ~0o111
    path.chmod(plain | (plain & 0o444) >> 2 if path.stat().st_mode & stat.S_IXUSR else plain)
