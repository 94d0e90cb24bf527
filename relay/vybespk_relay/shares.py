"""What people chose to share, and the monthly reward for it."""

import base64
import hashlib
import io
import wave
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator
from sqlalchemy import func, select

from vybespk_relay import counters, ledger
from vybespk_relay.database import Transaction
from vybespk_relay.rules.money import nanos
from vybespk_relay.tables import shares

MAX_SHARE_BYTES = 3_000_000
MAX_TEXT_CHARS = 50_000
SAMPLE_RATE = 16_000
LEAST_AUDIO_S, MOST_AUDIO_S = 0.1, 60
LEAST_COUNTED_BYTES = 10_000  # so that the daily limit bounds rows as well as bytes


def _recording(encoded: bytes) -> bytes:
    audio = base64.b64decode(encoded, validate=True)
    try:
        with wave.open(io.BytesIO(audio)) as file:
            shape = file.getnchannels(), file.getsampwidth(), file.getframerate()
            seconds = len(file.readframes(file.getnframes())) / 2 / SAMPLE_RATE
    except (wave.Error, EOFError, RuntimeError) as error:
        raise ValueError("it is not a WAV file") from error
    if shape != (1, 2, SAMPLE_RATE) or not LEAST_AUDIO_S <= seconds <= MOST_AUDIO_S:
        raise ValueError(f"it must be {LEAST_AUDIO_S} to {MOST_AUDIO_S} s of 16 kHz mono 16-bit sound")
    return audio


class Share(BaseModel):
    version: Literal[1]
    kind: Literal["utterance", "prompt", "answer"]
    text: Annotated[str, Field(min_length=1, max_length=MAX_TEXT_CHARS, pattern=r"^[^\x00]*$")]
    route: Annotated[str, Field(pattern=r"^[a-z_]{0,40}$")] = ""
    audio: Annotated[bytes, AfterValidator(lambda encoded: encoded and _recording(encoded))] = b""

    @model_validator(mode="after")
    def _only_utterances_are_heard(self) -> Self:
        if bool(self.audio) != (self.kind == "utterance"):
            raise ValueError("an utterance has audio, and nothing else does")
        return self


def store(tx: Transaction, account: str, share: Share) -> None:
    """The same sound is stored and counted once, however often it is sent."""
    tx.lock_account(account)
    size = max(len(share.audio) + len(share.text.encode()), LEAST_COUNTED_BYTES)
    counters.count(tx, "uploads today", account, tx.settings.limits.shared_bytes_per_day, counters.DAY, size)
    digest = hashlib.sha256(share.audio or f"{share.kind}\n{share.text}".encode()).hexdigest()
    row = share.model_dump(exclude={"version"}) | {"account": account, "digest": digest, "day": _today(tx)}
    tx.do(tx.upsert(shares).values(row).on_conflict_do_nothing())
    if share.kind == "utterance" and not ledger.has_entry(tx, "reward", _reward_reference(tx, account)):
        _reward_if_earned(tx, account)


def progress(tx: Transaction, account: str) -> dict[str, Any]:
    rules = tx.settings.sharing
    utterances, days = _this_month(tx, account)
    return {
        "utterances": utterances,
        "days": days,
        "utterances_needed": rules.utterances,
        "days_needed": rules.days,
        "reward_nanos": nanos(rules.reward_usd),
        "rewarded": ledger.has_entry(tx, "reward", _reward_reference(tx, account)),
    }


def _reward_if_earned(tx: Transaction, account: str) -> None:
    rules = tx.settings.sharing
    utterances, days = _this_month(tx, account)
    if utterances >= rules.utterances and days >= rules.days:
        ledger.enter(tx, account, ledger.CREDIT, "reward", _reward_reference(tx, account), nanos(rules.reward_usd))


def _this_month(tx: Transaction, account: str) -> tuple[int, int]:
    """Days are those of arrival, which a client cannot make up."""
    theirs = (shares.c.account == account) & (shares.c.kind == "utterance") & (shares.c.day >= f"{_today(tx)[:7]}-01")
    [(utterances, days)] = tx.rows(select(func.count(), func.count(shares.c.day.distinct())).where(theirs))
    return utterances, days


def _reward_reference(tx: Transaction, account: str) -> str:
    return f"{account}:{_today(tx)[:7]}"


def _today(tx: Transaction) -> str:
    return datetime.fromtimestamp(tx.now, UTC).date().isoformat()
