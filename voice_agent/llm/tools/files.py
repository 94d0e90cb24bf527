"""Reading a project's files, and listing folders with their sizes."""

import asyncio
import os
import stat
import time
from contextlib import suppress
from itertools import islice
from pathlib import Path

from pydantic import BaseModel, Field

from voice_agent.llm.tools.access import AccessDenied, AccessPolicy
from voice_agent.text.secrets import masked

MAX_FILE_BYTES = 8 * 2**20
MAX_LINE_CHARS = 500
MAX_LISTED = 200
MAX_SCANNED = 20_000
MEASURING_S = 4


class ReadFile(BaseModel, extra="forbid", defer_build=True):
    """Read numbered lines from a text file of the project."""

    path: str = Field(description="Relative to the project")
    first_line: int = Field(1, ge=1)
    lines: int = Field(400, ge=1)


class ListFiles(BaseModel, extra="forbid", defer_build=True):
    """List a folder of the project or under the home folder, with sizes, largest first."""

    path: str = Field(".", description="Relative to the project, or starting with ~/")


async def read_file(access: AccessPolicy, asked: ReadFile) -> str:
    return await asyncio.to_thread(_read, access.in_project(asked.path), asked)


async def list_files(access: AccessPolicy, asked: ListFiles) -> str:
    return await asyncio.to_thread(_list, access.listable(asked.path))


def _read(path: Path, asked: ReadFile) -> str:
    if not stat.S_ISREG(path.lstat().st_mode):
        raise AccessDenied(f"{asked.path} is not an ordinary file.")
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if b"\0" in content[:8192]:
        raise AccessDenied(f"{asked.path} is not text.")
    # Masked before lines are picked, or the middle of a private key could be asked for alone.
    lines = masked(content[:MAX_FILE_BYTES].decode(errors="replace")).removesuffix("\n").split("\n")
    chosen = lines[asked.first_line - 1 :][: asked.lines]
    shown = [f"{number}\t{line[:MAX_LINE_CHARS]}" for number, line in enumerate(chosen, asked.first_line)]
    if len(chosen) < len(lines):
        shown.append(f"[The file has {'over ' * (len(content) > MAX_FILE_BYTES)}{len(lines)} lines.]")
    return "\n".join(shown)


def _list(folder: Path) -> str:
    if not folder.is_dir():
        return _row(folder.name, folder.lstat().st_size, True)
    entries = list(islice(folder.iterdir(), MAX_SCANNED))
    folders = sum(entry.is_dir() for entry in entries)
    deadline = time.monotonic() + MEASURING_S
    rows = []
    for entry in entries:
        with suppress(OSError):
            if entry.is_symlink():
                rows.append((0, f"{entry.name} (a link)"))
            elif entry.is_dir():
                share = (deadline - time.monotonic()) / max(1, min(folders, 4))  # one huge folder can't use it all
                size, is_whole = _measure(entry, time.monotonic() + share)
                rows.append((size, _row(f"{entry.name}/", size, is_whole)))
            else:
                rows.append((size := entry.stat().st_size, _row(entry.name, size, True)))
    listed = [row for _, row in sorted(rows, key=lambda row: (-row[0], row[1]))[:MAX_LISTED]]
    count = f"{'at least ' * (len(entries) == MAX_SCANNED)}{len(entries)} entries"
    return "\n".join([f"{folder}: {count}", *listed])


def _measure(folder: Path, deadline: float) -> tuple[int, bool]:
    """The bytes under a folder, and whether there was time to count them all."""
    size, waiting = 0, [str(folder)]
    while waiting and time.monotonic() < deadline:
        with suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)
                else:
                    size += entry.stat(follow_symlinks=False).st_size
    return size, not waiting


def _row(name: str, size: int, is_whole: bool) -> str:
    power = min(4, max(0, len(str(size)) - 1) // 3)
    amount = f"{size / 1000**power:.1f} {' kMGT'[power]}B" if power else f"{size} B"
    return f"{name} ({'' if is_whole else 'at least '}{amount})"
