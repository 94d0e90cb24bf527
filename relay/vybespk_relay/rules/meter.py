"""Reading the usage that a provider reports, from a whole reply or from a stream as it passes."""

import json
from typing import Any

from vybespk_relay.rules.pricing import Usage

MOST_TOKENS = 10**9


class Meter:
    def __init__(self) -> None:
        self._reported: dict[str, Any] = {}
        self._unfinished = b""
        self.ended = False  # the stream has had its last event
        self.error: dict[str, Any] | None = None  # that event, if it was one

    @property
    def usage(self) -> Usage:
        reported = self._reported
        written = _count(reported, "cache_creation_input_tokens")
        for_an_hour = min(_count(reported.get("cache_creation"), "ephemeral_1h_input_tokens"), written)
        return Usage(
            input=_count(reported, "input_tokens"),
            output=_count(reported, "output_tokens"),
            cache_read=_count(reported, "cache_read_input_tokens"),
            cache_write=written - for_an_hour,
            hour_cache_write=for_an_hour,
            searches=_count(reported.get("server_tool_use"), "web_search_requests"),
        )

    def read_reply(self, body: bytes) -> None:
        self._note(json.loads(body))

    def read_stream(self, chunk: bytes) -> bytes:
        """Returns the events that `chunk` completes, and keeps the rest for the next one."""
        events, gap, self._unfinished = (self._unfinished + chunk.replace(b"\r", b"")).rpartition(b"\n\n")
        for line in events.split(b"\n"):
            # Text deltas are nearly all of a stream, and need no parsing.
            if line.startswith(b"data:") and (b'"message_' in line or b'"error"' in line):
                self._note_event(json.loads(line.removeprefix(b"data:")))
        return events + gap

    def _note_event(self, event: Any) -> None:
        match event:
            case {"type": "message_start", "message": message}:
                self._note(message)
            case {"type": "message_delta"}:
                self._note(event)
            case {"type": "message_stop"}:
                self.ended = True
            case {"type": "error"}:
                self.ended, self.error = True, event

    def _note(self, message: Any) -> None:
        """Counts are running totals, so a later one replaces an earlier one."""
        match message:
            case {"usage": dict(usage)}:
                self._reported |= {name: value for name, value in usage.items() if value is not None}


def _count(section: Any, name: str) -> int:
    value = section.get(name) if isinstance(section, dict) else None
    return min(max(value, 0), MOST_TOKENS) if isinstance(value, int) else 0
