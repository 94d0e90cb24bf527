"""A JSON-RPC client for Codex's app server, over any transport."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable
from typing import Any, NoReturn

from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_drivers

Json = dict[str, Any]

INTRODUCTION: Json = {"clientInfo": {"name": "vybespk", "version": "1"}, "capabilities": {"experimentalApi": True}}


class RpcError(Failure):
    def __init__(self, error: Json) -> None:
        super().__init__(about_drivers.CODEX_REFUSED.format(reason=error.get("message", "").rstrip(".")))
        self.error = error


class CodexRpc:
    """Until `listen` runs, a call reads its own reply and drops what comes before it. After that, calls may overlap."""

    def __init__(self, send: Callable[[Json], Awaitable[None]], receive: Callable[[], Awaitable[Json]]) -> None:
        self._send, self._receive = send, receive
        self._ids = itertools.count(1)
        self._replies: dict[object, asyncio.Future[Json]] = {}
        self._is_listening = False

    async def initialize(self, **capabilities: object) -> None:
        await self.call("initialize", **INTRODUCTION | {"capabilities": INTRODUCTION["capabilities"] | capabilities})
        await self._send({"method": "initialized"})

    async def call(self, method: str, **params: object) -> Json:
        number = next(self._ids)
        self._replies[number] = reply = asyncio.Future[Json]()
        await self._send({"id": number, "method": method, "params": params})
        while not (self._is_listening or reply.done()):
            await self._read()
        if "error" in (message := await reply):
            raise RpcError(message["error"])
        return dict(message["result"])

    async def reply(self, request: int | str, result: Json) -> None:
        await self._send({"id": request, "result": result})

    async def listen(self, on_message: Callable[[Json], None]) -> NoReturn:
        """Pass on notifications and the server's own requests, until the transport raises."""
        self._is_listening = True
        while True:
            if "method" in (message := await self._read()):
                on_message(message)

    async def _read(self) -> Json:
        message = await self._receive()
        if "method" not in message and (reply := self._replies.pop(message.get("id"), None)) and not reply.done():
            reply.set_result(message)
        return message


def spent_windows(rate_limits: Json) -> list[Json]:
    """The plan's usage windows that are at their limit."""
    windows = filter(None, map(rate_limits.get, ("primary", "secondary")))
    return [window for window in windows if window["usedPercent"] >= 100]
