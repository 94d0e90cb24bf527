"""Our own tmux server. A host drives its pane through libtmux (drivers/pane.py).

`tmux()` is for what libtmux cannot do: give a command standard input, or start the server in a chosen environment.
"""

import asyncio
import os
from collections.abc import Mapping
from pathlib import Path

from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_drivers

SOCKET_NAME = "vybespk"
COMMAND = ("tmux", "-u", "-L", SOCKET_NAME, "-f", str(Path(__file__).with_name("tmux.conf")))
TIMEOUT_S = 20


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
        raise Failure(about_drivers.TMUX_HANGS) from error
    if process.returncode:
        raise Failure(about_drivers.TMUX_FAILED.format(error=errors.decode(errors="replace").strip()))
    return output.decode(errors="replace")
