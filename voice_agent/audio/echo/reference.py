"""What was played, at the microphone's rate and in step with it."""

import threading

import numpy as np

from voice_agent.domain.audio import PLAY_RATE, SAMPLE_RATE, Samples

STEP = PLAY_RATE // SAMPLE_RATE
# A short filter of our own, because a resampler holds sound back, and the reference must come before its echo.
LOW_PASS = (np.sinc(np.arange(-24, 25) * 0.9 / STEP) * np.hamming(49) * 0.9 / STEP).astype(np.float32)
LONGEST_WAIT = SAMPLE_RATE // 2
SLACK = SAMPLE_RATE // 50


class Reference:
    """The two streams arrive in blocks of their own. Played sound waits here only as long as that requires."""

    def __init__(self) -> None:
        self._edge: Samples = np.zeros(len(LOW_PASS) - 1, np.float32)
        self._waiting: Samples = np.zeros(0, np.float32)
        self._least_left, self._taken = LONGEST_WAIT, 0
        self._lock = threading.Lock()

    def add(self, samples: Samples, silence: int) -> None:
        """At PLAY_RATE, in whole blocks."""
        parts = [np.zeros(silence // STEP, np.float32)]
        if len(samples):
            joined = np.concatenate([self._edge, samples])
            self._edge = joined[len(samples) :]
            parts.insert(0, np.convolve(joined, LOW_PASS, "valid")[::STEP])
        with self._lock:
            self._waiting = np.concatenate([self._waiting, *parts])[-LONGEST_WAIT:]

    def take(self, count: int) -> Samples:
        played = np.zeros(count, np.float32)
        with self._lock:
            if len(ready := self._waiting[:count]):
                played[: len(ready)] = ready
                self._waiting = self._waiting[count:]
            self._least_left, self._taken = min(self._least_left, len(self._waiting)), self._taken + count
            if self._taken >= SAMPLE_RATE:
                if self._least_left > SLACK:  # the microphone started late, or its clock is slower
                    self._waiting = self._waiting[self._least_left :]
                self._least_left, self._taken = LONGEST_WAIT, 0
        return played
