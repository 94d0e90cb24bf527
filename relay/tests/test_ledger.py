import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import event
from sqlalchemy.exc import DBAPIError
from vybespk_relay import ledger, spending, tables
from vybespk_relay.calls import inspect_call
from vybespk_relay.rules.pricing import Usage

REQUEST = {"model": "claude-sonnet-5-5", "max_tokens": 1000, "messages": [{"role": "user", "content": "Why?"}]}


def test_the_migrations_build_the_schema_and_the_ledger_cannot_be_rewritten(relay):
    run = relay.sign_in().database.run_blocking
    assert run(lambda tx: compare_metadata(MigrationContext.configure(tx.connection), tables.metadata)) == []
    for change in (tables.ledger.update().values(amount=1), tables.ledger.delete()):
        with pytest.raises(DBAPIError, match="append-only"):
            run(lambda tx, change=change: tx.do(change))

    run(lambda tx: tx.do(tables.pots.update().values(balance=tables.pots.c.balance - 5)))
    assert "differs from the ledger by 5 nanos" in run(ledger.discrepancies)[0]
    run(lambda tx: tx.do(tables.pots.update().values(balance=tables.pots.c.balance + 5)))


def test_a_call_that_outlives_its_lease_is_released_once_and_charged_once(relay):
    run, account = relay.sign_in().database.run_blocking, relay.rows(tables.accounts)[0].id
    reservation = run(lambda tx: spending.reserve(tx, account, inspect_call(tx.settings, "anthropic", REQUEST)))
    [found] = relay.rows(tables.reservations)
    relay.clock.now += 61
    run(spending.renew, [reservation.id])
    run(spending.release, found)
    assert relay.account_status()["reserved_nanos"] == found.amount

    relay.clock.now += 61
    for _ in range(2):
        run(spending.release, found)
    assert relay.credit() == 2 * 10**9
    for _ in range(2):
        run(spending.settle, reservation, Usage(input=1000))
    assert relay.credit() == 2 * 10**9 - 4_000_000


def test_postgres_is_asked_little_before_the_first_byte_and_may_drop_its_connections(start_relay, postgres):
    url = postgres.new_database()
    relay, statements = start_relay(database_url=url, limits={"reservation_lease_s": 3600}).sign_in(), []
    with psycopg.connect(url, autocommit=True) as admin:
        others = "datname = current_database() AND pid != pg_backend_pid()"
        admin.execute(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}")
    relay.ask()
    assert relay.credit() == 2 * 10**9 - 6_000_000

    def note(_connection, _cursor, statement, *_):
        statements.append(statement)

    engine = relay.database.run_blocking(lambda tx: tx.connection.engine)
    event.listen(engine, "before_cursor_execute", note)
    event.listen(engine, "commit", lambda one: statements.append("COMMIT") if is_open(one) else None)
    relay.upstream.hold()
    with relay.claude() as claude, claude.messages.stream(**REQUEST):
        assert len(statements) == 9, statements


def is_open(connection):
    return connection.connection.driver_connection.info.transaction_status != psycopg.pq.TransactionStatus.IDLE


def test_a_refused_transaction_leaves_nothing_behind(relay):
    account = relay.sign_in().rows(tables.accounts)[0].id

    def give_and_fail(tx):
        ledger.enter(tx, account, ledger.CREDIT, "reward", "undone", 5)
        raise LookupError

    with pytest.raises(LookupError):
        relay.database.run_blocking(give_and_fail)
    assert relay.credit() == 2 * 10**9
