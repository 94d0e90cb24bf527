"""The latest times that someone talked over us, and what became of the reply. It holds no words."""

from dataclasses import dataclass
from typing import Literal

from voice_agent.storage.json_files import adapter, parse_lines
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


def record_barge_in(paths: Paths, t: float, speaker: str, route: str, handling: str) -> None:
    lines = [*_read(paths).splitlines(), adapter(BargeIn).dump_json(BargeIn(t, speaker, route, handling))]
    write_private(paths.state / FILE, b"\n".join(lines[-KEPT:]) + b"\n")


def recent_barge_ins(paths: Paths) -> list[BargeIn]:
    """Oldest first."""
    return list(parse_lines(_read(paths), BargeIn))


def _read(paths: Paths) -> bytes:
    return file.read_bytes() if (file := paths.state / FILE).exists() else b""
