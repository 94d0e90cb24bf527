"""Talking to the running listener from another process: one JSON object a line, over a private Unix socket."""

import json
import socket
from collections.abc import Iterator
from pathlib import Path

from voice_agent.domain.failure import Failure
from voice_agent.storage.paths import Paths
from voice_agent.system.marks import own_limit


def socket_path(paths: Paths) -> Path:
    return paths.socket("listener.sock")


def replies(paths: Paths, message: dict[str, str]) -> Iterator[str]:
    """The listener's lines, of which the first is its receipt. None at all if no listener is running."""
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(str(socket_path(paths)))
            connection.sendall(json.dumps({**message, "limit": own_limit()}).encode() + b"\n")
            yield from connection.makefile(encoding="utf-8")
        except (FileNotFoundError, ConnectionError):
            return


def request(paths: Paths, message: dict[str, str]) -> bool:
    """Whether a listener is running. Raises Failure if it refuses the message."""
    receipt = "".join(replies(paths, message)).strip()
    if receipt not in ("", "ok"):
        raise Failure(receipt)
    return bool(receipt)
