"""What every machine shares while one event is handled: the time, the settings, and the way out for effects."""

import itertools
from collections.abc import Callable

from voice_agent.domain.effects import Cancel, Effect, Publish
from voice_agent.domain.events import (
    Classified,
    Interrupted,
    JobDone,
    JobFailed,
    JobSaid,
    JobStepped,
    LlmChanged,
    Settled,
)
from voice_agent.domain.settings import Pauses, Settings

JobEvent = Settled | Classified | JobSaid | JobStepped | Interrupted | JobDone | JobFailed


class Orders:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.llm = LlmChanged(available=False, label="")
        self.now = 0.0
        self.unix_time = 0.0  # only for records that other processes read
        self.deadline: float | None = None
        self._effects: list[Effect] = []
        self._ids = itertools.count(1)
        self._awaited: dict[int, Callable[[JobEvent], None]] = {}

    @property
    def pauses(self) -> Pauses:
        return self.settings.pauses

    @property
    def working(self) -> bool:
        return bool(self._awaited)

    def next_id(self) -> int:
        return next(self._ids)

    def give(self, effect: Effect) -> None:
        self._effects.append(effect)

    def publish(self, event: str, **fields: str | bool | None) -> None:
        self.give(Publish(event, fields))

    def collect(self) -> list[Effect]:
        effects, self._effects = self._effects, []
        return effects

    def due(self, moment: float) -> bool:
        """Whether `moment` has come. If not, we are woken then: asking is what sets the deadline."""
        if self.now >= moment:
            return True
        self.deadline = moment if self.deadline is None else min(self.deadline, moment)
        return False

    def start(self, effect: Callable[[int], Effect], on_result: Callable[[JobEvent], None]) -> int:
        job = self.next_id()
        self._awaited[job] = on_result
        self.give(effect(job))
        return job

    def cancel(self, job: int | None) -> None:
        if job is not None and self._awaited.pop(job, None) is not None:
            self.give(Cancel(job))

    def report(self, event: JobEvent) -> None:
        """Hand a result to whoever awaits it. A late one is nobody's."""
        if on_result := self._awaited.get(event.job):
            if not isinstance(event, JobSaid | JobStepped):
                del self._awaited[event.job]
            on_result(event)
