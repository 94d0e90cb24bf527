"""The little that differs between macOS and Linux."""

import sys
from collections.abc import Callable
from typing import Protocol

from voice_agent.audio.io.devices import coreaudio, pulseaudio
from voice_agent.audio.io.devices.choice import Device, Devices
from voice_agent.audio.io.stream_messages import StreamTarget


class SoundSystem(Protocol):
    def devices(self) -> Devices: ...

    def route(self, microphone: Device | None, output: Device | None) -> StreamTarget: ...

    def watch(self, changed: Callable[[], None]) -> None:
        """From now on call `changed` whenever the devices may have."""

    def permission_problem(self) -> str:
        """Why we may not use the microphone, if we may not."""

    def close(self) -> None: ...


def sound_system() -> SoundSystem:
    return coreaudio.CoreAudio() if sys.platform == "darwin" else pulseaudio.PulseAudio()
