"""Everything that `vybespk plan` shows."""

from typing import Any

from vybespk_relay import ledger, purchases, shares, signin
from vybespk_relay.database import Transaction
from vybespk_relay.rules.money import dollars, nanos
from vybespk_relay.settings import Pack, Plan
from vybespk_relay.signin import Caller


def account_status(tx: Transaction, caller: Caller) -> dict[str, Any]:
    account = caller.account
    tx.lock_account(account)  # so that the figures agree with each other
    return {
        "email": caller.email,
        "credit_nanos": ledger.balance(tx, account, ledger.CREDIT),
        "reserved_nanos": ledger.reserved(tx, account, ledger.CREDIT),
        "plan": _plan(tx, account),
        "plan_unpaid": purchases.is_in_arrears(tx, account),
        "machines": [one | {"this": one["id"] == caller.machine} for one in signin.machines_of(tx, account)],
        "offers": [{"name": name, "description": _describe(tx, offer)} for name, offer in tx.settings.offers.items()],
        "sharing": shares.progress(tx, account),
    }


def _plan(tx: Transaction, account: str) -> dict[str, Any] | None:
    membership = purchases.membership(tx, account)
    if membership is None:
        return None
    return {
        "title": membership.plan.title,
        "ends_at": membership.ends_at,
        "renews": membership.renews,
        "own_keys": not (membership.plan.questions or membership.plan.included_usd),
        "questions": membership.plan.questions,
        "questions_used": purchases.questions_used(tx, membership),
    }


def _describe(tx: Transaction, offer: Pack | Plan) -> str:
    price = dollars(nanos(offer.usd))
    if isinstance(offer, Pack):
        credit = dollars(nanos(offer.credit_usd))
        return f"{credit} of credit for {price}; a call costs {tx.settings.credit.markup:g} times its API price"
    covered = ["quick calls within fair use"] if offer.included_usd else []
    covered += [f"{offer.questions} research questions"] if offer.questions else []
    what = f"{' and '.join(covered)}, then credit" if covered else "membership only, with calls on your own keys"
    return f"{offer.title}, {price} a month: {what}"
