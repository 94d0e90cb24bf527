"""Programs that run for one job. However the job ends, nothing that they started outlives it."""

import asyncio
import json
import os
import signal
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from voice_agent.llm.trouble import Cause, Trouble

_MAX_LINE_BYTES = 16 * 2**20
_COMPLAINT_BYTES = 1000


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
        raise Trouble(Cause.CRASHED, self.complaint())

    def complaint(self) -> str:
        """The end of its standard error."""
        self.errors.seek(max(0, self.errors.seek(0, os.SEEK_END) - _COMPLAINT_BYTES))
        return self.errors.read().decode(errors="replace").strip()


@asynccontextmanager
async def running(command: Sequence[str], folder: Path, environment: Mapping[str, str]) -> AsyncIterator[Child]:
    with tempfile.TemporaryFile() as errors:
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
        assert process.stdin and process.stdout
        try:
            yield Child(process, process.stdin, process.stdout, errors)
        finally:
            with suppress(ProcessLookupError, PermissionError):  # macOS says the latter of a group that has ended
                os.killpg(process.pid, signal.SIGKILL)
            process.stdin.close()
            with suppress(TimeoutError):
                await asyncio.wait_for(process.communicate(), 2)
