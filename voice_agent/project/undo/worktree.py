"""Finds git's names on the disk, which may spell them in another case or reach them only through a link."""

import os
import stat
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from voice_agent.system.files import status_of


def locate(root: Path, names: Iterable[str]) -> dict[str, os.stat_result]:
    """Those that exist, and the folders above them, as the disk spells them. A folder ends in a slash."""
    found: dict[str, os.stat_result] = {}

    @cache
    def folder(name: str) -> tuple[str, set[str]]:
        spelled = find(name) if name else ""
        with suppress(OSError):
            if spelled.endswith("/") or not name:
                return spelled, set(os.listdir(root / spelled))  # noqa: PTH208 - only the names are wanted
        return "", set()

    def find(name: str) -> str:
        parent, _, last = name.rpartition("/")
        prefix, entries = folder(parent)
        if not (entries and (status := status_of(f"{root}/{prefix}{last}"))):
            return ""
        if last not in entries:
            last = next((entry for entry in entries if _folded(entry) == _folded(last)), last)
        spelled = prefix + last + "/" * stat.S_ISDIR(status.st_mode)
        found[spelled] = status
        return spelled

    for name in names:
        find(name.rstrip("/"))
    return found


def folders_above(name: str) -> list[str]:
    return [name[: index + 1] for index, character in enumerate(name[:-1]) if character == "/"]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
