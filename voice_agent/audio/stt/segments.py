"""Recorded speech. An utterance is cut into segments of up to 10 s, so that recognition keeps up with it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from voice_agent.audio.vad.activity import FRAME, FRAME_S, POSSIBLE_ONSET, level_db
from voice_agent.audio.vad.endpoints import STILL_SPEECH
from voice_agent.domain.audio import Samples
from voice_agent.english.dictation.fragments import join_pieces

MAX_SEGMENT_FRAMES = round(10 / FRAME_S)
CUT_WIDTH_FRAMES = 7
CLEAREST_FRAMES = 4
SURROUNDING_FRAMES = 12
CLOSE_VOICE = 0.9
CLEAN_RANGE_DB = 30


@dataclass(frozen=True, slots=True)
class Transcription:
    text: str
    confident: bool = True


NO_WORDS = Transcription("", confident=False)


class Frame(NamedTuple):
    samples: Samples
    probability: float
    level_db: float


@dataclass(eq=False)
class Segment:
    """A stretch of the input. Two are equal only if they are the same one, so they can key a cache."""

    start: int  # in frames
    samples: Samples
    probabilities: Samples  # of a voice, for each frame
    gap: Samples  # what came just before it, back to the segment before if that was not long
    gap_matters: bool  # a recogniser takes a long, plain silence for the end of a sentence
    heard: Transcription = NO_WORDS  # by the fast recogniser, once it has

    @classmethod
    def of(cls, start: int, frames: Sequence[Frame], gap: Sequence[Frame] = ()) -> "Segment":
        matters = len(gap) <= SURROUNDING_FRAMES or any(frame.probability >= POSSIBLE_ONSET for frame in gap)
        probabilities = np.array([frame.probability for frame in frames], np.float32)
        return cls(start, _audio(frames), probabilities, _audio(gap), matters)

    @property
    def end(self) -> int:
        return self.start + len(self.probabilities)

    @property
    def voiced_s(self) -> float:
        return int(np.count_nonzero(self.probabilities >= STILL_SPEECH)) * FRAME_S

    @property
    def voice(self) -> float:
        """The mean speech probability of its clearest frames."""
        return float(np.sort(self.probabilities)[-CLEAREST_FRAMES:].mean())

    def release_audio(self) -> None:
        self.samples = self.gap = np.zeros(0, np.float32)


Passage = tuple[Segment, ...]  # segments that are transcribed as one


def into_passages(segments: Iterable[Segment]) -> list[Passage]:
    """Pack in order. A further segment changes only the last passage, so the earlier transcripts stay good."""
    passages: list[Passage] = []
    for segment in segments:
        if passages and sum(each.end - each.start for each in (*passages[-1], segment)) <= MAX_SEGMENT_FRAMES:
            passages[-1] += (segment,)
        else:
            passages.append((segment,))
    return passages


def joined(segments: Sequence[Segment]) -> Samples:
    parts = [np.zeros(0, np.float32)]
    for before, segment in zip([None, *segments], segments, strict=False):
        if before and segment.gap_matters and before.end == segment.start - len(segment.gap) // FRAME:
            parts.append(segment.gap)
        parts.append(segment.samples)
    return np.concatenate(parts)


def with_lead_in(passage: Passage) -> Samples:
    """With a little more of what came before: in a reverberant room, a first word starts well before its onset."""
    return np.concatenate([passage[0].gap[-SURROUNDING_FRAMES * FRAME :], joined(passage)])


def is_distant(passage: Passage) -> bool:
    """Reverberation lowers Silero's probability for most voiced frames, and noise hardly does."""
    probabilities = np.concatenate([segment.probabilities for segment in passage])
    voiced = probabilities[probabilities >= STILL_SPEECH]
    return bool(2 * np.count_nonzero(voiced < CLOSE_VOICE) > len(voiced))


def is_noisy(passage: Passage) -> bool:
    """Noise fills the quiet between the syllables."""
    loud, quiet = np.percentile([level_db(frame) for frame in joined(passage).reshape(-1, FRAME)], [90, 10])
    return bool(loud - quiet < CLEAN_RANGE_DB)


def as_one(transcripts: Iterable[Transcription]) -> Transcription:
    spoken = [each for each in transcripts if each.text]
    text = reduce(join_pieces, (each.text for each in spoken), "")
    return Transcription(text, confident=bool(spoken) and all(each.confident for each in spoken))


def best_cut(frames: Sequence[Frame]) -> int:
    """The middle of the clearest pause that is not near the start; failing that, the quietest moment."""
    earliest = len(frames) * 2 // 5
    speechiness = np.array([frame.level_db + 20 * frame.probability for frame in frames[earliest:]])
    around = np.convolve(speechiness, np.hanning(CUT_WIDTH_FRAMES + 2)[1:-1], mode="valid")
    return earliest + int(around.argmin()) + CUT_WIDTH_FRAMES // 2


def _audio(frames: Sequence[Frame]) -> Samples:
    return np.concatenate([np.zeros(0, np.float32), *(frame.samples for frame in frames)])
