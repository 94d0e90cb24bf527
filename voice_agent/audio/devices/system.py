"""The little that differs between macOS and Linux."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from voice_agent.audio.devices.choice import Device, Devices


@dataclass(frozen=True)
class Route:
    """How PortAudio reaches a microphone and an output. A name of None is its default device."""

    microphone: str | None = None
    output: str | None = None
    environment: dict[str, str] = field(default_factory=dict)
    output_rests: bool = False  # whether the output stream should be stopped while there is nothing to play


class SoundSystem(Protocol):
    def devices(self) -> Devices: ...

    def route(self, microphone: Device | None, output: Device | None) -> Route: ...

    def watch(self, changed: Callable[[], None], output_removed: Callable[[int], None]) -> None:
        """From now on call `changed` when the devices may have, and first `output_removed` with a lost one's serial."""

    def microphone_denied(self) -> bool: ...

    def close(self) -> None: ...


def sound_system() -> SoundSystem:
    from voice_agent.audio.devices import coreaudio, pulseaudio  # they import this module

    return coreaudio.CoreAudio() if sys.platform == "darwin" else pulseaudio.PulseAudio()
