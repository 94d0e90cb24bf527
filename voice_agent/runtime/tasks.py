"""Background work. Every task has this one owner, every job ends in an event, and no failure goes unheard."""

import asyncio
import errno
import logging
from collections.abc import Awaitable, Coroutine, Hashable
from typing import Any

from voice_agent.domain.events import Event, JobDone, JobFailed, Problem
from voice_agent.domain.failure import Failure
from voice_agent.domain.ports import Post
from voice_agent.english.sentences import about_listener

log = logging.getLogger(__name__)


def explain(error: Exception) -> str:
    """The sentence to speak. The detail goes to the log."""
    log.error("%s", error, exc_info=error)
    if isinstance(error, Failure):
        return str(error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return about_listener.DISK_FULL
    if isinstance(error, OSError) and error.strerror:
        return about_listener.SYSTEM_ERROR.format(cause=error.strerror.lower())
    return about_listener.INTERNAL_ERROR


class Tasks:
    def __init__(self, post: Post) -> None:
        self._post = post
        self._running: dict[Hashable, asyncio.Task[None]] = {}

    def spawn(self, work: Coroutine[Any, Any, object], key: Hashable = None) -> None:
        """Run work whose only report is a Problem."""

        async def guarded() -> None:
            try:
                await work
            except Exception as error:
                self._post(Problem(explain(error)))

        key = object() if key is None else key
        task = self._running[key] = asyncio.create_task(guarded())
        task.add_done_callback(lambda _: self._finished(key, task, work))

    def job(self, job: int, work: Coroutine[Any, Any, Event | str | None]) -> None:
        """Run work that the conversation awaits. Plain text, or nothing, becomes a JobDone."""
        self.spawn(self._report(job, work), key=job)
        self._running[job].add_done_callback(lambda _: work.close())

    def cancel(self, key: Hashable) -> None:
        if task := self._running.get(key):
            task.cancel()

    async def close(self) -> None:
        running = list(self._running.values())
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)

    async def _report(self, job: int, work: Awaitable[Event | str | None]) -> None:
        try:
            outcome = await work
        except Exception as error:
            outcome = JobFailed(job, explain(error))
        self._post(JobDone(job, outcome or "") if outcome is None or isinstance(outcome, str) else outcome)

    def _finished(self, key: Hashable, task: asyncio.Task[None], work: Coroutine[Any, Any, object]) -> None:
        work.close()  # in case it was cancelled before it began
        if self._running.get(key) is task:
            del self._running[key]
