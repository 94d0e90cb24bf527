"""Whether there were words at all. Whisper writes something for any sound: a sneeze comes out as "Yeah"."""

from collections.abc import Sequence
from dataclasses import dataclass

from voice_agent.audio.hearing.speech import Piece
from voice_agent.audio.hearing.whisper import Decoding


@dataclass(frozen=True, slots=True)
class Transcript:
    text: str
    confident: bool = True


def weigh(decoding: Decoding, pieces: Sequence[Piece]) -> Transcript:
    if decoding.no_speech > 0.6 or not any(map(str.isalnum, decoding.text)):
        return Transcript("")
    return Transcript(decoding.text, confident=decoding.log_probability > -1)
