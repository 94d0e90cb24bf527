"""The calls that a client makes to a host, and the lines that carry them. `codec` encodes the values inside.

A host outlives an upgrade, so names stay as they are, and a new field needs a default.
"""

from collections.abc import Callable
from typing import Any, Final, Literal, NotRequired, Protocol, TypedDict

from voice_agent.domain.agents import AgentState, Answer, Interruption, Request
from voice_agent.system.marks import own_limit

Json = dict[str, Any]

VERSION = 1
REVISION = 2  # of the host's behaviour. One from an earlier release is restarted once it is idle
WATCH: Final = "watch"  # the one call with many replies: a line for each event, until either side hangs up


class HostCalls(Protocol):
    """`Host` implements these and clients pass them to `connection.call`, so mypy checks both sides."""

    async def state(self) -> AgentState: ...
    async def requests(self) -> list[Request]: ...
    async def send(self, *, text: str, floor: str) -> str: ...  # returns any notice for the sender
    async def took(self, *, text: str, since: float) -> bool: ...
    async def answer(self, *, request: str, answer: Answer) -> bool: ...
    async def interrupt(self) -> Interruption | tuple[str, ...]: ...  # revision 1 names only the tasks that go on
    async def mode(self) -> str: ...
    async def set_mode(self, *, mode: str) -> None: ...
    async def screen(self) -> str: ...
    async def run_slash_command(self, *, command: str) -> None: ...
    async def is_at_rest(self) -> bool: ...
    async def obstacle(self) -> str: ...
    async def stop(self) -> None: ...
    async def check_caller(self) -> None: ...  # does nothing, but is refused to an agent's processes


class CallLine(TypedDict):
    version: int
    do: str  # WATCH, or the name of one of `HostCalls`
    arguments: dict[str, object]
    limit: NotRequired[int]  # see `system.marks`


class ReplyLine(TypedDict, total=False):
    value: object
    event: object  # None: look in the outbox
    failure: str
    busy: bool  # the failure is an `AgentBusy`
    refused: bool  # an agent started the caller
    revision: int


def call_line(call: Callable[..., object] | Literal["watch"], **arguments: object) -> CallLine:
    name = call if isinstance(call, str) else call.__name__
    return {"version": VERSION, "do": name, "arguments": arguments, "limit": own_limit()}
