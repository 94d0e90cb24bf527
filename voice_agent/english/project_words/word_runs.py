"""Cuts text into every run of words that could be one name, each knowing the words around it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from voice_agent.english.project_words.word_classes import SEPARATORS, is_english
from voice_agent.text.sounds import Form, form_of
from voice_agent.text.tokens import Split, Word, name_parts, tokenise

MAX_TOKENS = 9
MAX_TOKEN_CHARS = 80

# Code in backticks, addresses, options and possessive endings hold no spoken name.
_PASSED_OVER = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|(?<!\S)(?:\w++://|--?\w|[^\s@]++@)\S*|['’]s\b", re.DOTALL)
_JOINS = (" ", "/", "'s ", "’s ")


@dataclass(frozen=True)
class WordRun:
    source: str
    clause: list[Word]  # the words around it, as far as punctuation that would end a name
    first: int  # places in the clause
    last: int

    @property
    def start(self) -> int:
        return self.clause[self.first].start

    @property
    def end(self) -> int:
        return self.clause[self.last].end

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]

    @cached_property
    def tokens(self) -> list[str]:
        return [token.key for token in self.clause[self.first : self.last + 1]]

    @cached_property
    def words(self) -> list[str]:
        return name_parts(self.text)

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
        return bool(re.search("[a-z][A-Z]", self.text))

    @cached_property
    def is_english(self) -> bool:
        return all(is_english(word) for token in self.tokens for word in re.split("[._-]", token) if word)

    def before(self, distance: int = 1) -> str:
        """An earlier word of the same clause, or nothing."""
        return self.clause[self.first - distance].key if self.first >= distance else ""

    def lead_in(self) -> list[str]:
        """The words of its clause that come before it, as far back as a name is long."""
        return [word.key for word in self.clause[max(0, self.first - MAX_TOKENS) : self.first]]

    def after(self) -> str:
        return self.clause[self.last + 1].key if self.last + 1 < len(self.clause) else ""


def word_runs(text: str) -> Iterator[WordRun]:
    for clause in _clauses(text):
        for first in range(len(clause)):
            for last in range(first, min(first + MAX_TOKENS, len(clause))):
                yield WordRun(text, clause, first, last)


def candidate_words(text: str) -> list[Word]:
    blanked = _PASSED_OVER.sub(lambda match: " " * len(match[0]), text)
    return [word for word in tokenise(blanked, Split.NAMES) if len(word.key) <= MAX_TOKEN_CHARS]


def _clauses(text: str) -> list[list[Word]]:
    clauses: list[list[Word]] = []
    for word in candidate_words(text):
        if not clauses or text[clauses[-1][-1].end : word.start] not in _JOINS:
            clauses.append([])
        clauses[-1].append(word)
    return clauses
