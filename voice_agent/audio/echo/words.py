"""Which words we were playing when. Positions count samples of the microphone."""

import re
from collections import deque
from dataclasses import dataclass

from rapidfuzz import fuzz

from voice_agent.domain.audio import SAMPLE_RATE

SAMPLES_PER_LETTER = SAMPLE_RATE // 13  # places the words of a sentence that has not reached its end
SENTENCES_KEPT = 16
SAME_WORDS = 80  # percent; recognisers mishear an echo a little


@dataclass
class PlayedSentence:
    letters: str
    start: int
    end: int | None = None
    whole: bool = False

    def between(self, start: int, end: int) -> str:
        """Roughly the part that was playing then."""
        last = end if self.end is None else min(end, self.end)
        if last <= max(start, self.start):
            return ""
        pace = (self.end - self.start) / len(self.letters) if self.whole and self.end else SAMPLES_PER_LETTER
        first_letter, last_letter = max(0, start - self.start) / pace, (last - self.start) / pace
        return self.letters[int(first_letter * 0.75) : int(last_letter * 1.35) + 1]  # nobody speaks evenly


class SpokenWords:
    def __init__(self) -> None:
        self._sentences: deque[PlayedSentence] = deque(maxlen=SENTENCES_KEPT)

    def began(self, text: str, position: int) -> None:
        self.ended(position, whole=False)
        if letters := _letters(text):
            self._sentences.append(PlayedSentence(letters, position))

    def ended(self, position: int, *, whole: bool) -> None:
        if self._sentences and (last := self._sentences[-1]).end is None:
            last.end, last.whole = position, whole

    def include(self, text: str, start: int, end: int) -> bool:
        """Whether all of `text` is among the words that played in this span."""
        heard, ours = _letters(text), "".join(sentence.between(start, end) for sentence in list(self._sentences))
        similarity = fuzz.partial_ratio if len(heard) <= len(ours) else fuzz.ratio
        return bool(heard) and similarity(heard, ours) >= SAME_WORDS

    def share_of(self, start: int, end: int) -> float:
        """How much of this span we were speaking for."""
        spans = ((each.start, end if each.end is None else each.end) for each in list(self._sentences))
        return sum(max(0, min(end, last) - max(start, first)) for first, last in spans) / max(1, end - start)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())
