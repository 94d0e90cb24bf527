"""What a call cost, and how large a call a balance can pay for."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from decimal import Decimal
from math import ceil
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from vybespk_relay.rules.money import NANOS_PER_USD, Usd

CACHE_WRITE_FACTOR = Decimal("1.25")
HOUR_CACHE_WRITE_FACTOR = 2
TOKENS_PER_SEARCH = 10_000  # the results, which the model reads as input
LEAST_USEFUL_OUTPUT = 4096


class Price(BaseModel):
    """Dollars for a million tokens, and for one search."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    input: Usd
    output: Usd
    cache_read: Usd
    search: Usd = Decimal("0.01")
    long_prompt_tokens: Annotated[int, Field(ge=0)] = 0  # above this, tokens cost `long_prompt_factor` times more
    long_prompt_factor: Annotated[Decimal, Field(ge=1, le=100)] = Decimal(1)


@dataclass(frozen=True, slots=True)
class Usage:
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    hour_cache_write: int = 0
    searches: int = 0


@dataclass(frozen=True, slots=True)
class Size:
    """How large a call may get, as far as is known before it is made."""

    prompt: int
    output: int = 0
    searches: int = 0
    hour_cache: bool = False

    def dearest_usage(self) -> Usage:
        usage = Usage(output=self.output, searches=self.searches)
        prompt = self.prompt + self.searches * TOKENS_PER_SEARCH
        return replace(usage, hour_cache_write=prompt) if self.hour_cache else replace(usage, cache_write=prompt)


@dataclass(frozen=True, slots=True)
class Tariff:
    price: Price
    markup: Decimal = Decimal(1)

    def cost(self, usage: Usage) -> int:
        """In nanos, rounded up."""
        price = self.price
        fresh = usage.input + usage.cache_write * CACHE_WRITE_FACTOR + usage.hour_cache_write * HOUR_CACHE_WRITE_FACTOR
        tokens = fresh * price.input + usage.cache_read * price.cache_read + usage.output * price.output
        if usage.input + usage.cache_read + usage.cache_write + usage.hour_cache_write > price.long_prompt_tokens:
            tokens *= price.long_prompt_factor
        usd = tokens / 1_000_000 + usage.searches * price.search
        return ceil(ceil(usd * NANOS_PER_USD) * self.markup)

    def reservation(self, size: Size) -> int:
        return self.cost(size.dearest_usage())

    def fit(self, size: Size, balance: int) -> Size | None:
        """`size` if `balance` covers it, else with the most output that it does, if that is enough to be useful.

        Searches never shrink: their number is in the tools, and changing those voids a question's thinking blocks.
        """
        if self.reservation(size) <= balance:
            return size
        output = self._most_output(size, balance)
        return replace(size, output=output) if output >= min(size.output, LEAST_USEFUL_OUTPUT) else None

    def _most_output(self, size: Size, balance: int) -> int:
        """-1 if even the prompt costs too much."""
        outputs = range(size.output + 1)
        return bisect_right(outputs, balance, key=lambda output: self.reservation(replace(size, output=output))) - 1
