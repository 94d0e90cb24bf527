"""Which microphone and output to use. Pure: what is plugged in and the last choice go in, the next choice comes out."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto

from voice_agent.english.sentences import about_devices as say

AUTOMATIC, LAPTOP, EARBUDS = "auto", "laptop", "earbuds"
HEADSET_MODE_MAX_HZ = 24_000
WORN = re.compile(r"head(phone|set)|ear(bud|phone|piece)|buds|pods|hands-?free|\bW[FHI]-", re.IGNORECASE)
OWN = re.compile(r"laptop|built.?in|internal|macbook", re.IGNORECASE)
LOUD = re.compile(r"speaker|hdmi|display|\btv\b", re.IGNORECASE)


class Link(Enum):
    BUILT_IN = auto()
    BLUETOOTH = auto()
    CABLE = auto()
    VIRTUAL = auto()


class Reason(Enum):
    """Why a microphone was chosen. The value is the sentence that says so."""

    SYSTEM_DEFAULT = say.ON_DEFAULT
    ASKED_FOR = say.ON_REQUESTED
    MUSIC_MODE = say.ON_OTHER_THAN_EARBUDS
    STAND_IN = say.ON_FALLBACK


@dataclass(frozen=True)
class Device:
    id: str  # stays the same when it is plugged in again
    name: str
    link: Link
    rate_hz: int = 0
    form: str = ""  # what the system says it is, or which of its sockets is in use: "headset", "Speakers"
    serial: int = 0  # changes when it is plugged in again
    muted: bool = False
    loopback: bool = False  # it hears what an output plays

    @property
    def is_loudspeaker(self) -> bool:
        return bool(LOUD.search(f"{self.form} {self.name}")) and not WORN.search(self.form)

    @property
    def is_worn(self) -> bool:
        """Known to be, which Bluetooth alone does not show: it may be a loudspeaker, or a car."""
        return bool(WORN.search(f"{self.form} {self.name}")) and not self.is_loudspeaker

    @property
    def may_be_earbuds(self) -> bool:
        return self.link is Link.BLUETOOTH and not self.is_loudspeaker

    @property
    def may_be_worn(self) -> bool:
        """An output of unknown kind may be earbuds, and it is better to wait for it than to talk to the room."""
        return self.is_worn or not (self.is_loudspeaker or self.link is Link.BUILT_IN)

    @property
    def in_headset_mode(self) -> bool:
        return self.link is Link.BLUETOOTH and self.rate_hz <= HEADSET_MODE_MAX_HZ

    def is_called(self, part: str) -> bool:
        return part.casefold() in self.name.casefold() or part == self.id


@dataclass(frozen=True)
class Devices:
    microphones: tuple[Device, ...] = ()
    outputs: tuple[Device, ...] = ()
    default_microphone: str = ""
    default_output: str = ""
    routing: str = ""  # changes when the system may have moved open streams, or granted them the microphone


@dataclass(frozen=True)
class DevicePreferences:
    microphone: str | None = AUTOMATIC  # or LAPTOP, EARBUDS, part of a name, or None for no microphone
    output_only: tuple[str, ...] = ()
    output: bool = True


@dataclass(frozen=True)
class DeviceChoice:
    microphone: Device | None = None
    reason: Reason = Reason.SYSTEM_DEFAULT
    output: Device | None = None
    awaited: Device | None = None  # earbuds that dropped out or were taken out. Until they are back there is no output
    devices: Devices = Devices()

    @property
    def wiring(self) -> tuple[object, ...]:
        """When this changes, the streams must be opened again."""
        ends = (device and (device.id, device.serial, device.rate_hz) for device in (self.microphone, self.output))
        return (*ends, self.devices.routing)

    def without_waiting(self) -> "DeviceChoice":
        return replace(self, awaited=None)


def choose(devices: Devices, preferences: DevicePreferences, before: DeviceChoice) -> DeviceChoice:
    output, awaited = _choose_output(devices, before) if preferences.output else (None, None)
    microphone, reason = _choose_microphone(devices, preferences, output)
    return DeviceChoice(microphone, reason, output, awaited, devices)


def find_microphone(microphones: Iterable[Device], which: str) -> Device | None:
    microphones = sorted(microphones, key=lambda device: device.loopback)
    if which == LAPTOP:
        own = [d for d in microphones if d.link is Link.BUILT_IN or OWN.search(d.name)]
        return _first(device for device in own if not device.is_worn)
    if which == EARBUDS:
        return _first(d for d in microphones if d.is_worn) or _first(d for d in microphones if d.may_be_earbuds)
    named = (device for device in microphones if device.is_called(which))
    return min(named, key=lambda device: (device.loopback, len(device.name)), default=None)


def _choose_output(devices: Devices, before: DeviceChoice) -> tuple[Device | None, Device | None]:
    default = _with_id(devices.outputs, devices.default_output) or _first(devices.outputs)
    last = before.output or before.awaited
    if last is None:
        return default, None
    was_connected = {device.id for device in before.devices.outputs}
    if default and (default.is_worn or (default.may_be_earbuds and default.id not in was_connected)):
        return default, None
    same = _with_id(devices.outputs, last.id)
    if same and (same.is_worn or not last.is_worn):  # pulling out a jack leaves the device, as a loudspeaker
        if last.may_be_earbuds and same != default and last.id in was_connected:
            # macOS moves to another output when AirPods leave the ears, just as if the person had chosen it.
            taken_out = before.awaited or before.devices.default_output == last.id
            return (None, last) if taken_out else (same, None)
        person_switched = before.output and devices.default_output != before.devices.default_output
        return (default if person_switched else same), None
    return (None, last) if last.may_be_worn else (default, None)


def _choose_microphone(
    devices: Devices, preferences: DevicePreferences, output: Device | None
) -> tuple[Device | None, Reason]:
    if preferences.microphone is None:
        return None, Reason.ASKED_FOR
    automatic = preferences.microphone == AUTOMATIC
    if not automatic and (requested := find_microphone(devices.microphones, preferences.microphone)):
        return requested, Reason.ASKED_FOR
    default = _with_id(devices.microphones, devices.default_microphone)
    # A virtual input is silent unless a program feeds it, so it serves only as the person's or the system's choice.
    real = [device for device in devices.microphones if not (device.loopback or device.link is Link.VIRTUAL)]
    candidates = [device for device in (default, find_microphone(real, LAPTOP), *real) if device]
    if output and (earbuds := [part for part in preferences.output_only if part and output.is_called(part)]):
        spared = _first(d for d in candidates if not d.is_called(earbuds[0]) and d.link is not Link.BLUETOOTH)
        if spared:
            return spared, Reason.MUSIC_MODE
    return _first(candidates), Reason.SYSTEM_DEFAULT if automatic and default else Reason.STAND_IN


def _with_id(devices: Iterable[Device], wanted: str) -> Device | None:
    return _first(device for device in devices if device.id == wanted)


def _first(devices: Iterable[Device]) -> Device | None:
    return next(iter(devices), None)
