"""Matches a name as the recogniser wrote it ("billing a p i") to the real one (`billing-api`)."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from rapidfuzz.distance import Indel

from voice_agent.text.numbers import NUMBERS
from voice_agent.text.sounds import Form, form_of, likeness
from voice_agent.text.tokens import GRAMMAR_WORDS, name_parts, word_set

MAX_NAME_CHARS = 255
CLOSE_ENOUGH = 0.76
LEAST_LIKENESS, LEAST_SPELLING = 0.8, 0.6
TIE = 0.02
PART = 0.86  # what a match with part of a name is worth

# Said around a name or for its punctuation, without being part of it.
_PADDING = word_set("the my our project folder repo repository session agent dash hyphen underscore dot")


def best_matches(spoken: str, names: Iterable[str]) -> list[str]:
    """The closest name, several if they are equally close, or none if nothing is."""
    if len(spoken) > MAX_NAME_CHARS:
        return []
    words = _words(spoken)
    bare = [word for word in words if word not in _PADDING]
    readings = {form_of(reading) for reading in (words, bare, bare[:-1] if bare[-1:] == ["1"] else bare) if reading}
    scores = {name: _score(readings, name[:MAX_NAME_CHARS]) for name in names}
    best = max(scores.values(), default=0.0)
    return [name for name, score in scores.items() if score >= max(CLOSE_ENOUGH, best - TIE)]


def _words(name: str) -> list[str]:
    letters = "".join(char for char in unicodedata.normalize("NFKD", name) if not unicodedata.combining(char))
    return [str(NUMBERS[part]) if NUMBERS.get(part, 20) < 20 else part for part in name_parts(letters)]


def _score(readings: set[Form], name: str) -> float:
    """A whole name beats a part of one: "billing" is `billing` if there is one, and else `billing-api`."""
    scores = (worth * _likeness(reading, form) for worth, form in _forms(name) for reading in readings)
    return max(scores, default=0.0)


def _likeness(spoken: Form, name: Form) -> float:
    """The key merges many sounds and no context backs a bare name, so the spelling must be close too."""
    if Indel.normalized_similarity(spoken.letters, name.letters) < LEAST_SPELLING:
        return 0
    return score if (score := likeness(spoken, name)) >= LEAST_LIKENESS else 0


@lru_cache(maxsize=256)
def _forms(name: str) -> list[tuple[float, Form]]:
    words = _words(name)
    parts = [words[start : start + size] for size in (1, 2, 3) for start in range(len(words) - size + 1)]
    return [(1, form_of(words)), *((PART, form_of(part)) for part in parts if not GRAMMAR_WORDS.issuperset(part))]
