"""What the head is shown of an utterance: its meaning, its wording, and how it sits with the conversation.

Training uses this same code, so any change here needs `python -m models.router.train`.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile, pairwise

import numpy as np

from voice_agent.domain.intents import Asking, Context
from voice_agent.language.fragments import broke_off
from voice_agent.language.held import stems
from voice_agent.language.phrases.vocabulary import NUMBERS
from voice_agent.language.phrases.words import READ_CHARACTERS, read_words
from voice_agent.routing.encoder import Vectors

_MEANING_SCALE, _OPENING_SCALE = 6, 4  # against the other features, which are about 1
_WARM_UPS = frozenset(["okay", "so", "oh", "well", "all", "right", "like", "hey", "and", "yeah", "please"])
_ASKING_WORDS = frozenset(["what", "why", "how", "which", "where", "when", "who", "is", "are", "does", "do", "should"])


@dataclass(frozen=True, slots=True)
class Features:
    numbers: Vectors
    terms: frozenset[str]


def describe(text: str, context: Context, encode: Callable[[str], Vectors]) -> Features:
    # Case and punctuation are left out of the meaning, since recognisers and typists differ in both.
    words = read_words(text).words
    core = tuple(dropwhile(_WARM_UPS.__contains__, words)) or words
    tokens = encode(" ".join(core))
    meaning, opening = _unit(tokens.mean(axis=0)), _unit(tokens[1:3].mean(axis=0))
    drafted = stems(context.draft[-4 * READ_CHARACTERS :])
    setting = [*_shape(text, core), *_circumstances(core, context, drafted), *_nearness(tokens, context, encode)]
    numbers = np.concatenate([meaning * _MEANING_SCALE, opening * _OPENING_SCALE, setting, [1]], dtype=np.float32)
    return Features(numbers, frozenset(_terms(words, core, drafted)))


def _unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled


def _shape(text: str, words: Sequence[str]) -> list[float]:
    ending = text.rstrip()[-1:]
    return [ending == "?", ending == ".", len(words) <= 2, len(words) <= 4, min(len(words), 24) / 12]


def _circumstances(words: Sequence[str], context: Context, drafted: set[str]) -> list[float]:
    said = stems(" ".join(words))
    previous = context.previous[-READ_CHARACTERS:]
    return [
        bool(context.draft),
        bool(context.last_answer),
        context.asking is Asking.SEND,
        context.asking not in (None, Asking.SEND),
        bool(previous) and broke_off(previous),
        not _ASKING_WORDS.isdisjoint(read_words(previous).words[:1]),
        bool(said & drafted),
        len(said & drafted) / (len(said) or 1),
        bool(said & stems(f"{previous} {context.last_answer[:READ_CHARACTERS]}")),
    ]


def _nearness(tokens: Vectors, context: Context, encode: Callable[[str], Vectors]) -> list[float]:
    """How close the utterance is to the topic, as a whole and at its closest word."""
    topic = " ".join(read_words(context.last_answer).words[:16] + read_words(context.draft[-200:]).words)
    if not topic:
        return [0, 0]
    others = encode(topic)
    whole = _unit(tokens.mean(axis=0)) @ _unit(others.mean(axis=0))
    closest = (_unit(tokens[1:-1]) @ _unit(others[1:-1]).T).max(initial=0)
    return [2 * float(whole), 2 * float(closest)]


def _terms(words: Sequence[str], core: Sequence[str], drafted: set[str]) -> Iterator[str]:
    """Words and pairs, as said and again with numbers and the draft's own words blanked: "make it #", "drop the @"."""
    blanked = ["#" if word in NUMBERS or word[0].isdigit() else "@" if stems(word) & drafted else word for word in core]
    yield from words
    for sequence in (core, blanked):
        marked = ["^", *sequence, "$"]
        yield from map(" ".join, pairwise(marked))
        yield from map(" ".join, zip(marked, marked[1:], marked[2:], strict=False))
