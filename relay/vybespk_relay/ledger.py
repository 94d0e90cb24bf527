"""The only code that moves money. Callers hold the account's lock.

An account has pots: its credit, and the allowances of its plan. Each ledger entry changes one pot, and a pot's
balance is always the sum of its entries. An entry's kind and reference are unique, so nothing is entered twice.
"""

from typing import Any, Literal

from sqlalchemy import ColumnElement, Select, func, select, union_all

from vybespk_relay.database import Transaction
from vybespk_relay.tables import ledger, pots, reservations

CREDIT = "credit"

Kind = Literal["trial", "purchase", "reversal", "reward", "allowance", "withdrawal", "reserve", "release", "charge"]


def enter(
    tx: Transaction,
    account: str,
    pot: str,
    kind: Kind,
    reference: str,
    amount: int,
    detail: dict[str, Any] | None = None,
) -> None:
    """Does nothing if this entry has been made before."""
    entry = {"account": account, "pot": pot, "kind": kind, "reference": reference, "amount": amount}
    added = tx.upsert(ledger).values(**entry, at=tx.now, detail=detail).on_conflict_do_nothing()
    if tx.row(added.returning(ledger.c.id)) is None:
        return
    tx.do(
        tx.upsert(pots)
        .values(account=account, name=pot, balance=amount)
        .on_conflict_do_update(index_elements=["account", "name"], set_={"balance": pots.c.balance + amount})
    )


def has_entry(tx: Transaction, kind: Kind, reference: str) -> bool:
    return tx.row(select(ledger.c.id).where(ledger.c.kind == kind, ledger.c.reference == reference)) is not None


def balance(tx: Transaction, account: str, pot: str) -> int:
    """What is free to spend. Reservations have already been taken out."""
    return tx.number(select(pots.c.balance).where(pots.c.account == account, pots.c.name == pot))


def reserved(tx: Transaction, account: str, pot: str) -> int:
    mine = (reservations.c.account == account) & (reservations.c.pot == pot)
    return tx.number(select(func.sum(reservations.c.amount)).where(mine))


def discrepancies(tx: Transaction) -> list[str]:
    """Where the ledger does not add up. Each check is one statement, so it is safe while copies are serving."""
    entries = select(ledger.c.account, ledger.c.pot, ledger.c.amount)
    checks = {
        "balance": (entries, select(pots.c.account, pots.c.name, -pots.c.balance)),
        "reserved amount": (
            entries.where(ledger.c.kind.in_(["reserve", "release"])),
            select(reservations.c.account, reservations.c.pot, reservations.c.amount),
        ),
    }
    return [
        f"The {what} of {pot} in account {account} differs from the ledger by {difference} nanos."
        for what, sides in checks.items()
        for account, pot, difference in tx.rows(_unbalanced(*sides))
    ]


def _unbalanced(*sides: Select[str, str, int]) -> Select[str, str, int]:
    both = union_all(*sides).subquery()
    total: ColumnElement[int] = func.sum(both.c.amount)
    return select(both.c.account, both.c.pot, total).group_by(both.c.account, both.c.pot).having(total != 0)
