"""One draft from two versions of it: the one edited by hand, and the one that speech changed meanwhile."""

import re

from rapidfuzz.distance import Indel, Levenshtein

Stretch = tuple[int, int, tuple[str, ...]]  # the words from here to there, and what took their place


def merged(original: str, by_hand: str, spoken: str) -> str:
    """Both sets of changes. Where they clash, both versions stay, the one by hand first."""
    if spoken == original:
        return by_hand
    base, ours, theirs = _words(original), _words(by_hand), _words(spoken)
    shared = Indel.similarity(base, theirs) / 2
    if shared <= min(len(base), len(theirs)) / 2:  # the original was sent or cleared, so this is all new
        return f"{by_hand} {spoken}".strip()
    words: list[str] = []
    done = 0
    stretches = dict.fromkeys([*_changed(base, ours), *_changed(base, theirs)])
    for start, end, new in sorted(stretches, key=lambda stretch: stretch[0]):
        words += [*base[done:start], *new]
        done = max(done, end)
    return "".join([*words, *base[done:]]).strip()


def words_added(before: str, after: str) -> str:
    return "".join(word for _, _, new in _changed(_words(before), _words(after)) for word in new).strip()


def _words(text: str) -> list[str]:
    """Each with the space before it, so that line breaks survive."""
    return re.findall(r"\s*+\S+", f" {text}".rstrip())


def _changed(base: list[str], other: list[str]) -> list[Stretch]:
    stretches: list[Stretch] = []
    for step in Levenshtein.opcodes(base, other):
        if step.tag != "equal":
            touches = stretches and stretches[-1][1] == step.src_start
            start, _, words = stretches.pop() if touches else (step.src_start, 0, ())
            stretches.append((start, step.src_end, (*words, *other[step.dest_start : step.dest_end])))
    return stretches
