"""Talking to the running listener from another process: one JSON object a line, over a private Unix socket."""

from collections.abc import Iterator
from typing import Literal, TypedDict

from voice_agent.domain.failure import Failure
from voice_agent.storage.paths import Paths
from voice_agent.system.json_lines import reply_lines
from voice_agent.system.marks import own_limit

SOCKET = "listener.sock"


class TellMessage(TypedDict):
    do: Literal["tell"]
    text: str


class BareMessage(TypedDict):
    do: Literal["follow", "reset", "forget_history", "reload"]


ControlMessage = TellMessage | BareMessage


def replies(paths: Paths, message: ControlMessage) -> Iterator[str]:
    """The listener's lines, of which the first is "ok" or a refusal. None at all if no listener is running."""
    return reply_lines(paths.socket(SOCKET), {**message, "limit": own_limit()})


def request(paths: Paths, message: ControlMessage) -> bool:
    """Whether a listener is running. Raises Failure if it refuses the message."""
    receipt = "".join(replies(paths, message)).strip()
    if receipt not in ("", "ok"):
        raise Failure(receipt)
    return bool(receipt)
