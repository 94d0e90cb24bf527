"""The stemmer. It is crude, but gives one stem for "retry", "retries" and "retrying", or "deploy" and "deployment"."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

from voice_agent.text.tokens import GRAMMAR_WORDS, Word

_ENDING = re.compile(r"(?<=...)(ations?|ing|ies|ied|ers?|ed|es|e|s|y)$")
_DERIVATION = re.compile(r"(?<=...)(ment|ion|i[sz]|at)$")
_PLURAL = re.compile(r"(?<=..[^su])s$")
_ADVERB = re.compile(r"(?<=..[^p])ly$")  # not "apply"
_KEPT_WHOLE = ("off", "ready", "very")  # cut, they would equal "of", "read" and "version"


def without_ending(key: str) -> str:
    """The stemmer's first step. The router's head was trained on it: retrain the head if it changes."""
    return re.sub(r"(.)\1$", r"\1", _ENDING.sub("", key))


@lru_cache(maxsize=8192)
def stem(key: str) -> str:
    key = key.removesuffix("'s")
    if not key.isalpha() or key in _KEPT_WHOLE:
        return key
    key = _ADVERB.sub("", _PLURAL.sub("", re.sub(r"(?<=..)ie[sd]$", "y", key)))
    return without_ending(_DERIVATION.sub("", without_ending(key)))


def topic_of(words: Iterable[Word]) -> set[str]:
    """The stems of the words that are more than grammar."""
    return {stem(word.key) for word in words if word.key not in GRAMMAR_WORDS}


def stems_in(words: list[Word]) -> set[str]:
    """Every stem, and each pair of words as one, since "time out" and "timeout" sound the same."""
    pairs = (first.key + second.key for first, second in pairwise(words))
    return {stem(key) for key in (*(word.key for word in words), *pairs)}
