"""Child processes that end with a `with` block, along with whatever they started.

A program that shares our terminal must stay in our process group, so `running` finds its descendants by walking the
process tree. `piped` gives a program a process group of its own, which also holds those that it has orphaned.
"""

import asyncio
import os
import signal
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE
from typing import IO, Any

import psutil

_EXIT_GRACE_S = 3
_LAST_WAIT_S = 2
_MAX_LINE_BYTES = 16 * 2**20
_ERROR_TAIL_BYTES = 1000


def family_of(pid: int) -> list[psutil.Process]:
    try:
        parent = psutil.Process(pid)
        return [parent, *parent.children(recursive=True)]
    except psutil.NoSuchProcess:
        return []


def signal_all(processes: list[psutil.Process], number: int) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.send_signal(number)


@asynccontextmanager
async def running(*command: str, **options: Any) -> AsyncIterator[asyncio.subprocess.Process]:
    """If it still runs as the block ends, it gets SIGTERM and time to exit. Then its family gets SIGKILL."""
    process = await asyncio.create_subprocess_exec(*command, **options)
    try:
        yield process
    finally:
        if process.returncode is None:
            family = family_of(process.pid)
            with suppress(TimeoutError, ProcessLookupError):
                process.terminate()
                await asyncio.wait_for(process.wait(), _EXIT_GRACE_S)
            signal_all(family, signal.SIGKILL)
            await process.wait()


@dataclass(frozen=True, slots=True)
class Child:
    process: asyncio.subprocess.Process
    input: asyncio.StreamWriter
    output: asyncio.StreamReader
    errors: IO[bytes]  # a file, which unlike a pipe needs no draining

    def error_tail(self) -> str:
        self.errors.seek(max(0, self.errors.seek(0, os.SEEK_END) - _ERROR_TAIL_BYTES))
        return self.errors.read().decode(errors="replace").strip()

    async def end(self, grace_s: float = 0) -> None:
        """Kill its process group. With `grace_s`, it first has that long to exit at the end of its input."""
        try:
            self.input.close()
            if grace_s:
                await self._drain(grace_s)
                self._signal(signal.SIGTERM)
                await self._drain(_LAST_WAIT_S)
        finally:
            self._signal(signal.SIGKILL)
            await self._drain(_LAST_WAIT_S)

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):  # macOS says the latter of a group that has ended
            os.killpg(self.process.pid, number)

    async def _drain(self, timeout_s: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.process.communicate(), timeout_s)


@asynccontextmanager
async def piped(
    command: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    end: Callable[[Child], Awaitable[None]] = Child.end,
) -> AsyncIterator[Child]:
    with tempfile.TemporaryFile() as errors:
        process = await asyncio.create_subprocess_exec(
            *command,
            cwd=folder,
            env=environment,
            stdin=PIPE,
            stdout=PIPE,
            stderr=errors,
            start_new_session=True,
            limit=_MAX_LINE_BYTES,
        )
        assert process.stdin and process.stdout
        child = Child(process, process.stdin, process.stdout, errors)
        try:
            yield child
        finally:
            await end(child)
