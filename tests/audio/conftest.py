import sys
import time
from contextlib import ExitStack, closing

import numpy as np
import pytest

from tests.support.cache import MODELS
from tests.support.pulse import pulse_server
from voice_agent.audio.speech_output import SpeechOutput
from voice_agent.storage.models import ModelStore
from voice_agent.storage.settings import default_settings


class Running:
    """A started Sound, with all that it has posted and fed."""

    def __init__(self, output, microphone, sections):
        self.events, self.blocks = [], []
        # The system voice, unless a test asks for Piper, because it loads at once.
        self.settings = default_settings(**{"tts": {"voice": "system"}} | sections)
        self.sound = SpeechOutput(
            self.settings, ModelStore(MODELS), self.events.append, microphone=microphone, output=output
        )
        self.sound.load()
        self.sound.start(self.blocks.append)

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
def start_sound():
    with ExitStack() as stack:

        def start(output="device", microphone=True, **sections):
            running = Running(output, microphone, sections)
            stack.enter_context(closing(running.sound))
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
