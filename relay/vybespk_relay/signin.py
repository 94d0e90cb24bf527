"""Mailed codes, tokens, and the machines that hold them.

Asking for a code returns a random challenge, and the code works only together with it. Neither is stored, so a
copy of the database is no help in guessing six digits, and nobody can use up another person's tries at a code.
No reply depends on whether an address has an account until its code has been accepted.

A stranger can use up an address's tries and its mails. So each mail also has a code too long to guess, which needs
no challenge and no limit, and lasts until the limit on mails has lifted.
"""

import hashlib
import hmac
import secrets
from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, delete, insert, select, update

from vybespk_relay import ledger
from vybespk_relay.counters import DAY, HOUR, count, wait_after
from vybespk_relay.database import Record, Transaction
from vybespk_relay.refusals import Refusal
from vybespk_relay.rules.addresses import mailbox
from vybespk_relay.rules.money import nanos
from vybespk_relay.tables import accounts, codes, machines

LONG_CODE_DIGITS = 24

_CALLER = (
    select(accounts.c.id, machines.c.id, accounts.c.email, accounts.c.stripe_customer)
    .join_from(machines, accounts)
    .where(machines.c.token_hash == bindparam("token_hash"))
)


@dataclass(frozen=True, slots=True)
class Caller:
    account: str
    machine: str
    email: str
    customer: str | None


@dataclass(frozen=True, slots=True)
class Issued:
    challenge: str
    code: str
    long_code: str


@dataclass(frozen=True, slots=True)
class Attempt:
    challenge: str
    code: str
    email: str  # which a long code needs in place of a challenge
    machine: str
    client: str
    replace: str | None  # a machine that gives up its place
    old_token: str  # so does the one that holds this


def issue_code(tx: Transaction, email: str, client: str) -> tuple[Issued, bool]:
    """Returns what to mail, and whether that is within the mailbox's limit."""
    limits = tx.settings.limits
    count(tx, "sign-in mails from this network", client, limits.mails_per_client_per_hour, HOUR)
    within = not wait_after(
        tx, "sign-in mails to that address", mailbox(email), limits.mails_per_address_per_hour, HOUR
    )
    if not within and not _was_crowded_out(tx, email):
        raise Refusal("mails_used")
    new = Issued(secrets.token_urlsafe(32), _digits(6), _digits(LONG_CODE_DIGITS))
    hashes = {"challenge_hash": _hash(new.challenge), "code_hash": _hash(new.challenge + new.code)}
    hashes["long_code_hash"] = _hash(new.long_code)
    tx.do(insert(codes).values(**hashes, email=email, wrong_tries=0, expires_at=tx.now + limits.code_life_s))
    return new, within


def redeem_code(tx: Transaction, attempt: Attempt) -> str | Refusal:
    """Returns a token. A refusal is returned, not raised, because the try that it counted must be committed."""
    code = (_check_long_code if len(attempt.code) == LONG_CODE_DIGITS else _check_code)(tx, attempt)
    if isinstance(code, Refusal):
        return code
    token = _add_machine(tx, _account_of(tx, code.email), attempt)
    if isinstance(token, str):
        tx.do(delete(codes).where(codes.c.challenge_hash == code.challenge_hash))
        # Skipping locked rows keeps two sign-ins to one address from deadlocking.
        others = select(codes.c.challenge_hash).where(codes.c.email == code.email).with_for_update(skip_locked=True)
        tx.do(update(codes).where(codes.c.challenge_hash.in_(others)).values(long_code_hash=None))
    return token


def identify(tx: Transaction, token: str) -> Caller:
    if row := tx.row(_CALLER, token_hash=_hash(token)):
        return Caller(*row)
    raise Refusal("signed_out")


def sign_out(tx: Transaction, caller: Caller) -> None:
    tx.do(delete(machines).where(machines.c.id == caller.machine))


def machines_of(tx: Transaction, account: str) -> list[dict[str, Any]]:
    mine = select(machines.c.id, machines.c.name, machines.c.signed_in_at).where(machines.c.account == account)
    return [row._asdict() for row in tx.rows(mine.order_by(machines.c.signed_in_at, machines.c.name))]


def drop_expired(tx: Transaction) -> None:
    expired = (
        select(codes.c.challenge_hash).where(codes.c.expires_at + HOUR <= tx.now).with_for_update(skip_locked=True)
    )
    tx.do(delete(codes).where(codes.c.challenge_hash.in_(expired)))


def _was_crowded_out(tx: Transaction, email: str) -> bool:
    """The mails went to other spellings of the mailbox. Only a spelling that someone is likely to own gets one more."""
    this_hour = codes.c.expires_at + HOUR > tx.now + tx.settings.limits.code_life_s
    if tx.row(select(codes).where(codes.c.email == email, codes.c.long_code_hash.is_not(None), this_hour)):
        return False
    return bool(tx.row(select(accounts.c.id).where(accounts.c.email == email))) or email == mailbox(email)


def _check_code(tx: Transaction, attempt: Attempt) -> Record | Refusal:
    limits = tx.settings.limits
    count(tx, "sign-in tries from this network", attempt.client, limits.tries_per_client_per_hour, HOUR)
    this = codes.c.challenge_hash == _hash(attempt.challenge)
    code = tx.row(select(codes).where(this).with_for_update())
    if code is None or code.expires_at <= tx.now or code.wrong_tries >= limits.wrong_tries_per_code:
        return Refusal("dead_code")
    if wait_after(tx, "sign-in tries for that address", mailbox(code.email), limits.tries_per_address_per_day, DAY):
        raise Refusal("long_code_needed")  # raised, so that it costs their network no try
    if not hmac.compare_digest(code.code_hash, _hash(attempt.challenge + attempt.code)):
        tx.do(update(codes).where(this).values(wrong_tries=code.wrong_tries + 1))
        return Refusal("wrong_code")
    return code


def _check_long_code(tx: Transaction, attempt: Attempt) -> Record | Refusal:
    this = (codes.c.email == attempt.email) & (codes.c.long_code_hash == _hash(attempt.code))
    code = tx.row(select(codes).where(this, codes.c.expires_at + HOUR > tx.now).with_for_update())
    return code or Refusal("wrong_code")


def _digits(length: int) -> str:
    return f"{secrets.randbelow(10**length):0{length}}"


def _account_of(tx: Transaction, email: str) -> str:
    """Locked, and created if need be."""
    new = tx.upsert(accounts).values(id=secrets.token_hex(12), email=email, created_at=tx.now)
    same = new.on_conflict_do_update(index_elements=["email"], set_={"created_at": accounts.c.created_at})
    [(account,)] = tx.rows(same.returning(accounts.c.id))
    ledger.enter(tx, account, ledger.CREDIT, "trial", _hash(mailbox(email)), nanos(tx.settings.credit.trial_usd))
    return str(account)


def _add_machine(tx: Transaction, account: str, attempt: Attempt) -> str | Refusal:
    leaving = (machines.c.id == attempt.replace) | (machines.c.token_hash == _hash(attempt.old_token))
    tx.do(delete(machines).where(machines.c.account == account, leaving))
    others = machines_of(tx, account)
    if len(others) >= tx.settings.limits.machines:
        return Refusal("machines_full", {"machines": others}, count=len(others))
    token = f"vyb_{secrets.token_urlsafe(32)}"
    machine = {"id": secrets.token_hex(8), "name": attempt.machine, "token_hash": _hash(token)}
    tx.do(insert(machines).values(**machine, account=account, signed_in_at=tx.now))
    return token


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
