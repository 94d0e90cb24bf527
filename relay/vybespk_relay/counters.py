"""Rate limits and serial numbers, kept in the database so that all copies share them."""

import hashlib
from math import ceil

from sqlalchemy import delete, select, text

from vybespk_relay.database import Transaction
from vybespk_relay.refusals import Refusal
from vybespk_relay.tables import counters

MINUTE, HOUR, DAY = 60, 3600, 86_400

_ADD = text("""
    INSERT INTO counters (key, total, expires_at) VALUES (:key, :amount, :expires_at)
    ON CONFLICT (key) DO UPDATE SET
        total = excluded.total + CASE WHEN counters.expires_at <= :now THEN 0 ELSE counters.total END,
        expires_at = CASE WHEN counters.expires_at <= :now THEN excluded.expires_at ELSE counters.expires_at END
    RETURNING total, expires_at
""")


def count(tx: Transaction, what: str, who: str, limit: int, window_s: int, amount: int = 1) -> None:
    """Refuse if this takes `who` past `limit`. The window opens with their first `what`."""
    if wait_s := wait_after(tx, what, who, limit, window_s, amount):
        raise Refusal("rate_limited", what=what, wait=_spoken(wait_s))


def wait_after(tx: Transaction, what: str, who: str, limit: int, window_s: int, amount: int = 1) -> int:
    """Count, and return 0 within the limit, or else the seconds until the window closes."""
    key = hashlib.sha256(f"{what}\n{who}".encode()).hexdigest()
    [(total, expires_at)] = tx.rows(_ADD, key=key, amount=amount, expires_at=tx.now + window_s, now=tx.now)
    return int(expires_at - tx.now) if total > limit else 0


def next_serial(tx: Transaction, name: str) -> int:
    return tx.number(_ADD, key=name, amount=1, expires_at=None, now=tx.now)


def drop_expired(tx: Transaction) -> None:
    # Skipping locked rows keeps this from deadlocking with a request that counts twice.
    expired = select(counters.c.key).where(counters.c.expires_at <= tx.now)
    tx.do(delete(counters).where(counters.c.key.in_(expired.with_for_update(skip_locked=True))))


def _spoken(seconds: int) -> str:
    if seconds <= MINUTE:
        return "a minute"
    return f"{ceil(seconds / MINUTE)} minutes" if seconds <= HOUR else f"{ceil(seconds / HOUR)} hours"
