import asyncio
from collections import Counter
from contextlib import closing

import anthropic
import httpx2
from sqlalchemy import select
from vybespk_relay import ledger, tables
from vybespk_relay.database import Database
from vybespk_relay.settings import settings_from

from tests.support.waiting import until

CALLS = 200
BALANCE = 10**9
COST = 2 * (1000 * 2000 + 100 * 10_000)  # each call reserves over four times this


async def call(client, dropped):
    request = {"model": "claude-sonnet-5-5", "max_tokens": 1000, "messages": [{"role": "user", "content": "Why?"}]}
    try:
        async with client.messages.stream(**request) as stream:
            if dropped:
                await anext(stream.text_stream)
                return "dropped"
            await stream.until_done()
            return "answered"
    except anthropic.APIStatusError as error:
        return error.response.headers["x-vybespk-refusal"]
    except (anthropic.APIConnectionError, httpx2.TransportError):
        return "lost"


async def test_200_calls_on_two_copies_with_dropped_clients_and_a_kill(around, postgres, tmp_path):
    changes = {
        "database_url": postgres.new_database(),
        "limits": {"reservation_lease_s": 8, "calls_per_minute": 10_000},
        "credit": {"trial_usd": 1},
    }
    with (
        around.relay_process(tmp_path / "a", changes) as survivor,
        around.relay_process(tmp_path / "b", changes) as victim,
        closing(Database(settings_from(changes))) as database,
    ):

        def rows(table):
            return database.run_blocking(lambda tx: tx.rows(select(table)))

        token = around.sign_in(survivor.url, "someone@example.com")
        clients = [
            anthropic.AsyncAnthropic(base_url=f"{copy.url}/anthropic", api_key=token, max_retries=0)
            for copy in (survivor, victim)
        ]
        upstream = around.upstream
        upstream.hold()
        # One call on each copy first, so that both are sure to hold a reservation.
        assert [await call(client, dropped=True) for client in clients] == ["dropped"] * 2
        calls = [asyncio.create_task(call(clients[n % 2], dropped=n % 3 == 0)) for n in range(CALLS)]

        def all_decided():
            refused = sum(one.done() and one.result() != "dropped" for one in calls)
            return refused + upstream.open_streams == CALLS + 2

        await asyncio.to_thread(until, all_decided)
        admitted = upstream.open_streams
        assert len(rows(tables.reservations)) == admitted < CALLS

        victim.process.kill()
        victim.process.wait()
        # The survivor's calls outlast their first lease, and must be left alone while the victim's are released.
        await asyncio.to_thread(until, lambda: len(rows(tables.reservations)) == upstream.open_streams < admitted)
        survived = upstream.open_streams
        upstream.let_go()
        first = Counter(await asyncio.gather(*calls))
        assert first["credit_reserved"] == CALLS + 2 - admitted

        # Then as many again with no pause, each using more than it reserved, until the money is gone.
        await asyncio.to_thread(until, lambda: not rows(tables.reservations))
        assert rows(tables.pots)[0].balance == BALANCE - survived * COST
        upstream.usage = {"input_tokens": 10_000, "output_tokens": 1000}
        second = Counter(await asyncio.gather(*(call(clients[0], n % 3 == 0) for n in range(CALLS))))
        await asyncio.to_thread(until, lambda: not rows(tables.reservations))
        await asyncio.gather(*(client.close() for client in clients))

        entries = sorted(rows(tables.ledger))
        assert database.run_blocking(ledger.discrepancies) == []

    charges = [entry for entry in entries if entry.kind == "charge"]
    assert (
        len({entry.reference for entry in charges}) == len(charges) == survived + second["answered"] + second["dropped"]
    )
    assert -sum(entry.amount for entry in charges) <= BALANCE
    references = {
        kind: Counter(one.reference for one in entries if one.kind == kind) for kind in ("reserve", "release")
    }
    assert references["reserve"] == references["release"]
    running = 0
    for entry in entries:
        running += entry.amount
        assert running >= 0
    assert not any(private in survivor.log.read_text() for private in ("Why?", token, "Traceback"))
