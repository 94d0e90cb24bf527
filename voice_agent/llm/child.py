"""Programs that run for one job. However the job ends, nothing that they started outlives it for long."""

import asyncio
import json
import os
import signal
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from voice_agent.llm.errors import Cause, ProviderError
from voice_agent.storage.paths import private_folder

_MAX_LINE_BYTES = 16 * 2**20
_COMPLAINT_BYTES = 1000
_GRACE_S = 10
_LAST_WAIT_S = 2


@dataclass(frozen=True, slots=True)
class Child:
    process: asyncio.subprocess.Process
    input: asyncio.StreamWriter
    output: asyncio.StreamReader
    errors: IO[bytes]  # a file, which unlike a pipe needs no draining

    def send(self, message: Mapping[str, Any]) -> None:
        self.input.write(json.dumps(message).encode() + b"\n")

    async def receive(self, patience_s: float) -> dict[str, Any]:
        """The next line that holds a JSON object."""
        async with asyncio.timeout(patience_s):
            while line := await self.output.readline():
                with suppress(ValueError):
                    if isinstance(message := json.loads(line), dict):
                        return message
        raise ProviderError(Cause.CRASHED, self.complaint())

    def signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):  # macOS says the latter of a group that has ended
            os.killpg(self.process.pid, number)

    def complaint(self) -> str:
        """The end of its standard error."""
        self.errors.seek(max(0, self.errors.seek(0, os.SEEK_END) - _COMPLAINT_BYTES))
        return self.errors.read().decode(errors="replace").strip()


async def _kill(child: Child) -> None:
    child.signal(signal.SIGKILL)
    child.input.close()
    child.errors.close()
    with suppress(TimeoutError):
        await asyncio.wait_for(child.process.communicate(), _LAST_WAIT_S)


@asynccontextmanager
async def running(
    command: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    end: Callable[[Child], Awaitable[None]] = _kill,
) -> AsyncIterator[Child]:
    with ExitStack() as until_started:
        errors = until_started.enter_context(tempfile.TemporaryFile())
        process = await asyncio.create_subprocess_exec(
            *command,
            cwd=folder,
            env=environment,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=errors,
            start_new_session=True,
            limit=_MAX_LINE_BYTES,
        )
        until_started.pop_all()
    assert process.stdin and process.stdout
    child = Child(process, process.stdin, process.stdout, errors)
    try:
        yield child
    finally:
        await end(child)


class AgentProcesses:
    """Agents end by themselves, in the background so that no answer waits for it.

    One that is killed while it renews its sign-in loses the new token after the old one is spent, and is signed out.
    """

    def __init__(self, folder: Path, interrupt: Mapping[str, Any] | None = None) -> None:
        """`interrupt` is for an agent that would finish its turn, at a cost, before it noticed the end of its input."""
        self._folder, self._interrupt = folder, interrupt
        self._ending: set[asyncio.Task[None]] = set()

    def running(self, command: Sequence[str], environment: Mapping[str, str]) -> AbstractAsyncContextManager[Child]:
        return running(command, private_folder(self._folder), environment, self._begin_to_end)

    async def close(self) -> None:
        await asyncio.gather(*self._ending)

    async def _begin_to_end(self, child: Child) -> None:
        ending = asyncio.create_task(self._end(child))
        self._ending.add(ending)
        ending.add_done_callback(self._ending.discard)

    async def _end(self, child: Child) -> None:
        try:
            if self._interrupt:
                child.send(self._interrupt)
            child.input.close()
            with suppress(TimeoutError):
                await asyncio.wait_for(child.process.communicate(), _GRACE_S)
            child.signal(signal.SIGTERM)
            with suppress(TimeoutError):
                await asyncio.wait_for(child.process.communicate(), _LAST_WAIT_S)
        finally:
            await _kill(child)
