"""Synthetic speech for tests and evals, the same on every run, and kept on disk."""

import hashlib

from tests.support.cache import CACHE, MODELS
from tests.support.recordings import trim
from voice_agent.audio.io.recordings import from_pcm, to_pcm
from voice_agent.audio.tts.piper_voice import steady_speech
from voice_agent.domain.audio import Samples
from voice_agent.storage.models import ModelStore
from voice_agent.storage.paths import write_private

JOHN, LJSPEECH, CORI = VOICES = ("en_US-john-medium", "en_US-ljspeech-medium", "en_GB-cori-high")


def synthesise(text: str, voice: str = JOHN, rate: float = 1.0) -> Samples:
    """`text` with no silence before or after it. The default voice is not the one that the product speaks in."""
    file = CACHE / "speech" / f"{hashlib.sha256(f'1 {voice} {rate} {text}'.encode()).hexdigest()[:24]}.pcm"
    if not file.exists():
        speech = steady_speech(ModelStore(MODELS).voice(voice), text, rate)
        write_private(file, to_pcm(trim(speech, below_peak_db=45)))
    return from_pcm(file.read_bytes())
