"""Every model call with its cost, in one append-only file a day, and the daily cap on paid calls."""

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from voice_agent.domain.failure import Failure
from voice_agent.storage.paths import Paths, private_folder


@dataclass(frozen=True, slots=True)
class Tokens:
    input: int = 0  # neither read from the cache nor written to it
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    searches: int = 0

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write


@dataclass(frozen=True, slots=True)
class Call:
    provider: str
    model: str
    purpose: str  # "tidy", "research", "routing"
    tokens: Tokens
    cost_usd: float
    at: float = field(default_factory=time.time)
    version: Literal[1] = 1


# Dollars per million tokens of input, output and cache reads, by a word of the model's name.
PRICES = {
    "haiku": (0.10, 0.50, 0.01),
    "sonnet": (2, 10, 0.10),
    "opus": (4, 20, 0.20),
    "fable": (10, 50, 0.25),
    "mythos": (10, 50, 0.25),
    "luna": (0.10, 0.50, 0.01),
    "sol": (2, 10, 0.10),
    "astra": (10, 50, 1),
    "jev": (0.042, 0, 0),
}
UNKNOWN_PRICE = PRICES["astra"]  # the dearest, so that the cap errs on the safe side
CACHE_WRITE_FACTOR = 1.25
SEARCH_USD = 0.01
LONG_HAIKU_PROMPT, LONG_HAIKU_FACTOR = 100_000, 5

_LINE = TypeAdapter(Call)


def is_priced(model: str) -> bool:
    return any(word in PRICES for word in model.lower().split("-"))


def cost_usd(model: str, tokens: Tokens) -> float:
    """What the provider's price list asks for these tokens."""
    words = model.lower().split("-")
    read, written, cached = next((PRICES[word] for word in words if word in PRICES), UNKNOWN_PRICE)
    millionths = (
        (tokens.input + tokens.cache_write * CACHE_WRITE_FACTOR) * read
        + tokens.output * written
        + tokens.cache_read * cached
    )
    if "haiku" in words and tokens.prompt > LONG_HAIKU_PROMPT:
        millionths *= LONG_HAIKU_FACTOR
    return millionths / 1e6 + tokens.searches * SEARCH_USD


class CapReached(Failure):
    """Today's paid calls are used up."""


class Usage:
    """Several processes, and several of these in one process, may share the record. Days are local."""

    def __init__(self, paths: Paths) -> None:
        self._folder = paths.state / "usage"
        self._counted: tuple[Path, int, float] | None = None  # a day's file, the bytes read from it, and their cost

    def record(self, call: Call) -> None:
        private_folder(self._folder)
        descriptor = os.open(self._file(date.fromtimestamp(call.at)), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        with os.fdopen(descriptor, "wb") as file:
            file.write(b"\n" + _LINE.dump_json(call))  # the newline first, so that a torn line spoils only itself

    def calls(self, days: int) -> list[Call]:
        """Oldest first. One day is today alone."""
        first = self._file(date.fromordinal(max(1, date.today().toordinal() - days + 1)))
        files = sorted(file for file in self._folder.glob("*.jsonl") if file >= first)
        return [call for file in files for call in _parse(file.read_bytes())]

    def today_usd(self) -> float:
        """Reads only what was added since it was last asked."""
        today = self._file(date.today())
        _, offset, total = self._counted if self._counted and self._counted[0] == today else (today, 0, 0.0)
        try:
            with today.open("rb") as file:
                file.seek(offset)
                added = file.read()
        except FileNotFoundError:
            self._counted = None
            return 0.0
        total += sum(call.cost_usd for call in _parse(added))
        self._counted = (today, offset + len(added), total)
        return total

    def check_cap(self, cap_usd: float) -> None:
        """Call this before each paid call."""
        if self.today_usd() >= cap_usd:
            raise CapReached(
                f"Today's cap of ${cap_usd:g} for language models is reached, "
                "so paid calls wait until tomorrow unless you raise the daily cap in the settings."
            )

    def _file(self, day: date) -> Path:
        return self._folder / f"{day.isoformat()}.jsonl"


def _parse(lines: bytes) -> Iterator[Call]:
    for line in lines.splitlines():
        try:
            yield _LINE.validate_json(line)
        except ValidationError:
            continue  # blank, or torn by a crash
