"""Any command in a terminal. We paste into it, and its reply is the screen's new text once that goes quiet."""

import array
import asyncio
import fcntl
import re
import sys
import termios
import time
from collections import Counter
from dataclasses import dataclass

from voice_agent.agents.board import Board
from voice_agent.agents.driver import NEEDS_KEYBOARD, Driver, running
from voice_agent.agents.files import Launch
from voice_agent.domain.agents import AgentState
from voice_agent.domain.failure import Failure
from voice_agent.domain.protocols import AgentBusy

POLL_S = 0.1
SLOW_POLL_S = 1
START_QUIET_S = 0.4
REPLY_QUIET_S = 1
SILENCE_S = 3  # a program that prints nothing for this long is ready, though its reply may still come
LATE_REPLY_S = 600
READ_WAIT_S = 10
ENTER_DELAY_S = 0.3  # some programs take an Enter that comes right after other input for a new line
MAX_COOKED_LINE_BYTES = 1023 if sys.platform == "darwin" else 4095
QUESTION = re.compile(r"[\[(]y(es)?/no?[\])]|\(y\)es/\(n\)o|^\W*1\. yes\b", re.IGNORECASE)
QUESTION_ROWS = 6


@dataclass(frozen=True)
class Mark:
    """The screen as a prompt went in."""

    rows: list[str]
    history_size: int
    idle_row: str  # the program's own prompt, such as ">>>"


class Terminal(Driver):
    def __init__(self, launch: Launch, board: Board) -> None:
        super().__init__(launch, board)
        self._tasks = asyncio.TaskGroup()
        self._following: asyncio.Task[None] | None = None
        self._sent = ""

    async def run(self) -> int:
        async with running(*self.launch.command, *self.launch.flags) as program, self._tasks:
            self._follow(None)
            status = await program.wait()
            self._stop_following()
        return status

    async def send(self, text: str) -> None:
        if _is_cooked() and max(map(len, text.encode().splitlines())) >= MAX_COOKED_LINE_BYTES:
            raise Failure(f"This program cannot read a line over {MAX_COOKED_LINE_BYTES} bytes, so nothing was sent.")
        idle = await self._rows()
        self._refuse_over_question(idle)
        self._stop_following()
        self._sent = text
        await self.pane.paste(" " + text if text[0] in "!/" else text)
        await self._until_read()
        await asyncio.sleep(ENTER_DELAY_S)
        mark = Mark(await self._rows(), await self.pane.history_size(), idle[-1] if idle else "")
        self._refuse_over_question(mark.rows)
        await self._submit(text, mark)

    async def run_slash_command(self, command: str) -> None:
        await self.pane.paste(command)
        await asyncio.sleep(ENTER_DELAY_S)
        await self._submit(command, Mark(await self._rows(), await self.pane.history_size(), ""))

    async def interrupt(self) -> list[str]:
        if self.board.state == AgentState.BUSY:
            await self.pane.press("C-c")
            self.board.drop_turn()
            self._follow(None)
            await self.board.until(lambda: self.board.state != AgentState.BUSY, READ_WAIT_S)
        return []

    async def _submit(self, text: str, mark: Mark) -> None:
        await self.pane.press("Enter")
        await self._until_read()
        self.board.start_turn(text)
        self._follow(mark)

    def _follow(self, mark: Mark | None) -> None:
        self._stop_following()
        self._following = self._tasks.create_task(self._until_quiet(mark))

    def _stop_following(self) -> None:
        if self._following:
            self._following.cancel()

    async def _until_quiet(self, mark: Mark | None) -> None:
        rows, changed_at = await self._rows(), time.monotonic()
        while (quiet_s := time.monotonic() - changed_at) < LATE_REPLY_S or self.board.obstacle:
            await asyncio.sleep(POLL_S if quiet_s < SILENCE_S else SLOW_POLL_S)
            if (now := await self._rows()) != rows:
                rows, changed_at = now, time.monotonic()
            elif quiet_s < (REPLY_QUIET_S if mark or not rows else START_QUIET_S):
                continue
            elif self._asks(rows):
                self.board.show_obstacle(NEEDS_KEYBOARD)
            elif mark is None:
                break
            elif (reply := await self._new_text(mark)) or (rows and rows[-1] == mark.idle_row):
                self.board.end_turn(reply)
                break
            elif quiet_s > SILENCE_S:
                self.board.show(AgentState.READY)
        self.board.show(AgentState.READY)

    async def _new_text(self, mark: Mark) -> str:
        old, new = Counter(mark.rows), []
        for row in await self._rows(max(0, await self.pane.history_size() - mark.history_size)):
            old[row] -= 1
            if old[row] < 0 and not (row and row == mark.idle_row):
                new.append(row)
        return "\n".join(new).strip()

    async def _rows(self, history: int = 0) -> list[str]:
        return [row.rstrip() for row in (await self.pane.text(history=history)).rstrip().splitlines()]

    def _asks(self, rows: list[str]) -> bool:
        """A menu near the bottom, or a yes-or-no on the last row. Our own prompt's echo is neither."""
        matches = [(row, found) for row in rows[-QUESTION_ROWS:] if (found := QUESTION.search(row))]
        return any(
            found[0].strip() not in self._sent
            and (row.endswith(("?", ":", "]", ")")) if row == rows[-1] else "1." in found[0])
            for row, found in matches
        )

    def _refuse_over_question(self, rows: list[str]) -> None:
        if self._asks(rows):
            self.board.show_obstacle(NEEDS_KEYBOARD)
            self._follow(None)
            raise AgentBusy(f"The agent {NEEDS_KEYBOARD}.")

    async def _until_read(self) -> None:
        """We share the program's terminal, so we can see whether it has read what was typed."""
        deadline, empty_polls = time.monotonic() + READ_WAIT_S, 0
        while empty_polls < 3:  # tmux hands a long paste over in parts
            await asyncio.sleep(0.02)
            empty_polls = 0 if _unread_bytes() else empty_polls + 1
            if time.monotonic() > deadline and not empty_polls:
                termios.tcflush(sys.stdin, termios.TCIFLUSH)
        if time.monotonic() > deadline:
            raise Failure("The agent is not reading its input, so the prompt was not sent.")


def _is_cooked() -> bool:
    return bool(termios.tcgetattr(sys.stdin)[3] & termios.ICANON)


def _unread_bytes() -> int:
    count = array.array("i", [0])
    fcntl.ioctl(sys.stdin, termios.FIONREAD, count)
    return count[0]
