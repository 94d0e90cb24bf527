"""Patches in Codex's format, which it gives to a tool or to a shell command of the same name."""

import os
import re
from collections.abc import Iterator

from voice_agent.domain.acts import UNKNOWN, ActKind, ToolAct
from voice_agent.risk.budget import Unreadable
from voice_agent.risk.changes.log import ChangeKind
from voice_agent.risk.paths import WorkingDir

_FILE = re.compile(r"^[ \t]*\*\*\* (Add File|Update File|Delete File|Move to): *(.+)", re.MULTILINE)
_VERBS = {"Add File": "create", "Update File": "edit", "Move to": "move a file to"}
_CHANGES = {
    "Add File": ChangeKind.OVERWRITE,
    "Update File": ChangeKind.NAME,
    "Delete File": ChangeKind.REMOVE,
    "Move to": ChangeKind.MOVE,
}


def patching(patch: str, cwd: WorkingDir) -> Iterator[ToolAct]:
    changes, previous = _FILE.findall(patch), ""
    if not changes:
        raise Unreadable
    for change, name in changes:
        path = os.path.expanduser(name.strip()) if UNKNOWN not in name else name  # noqa: PTH111
        cwd.note(_CHANGES[change], path, source=previous)
        yield from [cwd.deleting([path])] if change == "Delete File" else cwd.writing(path, _VERBS[change])
        if change in ("Move to", "Add File") and cwd.is_file(path):
            yield ToolAct(ActKind.DELETE, f"overwrite {cwd.name(path)}")
        previous = path


READERS = {"apply_patch applypatch": lambda call: patching(call.document or "".join(call.words), call.cwd)}
