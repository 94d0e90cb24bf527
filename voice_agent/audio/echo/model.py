"""How loud our echo should be right now, band by band, so that anything louder is known to be someone else.

In a hall, what an echo canceller leaves can be as loud as speech. This models two seconds of the room in power alone,
so it learns within a sentence and does not mind drifting clocks or a rattling loudspeaker.
"""

import itertools

import numpy as np
from numpy.typing import NDArray

from voice_agent.domain.audio import SAMPLE_RATE, Samples

Powers = NDArray[np.float64]

FRAME = SAMPLE_RATE // 100
SPECTRUM_WINDOW = 512
BINS = SPECTRUM_WINDOW // 2 + 1
TAPER = np.hanning(SPECTRUM_WINDOW + 1)[:-1]
BAND_EDGES = np.array([4, 8, 12, 16, 20, 25, 30, 36, 43, 51, 61, 73, 88, 106, 128, 156, 190, 236])  # bins of 31 Hz
BANDS = len(BAND_EDGES) - 1
BAND_OF_BIN = (np.searchsorted(BAND_EDGES, np.arange(BINS), "right") - 1).clip(0, BANDS - 1)

MEMORY = 200  # frames
DELAY_EDGES = (*range(0, 66, 3), 76, 90, 110, 135, 165, MEMORY)
DELAYS = np.array([[a <= age < b for age in range(MEMORY)] for a, b in itertools.pairwise(DELAY_EDGES)], float)
SLIPS = np.arange(-12, 13, 2)  # frames by which the delay may change at any moment, after an underrun

EXAMPLES_KEPT, EXAMPLE_EVERY = 256, 3
FIT_EVERY, FIT_EVERY_AT_FIRST = 30, 6  # frames
PLAYING, SPEECH_FRAMES = 0.01, 10
FAINT = 1e-7
NOISE_RANGE = 10  # any more, and the fit would call an echo at an odd delay noise
QUIETEST_ROOM = 1e-4  # in a band; about 70 dB below full scale


def in_bands(bins: Powers) -> Powers:
    bands: Powers = np.add.reduceat(bins[..., : BAND_EDGES[-1]], BAND_EDGES[:-1], axis=-1) + FAINT
    return bands


class EchoModel:
    """Echo = gain of the band x the sum, over delays, of weight of the delay x power played that long ago."""

    def __init__(self) -> None:
        self.noise = self._least_noise = np.full(BANDS, QUIETEST_ROOM)
        self._weights = np.full(len(DELAYS), 0.1)
        self._by_age = self._weights @ DELAYS
        self._gains = np.ones(BANDS)
        self._played, self._played_bands = np.zeros((MEMORY, BINS)), np.zeros((MEMORY, BANDS))  # rings
        self._newest, self._ages = 0, np.arange(MEMORY)
        self._inputs = np.zeros((EXAMPLES_KEPT, len(DELAYS), BANDS))
        self._targets = np.zeros((EXAMPLES_KEPT, BANDS))
        self._frames = 0

    def measure_noise(self, heard: Samples) -> None:
        """From before we speak. While we do, the fit cannot tell the room's noise from a long echo."""
        windows = heard[len(heard) % SPECTRUM_WINDOW :].reshape(-1, SPECTRUM_WINDOW)
        windows = windows[windows.any(axis=1)] if windows.any() else windows  # a microphone wakes with zeros
        powers = in_bands(np.abs(np.fft.rfft(windows * TAPER)) ** 2)
        self.noise = self._least_noise = np.maximum(np.quantile(powers, 0.25, axis=0), QUIETEST_ROOM)

    def take(self, played: Powers, delayed_by: int) -> None:
        """The next frame that was played, by bin, and how many frames longer the delay is than it was at first."""
        self._newest = (self._newest - 1) % MEMORY
        self._played[self._newest], self._played_bands[self._newest] = played, in_bands(played)
        self._ages = (np.arange(MEMORY) - self._newest - delayed_by) % MEMORY

    def expect(self) -> Powers:
        """The echo now, by bin."""
        expected: Powers = self._by_age[self._ages] @ self._played * self._gains[BAND_OF_BIN]
        return expected

    def expect_at_other_delays(self) -> Powers:
        """The echo now, by band, for each of SLIPS."""
        by_age = self._by_age[(self._ages - SLIPS[:, None]) % MEMORY]
        expected: Powers = by_age @ self._played_bands * self._gains
        return expected

    def learn(self, heard: Powers, ceiling: Powers | None) -> None:
        """What is above the ceiling is probably a person, and must not be learnt as echo."""
        if ceiling is not None and not self._played_speech():
            return  # silence and cues would crowd out the examples that matter
        example, between_examples = divmod(self._frames, EXAMPLE_EVERY)
        self._frames += 1
        if not between_examples:
            self._inputs[example % EXAMPLES_KEPT] = DELAYS[:, self._ages] @ self._played_bands
            self._targets[example % EXAMPLES_KEPT] = heard if ceiling is None else np.minimum(heard, ceiling)
        if self._frames % (FIT_EVERY if example > EXAMPLES_KEPT // 2 else FIT_EVERY_AT_FIRST) == 0:
            for _ in range(3):
                self._fit(self._inputs[: example + 1], self._targets[: example + 1])
            self._by_age = self._weights @ DELAYS

    def _played_speech(self) -> bool:
        """Whether speech was played recently. A cue's notes fill few bands, except at their attack."""
        filled = np.count_nonzero(self._played_bands > PLAYING, axis=1)
        return int(np.count_nonzero(filled > BANDS // 2)) >= SPEECH_FRAMES

    def _fit(self, inputs: Powers, targets: Powers) -> None:
        """One multiplicative step down the Itakura-Saito distance, which weighs quiet moments as much as loud ones."""
        up, down = np.einsum("ldb,plb->pd", inputs, self._terms(self._weights @ inputs, targets) * self._gains) + FAINT
        self._weights = np.maximum(self._weights * up / down, 1e-5 * self._weights.max() + FAINT**2)

        echoes = self._weights @ inputs
        terms = self._terms(echoes, targets)
        up, down = (terms * echoes).sum(axis=1) + FAINT
        gains = self._gains * (up / down) ** 0.5
        self._weights, self._gains = self._weights * gains.max(), np.maximum(gains / gains.max(), 1e-4)
        up, down = terms.sum(axis=1)
        self.noise = np.clip(self.noise * (up / down) ** 0.5, self._least_noise, NOISE_RANGE * self._least_noise)

    def _terms(self, echoes: Powers, targets: Powers) -> Powers:
        """For each example, the numerator and denominator terms of the multiplicative update."""
        inverse = 1 / (echoes * self._gains + self.noise)
        return np.stack([targets * inverse**2, inverse])
