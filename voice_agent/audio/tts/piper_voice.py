"""Piper voices. Importing Piper is slow, so this module is loaded only when one is wanted."""

import atexit
import functools
import json
import os
import shutil
import tempfile
from pathlib import Path

import numpy as np
import soxr
from piper import PiperConfig, PiperVoice, SynthesisConfig
from piper.phonemize_espeak import ESPEAK_DATA_DIR

from voice_agent.audio.tts.voice import Voice
from voice_agent.audio.tts.voice_model import open_voice_model
from voice_agent.domain.audio import SAMPLE_RATE, Samples

LONGEST_PATH_BYTES = 140  # espeak-ng first tries the path with "/espeak-ng-data" added

_load = functools.cache(PiperVoice.load)


class Piper(Voice):
    def __init__(self, model: Path, cache: Path) -> None:
        config = PiperConfig.from_dict(json.loads(Path(f"{model}.json").read_bytes()))
        self._piper = PiperVoice(open_voice_model(model, cache), config, espeak_data_dir=espeak_data())

    def _render(self, text: str, rate: float) -> tuple[Samples, int]:
        pace = SynthesisConfig(length_scale=self._piper.config.length_scale / rate)
        sentences = [chunk.audio_float_array for chunk in self._piper.synthesize(text, pace)]
        return np.concatenate([np.zeros(0, np.float32), *sentences]), self._piper.config.sample_rate


def steady_speech(model: Path, text: str, rate: float = 1.0) -> Samples:
    """Input for the demo and tests, the same on every run: without Piper's noise, which sometimes slurs a word."""
    config = SynthesisConfig(length_scale=1 / rate, noise_scale=0, noise_w_scale=0, volume=0.5)
    chunks = list(_load(model, espeak_data_dir=espeak_data()).synthesize(text, config))
    audio = np.concatenate([chunk.audio_float_array for chunk in chunks])
    return np.asarray(soxr.resample(audio, chunks[0].sample_rate, SAMPLE_RATE), np.float32)


@functools.cache
def espeak_data() -> Path:
    """On macOS, espeak-ng cuts its data path to 160 bytes, and ends the process if that leads nowhere."""
    if len(os.fsencode(ESPEAK_DATA_DIR)) <= LONGEST_PATH_BYTES:
        return ESPEAK_DATA_DIR
    folder = tempfile.mkdtemp(prefix="vybespk-", dir="/tmp")  # TMPDIR may be long too
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    link = Path(folder, ESPEAK_DATA_DIR.name)
    link.symlink_to(ESPEAK_DATA_DIR)
    return link
