"""Every model call with its cost, in one append-only file a day, and the daily cap on paid calls."""

import os
import re
import time
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Literal

from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_models
from voice_agent.storage.json_files import adapter, parse_lines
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
class ModelCall:
    provider: str
    model: str
    purpose: str  # "tidy", "research", "routing"
    tokens: Tokens
    cost_usd: float
    at: float = field(default_factory=time.time)
    version: Literal[1] = 1


UNKNOWN_PRICED_AS = "gpt-6-astra"  # the costliest of our tiers, so that the cap errs on the safe side
SEARCH_USD = 0.01
# Without what clouds and gateways put around it: "us.anthropic.claude-haiku-4-5-20251001-v1:0", "claude-opus-5-5[1m]".
_VENDORS_NAME = re.compile(r"\b(?:claude|gpt|jev)-[\w.-]+?(?=-v\d+:|[^\w.-]|$)|^o\d[\w-]*")


def is_priced(model: str) -> bool:
    return bool(_VENDORS_NAME.search(model.lower())) and _list_price(model, Tokens()) is not None


def cost_usd(model: str, tokens: Tokens) -> float:
    """What the provider's price list asks for these tokens."""
    price = _list_price(model, tokens)
    return (_list_price(UNKNOWN_PRICED_AS, tokens) or 0 if price is None else price) + tokens.searches * SEARCH_USD


def _list_price(model: str, tokens: Tokens) -> float | None:
    import genai_prices  # its table takes a tenth of a second and 11 MB to load

    usage = genai_prices.Usage(
        input_tokens=tokens.prompt,
        output_tokens=tokens.output,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
    )
    name = _VENDORS_NAME.search(model.lower())
    try:
        return float(genai_prices.calc_price(usage, name[0] if name else model).total_price)
    except (LookupError, ValueError):
        return None


def is_spend_limit(error: object) -> bool:
    """Vendors send these as a 429 or a 400, though neither waiting a moment nor another request helps."""
    return bool(re.search(r"spend(?:ing)?.?limit|usage_limit_exceeded|API usage limits|hard_limit", str(error), re.I))


def is_out_of_credit(error: object) -> bool:
    return bool(re.search(r"insufficient_quota|credit.balance|billing_error", str(error), re.I))


class Usage:
    """Several processes, and several of these in one process, may share the record. Days are local."""

    def __init__(self, paths: Paths) -> None:
        self._folder = paths.state / "usage"
        self._counted: tuple[Path, int, float] | None = None  # a day's file, the bytes read from it, and their cost

    def record(self, call: ModelCall) -> None:
        private_folder(self._folder)
        descriptor = os.open(self._file(date.fromtimestamp(call.at)), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        with os.fdopen(descriptor, "wb") as file:
            file.write(b"\n" + adapter(ModelCall).dump_json(call))  # newline first: a torn line spoils only itself

    def calls(self, days: int) -> list[ModelCall]:
        """Oldest first. One day is today alone."""
        first = self._file(date.fromordinal(max(1, date.today().toordinal() - days + 1)))
        files = sorted(file for file in self._folder.glob("*.jsonl") if file >= first)
        return [call for file in files for call in parse_lines(file.read_bytes(), ModelCall)]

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
        total += sum(call.cost_usd for call in parse_lines(added, ModelCall))
        self._counted = (today, offset + len(added), total)
        return total

    def check_cap(self, cap_usd: float, unrecorded_usd: float = 0) -> None:
        """Call this before each paid call."""
        if self.today_usd() + unrecorded_usd >= cap_usd:
            raise Failure(about_models.CAP_REACHED.format(cap_usd=cap_usd))

    def _file(self, day: date) -> Path:
        return self._folder / f"{day.isoformat()}.jsonl"
