"""How loud our echo should be right now, band by band, so that anything louder is known to be someone else.

WebRTC's canceller models a twentieth of a second of a room. In a hall, what it leaves is as loud as speech. This models
two seconds, in power alone, so it learns within a sentence and does not mind drifting clocks or a rattling speaker.
"""

import itertools

import numpy as np
from numpy.typing import NDArray

from voice_agent.domain.protocols import SAMPLE_RATE, Samples

Powers = NDArray[np.float64]

FRAME = SAMPLE_RATE // 100
SPECTRUM_WINDOW = 512
TAPER = np.hanning(SPECTRUM_WINDOW)
BAND_EDGES = np.array([4, 8, 12, 16, 20, 25, 30, 36, 43, 51, 61, 73, 88, 106, 128, 156, 190, 236])  # bins of 31 Hz
BANDS = len(BAND_EDGES) - 1
DELAY_EDGES = (*range(0, 66, 3), 76, 90, 110, 135, 165, 200)  # in frames
DELAYS = np.array([[a <= age < b for age in range(DELAY_EDGES[-1])] for a, b in itertools.pairwise(DELAY_EDGES)], float)
LESSONS_KEPT, LESSON_EVERY, FIT_EVERY = 256, 3, 9
FAINT = 1e-7


def band_powers(window: Samples) -> Powers:
    spectrum = np.fft.rfft(window * TAPER)[: BAND_EDGES[-1]]
    return np.add.reduceat(spectrum.real**2 + spectrum.imag**2, BAND_EDGES[:-1]) + FAINT


class EchoModel:
    """Echo = gain of the band x the sum, over delays, of weight of the delay x power played that long ago."""

    def __init__(self) -> None:
        self._frames = 0
        self.noise = np.full(BANDS, 1e-3)
        self._weights = np.full(len(DELAYS), 0.1)
        self._gains = np.ones(BANDS)
        self._played = np.zeros((DELAYS.shape[1], BANDS))  # newest first
        self._causes = np.zeros((LESSONS_KEPT, len(DELAYS), BANDS))
        self._effects = np.zeros((LESSONS_KEPT, BANDS))

    def expect(self, played: Powers) -> Powers:
        """Take the next frame that was played, and give the echo to expect with it."""
        self._played = np.vstack([played, self._played[:-1]])
        expected: Powers = self._weights @ DELAYS @ self._played * self._gains
        return expected

    def learn(self, heard: Powers, ceiling: Powers | None) -> None:
        """What is above the ceiling is probably a person, and must not be learnt as echo."""
        lesson, between_lessons = divmod(self._frames, LESSON_EVERY)
        self._frames += 1
        if not between_lessons:
            self._causes[lesson % LESSONS_KEPT] = DELAYS @ self._played
            self._effects[lesson % LESSONS_KEPT] = heard if ceiling is None else np.minimum(heard, ceiling)
        if self._frames % FIT_EVERY == 0:
            for _ in range(3):
                self._fit(self._causes[: lesson + 1], self._effects[: lesson + 1])

    def _fit(self, causes: Powers, effects: Powers) -> None:
        """One multiplicative step down the Itakura-Saito distance, which weighs quiet moments as much as loud ones."""
        inverse = 1 / (self._weights @ causes * self._gains + self.noise)
        pulls = np.stack([effects * inverse**2, inverse])
        up, down = np.einsum("ldb,plb->pd", causes, pulls * self._gains) + FAINT
        self._weights = np.maximum(self._weights * up / down, 1e-5 * self._weights.max())

        echoes = self._weights @ causes
        inverse = 1 / (echoes * self._gains + self.noise)
        pulls = np.stack([effects * inverse**2, inverse])
        up, down = (pulls * echoes).sum(axis=1) + FAINT
        self._gains = np.clip(self._gains * (up / down) ** 0.5, 1e-3, 1e3)
        up, down = pulls.sum(axis=1)
        self.noise = np.maximum(self.noise * (up / down) ** 0.5, FAINT)
