"""Paying for a call: choose a pot, reserve before it starts, and settle once from the usage that was reported.

A reservation is a row with a lease that its copy keeps renewing. Whoever deletes that row closes the call, so a
settlement and the release after a crash can never both happen.
"""

import secrets
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import delete, insert, select, update

from vybespk_relay import counters, ledger, purchases
from vybespk_relay.calls import Call
from vybespk_relay.database import Record, Transaction
from vybespk_relay.ledger import CREDIT
from vybespk_relay.purchases import Membership
from vybespk_relay.refusals import Refusal
from vybespk_relay.rules.money import charge, nanos
from vybespk_relay.rules.pricing import Size, Tariff, Usage
from vybespk_relay.rules.questions import Question
from vybespk_relay.tables import questions, reservations


@dataclass(frozen=True, slots=True)
class Reservation:
    id: str
    account: str
    model: str
    tariff: Tariff
    size: Size  # may be less than was asked for


def reserve(tx: Transaction, account: str, call: Call) -> Reservation:
    """From the plan if it covers the call, else from credit. A refusal names the allowance that ran out."""
    tx.lock_account(account)
    counters.count(tx, "calls", account, tx.settings.limits.calls_per_minute, counters.MINUTE)
    shortfall = None
    if membership := purchases.membership(tx, account):
        pot, shortfall = _allowance(tx, account, membership, call)
        if pot and (reservation := _reserve_from(tx, account, pot, call, Tariff(call.model.price))):
            return reservation
    tariff = Tariff(call.model.price, tx.settings.credit.markup)
    if reservation := _reserve_from(tx, account, CREDIT, call, tariff):
        return reservation
    if tariff.fit(call.size, ledger.balance(tx, account, CREDIT) + ledger.reserved(tx, account, CREDIT)):
        raise Refusal("credit_reserved")
    raise shortfall or Refusal("credit_used" if purchases.has_bought(tx, account) else "trial_used")


def settle(tx: Transaction, reservation: Reservation, usage: Usage) -> None:
    tx.lock_account(reservation.account)
    if held := tx.row(delete(reservations).where(reservations.c.id == reservation.id).returning(reservations)):
        cost = reservation.tariff.cost(usage)
        _close(tx, held, cost, {"model": reservation.model, "cost": cost, **asdict(usage)})


def renew(tx: Transaction, ids: list[str]) -> None:
    expires_at = tx.now + tx.settings.limits.reservation_lease_s
    tx.do(update(reservations).where(reservations.c.id.in_(ids)).values(expires_at=expires_at))


def abandoned(tx: Transaction) -> list[Record]:
    return tx.rows(select(reservations).where(reservations.c.expires_at < tx.now))


def release(tx: Transaction, found: Record) -> None:
    """Nobody knows what an abandoned call used, so it is free."""
    tx.lock_account(found.account)
    still_abandoned = (reservations.c.id == found.id) & (reservations.c.expires_at < tx.now)
    if held := tx.row(delete(reservations).where(still_abandoned).returning(reservations)):
        _close(tx, held, 0)


def _allowance(tx: Transaction, account: str, membership: Membership, call: Call) -> tuple[str | None, Refusal | None]:
    """The plan's pot for this call, and what to say if neither that nor credit is enough."""
    plan = membership.plan
    if not call.model.research:
        if not plan.included_usd:
            return None, None
        pot = f"included:{membership.period}"
        if not ledger.has_entry(tx, "allowance", pot):
            ledger.enter(tx, account, pot, "allowance", pot, nanos(plan.included_usd))
        return pot, Refusal("fair_use_reached")
    if not plan.questions:
        return None, None
    if open_pot := _open_question(tx, account, call.question):
        return open_pot, Refusal("question_capped")
    if purchases.questions_used(tx, membership) >= plan.questions:
        return None, Refusal("questions_used", count=plan.questions)
    fits = Tariff(call.model.price).fit(call.size, nanos(plan.question_cap_usd))
    return _new_question(tx, account, membership, call.question) if fits else None, Refusal("question_capped")


def _open_question(tx: Transaction, account: str, question: Question) -> str | None:
    if not question.continued:
        return None
    recent = questions.c.asked_at > tx.now - tx.settings.limits.question_life_s
    same = (questions.c.account == account) & (questions.c.fingerprint == question.fingerprint)
    found = tx.row(select(questions.c.pot).where(same, recent).order_by(questions.c.asked_at.desc()))
    return found.pot if found else None


def _new_question(tx: Transaction, account: str, membership: Membership, question: Question) -> str:
    pot, cap = f"question:{secrets.token_hex(12)}", nanos(membership.plan.question_cap_usd)
    row = {"account": account, "period": membership.period, "fingerprint": question.fingerprint}
    tx.do(insert(questions).values(**row, pot=pot, cap=cap, asked_at=tx.now))
    ledger.enter(tx, account, pot, "allowance", pot, cap)
    return pot


def _reserve_from(tx: Transaction, account: str, pot: str, call: Call, tariff: Tariff) -> Reservation | None:
    size = tariff.fit(call.size, ledger.balance(tx, account, pot))
    if size is None:
        return None
    id, amount = secrets.token_hex(12), tariff.reservation(size)
    expires_at = tx.now + tx.settings.limits.reservation_lease_s
    tx.do(insert(reservations).values(id=id, account=account, pot=pot, amount=amount, expires_at=expires_at))
    ledger.enter(tx, account, pot, "reserve", id, -amount)
    return Reservation(id, account, call.body["model"], tariff, size)


def _close(tx: Transaction, held: Record, cost: int, detail: dict[str, Any] | None = None) -> None:
    free = ledger.balance(tx, held.account, held.pot)
    ledger.enter(tx, held.account, held.pot, "release", held.id, held.amount)
    if cost:
        ledger.enter(tx, held.account, held.pot, "charge", held.id, -charge(cost, held.amount, free), detail)
        return
    # A question that got no answer is not counted.
    untouched = (questions.c.pot == held.pot) & (questions.c.cap == free + held.amount)
    if question := tx.row(delete(questions).where(untouched).returning(questions.c.cap)):
        ledger.enter(tx, held.account, held.pot, "withdrawal", held.pot, -question.cap)
