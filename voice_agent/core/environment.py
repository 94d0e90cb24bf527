"""What every machine shares: the time, the settings, the effects that it emits and the jobs that it awaits."""

import itertools
from collections.abc import Callable, Iterator

from voice_agent.domain.effects import Cancel, Effect, Publish, SaveSetting
from voice_agent.domain.events import JobEvent, JobSaid, JobStepped, LlmChanged
from voice_agent.domain.settings import Pauses, Settings


class Clock:
    def __init__(self) -> None:
        self.now = 0.0
        self.unix_time = 0.0  # only for records that other processes read
        self.deadline: float | None = None

    def set(self, now: float, unix_time: float) -> None:
        """The rules run after every event, and ask again for each deadline that they still need."""
        self.now, self.unix_time, self.deadline = now, unix_time, None

    def wait_until(self, moment: float) -> bool:
        """Ask for a Tick at `moment`, or return True if it has come."""
        if self.now >= moment:
            return True
        self.deadline = moment if self.deadline is None else min(self.deadline, moment)
        return False


class Effects:
    def __init__(self) -> None:
        self._emitted: list[Effect] = []

    def emit(self, effect: Effect) -> None:
        self._emitted.append(effect)

    def publish(self, event: str, **fields: str | bool | None) -> None:
        self.emit(Publish(event, fields))

    def collect(self) -> list[Effect]:
        emitted, self._emitted = self._emitted, []
        return emitted


class Jobs:
    """Effects whose outcome comes back as an event. An outcome that nobody awaits any more is ignored."""

    def __init__(self, effects: Effects, ids: Iterator[int]) -> None:
        self._effects, self._ids = effects, ids
        self._awaited: dict[int, tuple[object, Callable[[JobEvent], None]]] = {}

    @property
    def running(self) -> bool:
        return bool(self._awaited)

    def start(
        self, effect: Callable[[int], Effect], on_event: Callable[[JobEvent], None], owner: object = None
    ) -> None:
        job = next(self._ids)
        self._awaited[job] = owner, on_event
        self._effects.emit(effect(job))

    def of(self, owner: object) -> list[int]:
        return [job for job, (its_owner, _) in self._awaited.items() if its_owner is owner]

    def cancel(self, owner: object) -> None:
        for job in self.of(owner):
            del self._awaited[job]
            self._effects.emit(Cancel(job))

    def report(self, event: JobEvent) -> None:
        if event.job in self._awaited:
            _, on_event = self._awaited[event.job]
            if not isinstance(event, JobSaid | JobStepped):
                del self._awaited[event.job]
            on_event(event)


class Environment:
    def __init__(self, settings: Settings) -> None:
        self._ids = itertools.count(1)
        self.clock = Clock()
        self.effects = Effects()
        self.jobs = Jobs(self.effects, self._ids)
        self.settings = settings
        self.llm = LlmChanged(available=False, label="")

    @property
    def pauses(self) -> Pauses:
        return self.settings.pauses

    def next_id(self) -> int:
        return next(self._ids)

    def use_settings(self, settings: Settings) -> None:
        self.settings = settings

    def use_llm(self, llm: LlmChanged) -> None:
        self.llm = llm

    def change_setting(self, section: str, key: str, value: str | float | bool) -> None:
        """It takes effect at once, and is saved. Raises ValidationError if the value is out of range."""
        self.settings = self.settings.changed(section, key, value)
        self.effects.emit(SaveSetting(section, key, value))
