"""Synthetic speech for tests and evals, the same on every run, and kept on disk."""

import functools
import hashlib
from typing import TYPE_CHECKING

import numpy as np
import soxr

from evals.harness.cache import CACHE, MODELS
from evals.harness.recordings import trim
from voice_agent.audio.recordings import from_pcm, to_pcm
from voice_agent.domain.protocols import SAMPLE_RATE, Samples
from voice_agent.storage.models import ModelStore
from voice_agent.storage.paths import write_private

if TYPE_CHECKING:
    from piper import PiperVoice

JOHN, LJSPEECH, CORI = VOICES = ("en_US-john-medium", "en_US-ljspeech-medium", "en_GB-cori-high")


def synthesise(text: str, voice: str = JOHN, rate: float = 1.0) -> Samples:
    """`text` with no silence before or after it. The default voice is not the one that the product speaks in."""
    file = CACHE / "speech" / f"{hashlib.sha256(f'1 {voice} {rate} {text}'.encode()).hexdigest()[:24]}.pcm"
    if not file.exists():
        write_private(file, to_pcm(_speak(text, voice, rate)))
    return from_pcm(file.read_bytes())


def _speak(text: str, voice: str, rate: float) -> Samples:
    from piper import SynthesisConfig

    # Piper draws fresh noise for every sentence; without it, a test hears the same audio on every machine.
    config = SynthesisConfig(length_scale=1 / rate, noise_scale=0, noise_w_scale=0, volume=0.5)
    chunks = list(_load(voice).synthesize(text, config))
    audio = np.concatenate([chunk.audio_float_array for chunk in chunks])
    return trim(soxr.resample(audio, chunks[0].sample_rate, SAMPLE_RATE).astype(np.float32), below_peak_db=45)


@functools.cache
def _load(voice: str) -> "PiperVoice":
    from piper import PiperVoice

    return PiperVoice.load(ModelStore(MODELS).voice(voice))
