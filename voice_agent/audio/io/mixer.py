"""The mixer: one sentence and any cues in, blocks of sound out.

It reads no clock and touches no device, so the same code plays through PortAudio, into a file, and in evals. The
process that owns the streams imports it, so it imports nothing slow.
"""

from collections import deque

import numpy as np

from voice_agent.domain import audio
from voice_agent.domain.audio import PLAY_RATE, End, Mark, Order, Samples, Say

BLOCK = PLAY_RATE // 50
DUCKED_GAIN = 0.2
RAMP = PLAY_RATE // 100  # a faster change of volume clicks
SENTENCE_GAP = PLAY_RATE // 5


class Mixer:
    """One thread may give orders while another renders."""

    def __init__(self) -> None:
        self._orders: deque[Order] = deque()
        self._parts: deque[Say | End] = deque()
        self._overlay: Samples = np.zeros(0, np.float32)  # cues, and the fading end of a cut sentence
        self._speech: int | None = None
        self._gap = 0
        self._gain = self._wanted_gain = 1.0

    @property
    def idle(self) -> bool:
        return not (self._orders or self._parts or len(self._overlay) or self._gap)

    def order(self, order: Order) -> None:
        self._orders.append(order)

    def render(self, count: int) -> tuple[Samples, list[Mark]]:
        while self._orders:
            self._apply(self._orders.popleft())
        marks: list[Mark] = []
        block = self._next_speech(count, marks) * self._next_gains(count)
        overlay, self._overlay = self._overlay[:count], self._overlay[count:]
        block[: len(overlay)] += overlay
        return block.clip(-1, 1), marks

    def _apply(self, order: Order) -> None:
        match order:
            case Say() | End():
                self._parts.append(order)
            case audio.Chime(samples):
                self._lay_over(samples)
            case audio.Lower(lowered):
                self._wanted_gain = DUCKED_GAIN if lowered else 1.0
                if self._speech is None:
                    self._gain = self._wanted_gain
            case audio.CutPlayback():
                if self._speech is not None:
                    self._lay_over(self._next_speech(RAMP, []) * np.linspace(self._gain, 0, RAMP, dtype=np.float32))
                self._parts.clear()
                self._speech = None

    def _lay_over(self, samples: Samples) -> None:
        shorter, longer = sorted((self._overlay, samples), key=len)
        self._overlay = longer.copy()
        self._overlay[: len(shorter)] += shorter

    def _next_speech(self, count: int, marks: list[Mark]) -> Samples:
        block = np.zeros(count, np.float32)
        filled = min(self._gap, count)
        self._gap -= filled
        while self._parts and filled < count:
            part = self._parts.popleft()
            if part.speech != self._speech:
                self._speech = part.speech
                marks.append(audio.PlaybackBegan(part.speech))
            if isinstance(part, End):
                self._speech, self._gap = None, SENTENCE_GAP
                marks.append(audio.PlaybackEnded(part.speech))
                break
            now, later = np.split(part.samples, [count - filled])
            block[filled : filled + len(now)] = now
            filled += len(now)
            if len(later):
                self._parts.appendleft(Say(part.speech, later))
        return block

    def _next_gains(self, count: int) -> Samples:
        reach = np.arange(1, count + 1, dtype=np.float32) / RAMP
        gains: Samples = self._gain + np.clip(self._wanted_gain - self._gain, -reach, reach).astype(np.float32)
        self._gain = float(gains[-1])
        return gains
