"""Rate limits and serial numbers, kept in the database so that all copies share them."""

import hashlib
from math import ceil

from sqlalchemy import delete, select

from vybespk_relay.database import Transaction
from vybespk_relay.refusals import Refusal
from vybespk_relay.tables import counters

MINUTE, HOUR, DAY = 60, 3600, 86_400


def count(tx: Transaction, what: str, who: str, limit: int, window_s: int, amount: int = 1) -> None:
    """Refuse if this takes `who` past `limit`. The window opens with their first `what`."""
    key = hashlib.sha256(f"{what}\n{who}".encode()).hexdigest()
    tx.do(delete(counters).where(counters.c.key == key, counters.c.expires_at <= tx.now))
    total, expires_at = _add(tx, key, amount, tx.now + window_s)
    if total > limit:
        raise Refusal("rate_limited", what=what, wait=_spoken(expires_at - tx.now))


def next_serial(tx: Transaction, name: str) -> int:
    return _add(tx, name, 1, None)[0]


def drop_expired(tx: Transaction) -> None:
    # Skipping locked rows keeps this from deadlocking with a request that counts twice.
    expired = select(counters.c.key).where(counters.c.expires_at <= tx.now)
    tx.do(delete(counters).where(counters.c.key.in_(expired.with_for_update(skip_locked=True))))


def _add(tx: Transaction, key: str, amount: int, expires_at: int | None) -> tuple[int, int]:
    [(total, ends)] = tx.rows(
        tx.upsert(counters)
        .values(key=key, total=amount, expires_at=expires_at)
        .on_conflict_do_update(index_elements=["key"], set_={"total": counters.c.total + amount})
        .returning(counters.c.total, counters.c.expires_at)
    )
    return total, ends


def _spoken(seconds: int) -> str:
    if seconds <= MINUTE:
        return "a minute"
    return f"{ceil(seconds / MINUTE)} minutes" if seconds <= HOUR else f"{ceil(seconds / HOUR)} hours"
