"""Words from speech: a short window first, checked, with Whisper's full window behind it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from voice_agent.audio.hearing.evidence import Transcript, weigh
from voice_agent.audio.hearing.lane import Checkpoint
from voice_agent.audio.hearing.speech import Piece, joined
from voice_agent.audio.hearing.whisper import FULL_WINDOW_S, Decoding, Whisper
from voice_agent.domain.protocols import SAMPLE_RATE


@dataclass(frozen=True)
class Effort:
    margin_s: float
    beams: int


QUICK = Effort(margin_s=1.5, beams=1)
CAREFUL = Effort(margin_s=2, beams=1)
GUESS_MARGIN_S = 0.5


def recognise(
    whisper: Whisper, effort: Effort, pieces: Sequence[Piece], checkpoint: Checkpoint, context: str = ""
) -> Transcript:
    samples = joined(pieces)
    seconds = len(samples) / SAMPLE_RATE
    encoding = whisper.encode(samples, effort.margin_s)
    checkpoint()
    decoding = whisper.decode(encoding, seconds, effort.beams, context)
    if is_flawed(decoding, sum(piece.voiced_s for piece in pieces)):
        checkpoint()
        decoding = whisper.decode(whisper.encode(samples, FULL_WINDOW_S), seconds, effort.beams)
    return weigh(decoding, pieces)


def is_flawed(decoding: Decoding, voiced_s: float) -> bool:
    words = re.findall(r"[\w']+", decoding.text)
    return decoding.ran_out or len(words) < voiced_s - 2


def guess(whisper: Whisper, piece: Piece, checkpoint: Checkpoint) -> str:
    """The cheapest pass, with no second try."""
    encoding = whisper.encode(piece.samples, GUESS_MARGIN_S)
    checkpoint()
    decoding = whisper.decode(encoding, len(piece.samples) / SAMPLE_RATE)
    return "" if decoding.ran_out else weigh(decoding, [piece]).text
