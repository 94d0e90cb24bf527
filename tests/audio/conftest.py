import io
import sys
import time
from contextlib import ExitStack, closing

import numpy as np
import pytest

from tests.support.cache import MODELS
from tests.support.pulse import pulse_server
from voice_agent.audio.io.inputs import RecordedInput
from voice_agent.audio.io.outputs import ClockedOutput, WavOutput
from voice_agent.domain.audio import PIPED
from voice_agent.domain.events import MicrophoneChanged
from voice_agent.runtime.audio_pipeline import AudioPipeline, Wiring
from voice_agent.storage.models import ModelStore
from voice_agent.storage.settings import default_settings


class Running:
    """A started pipeline without its recognisers, with all that it has posted and fed."""

    def __init__(self, paths, output, microphone, sections):
        self.events, self.blocks = [], []
        # The system voice, unless a test asks for Piper, because it loads at once.
        self.settings = default_settings(**{"tts": {"voice": "system"}} | sections)
        wiring = Wiring(
            None if microphone else RecordedInput(io.BytesIO()),
            None if output == "device" else ClockedOutput() if output == "none" else WavOutput(output),
        )
        self.pipeline = AudioPipeline(self.settings, paths, ModelStore(MODELS), self._post, wiring)
        self.pipeline.speech_input.feed = self.blocks.append
        self.voice, self.devices = self.pipeline.speech_output, self.pipeline.devices
        self.voice.load()
        self.pipeline.start()

    def _post(self, event):
        if event != MicrophoneChanged(PIPED):
            self.events.append(event)

    def heard(self, since=0):
        return np.concatenate([np.zeros(0, np.float32), *self.blocks])[since:]

    def texts(self, kind):
        return [event.text for event in self.events if isinstance(event, kind)]

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, self.events
            time.sleep(0.01)

    def expect(self, event, times=1):
        self.until(lambda: self.events.count(event) >= times)

    def listen_for(self, seconds):
        wanted = len(self.heard()) + seconds * 16_000
        self.until(lambda: sum(map(len, self.blocks)) >= wanted)


@pytest.fixture
def start_audio(paths):
    with ExitStack() as stack:

        def start(output="device", microphone=True, **sections):
            running = Running(paths, output, microphone, sections)
            stack.enter_context(closing(running.pipeline))
            return running

        yield start


@pytest.fixture
def pulse(monkeypatch):
    if sys.platform != "linux":
        pytest.skip("needs PulseAudio")
    with pulse_server() as server:
        for name in ("PULSE_SOURCE", "PULSE_SINK"):
            monkeypatch.delenv(name, raising=False)
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server
