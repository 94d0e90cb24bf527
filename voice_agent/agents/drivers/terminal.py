"""Any command in a terminal. We paste into it, and its reply is the screen's new text once that goes quiet."""

import array
import asyncio
import fcntl
import os
import re
import sys
import termios
import time
from collections import Counter
from dataclasses import dataclass

from voice_agent.agents.drivers.base import Driver, running
from voice_agent.agents.drivers.pane import TERMINAL
from voice_agent.agents.files import Launch
from voice_agent.agents.host.state import HostState
from voice_agent.domain.agents import AgentState, Interruption
from voice_agent.domain.failure import Failure
from voice_agent.domain.ports import AgentBusy
from voice_agent.english.sentences import about_drivers
from voice_agent.english.sentences.about_hosts import with_title

POLL_S = 0.1
SLOW_POLL_S = 1
START_QUIET_S = 0.4
REPLY_QUIET_S = 1
SILENCE_S = 3  # a program that prints nothing for this long is ready, though its reply may still come
LATE_REPLY_S = 600
READ_WAIT_S = 10
STOP_WAIT_S = 5
ENTER_DELAY_S = 0.3  # some programs take an Enter that comes right after other input for a new line
MAX_COOKED_LINE_BYTES = 1023 if sys.platform == "darwin" else 4095
QUESTION = re.compile(
    r"[\[(]y(es)?/no?(/\S+?)?[\])]|\(y\)es/\(n\)o|(?P<menu>^[^\w\n]*(1[.)] (yes|allow)\b|[❯›] (yes|no)$))",
    re.IGNORECASE | re.MULTILINE,
)
QUESTION_ROWS = 6
ECHO_LETTERS = 40


@dataclass(frozen=True)
class ScreenAtSend:
    """The screen as a prompt went in."""

    rows: list[str]
    history_size: int
    idle_row: str  # the program's own prompt, such as ">>>"


