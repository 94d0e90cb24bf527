"""The text that is being corrected, and ways to find one's place in it."""

import re
from bisect import bisect_left, bisect_right
from functools import cached_property
from typing import NamedTuple

from voice_agent.english.edits.categories import Mention, mentions_in
from voice_agent.text.tokens import Span, Word, sentences_of, tokenise

_CLAUSE_BREAK = re.compile(r"[,;:] |\b(?:and|but|with|then|while)\b", re.IGNORECASE)
_REACH_CHARS = 200  # how far a clause is followed, which keeps unpunctuated text cheap


class Replacement(NamedTuple):
    span: Span
    text: str


class EditableText:
    def __init__(self, text: str) -> None:
        self.text = text
        self.words = tokenise(text)
        self.sentences = list(sentences_of(text))
        self._starts = [word.start for word in self.words]

    @cached_property
    def mentions(self) -> list[Mention]:
        return list(mentions_in(self.text, self.words))

    def words_in(self, span: Span) -> list[Word]:
        return self.words[bisect_left(self._starts, span.start) : bisect_left(self._starts, span.end)]

    def sentence_at(self, position: int) -> Span:
        return self.sentences[bisect_right(self.sentences, position, key=lambda sentence: sentence.start) - 1]

    def clause_at(self, span: Span) -> Span:
        sentence = self.sentence_at(span.start)
        first, last = max(sentence.start, span.start - _REACH_CHARS), min(sentence.end, span.end + _REACH_CHARS)
        start = max((mark.end() for mark in _CLAUSE_BREAK.finditer(self.text, first, span.start)), default=first)
        mark = _CLAUSE_BREAK.search(self.text, span.end, last)
        return Span(start, mark.start() if mark else last)

    def before(self, span: Span) -> list[Word]:
        """The words of its clause that lead up to a span."""
        return self.words_in(Span(self.clause_at(span).start, span.start))

    def after(self, span: Span) -> list[Word]:
        return self.words_in(Span(span.end, self.clause_at(span).end))

    def find(self, phrase: list[Word]) -> list[Span]:
        keys = [word.key for word in phrase]
        return [
            Span(word.start, self.words[index + len(keys) - 1].end)
            for index, word in enumerate(self.words)
            if keys and word.key == keys[0] and [each.key for each in self.words[index : index + len(keys)]] == keys
        ]
