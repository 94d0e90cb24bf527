"""When a long task's current step is worth saying: mostly when it changed, and less often as the task gets long."""

from dataclasses import dataclass

from voice_agent.core.environment import Environment
from voice_agent.core.speech.queue import Priority, QueuedSpeech, SpeechQueue

SLOWS_DOWN_OVER_S = 120  # each stretch this long adds one more interval between updates
SLOWEST_FACTOR = 10
MOST_ATTEMPTS = 3  # a television would cut every one short


@dataclass(eq=False)
class Progress:
    since: float
    waiting: str = ""  # said when there is no new step, for a task that the person is waiting on
    step: str = ""
    _said: str = ""
    _said_at: float | None = None
    _line: QueuedSpeech | None = None
    _attempts: int = 0  # at saying this step

    def take_step(self, step: str) -> None:
        self.step = step

    def advance(self, env: Environment, speech: SpeechQueue, prefix: str = "") -> None:
        """Call only while nobody is speaking, so that an update is never stale when it is heard."""
        step = self.step if self.step not in ("", self._said) else self.waiting or self.step
        if not (step and env.settings.tts.status_updates and speech.idle and not speech.silenced):
            return
        was_cut = self._line is not None and self._line.dropped and self._attempts < MOST_ATTEMPTS
        if not was_cut and ((step == self._said and not self.waiting) or not env.clock.wait_until(self._next_at(env))):
            return
        disturbed_at = max(speech.person_spoke_at, self._said_at or 0) if was_cut else speech.person_spoke_at
        if env.clock.wait_until(disturbed_at + env.pauses.update_quiet_s):
            self._attempts = self._attempts + 1 if was_cut else 1
            self._said, self._said_at = self.step, env.clock.now
            self._line = speech.say(f"{prefix}{step[:1].upper()}{step[1:]}.", Priority.UPDATE)

    def _next_at(self, env: Environment) -> float:
        last = self._said_at or self.since
        factor = min(1 + (last - self.since) // SLOWS_DOWN_OVER_S, SLOWEST_FACTOR)
        return last + env.pauses.progress_s * factor
