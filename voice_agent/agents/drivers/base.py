"""What each kind of agent implements inside its host, and how it runs the agent's program."""

import asyncio
import contextlib
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Coroutine
from pathlib import Path
from typing import Any

from voice_agent.agents.drivers.pane import TERMINAL, Pane, detach_stdin
from voice_agent.agents.files import Launch
from voice_agent.agents.host.guard import Guard
from voice_agent.agents.host.state import HostState
from voice_agent.domain.agents import Interruption
from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_drivers
from voice_agent.system import child

TAKE_PROMPT_S = 20


class Driver(ABC):
    """Lives for one run of the agent's program. The host calls one of its acting methods at a time."""

    def __init__(self, launch: Launch, host: HostState) -> None:
        self.launch = launch
        self.host = host
        self.folder = Path(launch.folder)
        detach_stdin()
        self.pane = Pane()
        self.guard = Guard(self.folder, host.files)
        self.stop_is_waiting = False  # set by the host while an interrupt waits its turn

    @abstractmethod
    async def run(self) -> int:
        """Start the program, keep the host's state up to date, and return its exit status. Cancelling ends it."""

    @abstractmethod
    async def send(self, text: str) -> None:
        """Called only when the host's state is ready. Returns once the agent has taken the prompt."""

    @abstractmethod
    async def interrupt(self) -> Interruption: ...

    async def refresh(self) -> None:  # noqa: B027 - most agents report every change
        """Catch up on anything that is only polled."""

    async def background_tasks(self) -> list[str]:
        return []

    async def mode(self) -> str:
        raise Failure(about_drivers.NO_MODES)

    async def switch_mode(self, mode: str) -> bool:
        """False if it takes a restart."""
        return False

    async def run_slash_command(self, command: str) -> None:
        await self.send(command)

    async def follow(self, program: asyncio.subprocess.Process, following: Coroutine[None, None, None]) -> int:
        """Run `following` for as long as the program lives, and return the exit status."""
        follower, exited = asyncio.create_task(following), asyncio.create_task(program.wait())
        try:
            done, _ = await asyncio.wait([follower, exited], return_when=asyncio.FIRST_COMPLETED)
            if exited not in done:
                follower.result()
            return await exited
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        finally:
            follower.cancel()
            exited.cancel()


@contextlib.asynccontextmanager
async def running(*command: str, **options: Any) -> AsyncIterator[asyncio.subprocess.Process]:
    """An agent's program, which reads the pane's terminal unless `stdin` is given."""
    async with contextlib.AsyncExitStack() as exits:
        try:
            process = await exits.enter_async_context(child.running(*command, **{"stdin": TERMINAL} | options))
        except OSError as error:
            raise Failure(about_drivers.NOT_STARTED.format(error=error.strerror)) from error
        yield process
