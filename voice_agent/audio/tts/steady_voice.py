"""Speech for our own ears to hear, in the demo and in tests: the same samples on every run."""

import functools
from pathlib import Path

import numpy as np
import soxr
from piper import PiperVoice, SynthesisConfig

from voice_agent.audio.tts.espeak_data import espeak_data
from voice_agent.domain.audio import SAMPLE_RATE, Samples

_load = functools.cache(PiperVoice.load)


def steady_speech(model: Path, text: str, rate: float = 1.0) -> Samples:
    # Piper draws fresh noise for every sentence, and now and then slurs a word with it.
    config = SynthesisConfig(length_scale=1 / rate, noise_scale=0, noise_w_scale=0, volume=0.5)
    chunks = list(_load(model, espeak_data_dir=espeak_data()).synthesize(text, config))
    audio = np.concatenate([chunk.audio_float_array for chunk in chunks])
    return np.asarray(soxr.resample(audio, chunks[0].sample_rate, SAMPLE_RATE), np.float32)
