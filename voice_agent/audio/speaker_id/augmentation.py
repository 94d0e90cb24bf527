"""Data augmentation: from one quiet enrolment, makes short excerpts, noisy excerpts and impostors.

The impostors are the same recording played faster or slower, which changes pitch and throat length together.
They share the person's microphone, room and accent, so they are hard to reject, on any model's scale.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import soxr

from voice_agent.domain.audio import SAMPLE_RATE, Samples

EXCERPTS = {0.5: 80, 1.2: 40, 2.4: 16}  # seconds -> how many, of the person and again of impostors
IMPOSTOR_SPEEDS = (0.8, 0.87, 1.15, 1.25)
NOISE_BELOW_SPEECH_DB = (6, 16)


@dataclass(frozen=True, slots=True)
class Excerpt:
    samples: Samples
    seconds: float
    middle_s: float  # its place in the enrolment
    own: bool


def augmented_excerpts(speech: Samples) -> Iterator[Excerpt]:
    """Excerpts from all over `speech`, every second one in noise. The same speech gives the same excerpts."""
    random = np.random.default_rng(0)
    for seconds, count in EXCERPTS.items():
        for index, place in enumerate(np.linspace(0, 1, count)):
            for speed in (1, IMPOSTOR_SPEEDS[index // 2 % len(IMPOSTOR_SPEEDS)]):
                length = int(seconds * speed * SAMPLE_RATE)
                start = int(place * (len(speech) - length))
                samples = speech[start : start + length]
                if speed != 1:
                    samples = soxr.resample(samples, SAMPLE_RATE * speed, SAMPLE_RATE)
                if index % 2:
                    samples = samples + _noise(len(samples), random) * speech.std()
                yield Excerpt(samples, seconds, (start + length / 2) / SAMPLE_RATE, own=speed == 1)


def _noise(length: int, random: np.random.Generator) -> Samples:
    """Anything from a rumble to a hiss, with resonances, at a level relative to speech at 1."""
    bins = length // 2 + 1
    octaves = np.log2(np.linspace(1, 80, bins))
    shape_db = random.uniform(-6, 1) * octaves + np.interp(octaves, np.linspace(0, 6.4, 12), random.normal(0, 4, 12))
    noise = np.fft.irfft(np.fft.rfft(random.normal(size=length)) * 10 ** (shape_db / 20), length)
    level = 10 ** (-random.uniform(*NOISE_BELOW_SPEECH_DB) / 20)
    return np.asarray(noise * level / noise.std(), dtype=np.float32)
