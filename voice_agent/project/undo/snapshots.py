"""Takes the snapshots as turns begin and end, in that order, off the event loop and without holding up a send."""

import asyncio
import logging
import shutil
import subprocess
import time
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from voice_agent.domain import events as ev
from voice_agent.domain.agents import AgentInfo, AgentState
from voice_agent.domain.failure import Failure
from voice_agent.domain.write_intervals import WriteInterval
from voice_agent.english.sentences import about_changes
from voice_agent.project.undo.snapshot_store import SnapshotStore, repository_root
from voice_agent.project.undo.turn_history import KEPT_FOR_S, TurnHistory
from voice_agent.storage.paths import Paths

# A model takes longer to make its first edit than a large snapshot takes, so a send need not wait that out.
SEND_WAITS_S = 0.1
SAMPLE_EVERY_S = 2
REST_PER_SAMPLE = 20  # in a large repository, rest this many times as long as a sample takes
log = logging.getLogger(__name__)


class Snapshots:
    def __init__(self, paths: Paths) -> None:
        self._folder = paths.state / "snapshots-v1"
        self._worker = ThreadPoolExecutor(1, "snapshots")
        self._histories: dict[Path, TurnHistory] = {}
        self._warmed: set[Path] = set()
        self._samplers: dict[str, asyncio.Task[None]] = {}
        self._step_samples: dict[Path, Future[str | None]] = {}
        self._worker.submit(self._remove_abandoned)

    def warm(self, agent: AgentInfo) -> None:
        if agent.folder not in self._warmed:
            self._warmed.add(agent.folder)
            self._submit(agent, lambda history: history.warm())

    @asynccontextmanager
    async def sending(self, agent: AgentInfo) -> AsyncIterator[None]:
        """Take the opening snapshot ahead of a prompt of ours. If the prompt fails, the last turn is still the last."""
        snapshot = self._submit(agent, lambda history: history.expect(agent.id))
        await asyncio.to_thread(wait, [snapshot], SEND_WAITS_S)
        try:
            yield
        except Exception:
            self._submit(agent, lambda history: history.expect_nothing(agent.id))
            raise

    def observe(
        self, agent: AgentInfo, event: ev.AgentEvent, intervals: Callable[[], Sequence[WriteInterval]] = tuple
    ) -> None:
        match event:
            case ev.TurnStarted():
                self._submit(agent, lambda history: history.begin(agent.id))
                self._start_sampling(agent)
            case ev.StepTaken():
                if agent.folder not in self._step_samples or self._step_samples[agent.folder].done():
                    self._step_samples[agent.folder] = self._submit(agent, TurnHistory.sample)
                self._start_sampling(agent)
            case ev.TurnEnded():
                self.stop_sampling(agent.id)
                self._submit(agent, lambda history: history.end(agent.id, intervals()))
            case ev.AgentChanged(state=AgentState.READY | AgentState.STOPPED):
                self.stop_sampling(agent.id)
                self._submit(agent, lambda history: history.pause(agent.id, intervals()))

    def stop_sampling(self, agent_id: str) -> None:
        if sampler := self._samplers.pop(agent_id, None):
            sampler.cancel()

    async def review(self, agent: AgentInfo) -> str:
        return await self._ask(agent, lambda history: history.review(agent.id))

    async def preview_undo(self, agent: AgentInfo, whole: bool = False) -> str:
        return await self._ask(agent, lambda history: history.preview_undo(agent.id, whole))

    async def undo(self, agent: AgentInfo, whole: bool = False) -> str:
        """`whole`: also the changes that can't be tied to the agent."""
        return await self._ask(agent, lambda history: history.undo(agent.id, whole))

    async def preview_redo(self, agent: AgentInfo) -> str:
        return await self._ask(agent, lambda history: history.preview_redo(agent.id))

    async def redo(self, agent: AgentInfo) -> str:
        return await self._ask(agent, lambda history: history.redo(agent.id))

    async def caught_up(self) -> None:
        """Return once every snapshot asked for so far has been taken."""
        await asyncio.wrap_future(self._worker.submit(lambda: None))

    def close(self) -> None:
        for agent_id in list(self._samplers):
            self.stop_sampling(agent_id)
        self._worker.shutdown(cancel_futures=True)

    def _start_sampling(self, agent: AgentInfo) -> None:
        if agent.id not in self._samplers:
            self._samplers[agent.id] = asyncio.create_task(self._keep_sampling(agent))

    async def _keep_sampling(self, agent: AgentInfo) -> None:
        took_s = 0.0
        with suppress(Failure, OSError):  # it is not a repository
            while True:
                await asyncio.sleep(max(SAMPLE_EVERY_S, REST_PER_SAMPLE * took_s))
                await self.caught_up()
                began = time.monotonic()
                await self._ask(agent, TurnHistory.sample)
                took_s = time.monotonic() - began

    async def _ask(self, agent: AgentInfo, work: Callable[[TurnHistory], str | None]) -> str:
        return await asyncio.wrap_future(self._submit(agent, work)) or ""

    def _submit(self, agent: AgentInfo, work: Callable[[TurnHistory], str | None]) -> Future[str | None]:
        """A failure reaches only those who ask: someone who never says "undo" need not hear of it."""

        def run() -> str | None:
            root = repository_root(agent.folder)
            try:
                if root not in self._histories:
                    self._histories[root] = TurnHistory(SnapshotStore(self._folder, root))
                return work(self._histories[root])
            except subprocess.CalledProcessError as error:
                log.error("%s: %s", error, error.stderr)
                raise Failure(about_changes.SNAPSHOT_UNUSABLE) from error
            except OSError:
                log.exception("Could not use the snapshots of %s", root)
                raise

        return self._worker.submit(run)

    def _remove_abandoned(self) -> None:
        for folder in self._folder.glob("*"):
            if folder.stat().st_mtime < time.time() - KEPT_FOR_S:
                shutil.rmtree(folder)
