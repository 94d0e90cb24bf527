"""JSON lines between a handle and a host. Light to import, because `vybespk state` needs little else."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from voice_agent.domain.agents import AgentState
from voice_agent.domain.failure import Failure

Json = dict[str, Any]

VERSION = 1
MAX_LINE_BYTES = 1 << 28


class HostGone(Failure):
    def __init__(self) -> None:
        super().__init__("The agent is not running. Start it with `vybespk start`.")


def line(message: Json) -> bytes:
    return json.dumps(message).encode() + b"\n"


async def replies(socket: Path, do: str, **arguments: object) -> AsyncIterator[Json]:
    """Make one call, and yield what the host says until it hangs up. A host that is not there says nothing."""
    with contextlib.suppress(FileNotFoundError, ConnectionError, asyncio.IncompleteReadError):
        reader, writer = await asyncio.open_unix_connection(socket, limit=MAX_LINE_BYTES)
        with contextlib.closing(writer):
            writer.write(line({"version": VERSION, "do": do, "arguments": arguments}))
            while True:
                yield json.loads(await reader.readuntil())


async def call(socket: Path, do: str, **arguments: object) -> Json:
    answers = [reply async for reply in replies(socket, do, **arguments)]
    if not answers:
        raise HostGone
    return answers[0]


async def state_of(socket: Path) -> AgentState:
    try:
        reply = await call(socket, "state")
    except HostGone:
        return AgentState.STOPPED
    return AgentState(reply["value"])
