"""JSON-RPC with Codex's app server, over a WebSocket on a Unix socket."""

import asyncio
import contextlib
import itertools
import json
import logging
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT

from websockets.asyncio.client import ClientConnection, unix_connect
from websockets.exceptions import ConnectionClosed

from voice_agent.agents.driver import running
from voice_agent.agents.link import Json
from voice_agent.domain.failure import Failure

log = logging.getLogger(__name__)

UNLIMITED: Json = {"max_size": None, "compression": None, "ping_interval": None}
CONNECT_S = 60
CALL_S = 30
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


class Refused(Failure):
    pass


class AppServer:
    def __init__(self, connection: ClientConnection) -> None:
        self._connection = connection
        self._ids = itertools.count(1)
        self._calls: dict[int, asyncio.Future[Json]] = {}
        self._on_message: Callable[[Json], None] = lambda message: None
        self._reading = asyncio.create_task(self._read())

    @classmethod
    async def join(cls, socket: Path, process: asyncio.subprocess.Process) -> "AppServer | None":
        """None if the server does not come up."""
        for _ in range(CONNECT_S * 50):
            if process.returncode is not None:
                break
            try:
                connection = await connect(socket)
            except OSError:
                await asyncio.sleep(0.02)
                continue
            await connection.send(json.dumps({"id": 0, "method": "initialize", "params": INTRODUCTION}))
            while json.loads(await connection.recv()).get("id") != 0:
                pass
            await connection.send(json.dumps({"method": "initialized"}))
            return cls(connection)
        return None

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
            raise Refused(f"Codex refused: {reply['error']['message'].rstrip('.')}.")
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


async def connect(socket: Path) -> ClientConnection:
    return await unix_connect(str(socket), close_timeout=0, **UNLIMITED)


@contextlib.asynccontextmanager
async def app_server(command: list[str], socket: Path, flags: list[str]) -> AsyncIterator[AppServer]:
    socket.unlink(missing_ok=True)
    arguments = (*command, "app-server", "--listen", f"unix://{socket}", *flags)
    async with running(*arguments, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT) as process:
        assert process.stdout
        output = asyncio.create_task(_log_output(process.stdout))
        if not (server := await AppServer.join(socket, process)):
            await asyncio.wait([output], timeout=1)
            saying = f", saying: {output.result()[-300:].rstrip('.')}" if output.done() and output.result() else ""
            raise Failure(f"could not start its app server{saying}")
        try:
            yield server
        finally:
            await server.close()


async def _log_output(output: asyncio.StreamReader) -> str:
    """Through the log, which masks secrets. Returns the last line."""
    last = ""
    while not output.at_eof():
        with contextlib.suppress(ValueError):  # a line past the reader's limit is dropped
            if text := (await output.readline()).decode(errors="replace").strip():
                log.warning("app server: %s", last := text)
    return last
