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

from voice_agent.language.project_words.sounds import Form, form_of_name
from voice_agent.language.project_words.terms import Kind, Term

SAYABLE = re.compile(r"[\w@+#'. /-]{2,200}")
BYTES_BEFORE, BYTES_AFTER = 400, 800  # lines with the very same sound come after
NEAR = 0.65


@dataclass(frozen=True, slots=True)
class Lexicon:
    forwards: bytes = b""
    backwards: bytes = b""

    @classmethod
    def of(cls, terms: Iterable[Term]) -> "Lexicon":
        keyed = [(form_of_name(term.name).key, term) for term in terms if SAYABLE.fullmatch(term.written)]
        return cls(_block(keyed), _block((key[::-1], term) for key, term in keyed))

    def near(self, heard: Form) -> set[Term]:
        return {*_around(self.forwards, heard.key), *_around(self.backwards, heard.key[::-1])}


def _block(keyed: Iterable[tuple[str, Term]]) -> bytes:
    return b"".join(sorted(f"{key}\t{term.kind}\t{term.written}\n".encode() for key, term in keyed if key))


def _around(block: bytes, sound: str) -> Iterator[Term]:
    def line_start(position: int) -> int:
        return block.rfind(b"\n", 0, max(position, 0)) + 1

    key = sound.encode()
    place = bisect_left(range(len(block)), key, key=lambda at: block[(start := line_start(at)) : start + len(key)])
    for line in block[line_start(place - BYTES_BEFORE) : line_start(place + BYTES_AFTER)].splitlines():
        other, kind, written = line.split(b"\t")
        if Indel.normalized_similarity(key, other) >= NEAR:
            yield Term(Kind(kind.decode()), written.decode())
