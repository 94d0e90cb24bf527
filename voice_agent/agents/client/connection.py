"""Calling a host."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator
from pathlib import Path

from voice_agent.agents.protocol import MAX_LINE_BYTES, Json, call_line
from voice_agent.domain.agents import AgentState
from voice_agent.domain.failure import Failure


class HostGone(Failure):
    def __init__(self) -> None:
        super().__init__("The agent is not running. Start it with `vybespk start`.")


async def replies(socket: Path, do: str, **arguments: object) -> AsyncIterator[Json]:
    """Make one call, and yield what the host says until it hangs up. A host that is not there says nothing."""
    with contextlib.suppress(FileNotFoundError, ConnectionError, asyncio.IncompleteReadError):
        reader, writer = await asyncio.open_unix_connection(socket, limit=MAX_LINE_BYTES)
        with contextlib.closing(writer):
            writer.write(call_line(do, **arguments))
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
