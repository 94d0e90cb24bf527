"""Money is a whole number of nanos, billionths of a dollar, which is fine enough to price single tokens."""

from decimal import Decimal
from typing import Annotated

from pydantic import Field

NANOS_PER_USD = 1_000_000_000

Usd = Annotated[Decimal, Field(ge=0, le=1_000_000, decimal_places=9)]


def nanos(usd: Decimal) -> int:
    return int(usd * NANOS_PER_USD)


def dollars(amount: int) -> str:
    """Rounded down, so that it never promises a cent that is not there."""
    cents = amount * 100 // NANOS_PER_USD
    return f"{'-' if cents < 0 else ''}${abs(cents) // 100}.{abs(cents) % 100:02}"


def charge(cost: int, reserved: int, free: int) -> int:
    """What a finished call takes from a pot that has `free` left besides. The operator bears any rest."""
    return min(cost, reserved + max(free, 0))


def kept(value: int, paid: int, returned: int) -> int:
    """How much of a purchase's `value` stands once `returned` of `paid` has gone back, in any one currency."""
    return value * max(paid - returned, 0) // paid if paid else value
