"""How much each frame sounds like a voice. webrtcvad is the gate that keeps a quiet room cheap; Silero confirms."""

import math
from collections import deque

import numpy as np
import webrtcvad
from faster_whisper.vad import get_vad_model

from voice_agent.audio.io.recordings import to_pcm
from voice_agent.domain.audio import SAMPLE_RATE, Samples

FRAME = 512  # samples; the only length that Silero takes
FRAME_S = FRAME / SAMPLE_RATE
SILERO_CONTEXT = 64
GATE_FRAME = 480  # the longest that webrtcvad takes
GATE_STRICTNESS = 1
GATE_OPEN_FRAMES = 16
WARM_UP_FRAMES = 10
STALE_AFTER_FRAMES = 32  # with no hint of a voice
POSSIBLE_ONSET = 0.15
# Silero misses much of a faint voice across a room, so quiet input is amplified for it.
TARGET_LEVEL_DB = -25
MAX_GAIN_DB = 18
GAIN_RECOVERY_DB = 0.1  # a frame


class VoiceActivity:
    def __init__(self) -> None:
        self._gate = webrtcvad.Vad(GATE_STRICTNESS)
        self._silero = get_vad_model().session
        self._recent = deque([np.zeros(FRAME, np.float32)] * (WARM_UP_FRAMES + 1), maxlen=WARM_UP_FRAMES + 1)
        self._open_for = 0
        self._quiet_for = 0
        self._gain_db: float = MAX_GAIN_DB
        self._lstm: dict[str, Samples] = {}

    def probability(self, frame: Samples, level_db: float) -> float:
        self._gain_db = max(0, min(self._gain_db + GAIN_RECOVERY_DB, MAX_GAIN_DB, TARGET_LEVEL_DB - level_db))
        self._recent.append(frame * np.float32(10 ** (self._gain_db / 20)))
        was_open = self._open_for > 0
        if self._gate.is_speech(to_pcm(frame[-GATE_FRAME:]), SAMPLE_RATE):
            self._open_for = GATE_OPEN_FRAMES
        elif was_open:
            self._open_for -= 1
        else:
            return 0.0
        # Recurrent state from an earlier voice makes Silero miss the next, so it is reset and run on recent frames.
        afresh = not was_open or self._quiet_for >= STALE_AFTER_FRAMES
        if afresh:
            self._lstm = {name: np.zeros((1, 1, 128), np.float32) for name in "hc"}
        probability = self._confirm(frames=WARM_UP_FRAMES if afresh else 1)
        self._quiet_for = 0 if afresh or probability >= POSSIBLE_ONSET else self._quiet_for + 1
        if probability > 0.5:
            self._open_for = GATE_OPEN_FRAMES
        return probability

    def _confirm(self, frames: int) -> float:
        recent = np.stack(list(self._recent)[-frames - 1 :])
        batch = np.concatenate([recent[:-1, -SILERO_CONTEXT:], recent[1:]], axis=1)
        probabilities, self._lstm["h"], self._lstm["c"] = self._silero.run(None, {"input": batch, **self._lstm})
        return float(probabilities.flat[-1])


def level_db(samples: Samples) -> float:
    """Loudness below full scale, whatever the microphone's constant offset."""
    centred = samples - samples.sum() / len(samples)
    return 10 * math.log10(float(centred @ centred) / len(samples) + 1e-10)
