"""What people have bought, kept in line with what Stripe last said.

Events repeat and arrive in any order, so they are only a prompt to ask Stripe for the present state. Each
look-up first draws a ticket, and an answer is ignored if one with a later ticket has been recorded.
"""

import logging
from dataclasses import asdict, dataclass

from sqlalchemy import bindparam, func, select, update

from vybespk_relay import counters, ledger
from vybespk_relay.database import Transaction
from vybespk_relay.rules.money import kept, nanos
from vybespk_relay.settings import Plan
from vybespk_relay.tables import accounts, packs, questions, subscriptions

log = logging.getLogger(__name__)

RENEWAL_GRACE_S = counters.DAY  # the event that announces a renewal can be late

_PAID_SUBSCRIPTIONS = select(subscriptions).where(subscriptions.c.account == bindparam("account"), subscriptions.c.paid)
_QUESTIONS_USED = select(func.count()).where(questions.c.period == bindparam("period"))


@dataclass(frozen=True, slots=True)
class PackState:
    id: str  # of the Checkout
    account: str
    pack: str
    paid: int
    returned: int


@dataclass(frozen=True, slots=True)
class SubscriptionState:
    id: str
    account: str
    plan: str  # empty once its price is no longer in the settings
    paid: bool
    renews: bool
    period_start: int
    period_end: int


@dataclass(frozen=True, slots=True)
class Membership:
    plan: Plan
    period: str
    ends_at: int
    renews: bool


def draw_ticket(tx: Transaction) -> int:
    return counters.next_serial(tx, "stripe look-ups")


def record_pack(tx: Transaction, state: PackState, ticket: int) -> None:
    if not tx.lock_account(state.account):
        return  # someone else's sale in the same Stripe account
    if known := tx.row(select(packs).where(packs.c.id == state.id)):
        if known.ticket > ticket:
            return
        credit, before = known.credit, known.granted
    elif state.pack in tx.settings.packs:
        credit, before = nanos(tx.settings.packs[state.pack].credit_usd), 0
    else:
        log.error("Checkout %s was paid for, but gives no credit until its pack is in the settings.", state.id)
        return
    granted = kept(credit, state.paid, state.returned)
    if change := granted - before:
        kind: ledger.Kind = "purchase" if change > 0 else "reversal"
        ledger.enter(tx, state.account, ledger.CREDIT, kind, f"{state.id}:{ticket}", change)
    progress = {"granted": granted, "ticket": ticket}
    row = tx.upsert(packs).values(id=state.id, account=state.account, credit=credit, **progress)
    tx.do(row.on_conflict_do_update(index_elements=["id"], set_=progress))


def record_subscription(tx: Transaction, state: SubscriptionState, bought_as: str, ticket: int) -> None:
    if not tx.lock_account(state.account):
        return
    values = asdict(state) | {"ticket": ticket}
    if not state.plan:
        del values["plan"]  # its price was retired, so the subscriber keeps the plan that they had
    row = tx.upsert(subscriptions).values({"plan": bought_as} | values)
    tx.do(row.on_conflict_do_update(index_elements=["id"], set_=values, where=subscriptions.c.ticket < ticket))


def membership(tx: Transaction, account: str) -> Membership | None:
    """The best plan that is paid for now."""
    current = [
        Membership(tx.settings.plans[row.plan], f"{row.id}:{row.period_start}", row.period_end, row.renews)
        for row in tx.rows(_PAID_SUBSCRIPTIONS, account=account)
        if row.plan in tx.settings.plans and tx.now < row.period_end + (RENEWAL_GRACE_S if row.renews else 0)
    ]
    return max(current, key=lambda one: (one.plan.usd, one.period), default=None)


def questions_used(tx: Transaction, current: Membership) -> int:
    return tx.number(_QUESTIONS_USED, period=current.period)


def has_bought(tx: Transaction, account: str) -> bool:
    return any(tx.row(select(table.c.id).where(table.c.account == account)) for table in (packs, subscriptions))


def is_subscribed(tx: Transaction, account: str) -> bool:
    """Also true in arrears, when a second subscription would be charged alongside the first."""
    return bool(membership(tx, account)) or is_in_arrears(tx, account)


def is_in_arrears(tx: Transaction, account: str) -> bool:
    """A subscription goes on, but this period's payment has not cleared, has failed or has gone back."""
    renewing = select(subscriptions.c.id).where(subscriptions.c.account == account, subscriptions.c.renews)
    return bool(tx.row(renewing)) and not membership(tx, account)


def adopt_customer(tx: Transaction, account: str, customer: str) -> str:
    """Returns the account's customer, which is another one if a second request got there first."""
    first = func.coalesce(accounts.c.stripe_customer, customer)
    mine = update(accounts).where(accounts.c.id == account)
    [(adopted,)] = tx.rows(mine.values(stripe_customer=first).returning(accounts.c.stripe_customer))
    return str(adopted)


def forget_customer(tx: Transaction, customer: str, ticket: int) -> None:
    """Stripe cancels a deleted customer's subscriptions, and may no longer answer about them. Credit stays."""
    theirs = update(accounts).where(accounts.c.stripe_customer == customer)
    if account := tx.row(theirs.values(stripe_customer=None).returning(accounts.c.id)):
        ended = {"paid": False, "renews": False, "ticket": ticket}
        tx.do(update(subscriptions).where(subscriptions.c.account == account.id).values(ended))
