"""Another recogniser, input and output, each plugged in with no change to the pipeline."""

import asyncio
from contextlib import closing

import numpy as np
import pytest

from tests.support.cache import MODELS
from tests.support.hearing import Hearing
from tests.support.recordings import room_tone
from tests.support.speech import synthesise
from tests.support.waiting import until
from voice_agent.audio.io.outputs import ClockedOutput
from voice_agent.audio.stt.recognisers import KINDS
from voice_agent.domain.audio import AudioInput, Decoding, Recogniser
from voice_agent.domain.events import MicrophoneChanged, Transcribed, VoiceFinished
from voice_agent.runtime.audio_pipeline import AudioPipeline, Wiring
from voice_agent.runtime.fetching import needed_models
from voice_agent.storage.models import ModelStore
from voice_agent.storage.settings import default_settings

SPOKEN = "Add a retry to the upload job."
WRITTEN = "Add a retry to the Parrot job."


class Parrot(Recogniser):
    """One hypothesis, with no window, beam, score or first-token probabilities."""

    def __init__(self, folder, cache):
        pass

    @staticmethod
    def fetch(name, store):
        return store.folder

    def decode(self, samples, purpose, checkpoint):
        return [Decoding(WRITTEN if len(samples) > 20_000 else "Yes.", log_probability=-0.1)]


class PhoneInput(AudioInput):
    is_microphone = True

    def open(self, feed, post):
        self._feed = feed
        post(MicrophoneChanged("phone"))

    async def run(self, in_real_time):
        await asyncio.to_thread(self._feed, np.concatenate([room_tone(0.5), synthesise(SPOKEN)]))


class PhoneOutput(ClockedOutput):
    def __init__(self):
        self.blocks = []

    def write(self, block):
        self.blocks.append(block)


@pytest.fixture(autouse=True)
def parrot(monkeypatch):
    monkeypatch.setitem(KINDS, "parrot", Parrot)


def test_another_recogniser_writes_the_final_text_beside_whisper(paths):
    with Hearing(accurate_model="parrot") as hearing:
        [heard] = hearing.hear(synthesise(SPOKEN))
        assert "upload" in heard.text
        assert hearing.settle([heard]).text == WRITTEN
    needed_models(hearing.settings)[1].verify(paths)


def test_a_recogniser_without_first_token_probabilities_cannot_consent_alone():
    with Hearing(model="parrot", accurate_model="") as hearing:
        [heard] = hearing.hear(synthesise("Yes."))
    assert (heard.text, heard.confident) == ("Yes.", False)


async def test_another_input_is_heard_and_another_output_gets_our_speech(paths):
    settings = default_settings(stt={"model": "parrot", "accurate_model": ""}, tts={"voice": "system"})
    events, output = [], PhoneOutput()
    wiring = Wiring(PhoneInput(), output)
    with closing(AudioPipeline(settings, paths, ModelStore(MODELS), events.append, wiring)) as audio:
        await audio.load()
        await audio.hear_to_the_end(lambda: False)
        audio.speech_output.speak(1, "Done.")
        until(lambda: VoiceFinished(1) in events and any(isinstance(event, Transcribed) for event in events))
    assert MicrophoneChanged("phone") in events
    assert [event.text for event in events if isinstance(event, Transcribed)] == [WRITTEN]
    assert np.abs(np.concatenate(output.blocks)).max() > 0.3
