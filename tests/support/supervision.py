"""Drives a real agent in a sandbox through the `Agent` protocol, and keeps what it reports."""

import asyncio
import contextlib
import subprocess
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any, TypeVar

import psutil

from tests.support.sandbox import Sandbox
from tests.support.waiting import eventually
from voice_agent.agents.client.handle import AgentHandle
from voice_agent.agents.client.supervisor import AgentSupervisor
from voice_agent.domain.agents import AgentState, Request
from voice_agent.domain.events import AgentEvent, RequestOpened, TurnEnded
from voice_agent.storage.settings import load_settings

DIALOG_DEAF_S = 1  # a new dialog drops keys

Wanted = TypeVar("Wanted", bound=AgentEvent)


def supervisor_of(sandbox: Sandbox) -> AgentSupervisor:
    return AgentSupervisor(sandbox.paths, load_settings(sandbox.paths.settings_file))


class Supervised:
    def __init__(self, sandbox: Sandbox, agent: AgentHandle) -> None:
        self.sandbox = sandbox
        self.agent = agent
        self.events: list[AgentEvent] = []
        self._unread: list[AgentEvent] = []

    @contextlib.asynccontextmanager
    async def listening(self) -> AsyncIterator["Supervised"]:
        async def collect() -> None:
            async for event in self.agent.watch():
                self.events.append(event)
                self._unread.append(event)

        task = asyncio.create_task(collect())
        try:
            yield self
        finally:
            task.cancel()
            await asyncio.wait([task])

    async def until(self, condition: Callable[[], Any]) -> Any:
        return await eventually(condition, self._explain)

    async def next(self, kind: type[Wanted]) -> Wanted:
        """The first event of this kind that has not been asked for yet."""
        event: Wanted = await self.until(lambda: next((e for e in self._unread if isinstance(e, kind)), None))
        self._unread.remove(event)
        return event

    def seen(self, kind: type[Wanted]) -> list[Wanted]:
        return [event for event in self.events if isinstance(event, kind)]

    async def reaches(self, state: AgentState) -> None:
        async def is_there() -> bool:
            return await self.agent.state() == state

        await self.until(is_there)

    async def send(self, prompt: str) -> None:
        await self.reaches(AgentState.READY)
        await self.agent.send(prompt)

    async def turn(self, prompt: str) -> TurnEnded:
        await self.send(prompt)
        return await self.next(TurnEnded)

    async def request(self, prompt: str) -> Request:
        await self.send(prompt)
        return (await self.next(RequestOpened)).request

    def screen(self) -> str:
        return self.sandbox.tmux("capture-pane", "-p", "-t", self.agent.info.id)

    async def shows(self, text: str) -> None:
        await self.until(lambda: text in self.screen())

    def press(self, *keys: str) -> None:
        self.sandbox.tmux("send-keys", "-t", self.agent.info.id, *keys)

    async def answer_at_keyboard(self, key: str) -> None:
        await self.shows("1. Yes")
        await asyncio.sleep(DIALOG_DEAF_S)
        self.press(key)

    @contextlib.contextmanager
    def attached(self, command: str = "attach") -> Iterator[None]:
        """A person runs `vybespk attach` inside their own tmux, whose screen `outer_tmux` shows."""
        self.outer_tmux("new-session", "-d", "-x", "120", "-y", "40", sys.executable, "-m", "voice_agent", command)
        try:
            yield
        finally:
            self.outer_tmux("kill-server")

    def outer_tmux(self, *arguments: str) -> str:
        command = ["tmux", "-u", "-L", "own", "-f", "/dev/null", *arguments]
        return subprocess.run(command, env=self.sandbox.env, capture_output=True, text=True).stdout

    def command_lines(self) -> list[str]:
        lines = []
        for process in self.sandbox.processes():
            with contextlib.suppress(psutil.Error):
                lines.append(" ".join(process.cmdline()))
        return lines

    def host(self) -> psutil.Process:
        return psutil.Process(int(self.sandbox.tmux("display-message", "-p", "-t", self.agent.info.id, "#{pane_pid}")))

    def _explain(self) -> str:
        log = self.agent.files.log
        events = "\n".join(repr(event)[:300] for event in self.events)
        return f"{events}\n{self.screen().strip()}\n{log.read_text()[-3000:] if log.exists() else ''}"
