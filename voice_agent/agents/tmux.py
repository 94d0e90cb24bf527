"""Our own tmux server. Text travels escaped, through standard input, and never on a command line."""

import asyncio
import os
import string
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from voice_agent.domain.failure import Failure

COMMAND = ("tmux", "-u", "-L", "vybespk", "-f", str(Path(__file__).with_name("tmux.conf")))
TIMEOUT_S = 20
SCREEN_WAIT_S = 8
# By name, tmux 3.5 and later send these as \e[27;...~ once a program has asked for extended keys. Not all read that.
KEY_BYTES = {"BTab": b"\x1b[Z"} | {f"C-{letter}": bytes([ord(letter) & 0x1F]) for letter in string.ascii_lowercase}


def outside_tmux() -> dict[str, str]:
    """Our environment, without the signs that we are inside the person's own tmux."""
    return {name: value for name, value in os.environ.items() if name not in ("TMUX", "TMUX_PANE")}


async def tmux(*arguments: str, stdin: str = "", environment: Mapping[str, str] = {}) -> str:
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *COMMAND, *arguments, stdin=pipe, stdout=pipe, stderr=pipe, env={**outside_tmux(), **environment}, cwd="/"
    )
    try:
        async with asyncio.timeout(TIMEOUT_S):
            output, errors = await process.communicate(stdin.encode())
    except TimeoutError as error:
        process.kill()
        raise Failure("tmux is not responding. Restart the agent.") from error
    if process.returncode:
        raise Failure(f"tmux failed: {errors.decode(errors='replace').strip()}.")
    return output.decode(errors="replace")


class Pane:
    """The screen and keyboard of the pane that this process runs in."""

    def __init__(self) -> None:
        self._id = os.environ["TMUX_PANE"]

    async def text(self, *, styled: bool = False, history: int = 0) -> str:
        return await tmux("capture-pane", "-t", self._id, "-peJ" if styled else "-pJ", "-S", str(-history))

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
        """Each key in turn, `times` times."""
        commands: list[str] = []
        for key in keys:
            given = ["-H", *KEY_BYTES[key].hex(" ").split()] if key in KEY_BYTES else [key]
            commands += [";", "send-keys", "-t", self._id, "-N", str(times), *given]
        await self._type(*commands[1:])

    async def paste(self, *pieces: str) -> None:
        """Each piece is a bracketed paste of its own."""
        script = "".join(
            f'set-buffer -b {self._id} -- "{_escaped(piece)}"\npaste-buffer -dp -b {self._id} -t {self._id}\n'
            for piece in pieces
        )
        await self._type("source-file", "-", stdin=script)

    async def history_size(self) -> int:
        return int(await tmux("display-message", "-p", "-t", self._id, "#{history_size}"))

    async def has_keyboard_attached(self) -> bool:
        return "0" in await tmux("list-clients", "-t", self._id, "-F", "#{client_readonly}")

    async def _type(self, *arguments: str, stdin: str = "") -> None:
        # In copy mode, tmux would take the keys for itself.
        await tmux("copy-mode", "-q", "-t", self._id, ";", *arguments, stdin=stdin)


def _escaped(text: str) -> str:
    """Every byte in octal, so that none means anything to tmux."""
    return "".join(f"\\{byte:03o}" for byte in text.encode())
