"""The first schema. It repeats `tables.py` on purpose: that file will change, and a migration must not."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None

APPEND_ONLY = {
    "sqlite": [
        f"CREATE TRIGGER ledger_no_{verb} BEFORE {verb} ON ledger"
        " BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END"
        for verb in ("update", "delete")
    ],
    "postgresql": [
        "CREATE FUNCTION refuse_ledger_change() RETURNS trigger LANGUAGE plpgsql"
        " AS $$ BEGIN RAISE EXCEPTION 'the ledger is append-only'; END $$",
        "CREATE TRIGGER ledger_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON ledger"
        " FOR EACH STATEMENT EXECUTE FUNCTION refuse_ledger_change()",
    ],
}
_MOVE = """
    INSERT INTO pots (account, name, balance) VALUES (NEW.account, NEW.pot, NEW.amount)
    ON CONFLICT (account, name) DO UPDATE SET balance = pots.balance + excluded.balance;
"""
BALANCES_FOLLOW = {
    "sqlite": [f"CREATE TRIGGER ledger_moves_pot AFTER INSERT ON ledger BEGIN {_MOVE} END"],
    "postgresql": [
        f"CREATE FUNCTION move_pot() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {_MOVE} RETURN NULL; END $$",
        "CREATE TRIGGER ledger_moves_pot AFTER INSERT ON ledger FOR EACH ROW EXECUTE FUNCTION move_pot()",
    ],
}


def upgrade() -> None:
    _table(
        "accounts", "id", "id email", "created_at", sa.Column("stripe_customer", sa.Text, unique=True), _unique("email")
    )
    _table("machines", "id", "id account name token_hash", "signed_in_at", _unique("token_hash"))
    _table("codes", "challenge_hash", "challenge_hash code_hash email", "wrong_tries expires_at")
    _table("counters", "key", "key", "total", sa.Column("expires_at", sa.BigInteger))
    _table(
        "ledger",
        "id",
        "account pot kind reference",
        "amount at",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite")),
        sa.Column("detail", sa.JSON),
        _unique("kind", "reference"),
    )
    _table("pots", "account name", "account name", "balance")
    _table("reservations", "id", "id account pot", "amount expires_at")
    _table("questions", "pot", "pot account period fingerprint", "cap asked_at")
    _table("packs", "id", "id account", "credit granted ticket")
    flags = [sa.Column(name, sa.Boolean, nullable=False) for name in ("paid", "renews")]
    _table("subscriptions", "id", "id account plan", "period_start period_end ticket", *flags)
    audio = sa.Column("audio", sa.LargeBinary, nullable=False)
    _table("shares", "account digest", "account digest kind day route text", "", audio)

    for table in ("machines", "ledger", "questions", "packs", "subscriptions"):
        op.create_index(f"ix_{table}_account", table, ["account"])
    op.create_index("ix_questions_period", "questions", ["period"])
    op.create_index("ix_counters_expires_at", "counters", ["expires_at"])
    op.create_index("ix_shares_progress", "shares", ["account", "kind", "day"])
    dialect = op.get_bind().dialect.name
    for statement in APPEND_ONLY[dialect] + BALANCES_FOLLOW[dialect]:
        op.execute(statement)


def _table(name: str, key: str, texts: str, numbers: str, *more: Any) -> None:
    owner = [sa.ForeignKeyConstraint(["account"], ["accounts.id"])] if "account" in texts.split() else []
    op.create_table(
        name,
        *(sa.Column(column, sa.Text, nullable=False) for column in texts.split()),
        *(sa.Column(column, sa.BigInteger, nullable=False) for column in numbers.split()),
        *more,
        *owner,
        sa.PrimaryKeyConstraint(*key.split()),
    )


def _unique(*columns: str) -> sa.UniqueConstraint:
    return sa.UniqueConstraint(*columns)
