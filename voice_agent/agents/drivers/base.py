"""What each kind of agent implements inside its host, and the parts that they share."""

import asyncio
import contextlib
import math
import re
import secrets
import shlex
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from voice_agent.agents.drivers.pane import TERMINAL, Pane, detach_stdin
from voice_agent.agents.files import Launch
from voice_agent.agents.host.guard import Guard
from voice_agent.agents.host.state import HostState, Responder
from voice_agent.agents.protocol import Json
from voice_agent.domain.agents import Allow, Interruption, Permission, Request, Trust
from voice_agent.domain.failure import Failure
from voice_agent.risk import assess
from voice_agent.system import child
from voice_agent.text.spoken import count_in_words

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

    def __init__(self, launch: Launch, board: HostState) -> None:
        self.launch = launch
        self.board = board
        self.folder = Path(launch.folder)
        detach_stdin()
        self.pane = Pane()
        self.guard = Guard(self.folder, board.files)
        self.stop_is_waiting = False  # set by the host while an interrupt waits its turn

    @abstractmethod
    async def run(self) -> int:
        """Start the program, keep the board up to date, and return its exit status. Cancelling ends it."""

    @abstractmethod
    async def send(self, text: str) -> None:
        """Called only when the board says ready. Returns once the agent has taken the prompt."""

    @abstractmethod
    async def interrupt(self) -> Interruption: ...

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
        """Watch the opening screens. Those that we know become requests; any other that stays needs the keyboard."""
        trust: tuple[Request, Responder] = Trust("", self.folder), lambda given: answer_trust(isinstance(given, Allow))
        asked: Request | None = None
        request_id, last, changed_at, asked_at = "", "", time.monotonic(), -math.inf
        while not started(shown := await self.pane.text()):
            now = time.monotonic()
            if shown != last:
                last, changed_at = shown, now
            question = trust if asks_for_trust(shown) else await self.opening_question(shown)
            if question is None:
                self.board.close(request_id)
                if now - changed_at > (STUCK_S if shown.strip() else BLANK_S):
                    self.board.show_obstacle(self.why_not_started(shown))
            elif question[0] == asked and self.board.is_open(request_id):
                asked_at = now
            elif question[0] != asked or now - asked_at > STUCK_S:  # a new one, or our key was dropped
                self.board.close(request_id)
                asked, request_id, asked_at = question[0], new_id(), now
                self.board.open(replace(asked, id=request_id), question[1])
            await asyncio.sleep(0.05 if now - changed_at < 2 else 0.4)
        self.board.close(request_id)

    async def opening_question(self, shown: str) -> tuple[Request, Responder] | None:
        """What this opening screen asks besides trust, with an empty id, and how to answer it."""
        return None

    def why_not_started(self, shown: str) -> str:
        return UNKNOWN_SCREEN


def permission(calls: list[tuple[str, Json]], project: Path, cwd: str | None = None) -> Permission:
    """One request for these tool calls, which have Claude Code's names. It is spoken by the riskiest of them."""
    verdicts = [assess(tool, given, project / (cwd or "."), project) for tool, given in calls]
    worst = max(verdicts, key=lambda verdict: verdict.destructive)
    effect = worst.effect + (f", and the like for {count_in_words(len(calls) - 1, 'more file')}" if calls[1:] else "")
    return Permission(new_id(), effect, "\n".join(verdict.exact for verdict in verdicts), worst.destructive)


def hook_command(socket: Path, *, guards: bool = False) -> str:
    """The shell command that hands a hook's payload to us. If it `guards`, it blocks the call unless we answer."""
    script = str(Path(__file__).parent / "claude_code" / "hook.py")
    forward = shlex.join([sys.executable, "-IS", script, str(socket), *(["guard"] if guards else [])])
    # Python exits with 2 if the script has been uninstalled, and to an agent that means "block this".
    return f"exec {forward}" if guards else f"test -r {shlex.quote(script)} && exec {forward}"


def usage_limit(resets_at: float) -> str:
    """Completes "Claude ..."."""
    then = datetime.fromtimestamp(resets_at).astimezone()
    day = "" if then.date() == datetime.now().astimezone().date() else f"on {then:%A, %B} {then.day} "
    return f"hit its usage limit, which resets {day}at {then:%I:%M %p}".replace("at 0", "at ")


def new_id() -> str:
    return secrets.token_hex(6)


def api_problem(error: str) -> str:
    known = (problem for pattern, problem in API_PROBLEMS.items() if re.search(pattern, error, re.IGNORECASE))
    return next(known, "got an error from the API")


@contextlib.asynccontextmanager
async def running(*command: str, **options: Any) -> AsyncIterator[asyncio.subprocess.Process]:
    """An agent's program, which reads the pane's terminal unless `stdin` is given."""
    async with contextlib.AsyncExitStack() as exits:
        try:
            process = await exits.enter_async_context(child.running(*command, **{"stdin": TERMINAL} | options))
        except OSError as error:
            raise Failure(f"could not be started: {error.strerror}") from error
        yield process
