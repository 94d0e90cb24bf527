"""The latest times that someone talked over us, and what became of the reply. It holds no words."""

from dataclasses import dataclass
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from voice_agent.storage.paths import Paths, write_private

FILE = "barge-ins.jsonl"
KEPT = 200


@dataclass(frozen=True, slots=True)
class BargeIn:
    t: float
    speaker: str
    route: str
    handling: str  # "ignored", "resumed" or "dropped"
    version: Literal[1] = 1


_LINE = TypeAdapter(BargeIn)


def record_barge_in(paths: Paths, t: float, speaker: str, route: str, handling: str) -> None:
    lines = [*_lines(paths), _LINE.dump_json(BargeIn(t, speaker, route, handling))]
    write_private(paths.state / FILE, b"\n".join(lines[-KEPT:]) + b"\n")


def recent_barge_ins(paths: Paths) -> list[BargeIn]:
    """Oldest first. Lines that are damaged, or from a newer version, are passed over."""
    found = []
    for line in _lines(paths):
        try:
            found.append(_LINE.validate_json(line))
        except ValidationError:
            continue
    return found


def _lines(paths: Paths) -> list[bytes]:
    try:
        return (paths.state / FILE).read_bytes().splitlines()
    except FileNotFoundError:
        return []
