"""Calling a host."""

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from voice_agent.agents.codec import decode_event, decode_for, encode
from voice_agent.agents.files import AgentFiles
from voice_agent.agents.protocol import WATCH, CallLine, HostCalls, ReplyLine, call_line
from voice_agent.domain.agents import AgentState
from voice_agent.domain.events import AgentEvent
from voice_agent.domain.failure import Failure
from voice_agent.domain.ports import AgentBusy
from voice_agent.english.sentences import about_hosts
from voice_agent.system.json_lines import replies

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class HostGone(Failure):
    def __init__(self) -> None:
        super().__init__(about_hosts.NOT_RUNNING)


async def call(
    socket: Path,
    method: Callable[Concatenate[HostCalls, Arguments], Awaitable[Result]],
    *_: Arguments.args,
    **arguments: Arguments.kwargs,
) -> Result:
    reply = await reply_to(socket, call_line(method, **{name: encode(value) for name, value in arguments.items()}))
    result: Result = decode_for(method, "return", _checked(reply)["value"])
    return result


async def reply_to(socket: Path, message: CallLine) -> ReplyLine:
    lines: list[ReplyLine] = [reply async for reply in replies(socket, message)]
    if not lines:
        raise HostGone
    return lines[0]


async def state_of(socket: Path) -> AgentState:
    with contextlib.suppress(HostGone):
        return await call(socket, HostCalls.state)
    return AgentState.STOPPED


async def events_of(files: AgentFiles) -> AsyncIterator[AgentEvent]:
    """Until the host hangs up. Yields nothing if it is not running."""
    async for reply in replies(files.socket, call_line(WATCH)):
        for event in [reply["event"]] if _checked(reply)["event"] else files.collect_results():
            yield decode_event(event)


def _checked(reply: ReplyLine) -> ReplyLine:
    if "failure" in reply:
        raise (AgentBusy if reply.get("busy") else Failure)(reply["failure"])
    return reply
