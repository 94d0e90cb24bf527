"""Telling a dead stream from a quiet one. Pure: the caller supplies the time."""

from collections import deque

import numpy as np

from voice_agent.domain.audio import Samples

STALL_S = 3
DEAD_AFTER_S = 3  # of zeros, from a microphone that should hiss. Earbuds take 2 s to wake
GATED_AFTER_S = 10  # of zeros, from one that gives zeros between sounds anyway
FIRST_RETRY_S, LAST_RETRY_S = 2, 300
HISS_BLOCKS, HISS_SPREAD = 50, 4  # this many blocks in a row within this factor of loudness are a noise floor


class Retries:
    """Each wait is twice the last, so that a device that stays broken costs next to nothing."""

    def __init__(self) -> None:
        self.count = 0
        self._last_at = 0.0

    def due(self, now: float) -> bool:
        wait_s: float = min(FIRST_RETRY_S * 2 ** min(self.count, 10), LAST_RETRY_S)
        return not self.count or now - self._last_at >= wait_s

    def tried(self, now: float) -> None:
        self.count, self._last_at = self.count + 1, now


class MicrophoneHealth:
    """One microphone's, across reopenings.

    A real microphone never gives exact zeros for long, but a virtual or noise-gated one does whenever it is quiet.
    """

    def __init__(self, virtual: bool, now: float) -> None:
        self.has_sounded = False
        self.retries = Retries()
        self._virtual = virtual
        self._hisses = False
        self._peaks: deque[float] = deque(maxlen=HISS_BLOCKS)
        self._block_at = self._sound_at = now

    def heard(self, samples: Samples, now: float) -> bool:
        """Whether there was any signal."""
        self._block_at = now
        if not self._hisses:
            self._peaks.append(float(np.abs(samples).max()))
            self._hisses = len(self._peaks) == HISS_BLOCKS and max(self._peaks) < HISS_SPREAD * min(self._peaks)
        if not samples.any():
            return False
        self.has_sounded, self._sound_at, self.retries.count = True, now, 0
        return True

    def stalled(self, now: float) -> bool:
        return now - self._block_at > STALL_S

    def dead(self, now: float) -> bool:
        should_hiss = self._hisses or not (self._virtual or self.has_sounded)
        return self.stalled(now) or (should_hiss and now - self._sound_at > DEAD_AFTER_S)

    def wants_reopening(self, now: float) -> bool:
        if self.dead(now):
            return self.retries.due(now)
        return self.has_sounded and now - self._sound_at > GATED_AFTER_S + self.retries.count * LAST_RETRY_S

    def reopened(self, now: float) -> None:
        self._block_at = now
        self.retries.tried(now)


class OutputHealth:
    """An output stream may rest while idle, so it has stalled only if it has orders left to play."""

    def __init__(self) -> None:
        self._owed_since: float | None = None

    def ordered(self, now: float) -> None:
        self._owed_since = self._owed_since or now

    def played(self, now: float, *, idle: bool) -> None:
        self._owed_since = None if idle else now

    def stalled(self, now: float) -> bool:
        return self._owed_since is not None and now - self._owed_since > STALL_S
