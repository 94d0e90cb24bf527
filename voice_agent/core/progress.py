"""When a long task's current step is worth saying: only if it changed, and less often as the task gets long."""

from dataclasses import dataclass

from voice_agent.core.floor import Floor, Kind, Line
from voice_agent.core.orders import Orders

SLOWS_DOWN_OVER_S = 120  # each stretch this long adds one more interval between updates
SLOWEST_FACTOR = 10


@dataclass(eq=False)
class Progress:
    since: float
    step: str = ""
    _said: str = ""
    _said_at: float | None = None
    _line: Line | None = None

    def advance(self, orders: Orders, floor: Floor, prefix: str = "") -> None:
        """Call only while the floor is free, so that an update is never stale when it is heard."""
        if not (self.step and orders.settings.tts.status_updates and floor.idle and not floor.silenced):
            return
        was_cut = self._line is not None and self._line.dropped
        if not was_cut and (self.step == self._said or not orders.due(self._next_at(orders))):
            return
        if orders.due(floor.person_spoke_at + orders.pauses.update_quiet_s):
            self._said, self._said_at = self.step, orders.now
            self._line = floor.say(f"{prefix}{self.step[:1].upper()}{self.step[1:]}.", Kind.UPDATE)

    def _next_at(self, orders: Orders) -> float:
        last = self._said_at or self.since
        factor = min(1 + (last - self.since) // SLOWS_DOWN_OVER_S, SLOWEST_FACTOR)
        return last + orders.pauses.progress_s * factor
