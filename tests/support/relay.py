"""A real relay whose providers, Stripe and mail server are all on loopback."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2
import tomlkit
from vybespk_relay.database import Database
from vybespk_relay.main import build_server
from vybespk_relay.settings import settings_from

from tests.support.relay_stripe import STRIPE_KEY, WEBHOOK_SECRET, FakeStripe
from tests.support.relay_upstream import UPSTREAM_KEY, Inbox, Json, Upstream, serving


@dataclass
class Clock:
    now: float = 1_800_000_000  # 08:00 UTC on the 15th, clear of the end of a day or a month

    def __call__(self) -> float:
        return self.now


@dataclass
class Surroundings:
    upstream: Upstream
    stripe: FakeStripe
    inbox: Inbox
    clock: Clock
    config: Json

    def sign_in(self, relay: str, email: str, machine: str = "laptop") -> str:
        with httpx2.Client(base_url=relay, timeout=60, trust_env=False) as http:
            asked = http.post("/v1/codes", json={"email": email}).raise_for_status().json()
            attempt = asked | {"code": self.inbox.last_code(), "machine": machine}
            return str(http.post("/v1/machines", json=attempt).raise_for_status().json()["token"])

    @contextmanager
    def relay_in_thread(self, changes: Json) -> Iterator[tuple[str, Database]]:
        """Quick to start, and runs on `clock`."""
        settings = settings_from(self.config, changes)
        with closing(Database(settings, self.clock)) as database:
            database.migrate()
            with serving(build_server(settings, database), wait_for_exit=True) as url:
                try:
                    yield url, database
                finally:
                    self.upstream.let_go()

    @contextmanager
    def relay_process(self, folder: Path, changes: Json) -> Iterator["RelayProcess"]:
        """The real command, with `folder` for its settings, log and any SQLite file."""
        folder.mkdir(exist_ok=True)
        (folder / "relay.toml").write_text(tomlkit.dumps(self.config | changes))
        command = [sys.executable, "-m", "vybespk_relay", "--config", "relay.toml", "--port", "0"]
        with (
            (folder / "log").open("w") as log,
            subprocess.Popen(command, cwd=folder, env={}, stdout=subprocess.PIPE, stderr=log, text=True) as process,
        ):
            try:
                yield RelayProcess(process, folder / "log")
            finally:
                process.kill()


class RelayProcess:
    def __init__(self, process: "subprocess.Popen[str]", log: Path) -> None:
        self.process, self.log = process, log
        self._url = ""

    @property
    def url(self) -> str:
        """Waits until it is listening."""
        if not self._url and self.process.stdout:
            self._url = self.process.stdout.readline().removeprefix("Serving at ").strip()
        if not self._url:
            raise RuntimeError(f"The relay did not start: {self.log.read_text()}")
        return self._url


@contextmanager
def surroundings() -> Iterator[Surroundings]:
    clock = Clock()
    upstream, stripe = Upstream(), FakeStripe(clock)
    with ExitStack() as stack:
        models, inbox = stack.enter_context(serving(upstream.server())), stack.enter_context(Inbox())
        stripe_url = stack.enter_context(serving(stripe.server()))
        config = {
            "mail": {"host": "127.0.0.1", "port": inbox.port},
            "upstreams": {
                name: {"url": f"{models}/{name}", "key": UPSTREAM_KEY} for name in ("anthropic", "jev", "openai")
            },
            "stripe": {"url": stripe_url, "key": STRIPE_KEY, "webhook_secret": WEBHOOK_SECRET},
            "packs": {"10": {"stripe_price": "price_10"}, "20": {"stripe_price": "price_20"}},
            "plans": {"pro": {"stripe_price": "price_pro"}, "own-keys": {"stripe_price": "price_own"}},
        }
        yield Surroundings(upstream, stripe, inbox, clock, config)
