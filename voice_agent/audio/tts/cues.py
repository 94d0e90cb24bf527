"""The cue sounds, each a few struck or blown notes. They differ in pitch, length and contour."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from voice_agent.audio.io.mixer import RAMP
from voice_agent.domain.audio import PLAY_RATE, Samples
from voice_agent.domain.effects import Cue

DECAYS_HEARD = 5  # by then a note is 43 dB down


@dataclass(frozen=True)
class Tone:
    pitch_hz: float
    decay_s: float
    peak: float
    at_s: float = 0
    attack_s: float = 0.002
    bend: float = 1  # the pitch starts at this multiple, and slides home


NOTES = {
    Cue.READY: (Tone(659, 0.06, 0.35), Tone(880, 0.06, 0.35, at_s=0.08), Tone(1319, 0.07, 0.3, at_s=0.16)),
    Cue.POP: (Tone(720, 0.018, 0.45, bend=0.4),),
    Cue.TICK: (Tone(1800, 0.007, 0.35, attack_s=0.0005), Tone(2900, 0.004, 0.12, attack_s=0.0005)),
    Cue.TONE: (Tone(587, 0.06, 0.45, attack_s=0.03), Tone(1174, 0.04, 0.05, attack_s=0.03)),
    Cue.TINK: (Tone(3136, 0.03, 0.22), Tone(4700, 0.015, 0.06)),
    Cue.BOTTLE: (Tone(330, 0.045, 0.55, attack_s=0.012, bend=1.35),),
    Cue.GLASS: (Tone(1568, 0.13, 0.25), Tone(2093, 0.14, 0.22, at_s=0.06), Tone(4327, 0.06, 0.05)),
}


@cache
def cue_sound(cue: Cue) -> Samples:
    """At PLAY_RATE and full cue volume."""
    notes = [_play(note) for note in NOTES[cue]]
    sound = np.zeros(max(map(len, notes)), np.float32)
    for note in notes:
        sound[: len(note)] += note
    return sound


def _play(note: Tone) -> Samples:
    t = np.arange(round(DECAYS_HEARD * note.decay_s * PLAY_RATE)) / PLAY_RATE
    pitch = note.pitch_hz * (1 + (note.bend - 1) * np.exp(-t / note.decay_s))
    loudness = note.peak * (1 - np.exp(-t / note.attack_s)) * np.exp(-t / note.decay_s)
    loudness[-RAMP:] *= np.linspace(1, 0, RAMP)
    wave = loudness * np.sin(2 * np.pi * np.cumsum(pitch) / PLAY_RATE)
    return np.concatenate([np.zeros(round(note.at_s * PLAY_RATE)), wave]).astype(np.float32)
