"""What travels between a handle and a host: one JSON object a line."""

import json
from typing import Any

from voice_agent.system.marks import own_limit

Json = dict[str, Any]

VERSION = 1
REVISION = 2  # of the host's behaviour. One from an earlier release is restarted once it is idle
MAX_LINE_BYTES = 1 << 28


def line(message: Json) -> bytes:
    return json.dumps(message).encode() + b"\n"


def call_line(do: str, **arguments: object) -> bytes:
    return line({"version": VERSION, "do": do, "arguments": arguments, "limit": own_limit()})
