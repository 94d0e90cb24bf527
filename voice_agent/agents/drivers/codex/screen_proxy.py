"""Passes messages between Codex's screen and its app server, so that our questions can open Codex's own dialog."""

import asyncio
import contextlib
import json
import shlex
import time
from collections.abc import AsyncIterator
from pathlib import Path

from websockets.asyncio.server import ServerConnection, unix_serve
from websockets.exceptions import ConnectionClosed

from voice_agent.agents.drivers.codex.server import UNLIMITED, AppServer
from voice_agent.agents.protocol import Json
from voice_agent.domain.agents import Permission
from voice_agent.system.callers import peer_pid
from voice_agent.system.child import family_of

OUR_ID = "vybespk-"


class ScreenProxy:
    def __init__(self, server: AppServer) -> None:
        self.screen_pid: int | None = None
        self._server = server
        self._screens: list[ServerConnection] = []
        self._dialogs: dict[str, tuple[ServerConnection, asyncio.Future[bool]]] = {}

    @contextlib.asynccontextmanager
    async def serving(self, socket: Path) -> AsyncIterator[None]:
        async with unix_serve(self._pass_on, str(socket), close_timeout=0, **UNLIMITED):
            socket.chmod(0o600)
            try:
                yield
            finally:
                socket.unlink(missing_ok=True)

    async def ask(self, asked: Permission, thread: str, turn: str) -> bool:
        """Returns only if the keyboard answers. Cancelling closes the dialog."""
        number, answered = OUR_ID + asked.id, asyncio.Future[bool]()
        dialog = {
            "threadId": thread,
            "turnId": turn,
            "itemId": number,
            "startedAtMs": int(time.time() * 1000),
            "command": shlex.join(["bash", "-lc", asked.exact]),  # which the dialog shows without the shell
            "reason": f"Vybespk's guard: it would {asked.effect}",
            "availableDecisions": ["accept", "cancel"],
        }
        if not self._screens:
            return await answered
        screen = self._screens[0]
        self._dialogs[number] = screen, answered
        try:
            await _send(screen, {"id": number, "method": "item/commandExecution/requestApproval", "params": dialog})
            return await answered
        finally:
            del self._dialogs[number]
            resolved = {"threadId": thread, "requestId": number}
            await _send(screen, {"method": "serverRequest/resolved", "params": resolved})

    async def _pass_on(self, screen: ServerConnection) -> None:
        async def to_screen() -> None:
            with contextlib.suppress(ConnectionClosed):
                async for message in server:
                    await screen.send(message)
            await screen.close()

        # The agent's commands descend from the server, or from nothing once they are detached.
        if not self.screen_pid or peer_pid(screen.transport) not in (each.pid for each in family_of(self.screen_pid)):
            return
        async with self._server.connect_again() as server:
            self._screens.append(screen)
            returning = asyncio.create_task(to_screen())
            try:
                with contextlib.suppress(ConnectionClosed):
                    async for message in screen:
                        if not self._take_answer(screen, json.loads(message)):
                            await server.send(message)
            finally:
                self._screens.remove(screen)
                returning.cancel()

    def _take_answer(self, sender: ServerConnection, message: Json) -> bool:
        if not str(message.get("id")).startswith(OUR_ID):
            return False
        screen, answered = self._dialogs.get(message["id"], (None, None))
        if screen is sender and answered and not answered.done() and "result" in message:
            answered.set_result(message["result"].get("decision") == "accept")
        return True


async def _send(screen: ServerConnection, message: Json) -> None:
    with contextlib.suppress(ConnectionClosed):
        await screen.send(json.dumps(message))
