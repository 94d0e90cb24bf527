"""The screen and keyboard of the tmux pane that this process runs in. libtmux blocks, so it runs on threads."""

import asyncio
import os
import string
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import libtmux

from voice_agent.agents.tmux import SOCKET_NAME, TIMEOUT_S, tmux
from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_drivers

TERMINAL = 1  # standard output, which tmux opened for reading too
SCREEN_WAIT_S = 8
# By name, tmux 3.5 and later send these as \e[27;...~ once a program has asked for extended keys. Not all read that.
KEY_BYTES = {"BTab": b"\x1b[Z"} | {f"C-{letter}": bytes([ord(letter) & 0x1F]) for letter in string.ascii_lowercase}


def detach_stdin() -> None:
    """libtmux's clients inherit our standard input, and clear O_NONBLOCK on it, which the agent may have set."""
    with open(os.devnull) as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)


class Pane:
    def __init__(self) -> None:
        self._id = os.environ["TMUX_PANE"]
        self._server = libtmux.Server(SOCKET_NAME)
        self._threads = ThreadPoolExecutor(4, "tmux")  # its own, since a call cannot be ended while tmux hangs
        self._leave_copy_mode = ("copy-mode", "-q", "-t", self._id)  # in which tmux would take the keys for itself

    async def text(self, *, styled: bool = False, history: int = 0) -> str:
        return await self._run("capture-pane", "-t", self._id, "-peJ" if styled else "-pJ", "-S", str(-history))

    async def text_when(
        self,
        condition: Callable[[str], object],
        *,
        styled: bool = False,
        history: int = 0,
        wait_s: float = SCREEN_WAIT_S,
    ) -> str | None:
        """The screen as soon as it meets the condition, or None if it doesn't in time."""
        began = time.monotonic()
        while not condition(shown := await self.text(styled=styled, history=history)):
            if (waited_s := time.monotonic() - began) > wait_s:
                return None
            await asyncio.sleep(min(0.005 + waited_s / 10, 0.25))
        return shown

    async def press(self, *keys: str, times: int = 1) -> None:
        """Each key in turn, `times` times, in one call to tmux."""
        commands: list[str] = []
        for key in keys:
            given = ["-H", *KEY_BYTES[key].hex(" ").split()] if key in KEY_BYTES else [key]
            commands += [";", "send-keys", "-t", self._id, "-N", str(times), *given]
        await self._run(*self._leave_copy_mode, *commands)

    async def paste(self, *pieces: str) -> None:
        """Each piece is a bracketed paste of its own. Text goes through standard input, never on a command line."""
        script = "".join(
            f'set-buffer -b {self._id} -- "{_escaped(piece)}"\npaste-buffer -dp -b {self._id} -t {self._id}\n'
            for piece in pieces
        )
        await tmux(*self._leave_copy_mode, ";", "source-file", "-", stdin=script)

    async def history_size(self) -> int:
        return int(await self._run("display-message", "-p", "-t", self._id, "#{history_size}"))

    async def has_keyboard_attached(self) -> bool:
        return "0" in await self._run("list-clients", "-t", self._id, "-F", "#{client_readonly}")

    async def _run(self, *arguments: str) -> str:
        """With `cmd`, because libtmux's `capture_pane` and `send_keys` hide a failure."""
        try:
            async with asyncio.timeout(TIMEOUT_S):
                done = await asyncio.wrap_future(self._threads.submit(self._server.cmd, *arguments))
        except TimeoutError as error:
            raise Failure(about_drivers.TMUX_HANGS) from error
        if done.returncode:
            raise Failure(about_drivers.TMUX_FAILED.format(error=" ".join(done.stderr)))
        return "\n".join(done.stdout) + "\n"


def _escaped(text: str) -> str:
    """Every byte in octal, so that none means anything to tmux."""
    return "".join(f"\\{byte:03o}" for byte in text.encode())
