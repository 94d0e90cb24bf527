"""Joins an input and an output to echo cancellation, speech recognition, the speaker check and our voice."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from voice_agent.audio.echo.canceller import Echo
from voice_agent.audio.io.awake import SleepInhibitor
from voice_agent.audio.io.devices.supervisor import DeviceSupervisor
from voice_agent.audio.io.inputs import Microphone
from voice_agent.audio.io.outputs import DeviceOutput
from voice_agent.audio.speaker_id.speakers import Speakers
from voice_agent.audio.speech_input import SpeechInput
from voice_agent.audio.speech_output import SpeechOutput
from voice_agent.domain.audio import AudioInput, AudioOutput, Samples
from voice_agent.domain.effects import Cue
from voice_agent.domain.ports import Post
from voice_agent.domain.settings import Settings
from voice_agent.storage.models import ModelStore
from voice_agent.storage.paths import Paths


@dataclass(frozen=True)
class Wiring:
    input: AudioInput | None = None  # by default, the microphone
    output: AudioOutput | None = None  # by default, the sound device


class AudioPipeline:
    def __init__(self, settings: Settings, paths: Paths, models: ModelStore, post: Post, wiring: Wiring) -> None:
        self._settings, self._post = settings, post
        self.devices = DeviceSupervisor(settings, post, on_signal=lambda: self.speech_output.cue(Cue.READY))
        self._input, output = wiring.input or Microphone(self.devices), wiring.output or DeviceOutput(self.devices)
        self._echo = Echo(cancel=settings.audio.echo_cancellation, suspected=output.may_echo)
        self._sleep_inhibitor = SleepInhibitor()
        self.speakers = Speakers(settings, paths, models, post)
        self.speech_output: SpeechOutput = SpeechOutput(settings, models, post, output, self._echo)
        self.speech_input = SpeechInput(settings, models, post, self.speakers, self._echo)

    async def load(self) -> None:
        parts = (self.speech_input.load, self.speech_output.load, self.speakers.load)
        await asyncio.gather(*map(asyncio.to_thread, parts))
        await asyncio.to_thread(self.start)

    def start(self) -> None:
        self._sleep_inhibitor.hold(self._settings.audio.keep_awake)
        self._input.open(self._hear, self._post)
        self.devices.start(self.speech_output)

    def on_microphone(self, name: str | None) -> None:
        if name and self._input.is_microphone:
            self.speakers.use_microphone(name)

    def configure(self, settings: Settings) -> None:
        self._settings, self._echo.cancel = settings, settings.audio.echo_cancellation
        self._sleep_inhibitor.hold(settings.audio.keep_awake)
        for part in (self.speech_input, self.speech_output, self.devices, self.speakers):
            part.configure(settings)

    async def hear_to_the_end(self, in_real_time: Callable[[], bool]) -> None:
        """Return when the input has ended, which a microphone's never does."""
        await self._input.run(in_real_time)
        await asyncio.to_thread(self.speech_input.flush)

    def close(self) -> None:
        self.speech_output.cut()
        for part in (self._input, self.devices, self.speech_output, self.speech_input):
            part.close()
        self._sleep_inhibitor.hold(False)

    def _hear(self, samples: Samples) -> None:
        if len(cleaned := self._echo.remove(samples)):
            self.speech_input.feed(cleaned)
