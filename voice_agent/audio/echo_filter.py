"""Takes a loudspeaker's echo out of the microphone, a frame at a time, and says what each frame held."""

from collections import deque
from enum import IntEnum

import numpy as np
from pywebrtc_audio import EchoCanceller

from voice_agent.audio.echo_model import FRAME, EchoModel, band_powers
from voice_agent.audio.echo_path import AUDIBLE
from voice_agent.domain.protocols import SAMPLE_RATE, Samples

LOUDER = 4  # than expected, in power: someone else is making a sound
BANDS_LOUDER, FRAMES_LOUDER = 4, 3  # a cue's pure note or one unlucky moment can be louder in fewer
HOLD_FRAMES = 25  # the quiet parts of a word hide under the echo
FRAMES_TO_LEARN = 60  # of our speech; until then, every sound may be echo
RESIDUE_GAIN = 0.02


class Held(IntEnum):
    NO_ECHO = 0
    ECHO = 1
    ECHO_AND_MORE = 2


class EchoFilter:
    def __init__(self) -> None:
        self._canceller = EchoCanceller(SAMPLE_RATE)
        self._model = EchoModel()
        self._frames_played = 0
        self._louder: deque[bool] = deque([False], maxlen=FRAMES_LOUDER)
        self._hold = 0
        self._gain = 1.0

    def filter(self, heard: Samples, played: Samples) -> tuple[Samples, Held]:
        """Each is a window for the spectrum, which ends with the new frame."""
        cancelled = self._canceller.process(heard[-FRAME:], played[-FRAME:])
        held = self._judge(heard, played)
        before, self._gain = self._gain, RESIDUE_GAIN if held is Held.ECHO else 1.0
        gain = self._gain if before == self._gain else np.linspace(before, self._gain, FRAME, dtype=np.float32)
        return cancelled * gain, held

    def _judge(self, heard: Samples, played: Samples) -> Held:
        powers, echo = band_powers(heard), self._model.expect(band_powers(played))
        ceiling = LOUDER * (echo + self._model.noise)
        self._frames_played += float(played[-FRAME:].std()) > AUDIBLE
        learning = self._frames_played < FRAMES_TO_LEARN
        self._model.learn(powers, None if learning else ceiling)
        self._louder.append(np.count_nonzero(powers > ceiling) >= BANDS_LOUDER and not learning)
        self._hold = HOLD_FRAMES if all(self._louder) else max(0, self._hold - 1)
        if not (echo > self._model.noise).any():
            return Held.NO_ECHO
        return Held.ECHO_AND_MORE if self._hold else Held.ECHO
