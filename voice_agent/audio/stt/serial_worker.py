"""A thread that runs one kind of inference, a job at a time, in the order given."""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import Generic, TypeVar

from voice_agent.domain.audio import Checkpoint

Result = TypeVar("Result")

log = logging.getLogger(__name__)


class Job(Generic[Result]):
    """A model cannot be stopped in mid-step, so cancelled work that has begun stops at its next checkpoint."""

    def __init__(self, worker: "SerialWorker", work: Callable[[Checkpoint], Result]) -> None:
        self._worker = worker
        self.cancelled = False
        self.future: Future[Result] = worker.submit(lambda: work(self._checkpoint))

    def cancel(self) -> None:
        if not self.future.done():
            self.cancelled = True
            self.future.cancel()

    @property
    def failed(self) -> bool:
        """Waits for it."""
        error = None if self.future.cancelled() else self.future.exception()
        return error is not None and not isinstance(error, CancelledError)

    def result_or(self, fallback: Result) -> Result:
        """Waits for it. The worker has logged any failure."""
        return fallback if self.future.cancelled() or self.future.exception() else self.future.result()

    async def awaited_or(self, fallback: Result) -> Result:
        """The same, from the event loop. A cancelled wait leaves the job running, for whoever asks next."""
        try:
            return await asyncio.shield(asyncio.wrap_future(self.future))
        except Exception:
            return fallback

    def _checkpoint(self) -> None:
        if self.cancelled or self._worker.closed:
            raise CancelledError


class SerialWorker:
    def __init__(self, name: str) -> None:
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix=name)
        self._changed = threading.Condition()
        self.backlog = 0
        self.closed = False

    def submit(self, work: Callable[[], Result]) -> Future[Result]:
        """After `close`, the work comes back cancelled: audio may still be arriving while the listener stops."""
        with self._changed:
            if self.closed:
                future: Future[Result] = Future()
                future.cancel()
                return future
            self.backlog += 1
            future = self._thread.submit(work)
        future.add_done_callback(self._done)
        return future

    def wait_until_backlog(self, at_most: int) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.backlog <= at_most)

    def close(self) -> None:
        with self._changed:
            self.closed = True
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _done(self, future: Future[Result]) -> None:
        with self._changed:
            self.backlog -= 1
            self._changed.notify_all()
        error = None if future.cancelled() else future.exception()
        if error and not isinstance(error, CancelledError):
            log.error("Hearing failed", exc_info=error)
