"""Subtracts our echo wave for wave, which leaves a voice that overlaps it unharmed. It needs a few seconds to learn.

A partitioned frequency-domain Kalman filter: each tap moves by how unsure of it we are, against how much else is heard.
"""

import numpy as np

from voice_agent.audio.echo_model import FRAME
from voice_agent.domain.protocols import Samples

PARTITIONS = 90  # of one frame each
FIRST_DOUBT = (0.05 * np.exp(-np.arange(PARTITIONS) / 30)[:, None] * np.ones(FRAME + 1)).astype(np.float32)
DRIFT = 1e-4  # how much of the room may change in a frame
TIDY_EVERY = 4  # frames; keeping the taps causal is the costly step, so the partitions take turns
SMOOTHING = 0.95


class LinearCanceller:
    def __init__(self) -> None:
        self._played = np.zeros(FIRST_DOUBT.shape, np.complex64)  # spectra, newest first
        self._taps = np.zeros_like(self._played)
        self._doubt = FIRST_DOUBT
        self._last_played: Samples = np.zeros(FRAME, np.float32)
        self._other_sound = np.full(FRAME + 1, 1e-3, np.float32)
        self._harm = 0.0
        self._turn = 0

    def subtract(self, heard: Samples, played: Samples) -> Samples:
        self._played = np.vstack([np.fft.rfft(np.concatenate([self._last_played, played])), self._played[:-1]])
        self._last_played = played
        left: Samples = heard - np.fft.irfft((self._taps * self._played).sum(axis=0))[FRAME:]
        self._adapt(left)
        self._harm = SMOOTHING * self._harm + (1 - SMOOTHING) * (1 - float(heard @ heard) / float(left @ left + 1e-9))
        self._harm = max(self._harm, -1)
        if self._harm > 0.25:  # we keep adding sound, so the delay or the volume has jumped
            self._taps, self._doubt, self._harm = np.zeros_like(self._taps), FIRST_DOUBT, 0.0
        return left

    def _adapt(self, left: Samples) -> None:
        error = np.fft.rfft(np.concatenate([np.zeros_like(left), left]))
        power = self._played.real**2 + self._played.imag**2
        self._other_sound = (self._other_sound + np.abs(error) ** 2) / 2
        step = self._doubt / ((self._doubt * power).sum(axis=0) + 2 * self._other_sound + 1e-9)
        self._taps += step * self._played.conj() * error
        self._doubt = self._doubt * (1 - DRIFT - step * power / 2) + DRIFT * np.abs(self._taps) ** 2

        self._turn = (self._turn + 1) % TIDY_EVERY
        turn = slice(self._turn, None, TIDY_EVERY)
        self._taps[turn] = np.fft.rfft(np.fft.irfft(self._taps[turn])[:, :FRAME], 2 * FRAME)
