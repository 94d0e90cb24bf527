"""Whether what we play reaches the microphone at all. With earbuds it does not, and speech must then be left alone."""

import numpy as np
from numpy.typing import NDArray

from voice_agent.domain.audio import SAMPLE_RATE, Samples

Phases = NDArray[np.complex128]

TAPER = np.hanning(512)
VOICE_BINS = slice(10, 150)
LONGEST_DELAY = int(0.6 * SAMPLE_RATE)
WINDOW = SAMPLE_RATE  # of the microphone, compared with what was played
CHECK_EVERY, CHECK_FOUND_EVERY = SAMPLE_RATE // 10, SAMPLE_RATE // 2
LEVEL_FRAME = SAMPLE_RATE // 50
SAME_SOUND = 1.75  # the likeness of an echo is above this, and that of any other voice below
AUDIBLE = 0.01  # root mean square
INAUDIBLE_ECHO = 10 ** (-45 / 20)
ABOVE_NOISE = 3  # times the quietest level
CHECKS_TO_DOUBT, CHECKS_TO_FORGET = 6, 16  # in a row without a likeness, for an echo that was suspected, or found


class EchoPath:
    def __init__(self, suspected: bool) -> None:
        self.suspected = suspected  # neither found nor ruled out
        self.found = False
        self._misses = 0

    def check(self, heard: Samples, played: Samples) -> None:
        """Call regularly with the latest WINDOW that was heard, and LONGEST_DELAY more of what was played."""
        due = _levels(played[LONGEST_DELAY:-LONGEST_DELAY])  # any echo of this lies wholly in the window
        if np.count_nonzero(_levels(played) > AUDIBLE) > 3 and likeness(heard, played) > SAME_SOUND:
            self.suspected, self.found, self._misses = False, True, 0
        elif due.max() > AUDIBLE:
            self._misses += int(np.median(due) > AUDIBLE)  # speech, that is: a cue is too plain to recognise
            levels = _levels(heard)
            unmoved = levels.max() <= max(INAUDIBLE_ECHO * due.max(), 1.5 * levels.min())
            self.suspected = self.suspected and self._misses < CHECKS_TO_DOUBT and not unmoved
            self.found = self.found and self._misses < CHECKS_TO_FORGET


def ends_above_noise(heard: Samples) -> bool:
    """Whether this ends in something more than the room's own noise."""
    levels = _levels(heard)
    return bool(levels[-2:].max() > ABOVE_NOISE * np.median(levels) + 1e-4)


def likeness(heard: Samples, played: Samples) -> float:
    """How steadily the phases of `heard` follow those of some stretch of the longer `played`. About 1.2 by chance.

    Loudness, tone and the room do not matter, and the same words spoken again do not match.
    """
    ours, theirs = _phases(played), _phases(heard)
    size, delays = 1 << len(ours).bit_length(), len(ours) - len(theirs) + 1

    def sum_of_products(a: Phases, b: Phases) -> Phases:
        return np.fft.ifft(np.fft.fft(a, size, axis=0) * np.fft.fft(b, size, axis=0).conj(), axis=0)[:delays]

    agreement = np.abs(sum_of_products(ours, theirs)) ** 2
    chance = sum_of_products(*(np.square(np.abs(phases[:, :1])).astype(complex) for phases in (ours, theirs))).real
    return float((agreement.mean(axis=1) / (chance[:, 0] + 1)).max())


def _phases(samples: Samples) -> Phases:
    frames = np.lib.stride_tricks.sliding_window_view(samples, len(TAPER))[:: len(TAPER) // 2]
    spectra = np.fft.rfft(frames * TAPER)[:, VOICE_BINS]
    phases: Phases = spectra / (np.abs(spectra) + 1e-7)
    return phases


def _levels(samples: Samples) -> Samples:
    levels: Samples = samples[len(samples) % LEVEL_FRAME :].reshape(-1, LEVEL_FRAME).std(axis=1)
    return levels
