"""What the relay adds before the first byte, and how many streams one copy holds, all on loopback.

    python -m evals.relay_load [--database sqlite|postgres|both] [--calls 200] [--streams 200]

The same request goes to a stand-in provider directly and through a real relay process, by turns. A reply that is
not streamed, as a decision model's is not, also waits for its charge to be recorded.
"""

import argparse
import asyncio
import statistics
import sys
import tempfile
import time
from contextlib import AsyncExitStack, ExitStack
from pathlib import Path

import httpx2
import psutil

from tests.support.relay import Surroundings, surroundings
from tests.support.relay_postgres import private_postgres
from tests.support.relay_upstream import UPSTREAM_KEY

TARGET_ADDED_MS = 15
TARGET_STREAMS = 200
WARM_UP_CALLS = 20
REPLIES = {"streamed": True, "whole": False}
REQUEST = {
    "model": "claude-haiku-5-5",
    "max_tokens": 1024,
    "stream": True,
    "system": "Tidy the draft, and keep every requirement. " * 50,
    "messages": [{"role": "user", "content": "Add a retry to the upload, with a limit of three. " * 40}],
}


def client(key: str) -> httpx2.AsyncClient:
    headers = {"authorization": f"Bearer {key}", "anthropic-version": "2026-10-21"}
    return httpx2.AsyncClient(headers=headers, limits=httpx2.Limits(max_connections=None), timeout=30, trust_env=False)


async def first_byte_ms(http: httpx2.AsyncClient, url: str, streamed: bool) -> float:
    began = time.perf_counter()
    async with http.stream("POST", url, json=REQUEST | {"stream": streamed}) as response:
        arrivals = [time.perf_counter() async for _ in response.raise_for_status().aiter_bytes()]
    return (arrivals[0] - began) * 1000


async def added_ms(direct_url: str, relayed_url: str, token: str, calls: int, streamed: bool) -> list[float]:
    async with client(UPSTREAM_KEY) as direct, client(token) as relayed:
        added = [
            await first_byte_ms(relayed, relayed_url, streamed) - await first_byte_ms(direct, direct_url, streamed)
            for _ in range(WARM_UP_CALLS + calls)
        ]
    return added[WARM_UP_CALLS:]


async def held_streams(around: Surroundings, url: str, token: str, streams: int) -> int:
    """How many had their first words while all were still open, and then reached their end."""
    around.upstream.hold()
    async with client(token) as http, AsyncExitStack() as stack:

        async def begin() -> "asyncio.Task[bool]":
            chunks = (await stack.enter_async_context(http.stream("POST", url, json=REQUEST))).aiter_bytes()
            await anext(chunks)

            async def ends() -> bool:
                return b"message_stop" in b"".join([chunk async for chunk in chunks])

            return asyncio.create_task(ends())

        endings = await asyncio.gather(*(begin() for _ in range(streams)))
        open_together = around.upstream.open_streams
        around.upstream.let_go()
        return min(open_together, sum(await asyncio.gather(*endings)))


def measure(database: str, calls: int, streams: int) -> bool:
    with ExitStack() as stack:
        around, folder = stack.enter_context(surroundings()), stack.enter_context(tempfile.TemporaryDirectory())
        changes: dict[str, object] = {"limits": {"calls_per_minute": 1_000_000}, "credit": {"trial_usd": 1000}}
        if database == "postgres":
            changes["database_url"] = stack.enter_context(private_postgres()).new_database()
        relay = stack.enter_context(around.relay_process(Path(folder), changes))
        token, url = around.sign_in(relay.url, "load@example.com"), f"{relay.url}/anthropic/v1/messages"
        process = psutil.Process(relay.process.pid)
        cpu_before = sum(process.cpu_times()[:2])
        direct = around.config["upstreams"]["anthropic"]["url"]
        added = {kind: asyncio.run(added_ms(direct, url, token, calls, streamed)) for kind, streamed in REPLIES.items()}
        cpu_ms = (sum(process.cpu_times()[:2]) - cpu_before) * 1000 / (WARM_UP_CALLS + calls) / len(REPLIES)
        held = asyncio.run(held_streams(around, url, token, streams))
        memory_mb = process.memory_info().rss / 1e6
    print(f"{database}:")
    for kind, times in added.items():
        median, slow = statistics.median(times), statistics.quantiles(times, n=20)[-1]
        print(
            f"  added before the first byte  {median:.1f} ms median (target {TARGET_ADDED_MS}), {slow:.1f} p95, {kind}"
        )
    print(f"  streams held by one copy     {held} of {streams} (target {TARGET_STREAMS}), in {memory_mb:.0f} MB")
    print(f"  the relay's CPU time a call  {cpu_ms:.1f} ms")
    return max(map(statistics.median, added.values())) <= TARGET_ADDED_MS and held >= max(streams, TARGET_STREAMS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--database", choices=["sqlite", "postgres", "both"], default="both")
    parser.add_argument("--calls", type=int, default=200)
    parser.add_argument("--streams", type=int, default=TARGET_STREAMS)
    options = parser.parse_args()
    if options.calls < 2 or options.streams < 1:
        parser.error("it takes at least two calls and one stream")
    databases = ["sqlite", "postgres"] if options.database == "both" else [options.database]
    met = [measure(database, options.calls, options.streams) for database in databases]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
