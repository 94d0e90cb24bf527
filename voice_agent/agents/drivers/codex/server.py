"""JSON-RPC with Codex's app server, over a WebSocket on loopback.

Any client of the server may answer its approvals, and its Unix socket would admit the agent's own commands. The port
needs a token, which stays in our memory: the server is given only its hash.
"""

import asyncio
import contextlib
import hashlib
import itertools
import json
import logging
import re
import secrets
from collections.abc import AsyncIterator, Callable
from functools import partial
from subprocess import DEVNULL, PIPE, STDOUT

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed

from voice_agent.agents.drivers.base import running
from voice_agent.agents.protocol import Json
from voice_agent.domain.failure import Failure

log = logging.getLogger(__name__)

UNLIMITED: Json = {"max_size": None, "compression": None, "ping_interval": None}
CONNECT_S = 60
CALL_S = 30
ADDRESS = re.compile(r"listening on: (ws://127\.0\.0\.1:\d+)")
COLOUR = re.compile(r"\x1b\[[\d;]*m")
INTRODUCTION = {
    "clientInfo": {"name": "vybespk", "version": "1"},
    "capabilities": {
        "experimentalApi": True,
        "optOutNotificationMethods": [
            "item/agentMessage/delta",
            "item/plan/delta",
            "item/commandExecution/outputDelta",
            "item/reasoning/summaryTextDelta",
            "item/reasoning/textDelta",
            "turn/diff/updated",
        ],
    },
}


class RpcError(Failure):
    pass


class AppServer:
    def __init__(self, connection: ClientConnection, connect_again: Callable[[], connect]) -> None:
        self.connect_again = connect_again
        self._connection = connection
        self._ids = itertools.count(1)
        self._calls: dict[int, asyncio.Future[Json]] = {}
        self._on_message: Callable[[Json], None] = lambda message: None
        self._reading = asyncio.create_task(self._read())

    @classmethod
    async def join(cls, address: str, token: str) -> "AppServer":
        headers = {"Authorization": f"Bearer {token}"}
        opening = partial(connect, address, additional_headers=headers, proxy=None, close_timeout=0, **UNLIMITED)
        connection = await opening()
        await connection.send(json.dumps({"id": 0, "method": "initialize", "params": INTRODUCTION}))
        while json.loads(await connection.recv()).get("id") != 0:
            pass
        await connection.send(json.dumps({"method": "initialized"}))
        return cls(connection, opening)

    async def listen(self, on_message: Callable[[Json], None]) -> None:
        """Pass on notifications and the server's own requests, until it goes."""
        self._on_message = on_message
        await asyncio.shield(self._reading)
        raise Failure("stopped unexpectedly")

    async def call(self, method: str, **params: object) -> Json:
        number = next(self._ids)
        self._calls[number] = answered = asyncio.get_running_loop().create_future()
        await self._connection.send(json.dumps({"id": number, "method": method, "params": params}))
        try:
            reply = await asyncio.wait_for(answered, CALL_S)
        except TimeoutError as error:
            raise Failure("Codex is not responding. Run `vybespk attach` to look.") from error
        if "error" in reply:
            raise RpcError(f"Codex refused: {reply['error']['message'].rstrip('.')}.")
        return dict(reply["result"])

    async def hooks(self, **where: object) -> list[Json]:
        return [hook for each in (await self.call("hooks/list", **where))["data"] for hook in each["hooks"]]

    async def close(self) -> None:
        await self._connection.close()

    async def reply(self, request: int | str, result: Json) -> None:
        await self._connection.send(json.dumps({"id": request, "result": result}))

    async def _read(self) -> None:
        with contextlib.suppress(ConnectionClosed):
            while True:
                message = json.loads(await self._connection.recv())
                if "method" in message:
                    self._on_message(message)
                elif (call := self._calls.pop(message["id"], None)) and not call.done():
                    call.set_result(message)


@contextlib.asynccontextmanager
async def app_server(command: list[str], flags: list[str]) -> AsyncIterator[AppServer]:
    token, address = secrets.token_hex(32), asyncio.Future[str]()
    admission = ("--ws-auth", "capability-token", "--ws-token-sha256", hashlib.sha256(token.encode()).hexdigest())
    arguments = (*command, "app-server", "--listen", "ws://127.0.0.1:0", *admission, *flags)
    async with running(*arguments, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT) as process:
        assert process.stdout
        output = asyncio.create_task(_log_output(process.stdout, address))
        await asyncio.wait([output, address], timeout=CONNECT_S, return_when=asyncio.FIRST_COMPLETED)
        if not address.done():
            saying = f", saying: {output.result()[-300:].rstrip('.')}" if output.done() and output.result() else ""
            raise Failure(f"could not start its app server{saying}")
        server = await AppServer.join(address.result(), token)
        try:
            yield server
        finally:
            await server.close()


async def _log_output(output: asyncio.StreamReader, address: asyncio.Future[str]) -> str:
    """Through the log, which masks secrets. Returns the last line."""
    last = ""
    while not output.at_eof():
        with contextlib.suppress(ValueError):  # a line past the reader's limit is dropped
            if text := COLOUR.sub("", (await output.readline()).decode(errors="replace")).strip():
                log.warning("app server: %s", last := text)
                if not address.done() and (found := ADDRESS.search(text)):
                    address.set_result(found[1])
    return last
