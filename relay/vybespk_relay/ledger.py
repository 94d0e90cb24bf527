"""The only code that moves money. Callers hold the account's lock.

An account has pots: its credit, and the allowances of its plan. Each ledger entry changes one pot, and a trigger
keeps the pot's balance the sum of its entries. An entry's kind and reference are unique, so nothing is entered twice.
"""

from typing import Any, Literal

from sqlalchemy import ColumnElement, Select, bindparam, func, select, text, union_all

from vybespk_relay.database import Transaction
from vybespk_relay.tables import ledger, pots, reservations

CREDIT = "credit"

Kind = Literal["trial", "purchase", "reversal", "reward", "allowance", "withdrawal", "reserve", "release", "charge"]

_ENTER = text("""
    INSERT INTO ledger (account, pot, kind, reference, amount, at, detail)
    VALUES (:account, :pot, :kind, :reference, :amount, :at, :detail)
    ON CONFLICT DO NOTHING
""").bindparams(bindparam("detail", type_=ledger.c.detail.type))
_BALANCE = select(pots.c.balance).where(pots.c.account == bindparam("account"), pots.c.name == bindparam("pot"))
_ENTRY = select(ledger.c.id).where(ledger.c.kind == bindparam("kind"), ledger.c.reference == bindparam("reference"))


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
    tx.do(_ENTER, account=account, pot=pot, kind=kind, reference=reference, amount=amount, at=tx.now, detail=detail)


def has_entry(tx: Transaction, kind: Kind, reference: str) -> bool:
    return tx.row(_ENTRY, kind=kind, reference=reference) is not None


def balance(tx: Transaction, account: str, pot: str) -> int:
    """What is free to spend. Reservations have already been taken out."""
    return tx.number(_BALANCE, account=account, pot=pot)


def reserved(tx: Transaction, account: str, pot: str) -> int:
    mine = (reservations.c.account == account) & (reservations.c.pot == pot)
    return tx.number(select(func.sum(reservations.c.amount)).where(mine))


def length(tx: Transaction) -> int:
    return tx.number(select(func.count()).select_from(ledger))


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
