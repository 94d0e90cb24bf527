"""JSON-RPC with Codex's app server, over a WebSocket on a Unix socket."""

import asyncio
import itertools
import json
from collections.abc import Callable
from pathlib import Path

from websockets.asyncio.client import ClientConnection, unix_connect
from websockets.exceptions import ConnectionClosed

from voice_agent.agents.link import Json
from voice_agent.domain.failure import Failure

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

    @classmethod
    async def join(cls, socket: Path, process: asyncio.subprocess.Process) -> "AppServer | None":
        """None if the server does not come up."""
        for _ in range(CONNECT_S * 20):
            if process.returncode is not None:
                break
            try:
                connection = await unix_connect(str(socket), max_size=None, compression=None, ping_interval=None)
            except OSError:
                await asyncio.sleep(0.05)
                continue
            await connection.send(json.dumps({"id": 0, "method": "initialize", "params": INTRODUCTION}))
            while json.loads(await connection.recv()).get("id") != 0:
                pass
            await connection.send(json.dumps({"method": "initialized"}))
            return cls(connection)
        return None

    async def listen(self, on_message: Callable[[Json], None]) -> None:
        """Pass on notifications and the server's own requests, until it goes."""
        try:
            while True:
                message = json.loads(await self._connection.recv())
                if "method" in message:
                    on_message(message)
                elif (call := self._calls.pop(message["id"], None)) and not call.done():
                    call.set_result(message)
        except ConnectionClosed as error:
            raise Failure("stopped unexpectedly") from error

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

    async def reply(self, request: int | str, result: Json) -> None:
        await self._connection.send(json.dumps({"id": request, "result": result}))
