"""Takes the snapshots as turns begin and end, in that order, off the event loop and without holding up a send."""

import asyncio
import logging
import math
import shutil
import subprocess
import time
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import asynccontextmanager
from pathlib import Path

from voice_agent.domain import events as ev
from voice_agent.domain.agents import AgentInfo, AgentState
from voice_agent.domain.failure import Failure
from voice_agent.project.turns.authorship import Stint
from voice_agent.project.turns.book import KEPT_FOR_S, TurnBook
from voice_agent.project.turns.shadow import Shadow, repository_root
from voice_agent.storage.paths import Paths

# A model takes longer to make its first edit than a large snapshot takes, so a send need not wait that out.
SEND_WAITS_S = 0.1
ONE_LONG_COMMAND = ((0, math.inf, ""),)  # for an agent whose tools we cannot see
log = logging.getLogger(__name__)


class TurnKeeper:
    def __init__(self, paths: Paths) -> None:
        self._store = paths.state / "snapshots-v1"
        self._worker = ThreadPoolExecutor(1, "snapshots")
        self._books: dict[Path, TurnBook] = {}
        self._warmed: set[Path] = set()
        self._worker.submit(self._remove_abandoned)

    def warm(self, agent: AgentInfo) -> None:
        if agent.folder not in self._warmed:
            self._warmed.add(agent.folder)
            self._submit(agent, lambda book: book.warm())

    @asynccontextmanager
    async def sending(self, agent: AgentInfo) -> AsyncIterator[None]:
        """Take the opening snapshot ahead of a prompt of ours. If the prompt fails, the last turn is still the last."""
        snapshot = self._submit(agent, lambda book: book.expect(agent.id))
        await asyncio.to_thread(wait, [snapshot], SEND_WAITS_S)
        try:
            yield
        except Exception:
            self._submit(agent, lambda book: book.expect_nothing(agent.id))
            raise

    def observe(self, agent: AgentInfo, event: ev.AgentEvent, stints: Callable[[], Sequence[Stint]] = tuple) -> None:
        def work() -> Sequence[Stint]:
            return ONE_LONG_COMMAND if agent.kind == "terminal" else stints()

        match event:
            case ev.TurnStarted():
                self._submit(agent, lambda book: book.begin(agent.id))
            case ev.TurnEnded():
                self._submit(agent, lambda book: book.end(agent.id, work()))
            case ev.AgentChanged(state=AgentState.READY | AgentState.STOPPED):
                self._submit(agent, lambda book: book.pause(agent.id, work()))

    async def review(self, agent: AgentInfo) -> str:
        return await self._ask(agent, TurnBook.review)

    async def undo(self, agent: AgentInfo) -> str:
        return await self._ask(agent, TurnBook.undo)

    async def redo(self, agent: AgentInfo) -> str:
        return await self._ask(agent, TurnBook.redo)

    async def caught_up(self) -> None:
        """Return once every snapshot asked for so far has been taken."""
        await asyncio.wrap_future(self._worker.submit(lambda: None))

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)

    async def _ask(self, agent: AgentInfo, deed: Callable[[TurnBook, str], str]) -> str:
        return await asyncio.wrap_future(self._submit(agent, lambda book: deed(book, agent.id))) or ""

    def _submit(self, agent: AgentInfo, work: Callable[[TurnBook], str | None]) -> Future[str | None]:
        """A failure reaches only those who ask: someone who never says "undo" need not hear of it."""

        def run() -> str | None:
            root = repository_root(agent.folder)
            try:
                if root not in self._books:
                    self._books[root] = TurnBook(Shadow(self._store, root))
                return work(self._books[root])
            except subprocess.CalledProcessError as error:
                log.error("%s: %s", error, error.stderr)
                raise Failure("Git could not use that turn's snapshot. The details are in listener.log.") from error

        return self._worker.submit(run)

    def _remove_abandoned(self) -> None:
        for folder in self._store.glob("*"):
            if folder.stat().st_mtime < time.time() - KEPT_FOR_S:
                shutil.rmtree(folder)
