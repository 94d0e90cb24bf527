"""Matches a name as the recogniser wrote it ("billing a p i") to the real one (`billing-api`)."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from jellyfish import metaphone
from rapidfuzz.distance import Indel

from voice_agent.text.numbers import SMALL_NUMBERS

MAX_NAME_CHARS = 255
CLOSE_ENOUGH = 0.76
TIE = 0.02

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")
_DIGITS = {word: str(value) for value, word in enumerate(SMALL_NUMBERS)}
# Said around a name or for its punctuation, without being part of it.
_PADDING = frozenset(
    {"the", "my", "our", "project", "folder", "repo", "repository", "session", "agent", "dash", "hyphen", "underscore",
     "dot"}
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class _Form:
    letters: str
    sound: str
    digits: str


def best_matches(spoken: str, names: Iterable[str]) -> list[str]:
    """The closest name, several if they are equally close, or none if nothing is."""
    if len(spoken) > MAX_NAME_CHARS:
        return []
    words = _words(spoken)
    bare = [word for word in words if word not in _PADDING]
    readings = {_form(reading) for reading in (words, bare, bare[:-1] if bare[-1:] == ["one"] else bare) if reading}
    scores = {name: _score(readings, _words(name[:MAX_NAME_CHARS])) for name in names}
    best = max(scores.values(), default=0.0)
    return [name for name, score in scores.items() if score >= max(CLOSE_ENOUGH, best - TIE)]


def _words(name: str) -> list[str]:
    letters = "".join(char for char in unicodedata.normalize("NFKD", name) if not unicodedata.combining(char))
    return [word.lower() for word in _WORD.findall(letters.replace("'", ""))]


def _form(words: list[str]) -> _Form:
    letters = "".join(_DIGITS.get(word, word) for word in words)
    return _Form(letters, metaphone(letters), "".join(filter(str.isdigit, letters)))


def _score(readings: set[_Form], words: list[str]) -> float:
    """A whole name beats a part of one: "billing" is `billing` if there is one, and else `billing-api`."""
    whole = _form(words)
    parts = [_form(words[start : start + size]) for size in (1, 2, 3) for start in range(len(words) - size + 1)]
    return max(
        (
            max([_likeness(reading, whole), *(0.86 * _likeness(reading, part) for part in parts)])
            for reading in readings
        ),
        default=0.0,
    )


def _likeness(spoken: _Form, name: _Form) -> float:
    if spoken.letters == name.letters:
        return 1.0
    if spoken.digits and spoken.digits != name.digits:
        return 0.0
    spelling = Indel.normalized_similarity(spoken.letters, name.letters)
    if spoken.sound == name.sound and spelling >= 0.5:
        # Metaphone drops vowels, so two consonants say little: "shop" is not "sheep".
        return 0.88 + 0.08 * spelling if len(name.sound) > 2 else 0.45 + 0.5 * spelling
    return 0.95 * (spelling + Indel.normalized_similarity(spoken.sound, name.sound)) / 2
