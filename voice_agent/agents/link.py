"""What travels between a handle and a host: one JSON object a line."""

import json
from typing import Any

Json = dict[str, Any]

VERSION = 1
MAX_LINE_BYTES = 1 << 28


def line(message: Json) -> bytes:
    return json.dumps(message).encode() + b"\n"


def call_line(do: str, **arguments: object) -> bytes:
    return line({"version": VERSION, "do": do, "arguments": arguments})
