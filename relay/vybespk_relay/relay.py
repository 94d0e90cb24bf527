"""One running copy: its parts, and the upkeep that it shares with any others."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sqlalchemy.exc import SQLAlchemyError

from vybespk_relay import counters, signin, spending
from vybespk_relay.database import Database
from vybespk_relay.forwarding import Forwarder
from vybespk_relay.payments import Payments
from vybespk_relay.settings import Settings

log = logging.getLogger(__name__)

RENEWALS_PER_LEASE = 4
RELEASES_AT_ONCE = 200  # so that the next renewal is not late


class Relay:
    def __init__(self, settings: Settings, database: Database) -> None:
        self.settings = settings
        self.database = database
        self.forwarder = Forwarder(settings, database)
        self.payments = Payments(settings, database)

    @asynccontextmanager
    async def running(self, _app: object) -> AsyncIterator[None]:
        upkeep = asyncio.create_task(self._keep_up())
        try:
            yield
            await self.forwarder.close()
        finally:
            upkeep.cancel()

    async def _keep_up(self) -> None:
        while True:
            try:
                # Not in the database's own queue, where a rush of calls would hold the renewals up.
                await asyncio.to_thread(self._tidy, list(self.forwarder.open_reservations))
            except SQLAlchemyError as error:
                log.error("Upkeep failed, and will be tried again: %s", error)
            await asyncio.sleep(self.settings.limits.reservation_lease_s / RENEWALS_PER_LEASE)

    def _tidy(self, open_reservations: list[str]) -> None:
        run = self.database.run_blocking
        run(spending.renew, open_reservations)
        for found in run(spending.abandoned)[:RELEASES_AT_ONCE]:
            run(spending.release, found)
            log.warning("Released reservation %s, which its copy had abandoned.", found.id)
        run(counters.drop_expired)
        run(signin.drop_expired)
