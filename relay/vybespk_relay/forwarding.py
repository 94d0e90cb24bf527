"""Passing a call to its provider, and the reply back as it arrives.

Each call runs in a task of its own, which outlives a client that hangs up: a provider reports usage only at the
end, so reading on is the one way to charge exactly. No prompt, reply or key is logged.
"""

import asyncio
import json
import logging
import re
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field

import httpx2
from fastapi import Response
from fastapi.responses import StreamingResponse
from sqlalchemy.exc import SQLAlchemyError

from vybespk_relay import spending
from vybespk_relay.calls import Call
from vybespk_relay.database import Database
from vybespk_relay.refusals import Refusal, quoted
from vybespk_relay.rules.meter import Meter
from vybespk_relay.rules.pricing import Usage
from vybespk_relay.settings import Settings
from vybespk_relay.spending import Reservation

log = logging.getLogger(__name__)

JSON = "application/json"
NOTICE_HEADER = "x-vybespk-notice"
PASSED_HEADERS = ("anthropic-version",)
STREAM_HEADERS = {"cache-control": "no-cache", "x-accel-buffering": "no"}
SETTLE_PAUSES_S = (0.5, 2, 5, 0)
# A field's path, the prompt's size, or a tool that the client can then leave out.
ABOUT_THE_REQUEST = re.compile(r"^[a-z_]+[\w.]*: |^prompt is too long|(?i:web.search)")
ABOUT_THE_ACCOUNT = re.compile(
    rb"credit balance|billing|usage limit|spend.limit|quota|organization has been|(?:authentication|permission)_error",
    re.IGNORECASE,
)


@dataclass(slots=True)
class _Reply:
    """The way back to the client. The queue is bounded by the call's own output limit."""

    response: asyncio.Future[Response] = field(default_factory=asyncio.Future)
    events: asyncio.Queue[bytes | None] = field(default_factory=asyncio.Queue)
    headers: dict[str, str] = field(default_factory=dict)

    def start_stream(self) -> None:
        headers = STREAM_HEADERS | self.headers
        self.response.set_result(StreamingResponse(self._stream(), 200, headers, "text/event-stream"))

    def finish(self, last: bytes | Refusal) -> None:
        if not self.response.done():
            whole = last.response() if isinstance(last, Refusal) else Response(last, 200, self.headers, JSON)
            self.response.set_result(whole)
            return
        if isinstance(last, Refusal):
            last = f"event: error\ndata: {json.dumps(last.body)}\n\n".encode()
        self.events.put_nowait(last)
        self.events.put_nowait(None)

    async def _stream(self) -> AsyncIterator[bytes]:
        while (events := await self.events.get()) is not None:
            yield events


class Forwarder:
    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings = settings
        self._database = database
        self._http = httpx2.AsyncClient(
            timeout=httpx2.Timeout(None, connect=10),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=50, keepalive_expiry=30),
        )
        self._tasks: set[asyncio.Task[None]] = set()
        self.open_reservations: set[str] = set()

    async def forward(self, account: str, call: Call, headers: Mapping[str, str]) -> Response:
        reply = _Reply()
        task = asyncio.create_task(self._see_through(account, call, headers, reply))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return await asyncio.shield(reply.response)

    async def close(self) -> None:
        """Lets running calls finish and settle."""
        await asyncio.gather(*self._tasks)
        await self._http.aclose()

    async def _see_through(self, account: str, call: Call, headers: Mapping[str, str], reply: _Reply) -> None:
        try:
            # Settling charges even if the reservation was lost, so the first byte need not wait for the disk.
            reservation = await self._database.run_unflushed(lambda tx: spending.reserve(tx, account, call))
            self.open_reservations.add(reservation.id)
            if reservation.notice:
                reply.headers[NOTICE_HEADER] = reservation.notice
            meter = Meter()
            try:
                last = await self._ask(call, reservation, headers, meter, reply)
            finally:
                # Before the reply ends, so that the client's next call finds the balance up to date.
                await self._settle(reservation, meter.usage)
            reply.finish(last)
        except Refusal as refusal:
            reply.finish(refusal)
        except Exception:
            log.exception("A call to %s failed.", call.body["model"])
            reply.finish(Refusal("broken"))

    async def _ask(
        self, call: Call, reservation: Reservation, headers: Mapping[str, str], meter: Meter, reply: _Reply
    ) -> bytes:
        """Returns the end of the reply, which is all of it unless it was streamed."""
        upstream = self._settings.upstreams[call.model.upstream]
        key = upstream.key.get_secret_value()
        sent = {name: headers[name] for name in PASSED_HEADERS if name in headers and headers[name].isascii()}
        sent |= {"authorization": f"Bearer {key}", "content-type": JSON}
        try:
            async with (
                asyncio.timeout(self._settings.limits.call_s),
                self._http.stream("POST", upstream.url, content=call.encoded(reservation.size), headers=sent) as answer,
            ):
                if answer.is_success and answer.headers.get("content-type", "").startswith("text/event-stream"):
                    return await _pass_stream(answer, key, meter, reply)
                body = _without(key, await answer.aread())
                if not answer.is_success:
                    log.warning("%s answered %s.", call.model.upstream, answer.status_code)
                    raise _refusal_for(answer.status_code, body)
                meter.read_reply(body)
                return body
        except (httpx2.HTTPError, TimeoutError, EOFError, ValueError) as error:
            log.warning("The call to %s broke off: %s.", call.model.upstream, type(error).__name__)
            raise Refusal("upstream_busy") from None

    async def _settle(self, reservation: Reservation, usage: Usage) -> None:
        """Safe to repeat, so it can sit out a short loss of the database. After a long one the lease runs out."""
        try:
            for pause_s in SETTLE_PAUSES_S:
                try:
                    return await self._database.run(spending.settle, reservation, usage)
                except SQLAlchemyError as error:
                    log.error("Could not settle %s (%s): %s", reservation.id, usage, error)
                    await asyncio.sleep(pause_s)
        finally:
            self.open_reservations.discard(reservation.id)


async def _pass_stream(answer: httpx2.Response, key: str, meter: Meter, reply: _Reply) -> bytes:
    reply.start_stream()
    last = b""
    async for chunk in answer.aiter_bytes():
        events = _without(key, meter.read_stream(chunk))
        if meter.ended:
            last += events
        elif events:
            reply.events.put_nowait(events)
    if not meter.ended:
        raise EOFError
    if meter.error:
        raise _refusal_for(500, json.dumps(meter.error).encode())
    return last


def _without(key: str, body: bytes) -> bytes:
    return body.replace(key.encode(), b"[the relay's key]")


def _refusal_for(status: int, body: bytes) -> Refusal:
    """The operator's bills and limits also come as 400 and 429, so only known complaints about a request pass."""
    try:
        message = str(json.loads(body)["error"]["message"])
    except (ValueError, LookupError, TypeError):
        message = ""
    if status in (400, 413, 422) and ABOUT_THE_REQUEST.search(message):
        return Refusal("upstream_refused", problem=quoted(message, 200))
    if mention := ABOUT_THE_ACCOUNT.search(body):
        log.error("A provider turned this relay's account away, mentioning %r.", mention[0].decode())
        return Refusal("upstream_denied")
    if status in (400, 413, 422):
        return Refusal("upstream_refused", problem="it gave no reason that I can pass on.")
    return Refusal("upstream_busy" if status in (408, 409, 429) or status >= 500 else "upstream_denied")
