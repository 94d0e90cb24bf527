"""Subtracts our echo wave for wave, which leaves a voice that overlaps it unharmed. It needs a few seconds to learn.

A partitioned frequency-domain Kalman filter: each tap's step is its variance over the power of the error.
"""

import numpy as np

from voice_agent.audio.echo.model import FRAME
from voice_agent.domain.audio import Samples

PARTITIONS = 90  # of one frame each
FIRST_VARIANCE = (0.05 * np.exp(-np.arange(PARTITIONS) / 30)[:, None] * np.ones(FRAME + 1)).astype(np.float32)
DRIFT = 1e-4  # how much of the room may change in a frame
CONSTRAIN_EVERY = 4  # frames; keeping the taps causal is the costly step, so the partitions take turns
SMOOTHING = 0.9
MATCH = 0.7  # correlation
LONGEST_JUMP = 24 * FRAME
COMPARED = 16 * FRAME
HISTORY = PARTITIONS * FRAME + LONGEST_JUMP + COMPARED
LOOK_EVERY, FRAMES_BEFORE_FORGETTING = 10, 50
QUIET = 0.01  # a smoothed energy


class LinearCanceller:
    def __init__(self) -> None:
        self.jumped = 0  # samples by which the delay has changed in all
        self._played = np.zeros(FIRST_VARIANCE.shape, np.complex64)  # spectra, newest first
        self._taps = np.zeros_like(self._played)
        self._variance = FIRST_VARIANCE
        self._history = np.zeros((2, HISTORY), np.float32)  # played, and heard
        self._other_sound = np.full(FRAME + 1, 1e-3, np.float32)
        self._energies = np.zeros(2)  # heard, and left
        self._frames = self._harmful_for = 0

    def subtract(self, heard: Samples, played: Samples) -> Samples:
        self._frames += 1
        self._history = np.hstack([self._history[:, FRAME:], [played, heard]])
        self._played = np.vstack([np.fft.rfft(self._history[0, -2 * FRAME :]), self._played[:-1]])
        left = (heard - np.fft.irfft((self._taps * self._played).sum(axis=0))[FRAME:]).astype(np.float32)
        self._energies = SMOOTHING * self._energies + [heard @ heard, left @ left]
        before, after = self._energies
        self._harmful_for = self._harmful_for + 1 if after > 1.1 * before + QUIET else 0
        if not self._harmful_for:
            self._adapt(left)
        elif self._harmful_for > FRAMES_BEFORE_FORGETTING:  # the filter keeps adding energy, so the room has changed
            self._taps, self._variance = np.zeros_like(self._taps), FIRST_VARIANCE
        if after > before / 2 + QUIET and self._frames % LOOK_EVERY == 0:
            self._follow_the_delay()
        return left

    def _follow_the_delay(self) -> None:
        """After a stop or an underrun, a stream has a new delay but the same room response, so shift the taps."""
        response = np.fft.irfft(self._taps)[:, :FRAME].ravel()
        played, heard = np.diff(self._history, prepend=np.float32(0))  # low notes match at every period of the voice
        size = 1 << (HISTORY + LONGEST_JUMP).bit_length()
        echo = np.fft.irfft(np.fft.rfft(played, size) * np.fft.rfft(response, size))
        around, heard = echo[HISTORY - COMPARED - LONGEST_JUMP : HISTORY + LONGEST_JUMP], heard[-COMPARED:]
        products = np.fft.irfft(np.fft.rfft(around) * np.fft.rfft(heard, len(around)).conj())[: 2 * LONGEST_JUMP]
        energy = np.cumsum(np.square(around, dtype=float))
        match = products / np.sqrt((energy[COMPARED:] - energy[:-COMPARED] + 1e-6) * (heard @ heard + 1e-6))
        if match.max() > max(MATCH, match[LONGEST_JUMP] + MATCH / 2):
            jump = LONGEST_JUMP - int(match.argmax())
            self.jumped += jump
            moved = np.pad(response, LONGEST_JUMP)[LONGEST_JUMP - jump :][: len(response)]
            self._taps[:] = np.fft.rfft(moved.reshape(-1, FRAME), 2 * FRAME)
            self._variance = np.roll(self._variance, round(jump / FRAME), axis=0)
            self._energies[1] = 0

    def _adapt(self, left: Samples) -> None:
        error = np.fft.rfft(np.concatenate([np.zeros_like(left), left]))
        power = self._played.real**2 + self._played.imag**2
        self._other_sound = (self._other_sound + np.abs(error) ** 2) / 2
        step = self._variance / ((self._variance * power).sum(axis=0) + 2 * self._other_sound + 1e-9)
        self._taps += step * self._played.conj() * error
        self._variance = self._variance * (1 - DRIFT - step * power / 2) + DRIFT * np.abs(self._taps) ** 2

        turn = slice(self._frames % CONSTRAIN_EVERY, None, CONSTRAIN_EVERY)
        self._taps[turn] = np.fft.rfft(np.fft.irfft(self._taps[turn])[:, :FRAME], 2 * FRAME)
