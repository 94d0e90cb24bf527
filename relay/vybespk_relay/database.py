"""Transactions, run off the event loop. All that differs between SQLite and PostgreSQL is here.

Whatever touches an account's money or machines first calls `lock_account`. PostgreSQL then lets one copy at a
time work on that account, and SQLite has only one writer anyway.

A model call waits for every round trip here. So we open transactions ourselves, in one message, and the statements
that every call runs are built once, as constants: building one costs more than running it.
"""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from alembic import command
from alembic.config import Config
from sqlalchemy import (
    URL,
    Connection,
    Engine,
    Executable,
    Row,
    Table,
    bindparam,
    create_engine,
    event,
    func,
    make_url,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError

from vybespk_relay.settings import Settings
from vybespk_relay.tables import accounts

POSTGRES_CONNECTIONS = 10
MIGRATION_LOCK = 0x76796265

# READ COMMITTED, so that what is read after a lock is current. The timeout frees the locks of a copy that froze.
_POSTGRES_BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '20s'"
_SQLITE_BEGIN = "BEGIN IMMEDIATE"  # takes the write lock before anything is read
_OPENINGS = {
    ("postgresql", "durable"): [_POSTGRES_BEGIN],
    ("postgresql", "unflushed"): [f"{_POSTGRES_BEGIN}; SET LOCAL synchronous_commit = off"],
    ("postgresql", "read"): [],
    ("sqlite", "durable"): ["PRAGMA synchronous = FULL", _SQLITE_BEGIN],
    ("sqlite", "unflushed"): ["PRAGMA synchronous = NORMAL", _SQLITE_BEGIN],
    ("sqlite", "read"): [],
}
_LOCK_ACCOUNT = select(accounts.c.id).where(accounts.c.id == bindparam("account")).with_for_update(key_share=True)

Record = Row[*tuple[Any, ...]]
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@dataclass(frozen=True, slots=True)
class Transaction:
    connection: Connection
    settings: Settings
    now: int

    def do(self, statement: Executable, **values: object) -> None:
        self.connection.execute(statement, values)

    def row(self, statement: Executable, **values: object) -> Record | None:
        return self.connection.execute(statement, values).first()

    def rows(self, statement: Executable, **values: object) -> list[Record]:
        return list(self.connection.execute(statement, values))

    def number(self, statement: Executable, **values: object) -> int:
        return int(self.connection.scalar(statement, values) or 0)

    def upsert(self, table: Table) -> postgresql.Insert | sqlite.Insert:
        """An INSERT that takes `on_conflict_...`."""
        return sqlite.insert(table) if self.connection.dialect.name == "sqlite" else postgresql.insert(table)

    def lock_account(self, account: str) -> Record | None:
        return self.row(_LOCK_ACCOUNT, account=account)


class Database:
    def __init__(self, settings: Settings, clock: Callable[[], float] = time.time) -> None:
        self._settings = settings
        self._clock = clock
        url = make_url(settings.database_url.get_secret_value())
        is_sqlite = url.get_backend_name() == "sqlite"
        self._engine = _sqlite(url) if is_sqlite else _postgres(url)
        self._threads = ThreadPoolExecutor(1 if is_sqlite else POSTGRES_CONNECTIONS, "database")

    @property
    def missing_file(self) -> Path | None:
        url = self._engine.url
        file = Path(url.database or "")
        return file if url.get_backend_name() == "sqlite" and not file.exists() else None

    def migrate(self) -> None:
        if file := self.missing_file:
            file.touch(mode=0o600)
        self.run_blocking(migrate_to, "head")

    def run_blocking(
        self,
        work: Callable[Concatenate[Transaction, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """Commit all that `work` did, or none of it if it raises."""
        return self._transact("durable", lambda tx: work(tx, *args, **kwargs))

    async def run(
        self,
        work: Callable[Concatenate[Transaction, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        return await asyncio.wrap_future(self._threads.submit(lambda: self.run_blocking(work, *args, **kwargs)))

    async def run_unflushed(self, work: Callable[[Transaction], Result]) -> Result:
        """Does not wait for the disk. A power cut in the next moment may undo the work, but never half of it."""
        return await asyncio.wrap_future(self._threads.submit(self._transact, "unflushed", work))

    async def read(self, work: Callable[[Transaction], Result]) -> Result:
        """For a single SELECT, which needs no transaction around it."""
        return await asyncio.wrap_future(self._threads.submit(self._transact, "read", work))

    def close(self) -> None:
        self._threads.shutdown()
        self._engine.dispose()

    def _transact(self, mode: str, work: Callable[[Transaction], Result]) -> Result:
        with self._engine.connect() as connection:

            def attempt() -> Result:
                for statement in _OPENINGS[connection.dialect.name, mode]:
                    connection.exec_driver_sql(statement)
                return work(Transaction(connection, self._settings, int(self._clock())))

            try:
                result = attempt()
            except DBAPIError as error:
                if not error.connection_invalidated:
                    raise
                connection.rollback()  # the server restarted; nothing was committed, so it is safe to start again
                result = attempt()
            connection.commit()
            return result


def migrate_to(tx: Transaction, revision: str) -> None:
    if tx.connection.dialect.name == "postgresql":
        tx.do(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))  # copies start together
    config = Config(attributes={"connection": tx.connection})
    config.set_main_option("script_location", "vybespk_relay:migrations")
    command.upgrade(config, revision)


def _postgres(url: URL) -> Engine:
    if url.get_backend_name() not in ("postgres", "postgresql"):
        raise ArgumentError("database_url must begin with sqlite:/// or postgresql://")
    return create_engine(
        url.set(drivername="postgresql+psycopg"),
        connect_args={"connect_timeout": 10, "autocommit": True},
        pool_size=POSTGRES_CONNECTIONS,
        hide_parameters=True,
    )


def _sqlite(url: URL) -> Engine:
    if not url.database or url.database == ":memory:":
        raise ArgumentError("database_url must name a file, as in sqlite:///relay.db")
    engine = create_engine(url, connect_args={"timeout": 30, "isolation_level": None}, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _record: object) -> None:
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON")

    return engine
