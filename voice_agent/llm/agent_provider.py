"""An agent's program as a language model: one process a task, spoken to in JSON lines."""

import asyncio
import json
import time
from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager, suppress

from voice_agent.llm.errors import Cause, ProviderError
from voice_agent.llm.provider import Json
from voice_agent.llm.selection import ProviderConfig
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


class AgentProvider:
    """Its processes end by themselves, in the background so that no answer waits for it.

    One that is killed while it renews its sign-in loses the new token after the old one is spent, and is signed out.
    """

    # For an agent that would finish its turn, at a cost, before it noticed the end of its input.
    _interrupt: Json | None = None

    def __init__(self, config: ProviderConfig) -> None:
        assert config.folder
        self._command, self._folder = config.command, config.folder
        self._ending: set[asyncio.Task[None]] = set()
        self._overage_until = 0.0  # a plan that is past its limit bills each call, or spends credits

    async def close(self) -> None:
        await asyncio.gather(*self._ending)

    def _is_paid(self, on_plan: bool) -> bool:
        return not on_plan or time.time() < self._overage_until

    def _running(self, arguments: Sequence[str], environment: Mapping[str, str]) -> AbstractAsyncContextManager[Child]:
        return piped([*self._command, *arguments], private_folder(self._folder), environment, self._begin_to_end)

    async def _begin_to_end(self, child: Child) -> None:
        if self._interrupt:
            await send(child, self._interrupt)
        ending = asyncio.create_task(child.end(_GRACE_S))
        self._ending.add(ending)
        ending.add_done_callback(self._ending.discard)
