"""The schema as the code sees it. `migrations/` builds it. Times are Unix seconds, and money is in nanos."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

metadata = MetaData()


def _text(name: str, **options: Any) -> Column[str]:
    return Column(name, Text, nullable=False, **options)


def _number(name: str, **options: Any) -> Column[int]:
    return Column(name, BigInteger, nullable=False, **options)


def _account(**options: Any) -> Column[str]:
    return Column("account", Text, ForeignKey("accounts.id"), nullable=False, **options)


accounts = Table(
    "accounts",
    metadata,
    _text("id", primary_key=True),
    _text("email", unique=True),
    Column("stripe_customer", Text, unique=True),
    _number("created_at"),
)
machines = Table(
    "machines",
    metadata,
    _text("id", primary_key=True),
    _account(index=True),
    _text("name"),
    _text("token_hash", unique=True),
    _number("signed_in_at"),
)
codes = Table(
    "codes",
    metadata,
    _text("challenge_hash", primary_key=True),
    _text("code_hash"),
    _text("email", index=True),
    _number("wrong_tries"),
    _number("expires_at"),
    Column("long_code_hash", Text),
)
counters = Table(
    "counters",
    metadata,
    _text("key", primary_key=True),
    _number("total"),
    Column("expires_at", BigInteger, index=True),
)
ledger = Table(
    "ledger",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    _account(index=True),
    _text("pot"),
    _text("kind"),
    _text("reference"),
    _number("amount"),
    _number("at"),
    Column("detail", JSON(none_as_null=True)),
    UniqueConstraint("kind", "reference"),
)
pots = Table("pots", metadata, _account(primary_key=True), _text("name", primary_key=True), _number("balance"))
reservations = Table(
    "reservations",
    metadata,
    _text("id", primary_key=True),
    _account(),
    _text("pot"),
    _number("amount"),
    _number("expires_at"),
)
questions = Table(
    "questions",
    metadata,
    _text("pot", primary_key=True),
    _account(index=True),
    _text("period", index=True),
    _text("fingerprint"),
    _number("cap"),
    _number("asked_at"),
)
packs = Table(
    "packs",
    metadata,
    _text("id", primary_key=True),
    _account(index=True),
    _number("credit"),
    _number("granted"),
    _number("ticket"),
)
subscriptions = Table(
    "subscriptions",
    metadata,
    _text("id", primary_key=True),
    _account(index=True),
    _text("plan"),
    Column("paid", Boolean, nullable=False),
    Column("renews", Boolean, nullable=False),
    _number("period_start"),
    _number("period_end"),
    _number("ticket"),
)
shares = Table(
    "shares",
    metadata,
    _account(primary_key=True),
    _text("digest", primary_key=True),
    _text("kind"),
    _text("day"),
    _text("route"),
    _text("text"),
    Column("audio", LargeBinary, nullable=False),
    Index("ix_shares_progress", "account", "kind", "day"),
)
