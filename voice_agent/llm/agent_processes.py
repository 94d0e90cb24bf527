"""An agent's program as a language model: one process a task, spoken to in JSON lines."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager, suppress
from pathlib import Path

from voice_agent.llm.errors import Cause, ProviderError
from voice_agent.llm.provider import Json
from voice_agent.storage.paths import private_folder
from voice_agent.system.child import Child, piped

_GRACE_S = 10


async def send(child: Child, message: Json) -> None:
    child.input.write(json.dumps(message).encode() + b"\n")


async def receive(child: Child, patience_s: float) -> Json:
    """The next line that holds a JSON object."""
    async with asyncio.timeout(patience_s):
        while line := await child.output.readline():
            with suppress(ValueError):
                if isinstance(message := json.loads(line), dict):
                    return message
    raise ProviderError(Cause.CRASHED, child.error_tail())


class AgentProcesses:
    """Agents end by themselves, in the background so that no answer waits for it.

    One that is killed while it renews its sign-in loses the new token after the old one is spent, and is signed out.
    """

    def __init__(self, folder: Path, interrupt: Json | None = None) -> None:
        """`interrupt` is for an agent that would finish its turn, at a cost, before it noticed the end of its input."""
        self._folder, self._interrupt = folder, interrupt
        self._ending: set[asyncio.Task[None]] = set()

    def running(self, command: Sequence[str], environment: Mapping[str, str]) -> AbstractAsyncContextManager[Child]:
        return piped(command, private_folder(self._folder), environment, self._begin_to_end)

    async def close(self) -> None:
        await asyncio.gather(*self._ending)

    async def _begin_to_end(self, child: Child) -> None:
        if self._interrupt:
            await send(child, self._interrupt)
        ending = asyncio.create_task(child.end(_GRACE_S))
        self._ending.add(ending)
        ending.add_done_callback(self._ending.discard)
