"""The listener's end of the control socket, and the lock that makes it the only listener."""

import asyncio
import os
import signal
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from voice_agent.domain.agents import MAX_PROMPT_BYTES
from voice_agent.domain.failure import Failure
from voice_agent.runtime.control import SOCKET, ControlMessage
from voice_agent.storage.paths import Paths, write_private
from voice_agent.system import json_lines
from voice_agent.system.callers import Callers, peer_pid
from voice_agent.system.marks import UNLIMITED

LONGEST_MESSAGE_BYTES = 7 * MAX_PROMPT_BYTES  # JSON can spell one byte with six
FOLLOWER_BACKLOG_BYTES = 16 * MAX_PROMPT_BYTES


@contextmanager
def sole_listener(paths: Paths) -> Iterator[bool]:
    """Yields whether the listener before this one crashed."""
    lock, owner = FileLock(paths.state / "listener.lock", mode=0o600), paths.state / "listener.owner"
    try:
        lock.acquire(blocking=False)
    except Timeout:
        who = owner.read_text(errors="replace") if owner.exists() else "still starting"
        raise Failure(f"Another listener is already running ({who}). Quit that one, or use `vybespk tell`.") from None
    try:
        crashed = owner.exists()
        write_private(owner, os.fsencode(f"process {os.getpid()}, started in {Path.cwd()}"))
        yield crashed
    finally:
        owner.unlink(missing_ok=True)
        lock.release()


class ControlServer:
    def __init__(self, paths: Paths, on_message: Callable[[ControlMessage, bool], Awaitable[None]], echo: bool) -> None:
        """`on_message` is also told whether an agent started the caller. `echo` prints the events too."""
        self._callers = Callers(paths.state)
        self._path, self._on_message, self._echo = paths.socket(SOCKET), on_message, echo
        self._followers: set[asyncio.StreamWriter] = set()
        self._ready_line = b""

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        async with json_lines.serving(self._path, self._serve, LONGEST_MESSAGE_BYTES):
            try:
                yield
            finally:
                for follower in self._followers:
                    follower.close()

    def publish(self, event: str, fields: Mapping[str, object]) -> None:
        line = json_lines.line({"event": event, "t": time.time(), **fields})
        if self._echo:
            self._print(line.decode())
        if event == "ready":
            self._ready_line = line
        for follower in list(self._followers):
            if follower.is_closing() or follower.transport.get_write_buffer_size() > FOLLOWER_BACKLOG_BYTES:
                self._followers.remove(follower)
                follower.transport.abort()
            else:
                follower.write(line)

    def _print(self, line: str) -> None:
        try:
            print(line, end="", flush=True)
        except BrokenPipeError:  # as in `vybespk listen --headless | head`: end like any other filter
            self._echo = False
            signal.raise_signal(signal.SIGTERM)

    async def _serve(self, client: json_lines.JsonConnection) -> None:
        writer = client.writer
        with suppress(ValueError):  # it is not JSON
            message = await client.read()
            if message.get("do") == "follow":
                writer.write(b"ok\n" + self._ready_line)  # a late follower still learns that we are ready
                self._followers.add(writer)
                return await writer.wait_closed()
            try:
                await self._on_message(
                    message, self._callers.is_agent(peer_pid(writer), message.get("limit", UNLIMITED))
                )
                writer.write(b"ok\n")
            except Failure as refusal:
                writer.write(f"{refusal}\n".encode())
