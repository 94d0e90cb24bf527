"""Starts Codex's app server, and connects to it over a WebSocket on loopback.

Any client of the server may answer its approvals, and its Unix socket would admit the agent's own commands. The port
needs a token, which stays in our memory: the server is given only its hash.
"""

import asyncio
import contextlib
import hashlib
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
from voice_agent.english.sentences import about_drivers, about_hosts
from voice_agent.system.codex_rpc import CodexRpc

log = logging.getLogger(__name__)

UNLIMITED: Json = {"max_size": None, "compression": None, "ping_interval": None}
CONNECT_S = 60
CALL_S = 30
ADDRESS = re.compile(r"listening on: (ws://127\.0\.0\.1:\d+)")
COLOUR = re.compile(r"\x1b\[[\d;]*m")
UNWANTED_NOTIFICATIONS = (
    "item/agentMessage/delta",
    "item/plan/delta",
    "item/commandExecution/outputDelta",
    "item/reasoning/summaryTextDelta",
    "item/reasoning/textDelta",
    "turn/diff/updated",
)


class AppServer(CodexRpc):
    def __init__(self, connection: ClientConnection, connect_again: Callable[[], connect]) -> None:
        async def receive() -> Json:
            try:
                return dict(json.loads(await connection.recv()))
            except ConnectionClosed as error:
                raise Failure(about_hosts.STOPPED_UNEXPECTEDLY) from error

        super().__init__(lambda message: connection.send(json.dumps(message)), receive)
        self.connect_again = connect_again

    async def call(self, method: str, **params: object) -> Json:
        try:
            async with asyncio.timeout(CALL_S):
                return await super().call(method, **params)
        except TimeoutError as error:
            raise Failure(about_drivers.CODEX_HANGS) from error

    async def hooks(self, **where: object) -> list[Json]:
        return [hook for each in (await self.call("hooks/list", **where))["data"] for hook in each["hooks"]]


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
            if words := output.done() and output.result()[-300:].rstrip("."):
                raise Failure(about_drivers.CODEX_NO_SERVER_SAYING.format(words=words))
            raise Failure(about_drivers.CODEX_NO_SERVER)
        headers = {"Authorization": f"Bearer {token}"}
        join = partial(connect, address.result(), additional_headers=headers, proxy=None, close_timeout=0, **UNLIMITED)
        async with join() as connection:
            server = AppServer(connection, join)
            await server.initialize(optOutNotificationMethods=UNWANTED_NOTIFICATIONS)
            yield server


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
