"""The `vybespk-relay` command."""

import argparse
import logging
import socket
import sys
import tomllib
from contextlib import closing, suppress
from pathlib import Path

import uvicorn
from alembic.util import CommandError
from pydantic import ValidationError
from pydantic_settings import SettingsError
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from vybespk_relay import ledger
from vybespk_relay.app import build_app
from vybespk_relay.database import Database
from vybespk_relay.relay import Relay
from vybespk_relay.settings import DEFAULTS_TEXT, Settings, load_settings, stray_variables

log = logging.getLogger(__name__)

BACKLOG = 2048


def main() -> None:
    options = vars(_parser().parse_args())
    action, file = options.pop("action"), options.pop("config", None)
    if action == "defaults":
        print(DEFAULTS_TEXT, end="")
        return
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("vybespk_relay").setLevel(logging.INFO)
    try:
        settings = load_settings(file, options)
    except ValidationError as error:
        first = error.errors()[0]  # only its place and reason, since the value may be a key
        place, reason = ".".join(map(str, first["loc"])) or "file", first["msg"].removeprefix("Value error, ")
        sys.exit(f"vybespk-relay: the setting {place} is wrong: {reason}.")
    except (OSError, tomllib.TOMLDecodeError, UnicodeDecodeError, SettingsError) as error:
        sys.exit(f"vybespk-relay: the settings can't be read: {error}")
    for name in stray_variables():
        log.warning("%s is not a setting, so it is ignored.", name)
    try:
        with closing(Database(settings)) as database:
            _audit(database) if action == "audit" else _serve(settings, database)
    except CommandError as error:
        sys.exit(f"vybespk-relay: the database is from a newer relay, so update this one ({error}).")
    except (SQLAlchemyError, OSError) as error:
        sys.exit(f"vybespk-relay: {error.orig if isinstance(error, DBAPIError) else error}")


def build_server(settings: Settings, database: Database) -> uvicorn.Server:
    config = uvicorn.Config(
        build_app(Relay(settings, database)),
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        backlog=BACKLOG,
        forwarded_allow_ips=settings.trusted_proxies,
        timeout_keep_alive=75,  # longer than a client's or a proxy's, so that they never reuse a closing connection
    )
    return uvicorn.Server(config)


def _serve(settings: Settings, database: Database) -> None:
    database.migrate()
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    with socket.create_server((settings.host, settings.port), family=family, backlog=BACKLOG) as listener:
        if not any(upstream.key for upstream in settings.upstreams.values()):
            log.warning("No upstream has a key, so every model call will be refused.")
        if not settings.offers:
            log.info("Nothing is on sale until Stripe's keys and price ids are set.")
        host = f"[{settings.host}]" if family == socket.AF_INET6 else settings.host
        print(f"Serving at http://{host}:{listener.getsockname()[1]}", flush=True)
        with suppress(KeyboardInterrupt):
            build_server(settings, database).run([listener])


def _audit(database: Database) -> None:
    """Changes nothing, so it neither creates nor migrates a database."""
    if file := database.missing_file:
        sys.exit(f"vybespk-relay: there is no database at {file}, so give the settings that the relay runs with.")
    if problems := database.run_blocking(ledger.discrepancies):
        sys.exit("\n".join(problems))
    print(f"The ledger adds up. Entries checked: {database.run_blocking(ledger.length):,}.")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "vybespk-relay", description="Run a Vybespk relay.", argument_default=argparse.SUPPRESS
    )
    parser.add_argument(
        "action",
        nargs="?",
        default="serve",
        choices=["serve", "audit", "defaults"],
        help="serve (the default), check that the ledger adds up, or print every setting with its explanation",
    )
    parser.add_argument("--config", type=Path, metavar="FILE", help="settings that differ from the defaults")
    parser.add_argument("--host", help="the address to listen on (127.0.0.1)")
    parser.add_argument("--port", type=int, help="the port to listen on (8787); 0 picks a free one")
    parser.add_argument("--database-url", metavar="URL", help="sqlite:///FILE or postgresql://... (sqlite:///relay.db)")
    return parser
