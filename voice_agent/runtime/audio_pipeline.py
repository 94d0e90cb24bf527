"""The ears, the voice and the speaker check, loaded together and joined to the chosen input."""

import asyncio
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal

from voice_agent.audio.io.sources import play_recording, read_pipe
from voice_agent.audio.speaker_id import PIPED, Speakers
from voice_agent.audio.speech_input import SpeechInput
from voice_agent.audio.speech_output import SpeechOutput
from voice_agent.domain.events import MicrophoneChanged
from voice_agent.domain.ports import Post
from voice_agent.domain.settings import Settings
from voice_agent.storage.models import ModelStore
from voice_agent.storage.paths import Paths


@dataclass(frozen=True)
class Wiring:
    input: Literal["microphone", "stdin"] | Path | BinaryIO = "microphone"
    output: Literal["device", "none"] | Path = "device"


class AudioPipeline:
    def __init__(self, settings: Settings, paths: Paths, models: ModelStore, post: Post, wiring: Wiring) -> None:
        self._post, self._input = post, wiring.input
        self._stop = threading.Event()
        self.sound = SpeechOutput(settings, models, post, microphone=wiring.input == "microphone", output=wiring.output)
        self.speakers = Speakers(settings, paths, models, post)
        self.ears = SpeechInput(settings, models, post, self.speakers, self.sound.own_voice)

    async def load(self) -> None:
        await asyncio.gather(*map(asyncio.to_thread, (self.ears.load, self.sound.load, self.speakers.load)))
        if self._input != "microphone":
            self.speakers.use_microphone(PIPED)
            self._post(MicrophoneChanged(self._input.name if isinstance(self._input, Path) else "piped audio"))
        await asyncio.to_thread(self.sound.start, self.ears.feed)

    def on_microphone(self, name: str | None) -> None:
        if name and self._input == "microphone":
            self.speakers.use_microphone(name)

    def configure(self, settings: Settings) -> None:
        self.ears.configure(settings)
        self.sound.configure(settings)
        self.speakers.configure(settings)

    async def hear_to_the_end(self, in_real_time: Callable[[], bool]) -> None:
        """Return when the input has ended, which a microphone's never does."""
        if self._input == "microphone":
            await asyncio.Event().wait()
        await asyncio.to_thread(self._read, in_real_time)

    def close(self) -> None:
        self._stop.set()
        self.sound.close()
        self.ears.close()

    def _read(self, in_real_time: Callable[[], bool]) -> None:
        if isinstance(self._input, Path):
            play_recording(self._input, self.sound.hear, self._stop)
        else:
            stream = sys.stdin.buffer if isinstance(self._input, str) else self._input
            read_pipe(stream, self.sound.hear, in_real_time, self._stop)
        self.ears.flush()
