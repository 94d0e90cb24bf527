"""Unix sockets that carry one JSON object a line. A client sends one message and reads until the server hangs up.

asyncio is imported only by the functions that need it, because it would slow down `vybespk state`.
"""

import contextlib
import json
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from asyncio import StreamReader, StreamWriter

MAX_LINE_BYTES = 1 << 28


def line(message: Mapping[str, object]) -> bytes:
    return json.dumps(message).encode() + b"\n"


@dataclass(frozen=True)
class JsonConnection:
    reader: "StreamReader"
    writer: "StreamWriter"

    async def read(self) -> Any:
        return json.loads(await self.reader.readuntil())

    def write(self, message: Mapping[str, object]) -> None:
        self.writer.write(line(message))


@contextlib.asynccontextmanager
async def serving(
    path: Path, handle: Callable[[JsonConnection], Awaitable[None]], limit: int = MAX_LINE_BYTES
) -> AsyncIterator[None]:
    """Listen for as long as the block lasts. A connection is closed when `handle` returns."""
    import asyncio

    async def serve(reader: "StreamReader", writer: "StreamWriter") -> None:
        # CancelledError, because Python 3.11 logs a fault for each connection that is cancelled at exit.
        ended = (ConnectionError, asyncio.IncompleteReadError, asyncio.LimitOverrunError, asyncio.CancelledError)
        with contextlib.closing(writer), contextlib.suppress(*ended):
            await handle(JsonConnection(reader, writer))
            await writer.drain()

    with contextlib.closing(await asyncio.start_unix_server(serve, path, limit=limit)):
        path.chmod(0o600)
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


async def replies(path: Path, message: Mapping[str, object]) -> AsyncIterator[Any]:
    """Yields nothing if no server is there."""
    import asyncio

    with contextlib.suppress(FileNotFoundError, ConnectionError, asyncio.IncompleteReadError):
        connection = JsonConnection(*await asyncio.open_unix_connection(path, limit=MAX_LINE_BYTES))
        with contextlib.closing(connection.writer):
            connection.write(message)
            while True:
                yield await connection.read()


def reply_lines(path: Path, message: Mapping[str, object], timeout_s: float | None = None) -> Iterator[str]:
    """The blocking form of `replies`, with the lines unparsed."""
    with socket.socket(socket.AF_UNIX) as connection, contextlib.suppress(FileNotFoundError, ConnectionError):
        connection.settimeout(timeout_s)
        connection.connect(str(path))
        connection.sendall(line(message))
        with connection.makefile(encoding="utf-8") as lines:
            yield from lines
