"""Settings that are read and changed by voice. A change takes effect at once and is saved."""

from pydantic import ValidationError

from voice_agent.core.floor import Floor, Kind
from voice_agent.core.orders import Orders
from voice_agent.domain.effects import SaveSetting
from voice_agent.domain.intents import Act, Intent
from voice_agent.language import lines

PAUSE_STEP = 1.4
RATE_STEP = 0.15


class Tuning:
    def __init__(self, orders: Orders, floor: Floor) -> None:
        self._orders, self._floor = orders, floor

    def obey(self, intent: Intent) -> bool:
        """False if this is not about a setting of ours."""
        pauses, rate = self._orders.pauses.model_dump(), self._orders.settings.tts.rate
        match intent:
            case Intent(act=Act.READ_PAUSES, name=name):
                self._floor.say(lines.pauses({name: pauses[name]} if name else pauses), Kind.REPLY)
            case Intent(act=Act.SET_PAUSE, name=name, number=seconds) if seconds is not None:
                self._set_pause(name, seconds)
            case Intent(act=Act.LENGTHEN_PAUSE, name=name):
                self._set_pause(name, max(round(pauses[name] * PAUSE_STEP, 1), round(pauses[name] + 0.1, 1)))
            case Intent(act=Act.SHORTEN_PAUSE, name=name):
                self._set_pause(name, min(round(pauses[name] / PAUSE_STEP, 1), round(pauses[name] - 0.1, 1)))
            case Intent(act=Act.FILLER_DELAY, number=seconds) if seconds is not None:
                self._set_pause("filler_s", seconds)
            case Intent(act=Act.UPDATES_ON | Act.UPDATES_OFF, number=seconds):
                self._set_updates(intent.act is Act.UPDATES_ON, seconds)
            case Intent(act=Act.FASTER | Act.SLOWER):
                faster = intent.act is Act.FASTER
                changed = self._change("tts", "rate", round(rate + (RATE_STEP if faster else -RATE_STEP), 2))
                if changed and not self._floor.midway:  # a reply that resumes shows the new rate by itself
                    self._floor.say(lines.FASTER if faster else lines.SLOWER)
            case _:
                return False
        return True

    def _set_pause(self, name: str, seconds: float) -> None:
        if self._change("pauses", name, float(seconds)):
            self._floor.say(lines.pauses({name: seconds}))

    def _set_updates(self, on: bool, seconds: float | None) -> None:
        if seconds is None or self._change("pauses", "progress_s", float(seconds)):
            self._change("tts", "status_updates", on)
            self._floor.say(lines.updates_on(self._orders.pauses.progress_s) if on else lines.UPDATES_OFF)

    def _change(self, section: str, key: str, value: float | bool) -> bool:
        try:
            self._orders.settings = self._orders.settings.changed(section, key, value)
        except ValidationError as error:
            self._floor.say(lines.out_of_range(error.errors()[0]["msg"]))
            return False
        self._orders.give(SaveSetting(section, key, value))
        return True
