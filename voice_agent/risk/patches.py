"""Patches in Codex's format, which it gives to a tool or to a shell command of the same name."""

import os
import re
from collections.abc import Iterator

from voice_agent.risk.acts import UNKNOWN, ActKind, ToolAct, Unreadable
from voice_agent.risk.calls import Call
from voice_agent.risk.journal import How
from voice_agent.risk.places import Place

_FILE = re.compile(r"^[ \t]*\*\*\* (Add File|Update File|Delete File|Move to): *(.+)", re.MULTILINE)
_VERBS = {"Add File": "create", "Update File": "edit", "Move to": "move a file to"}
_CHANGES = {"Add File": How.OVERWRITE, "Update File": How.NAME, "Delete File": How.REMOVE, "Move to": How.MOVE}


def patching(patch: str, place: Place) -> Iterator[ToolAct]:
    changes, previous = _FILE.findall(patch), ""
    if not changes:
        raise Unreadable
    for change, name in changes:
        path = os.path.expanduser(name.strip()) if UNKNOWN not in name else name  # noqa: PTH111
        place.note(_CHANGES[change], path, previous)
        yield from [place.deleting([path])] if change == "Delete File" else place.writing(path, _VERBS[change])
        if change in ("Move to", "Add File") and place.is_file(path):
            yield ToolAct(ActKind.DELETE, f"overwrite {place.name(path)}")
        previous = path


def _command(call: Call) -> Iterator[ToolAct]:
    yield from patching(call.document or "".join(call.words), call.place)


READERS = {"apply_patch applypatch": _command}
