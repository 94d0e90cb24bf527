"""Telling a misheard term ("red is" for Redis) from a change of mind."""

import re

from jellyfish import metaphone
from rapidfuzz.distance import Levenshtein

from voice_agent.english.edits.categories import PRODUCTS, thing_called
from voice_agent.english.edits.draft import EditableText
from voice_agent.text.tokens import Span, looks_like_code, stem

_MOST_WORDS = 3
_SHORTEST_FINDABLE = 5  # letters; a shorter term sounds like too many words
_LEAST_SHARED_SOUND = 0.75
_LEAST_SHARED_SPELLING = 0.4
_ONE_SOUND = str.maketrans("BVGZJ", "PFKSX")


def sounds_alike(heard: str, written: str) -> bool:
    first, second = _letters(heard), _letters(written)
    if min(len(first), len(second)) < 3 or re.findall(r"\d+", heard) != re.findall(r"\d+", written):
        return False
    return (
        Levenshtein.normalized_similarity(first, second) >= _LEAST_SHARED_SPELLING
        and Levenshtein.normalized_similarity(_sound(first), _sound(second)) >= _LEAST_SHARED_SOUND
    )


def is_mishearing(heard: str, written: str) -> bool:
    """Only a term is worth learning, and only from words that were not a term themselves."""
    thing = thing_called(written)
    is_term = thing.kind in PRODUCTS if thing else looks_like_code(written) or written[:1].isupper()
    same_word = stem(heard.lower()) == stem(written.lower())
    return (
        is_term
        and not same_word
        and not (thing_called(heard) or looks_like_code(heard))
        and len(written.split()) <= _MOST_WORDS
        and sounds_alike(heard, written)
    )


def misheard_as(draft: EditableText, written: str) -> list[Span]:
    """The runs of words that sound just like a term, keeping the closest where they overlap."""
    letters = _letters(written)
    sound = _sound(letters)
    if len(letters) < _SHORTEST_FINDABLE:
        return []
    found: list[tuple[int, Span]] = []
    for index, first in enumerate(draft.words):
        if _sound(first.key[:3])[:1] != sound[:1]:
            continue
        for last in draft.words[index : index + _MOST_WORDS]:
            span = Span(first.start, last.end)
            heard = span.of(draft.text)
            if _sound(_letters(heard)) == sound and is_mishearing(heard, written):
                distance = Levenshtein.distance(_letters(heard), letters)
                if not found or found[-1][1].end <= span.start:
                    found.append((distance, span))
                elif distance < found[-1][0]:
                    found[-1] = (distance, span)
    return [span for _, span in found]


def _letters(text: str) -> str:
    return re.sub("[^a-z]", "", text.lower())


def _sound(letters: str) -> str:
    return re.sub(r"(.)\1+", r"\1", re.sub(r"\A[EIOU]", "A", metaphone(letters)).translate(_ONE_SOUND))
