"""Cuts text into every run of words that could be one name, each knowing the words around it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from voice_agent.english.project_words.english import SEPARATORS, is_english
from voice_agent.english.project_words.sounds import Form, form_of, words_of

MAX_TOKENS = 9
MAX_TOKEN_CHARS = 80

_TOKEN = re.compile(
    # Code in backticks, addresses, options and possessives are matched only to be passed over.
    r"```.*?(?:```|\Z)|`[^`\n]*`|(?<!\S)(?:\w++://|--?\w|[^\s@]++@)\S*|['’]s\b"
    # A token runs through the punctuation inside `user_store.py`, and takes the dot of `.env`.
    r"|(?P<token>(?:(?<![\w.])\.)?\w+(?:(?:[.-]|['’](?!s\b))\w+)*)",
    re.DOTALL,
)
_JOINS = (" ", "/", "'s ", "’s ")
_CAMEL_CASE = re.compile(r"[a-z][A-Z]")


@dataclass(frozen=True, slots=True)
class Token:
    start: int
    end: int
    text: str
    word: str  # in lower case
    joined: bool  # to the one before, with no punctuation that would end a name


@dataclass(frozen=True)
class WordRun:
    source: str
    sentence: list[Token]
    first: int
    last: int

    @property
    def start(self) -> int:
        return self.sentence[self.first].start

    @property
    def end(self) -> int:
        return self.sentence[self.last].end

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]

    @cached_property
    def tokens(self) -> list[str]:
        return [token.word for token in self.sentence[self.first : self.last + 1]]

    @cached_property
    def words(self) -> list[str]:
        return words_of(self.text)

    @cached_property
    def forms(self) -> set[Form]:
        """The "dot" of "load dot env" may be punctuation, or part of the name."""
        return {form_of(self.words), form_of(word for word in self.words if word not in SEPARATORS)}

    @cached_property
    def spoken_punctuation(self) -> set[str]:
        return {SEPARATORS[word] for word in self.tokens[:-1] if word in SEPARATORS}

    @cached_property
    def punctuation(self) -> set[str]:
        return self.spoken_punctuation | set(self.text) & set("._/")

    @property
    def camel_case(self) -> bool:
        return bool(_CAMEL_CASE.search(self.text))

    @cached_property
    def english(self) -> bool:
        return all(is_english(word) for token in self.tokens for word in re.split("[._-]", token) if word)

    def before(self, distance: int = 1) -> str:
        """An earlier word of the same clause, or nothing."""
        between = range(self.first - distance + 1, self.first + 1)
        reachable = self.first >= distance and all(self.sentence[index].joined for index in between)
        return self.sentence[self.first - distance].word if reachable else ""

    def lead_in(self) -> list[str]:
        """The words of its clause that come before it, in order, as far back as a name is long."""
        return list(takewhile(bool, map(self.before, range(1, MAX_TOKENS + 1))))[::-1]

    def after(self) -> str:
        following = self.sentence[self.last + 1 : self.last + 2]
        return following[0].word if following and following[0].joined else ""


def phrases(text: str) -> Iterator[WordRun]:
    tokens = _tokens(text)
    for first in range(len(tokens)):
        for last in range(first, min(first + MAX_TOKENS, len(tokens))):
            if last > first and not tokens[last].joined:
                break
            yield WordRun(text, tokens, first, last)


def _tokens(text: str) -> list[Token]:
    tokens: list[Token] = []
    for match in _TOKEN.finditer(text):
        if (token := match["token"]) and len(token) <= MAX_TOKEN_CHARS:
            joined = bool(tokens) and text[tokens[-1].end : match.start()] in _JOINS
            tokens.append(Token(match.start(), match.end(), token, token.lower().replace("’", "'"), joined))
    return tokens