class Terminal(Driver):
    def __init__(self, launch: Launch, host: HostState) -> None:
        super().__init__(launch, host)
        self._tasks = asyncio.TaskGroup()
        self._following: asyncio.Task[None] | None = None
        self._sent = ""
        self._at_send = ScreenAtSend([], 0, "")
        self._pid = 0
        self._is_unentered = False  # our text is pasted, and Enter has not followed

    async def run(self) -> int:
        async with running(*self.launch.command, *self.launch.flags) as program, self._tasks:
            self._pid = program.pid
            self._follow(None)
            status = await program.wait()
            self._stop_following()
        return status

    async def send(self, text: str) -> None:
        await self._enter(text, " " + text if text[0] in "!/" else text)

    async def run_slash_command(self, command: str) -> None:
        await self._enter(command, command)

    async def interrupt(self) -> Interruption:
        rows = await self._rows()
        if self.host.state == AgentState.BUSY and (self._asks(rows) or self._shows_prompt(rows)):
            rows = await self._unless_still(rows)  # it may have just finished, or asked
        if self.host.state != AgentState.BUSY:
            self._refuse_over_question(rows)
            if not self.host.turn and not self._runs_a_job(rows):
                return Interruption(stopped=False)
        await self.pane.press("C-c")
        self.host.show(AgentState.BUSY)
        self._follow(None)
        is_quiet = await self.host.until(lambda: self.host.state != AgentState.BUSY, STOP_WAIT_S)
        if not is_quiet or self.host.obstacle or self._runs_a_job(await self._rows()):
            self._follow(self._at_send if self.host.turn else None)
            raise Failure(about_drivers.NOT_STOPPED.format(name="The agent"))
        self.host.drop_turn()
        return Interruption(stopped=True)

    async def _enter(self, text: str, typed: str) -> None:
        """The only way in for text and Enter. The screen is checked for a question before each."""
        if _is_cooked() and max(map(len, text.encode().splitlines())) >= MAX_COOKED_LINE_BYTES:
            raise Failure(about_drivers.TERMINAL_LINE_TOO_LONG.format(limit=MAX_COOKED_LINE_BYTES))
        idle = await self._rows()
        self._refuse_over_question(idle)
        self._stop_following()
        self._sent, self._is_unentered = text, True
        await self.pane.paste(typed)
        await self._until_read()
        await asyncio.sleep(ENTER_DELAY_S)
        history_size = await self.pane.history_size()
        self._at_send = ScreenAtSend(await self._rows(), history_size, idle[-1] if idle else "")
        self._refuse_over_question(self._at_send.rows)
        await self.pane.press("Enter")
        self._is_unentered = False
        await self._until_read()
        self.host.start_turn(text)
        self._follow(self._at_send)

    async def _unless_still(self, rows: list[str]) -> list[str]:
        """The screen once it moves, or once it has been still for long enough to settle the state."""
        while self.host.state == AgentState.BUSY and (now := await self._rows()) == rows:
            await asyncio.sleep(POLL_S)
        return now if self.host.state == AgentState.BUSY else await self._rows()

    def _shows_prompt(self, rows: list[str]) -> bool:
        return bool(rows) and rows[-1] == self._at_send.idle_row

    def _runs_a_job(self, rows: list[str]) -> bool:
        """A shell hands the terminal to the command that it runs, however silent that is."""
        return os.tcgetpgrp(TERMINAL) not in (os.getpgrp(), self._pid) and not self._shows_prompt(rows)

    def _follow(self, at_send: ScreenAtSend | None) -> None:
        self._stop_following()
        self._following = self._tasks.create_task(self._until_quiet(at_send))

    def _stop_following(self) -> None:
        if self._following:
            self._following.cancel()

    async def _until_quiet(self, at_send: ScreenAtSend | None) -> None:
        rows, changed_at = await self._rows(), time.monotonic()
        while (quiet_s := time.monotonic() - changed_at) < LATE_REPLY_S or self.host.obstacle:
            await asyncio.sleep(POLL_S if quiet_s < SILENCE_S else SLOW_POLL_S)
            if (now := await self._rows()) != rows:
                rows, changed_at = now, time.monotonic()
            elif quiet_s < (REPLY_QUIET_S if at_send or not rows else START_QUIET_S):
                continue
            elif self._asks(rows):
                self.host.show_obstacle(about_drivers.NEEDS_KEYBOARD)
            elif at_send is None:
                break
            elif (reply := await self._new_text(at_send)) or self._shows_prompt(rows):
                self.host.end_turn(reply)
                break
            elif quiet_s > SILENCE_S:
                self.host.show(AgentState.READY)
        self.host.show(AgentState.READY)

    async def _new_text(self, at_send: ScreenAtSend) -> str:
        old, new = Counter(at_send.rows), []
        for row in await self._rows(max(0, await self.pane.history_size() - at_send.history_size)):
            old[row] -= 1
            if old[row] < 0 and not (row and row == at_send.idle_row):
                new.append(row)
        return "\n".join(new).strip()

    async def _rows(self, history: int = 0) -> list[str]:
        return [row.rstrip() for row in (await self.pane.text(history=history)).rstrip().splitlines()]

    def _asks(self, rows: list[str]) -> bool:
        """A menu near the bottom, or a yes-or-no on the last row. Our own prompt's echo is neither."""
        shown = "\n".join(rows[-2 * QUESTION_ROWS :])
        for found in QUESTION.finditer(shown):
            before, after = shown[: found.end()], shown[found.end() :]
            if found["menu"]:
                is_open = after.count("\n") < QUESTION_ROWS
            else:
                is_open = "\n" not in after and (not _letters(after) or after.endswith(("?", ":", "]", ")")))
                is_open |= self._is_unentered and _letters(after) == _letters(self._sent)  # it landed behind one
            if is_open and not self._is_echo(before, after):
                return True
        return False

    def _is_echo(self, before: str, after: str) -> bool:
        return any(
            _letters(before).endswith(_letters(self._sent[: own.end()])[-ECHO_LETTERS:])
            and _letters(after).startswith(_letters(self._sent[own.end() :])[:ECHO_LETTERS])
            for own in QUESTION.finditer(self._sent)
        )

    def _refuse_over_question(self, rows: list[str]) -> None:
        if self._asks(rows):
            self.host.show_obstacle(about_drivers.NEEDS_KEYBOARD)
            self._follow(None)
            raise AgentBusy(with_title(about_drivers.NEEDS_KEYBOARD, "The agent"))

    async def _until_read(self) -> None:
        """We share the program's terminal, so we can see whether it has read what was typed."""
        deadline, empty_polls = time.monotonic() + READ_WAIT_S, 0
        while empty_polls < 3:  # tmux hands a long paste over in parts
            await asyncio.sleep(0.02)
            empty_polls = 0 if _unread_bytes() else empty_polls + 1
            if time.monotonic() > deadline and not empty_polls:
                termios.tcflush(TERMINAL, termios.TCIFLUSH)
        if time.monotonic() > deadline:
            raise Failure(about_drivers.TERMINAL_NOT_READING)


def _letters(text: str) -> str:
    """Without the spaces and borders that an input box adds."""
    return re.sub(r"\W", "", text)


def _is_cooked() -> bool:
    return bool(termios.tcgetattr(TERMINAL)[3] & termios.ICANON)


def _unread_bytes() -> int:
    count = array.array("i", [0])
    fcntl.ioctl(TERMINAL, termios.FIONREAD, count)
    return count[0]
