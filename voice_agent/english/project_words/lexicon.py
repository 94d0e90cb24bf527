"""Finds terms by sound, at the same cost in a project of any size.

Terms are lines in two blocks of bytes, one sorted by sound and one by sound backwards. A slip late in a name leaves
it near the right line in the first, and an early slip in the second. Two blocks also load in an instant, and take a
fraction of the memory of as many objects.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from rapidfuzz.distance import Indel

from voice_agent.english.project_words.terms import Term, TermKind
from voice_agent.text.sounds import Form, form_of_name

SAYABLE = re.compile(r"[\w@+#'. /-]{2,200}")
BYTES_BEFORE, BYTES_AFTER = 400, 800  # lines with the very same sound come after
NEAR = 0.65
_LINE = re.compile(rb"([^\t]*)\t([^\t]*)\t(.*)\n")


@dataclass(frozen=True, slots=True)
class Lexicon:
    forwards: bytes = b""
    backwards: bytes = b""

    @classmethod
    def of(cls, terms: Iterable[Term]) -> "Lexicon":
        keyed = [(form_of_name(term.name).key, term) for term in terms if SAYABLE.fullmatch(term.written)]
        return cls(_block(keyed), _block((key[::-1], term) for key, term in keyed))

    def near(self, heard: Iterable[Form]) -> set[Term]:
        keys = {form.key for form in heard}
        return {term for key in keys for term in (*_around(self.forwards, key), *_around(self.backwards, key[::-1]))}


def _block(keyed: Iterable[tuple[str, Term]]) -> bytes:
    return b"".join(sorted(f"{key}\t{term.kind}\t{term.written}\n".encode() for key, term in keyed if key))


def _around(block: bytes, sound: str) -> Iterator[Term]:
    key = sound.encode()
    low = bisect_left(range(len(block)), key, key=lambda at: block[_line_start(block, at) : block.index(b"\n", at)])
    lines = block[_line_start(block, low - BYTES_BEFORE) : _line_start(block, low + BYTES_AFTER)]
    for other, kind, written in _LINE.findall(lines):
        if Indel.normalized_similarity(key, other) >= NEAR:
            yield Term(TermKind(kind.decode()), written.decode())


def _line_start(block: bytes, position: int) -> int:
    return block.rfind(b"\n", 0, max(position, 0)) + 1
