"""The tokeniser: text as words and sentences that know where they are."""

import re
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from voice_agent.text.numbers import NUMBER, in_digits


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


ARTICLES = word_set("a an the")
PREPOSITIONS = word_set("to of in on at by for with from into onto as about over under via per through inside using")
NEGATIONS = word_set("not no never without avoid neither nor none nothing cannot dont")
GRAMMAR_WORDS = (
    ARTICLES
    | PREPOSITIONS
    | word_set(
        "and or but so then also too that this these those it its it's they them their there there's that's i i'm i'd "
        "i'll i've me my we we're we'll we'd we've us our you you're you'll your is are was were be been being am do "
        "does did have has had will would should shall can could must may might let let's please just some any which "
        "what where who how here than"
    )
)

_BOUNDARY = re.compile(r"(?<=[.!?…])[\"'”’)]{0,3}(?=\s)|\n")
_ABBREVIATION = re.compile(r"(?:^|[\s(])(?:e\.g|i\.e|vs|cf|mrs?|dr|prof|approx|fig|incl)\.$", re.I)
_SOMETIMES_FINAL = re.compile(r"(?:^|[\s(])(?:etc|inc|ltd|no|min|sec|[ap]\.m|u\.s)\.$|\.\.$|…$", re.I)
_INITIAL = re.compile(r"(?:^|(?:[A-Z]\.|by|from) )[A-Z]\.$|^\s*\d{1,2}\.$|\bMs\.$")


class Split(Enum):
    """Where words end. The router's head was trained on COMPOUNDS, BARE and LONG_PARTS: retrain it if they change."""

    # To compare and edit prose. "Twenty five", `src/a.py` and C++ are one word each, and a hyphen divides.
    PROSE = rf"(?i)(?P<number>{NUMBER})|/?\w+(?:[./']\w+)*+(?:\+\+|#)?|%"
    # To see how a sentence ends: "sign-in" does not end in a preposition.
    COMPOUNDS = r"[\w']+(?:[./-][\w']+)*"
    # To match commands. Sentence punctuation is dropped, and any other symbol is a word: "stop()" is not "stop".
    BARE = r"\d*\.\d+|[^\W_]+(?:'[^\W_]+)*|(?<!\S)--?(?=[^\W\d])|[^\s.,!?;:…\"“”'‘—–-]"
    # To find names: `user_store.py` and `.env`, without a possessive ending.
    NAMES = r"(?:(?<![\w.])\.)?\w+(?:(?:[.-]|'(?!s\b))\w+)*"
    # The pieces of an identifier, and those of three letters or more.
    PARTS = r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+"
    LONG_PARTS = r"[A-Z]{3,}(?![a-z])|[^\W\d_][^\W\d_A-Z]{2,}"

    def __init__(self, pattern: str) -> None:
        self.pattern = re.compile(pattern)


class Span(NamedTuple):
    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]


class Word(NamedTuple):
    key: str  # in lower case; in PROSE, a number is in digits
    start: int
    end: int

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    @property
    def is_number(self) -> bool:
        return self.key[0].isdigit()

    @property
    def negates(self) -> bool:
        return self.key in NEGATIONS or self.key.endswith("n't")


def tokenise(text: str, split: Split = Split.PROSE) -> list[Word]:
    return [Word(_key(match), *match.span()) for match in _matches(text, split)]


def word_keys(text: str, split: Split = Split.COMPOUNDS) -> list[str]:
    return list(map(_key, _matches(text, split)))


def name_parts(name: str) -> list[str]:
    """`getUserIDs` is "get", "user" and "ids"."""
    return word_keys(name.replace("'", ""), Split.PARTS)


def _matches(text: str, split: Split) -> Iterator[re.Match[str]]:
    return split.pattern.finditer(text.replace("’", "'"))


def _key(match: re.Match[str]) -> str:
    return in_digits(match[0]) if match.lastgroup == "number" else match[0].casefold()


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


def looks_like_code(text: str) -> bool:
    return re.search(r"\w[_./]\w|\A/|[a-z][A-Z]|[A-Z]{2}|[A-Za-z]\d", text) is not None
