"""What each kind of agent implements inside its host, and the parts that they share."""

import asyncio
import contextlib
import math
import re
import secrets
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from pathlib import Path
from typing import Any

import psutil

from voice_agent.agents.board import Board
from voice_agent.agents.files import Launch
from voice_agent.agents.link import Json
from voice_agent.agents.tmux import Pane
from voice_agent.domain.agents import Allow, Permission, Trust
from voice_agent.domain.failure import Failure
from voice_agent.language.risk import assess
from voice_agent.language.spoken_code import count_in_words

EXIT_GRACE_S = 3
TAKE_PROMPT_S = 20
STUCK_S = 8
BLANK_S = 60
UNKNOWN_SCREEN = "shows a screen that I don't know. Run vybespk attach to answer it"
NEEDS_KEYBOARD = "is waiting for something that needs the keyboard. Run vybespk attach to see it"

# What an API error says -> what completes "Claude ...".
API_PROBLEMS = {
    r"\b429\b|rate.?limit|usage.?limit|too many requests|quota": "hit a rate limit",
    r"\b40[13]\b|authenticat|unauthori[sz]ed|/login": "is not signed in, or its key was refused",
    r"billing|credit balance": "is out of credit",
    r"\b529\b|overloaded|high demand": "found the API overloaded",
    r"connect|network|timed out": "cannot reach the API",
    r"context.?window|too long": "ran out of context",
}


class Driver(ABC):
    """Lives for one run of the agent's program. The host calls one of its acting methods at a time."""

    def __init__(self, launch: Launch, board: Board) -> None:
        self.launch = launch
        self.board = board
        self.folder = Path(launch.folder)
        self.pane = Pane()

    @abstractmethod
    async def run(self) -> int:
        """Start the program, keep the board up to date, and return its exit status. Cancelling ends it."""

    @abstractmethod
    async def send(self, text: str) -> None:
        """Called only when the board says ready. Returns once the agent has taken the prompt."""

    @abstractmethod
    async def interrupt(self) -> list[str]: ...

    async def refresh(self) -> None:  # noqa: B027 - most agents tell us of every change
        """Catch up on anything that is only polled."""

    async def background_tasks(self) -> list[str]:
        return []

    async def mode(self) -> str:
        raise Failure("This agent has no permission modes.")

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

    async def until_started(
        self,
        started: Callable[[str], object],
        asks_for_trust: Callable[[str], bool],
        answer_trust: Callable[[bool], Awaitable[bool]],
    ) -> None:
        """Watch the opening screens. Trust becomes a request, and any other that stays is left to the keyboard."""
        trust, last, changed_at, asked_at = Trust("", self.folder), "", time.monotonic(), -math.inf
        while not started(shown := await self.pane.text()):
            now = time.monotonic()
            if shown != last:
                last, changed_at = shown, now
            if not asks_for_trust(shown):
                self.board.close(trust.id)
                if now - changed_at > (STUCK_S if shown.strip() else BLANK_S):
                    self.board.show_obstacle(self.why_not_started(shown))
            elif self.board.is_open(trust.id):
                asked_at = now
            elif now - asked_at > STUCK_S:  # for the first time, or again because our key was dropped
                trust, asked_at = Trust(new_id(), self.folder), now
                self.board.open(trust, lambda answer: answer_trust(isinstance(answer, Allow)))
            await asyncio.sleep(0.05 if now - changed_at < 2 else 0.4)
        self.board.close(trust.id)

    def why_not_started(self, shown: str) -> str:
        return UNKNOWN_SCREEN


def permission(calls: list[tuple[str, Json]], project: Path, cwd: str | None = None) -> Permission:
    """One request for these tool calls, which have Claude Code's names. It is spoken by the riskiest of them."""
    verdicts = [assess(tool, given, project / (cwd or "."), project) for tool, given in calls]
    worst = max(verdicts, key=lambda verdict: verdict.destructive)
    effect = worst.effect + (f", and the like for {count_in_words(len(calls) - 1, 'more file')}" if calls[1:] else "")
    return Permission(new_id(), effect, "\n".join(verdict.exact for verdict in verdicts), worst.destructive)


def new_id() -> str:
    return secrets.token_hex(6)


def api_problem(error: str) -> str:
    known = (problem for pattern, problem in API_PROBLEMS.items() if re.search(pattern, error, re.IGNORECASE))
    return next(known, "got an error from the API")


@contextlib.asynccontextmanager
async def running(*command: str, **options: Any) -> AsyncIterator[asyncio.subprocess.Process]:
    """A program that ends with the block, along with whatever it started."""
    try:
        process = await asyncio.create_subprocess_exec(*command, **options)
    except OSError as error:
        raise Failure(f"could not be started: {error.strerror}") from error
    try:
        yield process
    finally:
        if process.returncode is None:
            await _end(process)


def family_of(pid: int) -> list[psutil.Process]:
    try:
        parent = psutil.Process(pid)
        return [parent, *parent.children(recursive=True)]
    except psutil.NoSuchProcess:
        return []


async def _end(process: asyncio.subprocess.Process) -> None:
    family = family_of(process.pid)
    with contextlib.suppress(TimeoutError, ProcessLookupError):
        process.terminate()
        await asyncio.wait_for(process.wait(), EXIT_GRACE_S)
    for member in family:
        with contextlib.suppress(psutil.Error):
            member.kill()
    await process.wait()
