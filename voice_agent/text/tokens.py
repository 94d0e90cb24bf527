"""Text as words and sentences that know where they are, for comparing, editing and speaking it."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from voice_agent.text.numbers import NUMBER, in_digits


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


ARTICLES = word_set("a an the")
PREPOSITIONS = word_set("to of in on at by for with from into onto as about over under via per through inside using")
NEGATIONS = word_set("not no never without avoid neither nor none nothing cannot dont")
GRAMMAR = (
    ARTICLES
    | PREPOSITIONS
    | word_set(
        "and or but so then also too that this these those it its it's they them their there there's that's i i'm i'd "
        "i'll i've me my we we're we'll we'd we've us our you you're you'll your is are was were be been being am do "
        "does did have has had will would should shall can could must may might let let's please just some any which "
        "what where who how here than"
    )
)

_WORD = re.compile(rf"(?P<number>{NUMBER})|/?\w+(?:[./'’]\w+)*+(?:\+\+|#)?|%", re.IGNORECASE)
_BOUNDARY = re.compile(r"(?<=[.!?…])[\"'”’)]{0,3}(?=\s)|\n")
_ABBREVIATION = re.compile(r"(?:^|[\s(])(?:e\.g|i\.e|vs|cf|mrs?|dr|prof|approx|fig|incl)\.$", re.I)
_SOMETIMES_FINAL = re.compile(r"(?:^|[\s(])(?:etc|inc|ltd|no|min|sec|[ap]\.m|u\.s)\.$|\.\.$|…$", re.I)
_INITIAL = re.compile(r"(?:^|(?:[A-Z]\.|by|from) )[A-Z]\.$|^\s*\d{1,2}\.$|\bMs\.$")
_SUFFIXES = ("ization", "isation", "ation", "ment", "ing", "ion", "ed", "er", "ly", "ize", "ise", "ate", "e")


class Word(NamedTuple):
    key: str  # lower case, and a number in digits
    start: int
    end: int

    @property
    def is_number(self) -> bool:
        return self.key[0].isdigit()

    @property
    def negates(self) -> bool:
        return self.key in NEGATIONS or self.key.endswith("n't")


class Span(NamedTuple):
    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]


def words_of(text: str, within: Span | None = None) -> list[Word]:
    return [
        Word(in_digits(match[0]) if match["number"] else match[0].lower().replace("’", "'"), *match.span())
        for match in _WORD.finditer(text, *(within or (0, len(text))))
    ]


def sentences_of(text: str) -> Iterator[Span]:
    start = 0
    for boundary in [*_BOUNDARY.finditer(text), None]:
        end = boundary.end() if boundary else len(text)
        if boundary is None or boundary[0] == "\n" or _ends_sentence(text, start, boundary):
            if (piece := text[start:end]).strip():
                yield Span(end - len(piece.lstrip()), start + len(piece.rstrip()))
            start = end


def whole_sentences(text: str) -> Iterator[str]:
    return (span.of(text) for span in sentences_of(text))


def _ends_sentence(text: str, start: int, boundary: re.Match[str]) -> bool:
    before = text[max(start, boundary.start() - 12) : boundary.start()].lstrip()
    if _ABBREVIATION.search(before) or _INITIAL.search(before):
        return False
    return text[boundary.end() : boundary.end() + 3].lstrip()[:1].isupper() or not _SOMETIMES_FINAL.search(before)


@lru_cache(maxsize=8192)
def stem(key: str) -> str:
    """Crude, but the same for "retry", "retries" and "retrying", or "log", "logs" and "logging"."""
    key = key.removesuffix("'s")
    if not key.isalpha():
        return key
    key = re.sub(r"(?<=..)ie[sd]\Z", "y", key)
    key = re.sub(r"(?<=..[^su])s\Z", "", key)
    for _ in range(2):
        key = next((key[: -len(end)] for end in _SUFFIXES if key.endswith(end) and len(key) - len(end) > 2), key)
    return key[:-1] if len(key) > 3 and key[-1] == key[-2] else key


def topic_of(words: Iterable[Word]) -> set[str]:
    """The stems of the words that are more than grammar."""
    return {stem(word.key) for word in words if word.key not in GRAMMAR}


def stems_in(words: list[Word]) -> set[str]:
    """Every stem, and each pair of words as one, since "time out" and "timeout" sound the same."""
    pairs = (first.key + second.key for first, second in pairwise(words))
    return {stem(key) for key in (*(word.key for word in words), *pairs)}


def looks_like_code(text: str) -> bool:
    return re.search(r"\w[_./]\w|\A/|[a-z][A-Z]|[A-Z]{2}|[A-Za-z]\d", text) is not None
