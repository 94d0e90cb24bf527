"""Paying for a call: choose a pot, reserve before it starts, and settle once from the usage that was reported.

A reservation is a row with a lease that its copy keeps renewing. Only whoever deletes that row releases the money,
and the ledger takes one charge for each call, so a settlement and the clean-up after a crash may safely meet.
"""

import secrets
from dataclasses import asdict, dataclass, replace

from sqlalchemy import bindparam, delete, insert, select, update

from vybespk_relay import counters, ledger, purchases
from vybespk_relay.calls import Call
from vybespk_relay.database import Record, Transaction
from vybespk_relay.ledger import CREDIT
from vybespk_relay.purchases import Membership
from vybespk_relay.refusals import BUY, NOTHING_TO_BUY, Refusal, notice
from vybespk_relay.rules.money import charge, nanos
from vybespk_relay.rules.pricing import Size, Tariff, Usage
from vybespk_relay.rules.questions import Question
from vybespk_relay.tables import questions, reservations

_HOLD = insert(reservations)
_TAKE = delete(reservations).where(reservations.c.id == bindparam("id")).returning(reservations)
_ASK = insert(questions)
_OPEN_QUESTION = (
    select(questions.c.pot)
    .where(questions.c.account == bindparam("account"), questions.c.fingerprint == bindparam("fingerprint"))
    .where(questions.c.asked_at > bindparam("since"))
    .order_by(questions.c.asked_at.desc())
)


@dataclass(frozen=True, slots=True)
class Reservation:
    id: str
    account: str
    pot: str
    model: str
    tariff: Tariff
    size: Size  # may be less than was asked for
    notice: str = ""  # why a member is paying from credit


def reserve(tx: Transaction, account: str, call: Call) -> Reservation:
    """From the plan if it covers the call, else from credit. A refusal names the allowance that ran out."""
    tx.lock_account(account)
    counters.count(tx, "calls", account, tx.settings.limits.calls_per_minute, counters.MINUTE)
    shortfall, count = None, 0
    if membership := purchases.membership(tx, account):
        pot, shortfall = _allowance(tx, account, membership, call)
        if pot and (reservation := _reserve_from(tx, account, pot, call, Tariff(call.model.price))):
            return reservation
        count = membership.plan.questions
    tariff = Tariff(call.model.price, tx.settings.credit.markup)
    if reservation := _reserve_from(tx, account, CREDIT, call, tariff):
        return replace(reservation, notice=notice(shortfall, count)) if shortfall else reservation
    if tariff.fit(call.size, ledger.balance(tx, account, CREDIT) + ledger.reserved(tx, account, CREDIT)):
        raise Refusal("credit_reserved")
    remedy = BUY if tx.settings.offers else NOTHING_TO_BUY
    raise Refusal(shortfall or _why_no_credit(tx, account), count=count, remedy=remedy)


def settle(tx: Transaction, reservation: Reservation, usage: Usage) -> None:
    """A call that outlived its lease is still charged, as far as the pot allows."""
    account, pot, cost = reservation.account, reservation.pot, reservation.tariff.cost(usage)
    tx.lock_account(account)
    free = ledger.balance(tx, account, pot)
    held = _release(tx, reservation.id)
    if cost:
        detail = {"model": reservation.model, "cost": cost, **asdict(usage)}
        ledger.enter(tx, account, pot, "charge", reservation.id, -charge(cost, held, free), detail)
    else:
        _uncount_if_unanswered(tx, account, pot)


def renew(tx: Transaction, ids: list[str]) -> None:
    expires_at = tx.now + tx.settings.limits.reservation_lease_s
    tx.do(update(reservations).where(reservations.c.id.in_(ids)).values(expires_at=expires_at))


def abandoned(tx: Transaction) -> list[Record]:
    return tx.rows(select(reservations).where(reservations.c.expires_at < tx.now))


def release(tx: Transaction, found: Record) -> None:
    """Nobody knows what a crashed copy's call used, so it is free."""
    tx.lock_account(found.account)
    if tx.row(select(reservations).where(reservations.c.id == found.id, reservations.c.expires_at < tx.now)):
        _release(tx, found.id)
        _uncount_if_unanswered(tx, found.account, found.pot)


def _why_no_credit(tx: Transaction, account: str) -> str:
    if purchases.is_in_arrears(tx, account):
        return "plan_unpaid"
    return "credit_used" if purchases.has_bought(tx, account) else "trial_used"


def _allowance(tx: Transaction, account: str, membership: Membership, call: Call) -> tuple[str | None, str | None]:
    """The plan's pot for this call, and the shortfall to name if that is not enough."""
    plan = membership.plan
    if not call.model.research:
        if not plan.included_usd:
            return None, None
        pot = f"included:{membership.period}"
        if not ledger.has_entry(tx, "allowance", pot):
            ledger.enter(tx, account, pot, "allowance", pot, nanos(plan.included_usd))
        return pot, "fair_use_reached"
    if not plan.questions:
        return None, None
    if open_pot := _open_question(tx, account, call.question):
        return open_pot, "question_capped"
    if purchases.questions_used(tx, membership) >= plan.questions:
        return None, "questions_used"
    fits = Tariff(call.model.price).fit(call.size, nanos(plan.question_cap_usd))
    return _new_question(tx, account, membership, call.question) if fits else None, "question_capped"


def _open_question(tx: Transaction, account: str, question: Question) -> str | None:
    if not question.continued:
        return None
    since = tx.now - tx.settings.limits.question_life_s
    found = tx.row(_OPEN_QUESTION, account=account, fingerprint=question.fingerprint, since=since)
    return found.pot if found else None


def _new_question(tx: Transaction, account: str, membership: Membership, question: Question) -> str:
    pot, cap = f"question:{secrets.token_hex(12)}", nanos(membership.plan.question_cap_usd)
    row = {"account": account, "period": membership.period, "fingerprint": question.fingerprint}
    tx.do(_ASK, **row, pot=pot, cap=cap, asked_at=tx.now)
    ledger.enter(tx, account, pot, "allowance", pot, cap)
    return pot


def _reserve_from(tx: Transaction, account: str, pot: str, call: Call, tariff: Tariff) -> Reservation | None:
    size = tariff.fit(call.size, ledger.balance(tx, account, pot))
    if size is None:
        return None
    id, amount = secrets.token_hex(12), tariff.reservation(size)
    expires_at = tx.now + tx.settings.limits.reservation_lease_s
    tx.do(_HOLD, id=id, account=account, pot=pot, amount=amount, expires_at=expires_at)
    ledger.enter(tx, account, pot, "reserve", id, -amount)
    return Reservation(id, account, pot, call.body["model"], tariff, size)


def _release(tx: Transaction, id: str) -> int:
    """Returns what was still reserved."""
    if held := tx.row(_TAKE, id=id):
        ledger.enter(tx, held.account, held.pot, "release", id, held.amount)
    return held.amount if held else 0


def _uncount_if_unanswered(tx: Transaction, account: str, pot: str) -> None:
    untouched = (questions.c.pot == pot) & (questions.c.cap == ledger.balance(tx, account, pot))
    if question := tx.row(delete(questions).where(untouched).returning(questions.c.cap)):
        ledger.enter(tx, account, pot, "withdrawal", pot, -question.cap)
