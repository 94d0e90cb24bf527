"""The fixtures that the tests of the relay and of the account commands share."""

import json
import time
from contextlib import ExitStack
from dataclasses import dataclass

import anthropic
import httpx2
import pytest
import typer
from sqlalchemy import select
from typer.testing import CliRunner
from vybespk_relay import ledger, tables
from vybespk_relay.database import Database

from tests.support.relay import Surroundings, surroundings
from tests.support.relay_postgres import private_postgres
from voice_agent.cli import account_steps
from voice_agent.cli.main import build_app
from voice_agent.domain.failure import Failure
from voice_agent.storage.account import Account, load_account, save_account
from voice_agent.storage.paths import Paths

EMAIL = "someone@example.com"


@dataclass
class Running:
    """A relay, and a person using it from the test's own home folder."""

    url: str
    database: Database
    around: Surroundings

    def __getattr__(self, name):
        return getattr(self.around, name)

    @property
    def token(self):
        return load_account(Paths.from_environment()).token

    def sign_in(self, email=EMAIL, sharing=False):
        token = self.around.sign_in(self.url, email)
        account = Account(url=self.url, token=token, email=email, sharing_since=time.time() if sharing else None)
        save_account(Paths.from_environment(), account)
        return self

    def request(self, method, path, token=None, headers=None, **options):
        headers = {"anthropic-version": "2026-10-21", **(headers or {})}
        if token:
            headers["authorization"] = f"Bearer {token}"
        return httpx2.request(method, self.url + path, headers=headers, timeout=60, trust_env=False, **options)

    def account_status(self):
        return json.loads(run_command("plan", "--json"))

    def credit(self):
        return self.account_status()["credit_nanos"]

    def claude(self):
        return anthropic.Anthropic(base_url=f"{self.url}/anthropic", api_key=self.token, max_retries=0)

    def ask(self, model="claude-sonnet-5-5", words="Where is it?", **options):
        request = {"model": model, "max_tokens": 1000, "messages": [{"role": "user", "content": words}]} | options
        with self.claude() as claude, claude.messages.stream(**request) as stream:
            return stream.get_final_message()

    def refusal(self, **options):
        """The code and the sentence with which `ask` is refused."""
        with pytest.raises(anthropic.APIStatusError) as caught:
            self.ask(**options)
        return caught.value.response.headers["x-vybespk-refusal"], caught.value.body["error"]["message"]

    def buy(self, offer, **paying):
        run_command("buy", offer, "--no-browser", "--wait", "0")
        self.stripe.pay(**paying)
        self.stripe.deliver(self.url)

    def rows(self, table):
        return self.database.run_blocking(lambda tx: tx.rows(select(table)))

    def entries(self, kind):
        return [entry for entry in self.rows(tables.ledger) if entry.kind == kind]


def run_command(*arguments):
    result = CliRunner().invoke(build_app(only=arguments[0]), arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture
def vybespk(monkeypatch):
    """Runs a command. Each of `typing` answers one prompt, and is called first if it is a function."""
    monkeypatch.setattr(account_steps, "PAYMENT_CHECK_S", 0.05)

    def run(*arguments, typing=()):
        answers = iter(typing)
        monkeypatch.setattr(typer, "prompt", lambda *_, **__: one() if callable(one := next(answers)) else one)
        return run_command(*arguments)

    return run


@pytest.fixture
def failure(vybespk):
    def run(*arguments, **options):
        with pytest.raises(Failure) as caught:
            vybespk(*arguments, **options)
        return str(caught.value)

    return run


@pytest.fixture(scope="session")
def postgres():
    with private_postgres() as server:
        yield server


@pytest.fixture
def around():
    with surroundings() as services:
        yield services


@pytest.fixture
def sqlite_url(tmp_path):
    return f"sqlite:///{tmp_path}/relay.db"


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, sqlite_url):
    return sqlite_url if request.param == "sqlite" else request.getfixturevalue("postgres").new_database()


@pytest.fixture
def start_relay(around, sqlite_url):
    """Whatever a test did, its ledger must add up at the end."""
    with ExitStack() as stack:
        started = []

        def start(**changes):
            url, database = stack.enter_context(around.relay_in_thread({"database_url": sqlite_url} | changes))
            started.append(database)
            return Running(url, database, around)

        yield start
        assert not any(database.run_blocking(ledger.discrepancies) for database in started)


@pytest.fixture
def relay(start_relay, database_url):
    """On each database in turn, with nobody signed in."""
    return start_relay(database_url=database_url)


@pytest.fixture
def signed_in(start_relay):
    """On SQLite alone, for what does not depend on the database."""
    return start_relay().sign_in()
