"""When a long task's current step is worth saying: mostly when it changed, and less often as the task gets long."""

from dataclasses import dataclass

from voice_agent.core.floor import Floor, Kind, Line
from voice_agent.core.orders import Orders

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
    _line: Line | None = None
    _attempts: int = 0  # at saying this step

    def advance(self, orders: Orders, floor: Floor, prefix: str = "") -> None:
        """Call only while the floor is free, so that an update is never stale when it is heard."""
        step = self.step if self.step not in ("", self._said) else self.waiting or self.step
        if not (step and orders.settings.tts.status_updates and floor.idle and not floor.silenced):
            return
        was_cut = self._line is not None and self._line.dropped and self._attempts < MOST_ATTEMPTS
        if not was_cut and ((step == self._said and not self.waiting) or not orders.due(self._next_at(orders))):
            return
        disturbed_at = max(floor.person_spoke_at, self._said_at or 0) if was_cut else floor.person_spoke_at
        if orders.due(disturbed_at + orders.pauses.update_quiet_s):
            self._attempts = self._attempts + 1 if was_cut else 1
            self._said, self._said_at = self.step, orders.now
            self._line = floor.say(f"{prefix}{step[:1].upper()}{step[1:]}.", Kind.UPDATE)

    def _next_at(self, orders: Orders) -> float:
        last = self._said_at or self.since
        factor = min(1 + (last - self.since) // SLOWS_DOWN_OVER_S, SLOWEST_FACTOR)
        return last + orders.pauses.progress_s * factor
