"""The sound-alike key: enough to see that "pie test" is pytest, and that "set user" is not get_user."""

import functools
import re
from collections.abc import Iterable
from typing import NamedTuple

from rapidfuzz.distance import Indel

from voice_agent.text.numbers import SMALL_NUMBERS
from voice_agent.text.tokens import name_parts

SAME_SOUND = 0.96
# Words that are said alike and written differently, each with the spelling that stands for both.
SAID_ALIKE = {
    "pie": "py", "pi": "py", "jason": "json", "sequel": "sql", "src": "source", "txt": "text", "yml": "yaml",
    "markdown": "md", "dunder": "", **{word: str(value) for value, word in enumerate(SMALL_NUMBERS[:11])},
}  # fmt: skip
# In order. Consonants that a recogniser confuses become one, and so do all vowels.
RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"^[kg]n", "n"), (r"^wr", "r"), (r"(?<=[aeiou])gh|(?<=[aeiou])w|(?<=w)h", ""),
        (r"(?<=[aeiouy][^aeiouy])e(?=[sd]?$)|(?<=\w{2}[^aeiouy])e$", ""), (r"ph|v", "f"), (r"(?<=e)r(?![aeiouy])", ""),
        (r"t?ch|sh|[ts]i(?=on)|d?g(?=[eiy])(?!et|i[tv])|j", "J"), (r"c(?=[eiy])|z", "s"), (r"x", "ks"),
        (r"[cqg]", "k"), (r"th|d", "t"), (r"b", "p"), (r"m", "n"), (r"[aeiouy]", "a"),
    )
]  # fmt: skip
_DOUBLED = re.compile(r"(\D)\1+")
_NOT_DIGITS = re.compile(r"\D")


class Form(NamedTuple):
    letters: str  # without case or punctuation
    sound: str

    @property
    def key(self) -> str:
        """The consonants, which survive mishearing best."""
        return self.sound.replace("a", "").replace("h", "")


def form_of(words: Iterable[str]) -> Form:
    spelled = [SAID_ALIKE.get(word, word) for word in words]
    return Form("".join(spelled), _DOUBLED.sub(r"\1", "".join(map(_respell, spelled))))


@functools.lru_cache(maxsize=4096)
def form_of_name(name: str) -> Form:
    return form_of(name_parts(name))


def likeness(heard: Form, name: Form) -> float:
    """1 for the same letters, and 0 for different numbers: step2 is never step3."""
    if heard.letters == name.letters:
        return 1
    if _NOT_DIGITS.sub("", heard.letters) != _NOT_DIGITS.sub("", name.letters):
        return 0
    spelling = Indel.normalized_similarity(heard.letters, name.letters)
    sound = (
        Indel.normalized_similarity(heard.sound, name.sound) + Indel.normalized_similarity(heard.key, name.key)
    ) / 2
    return min(SAME_SOUND, 0.35 * spelling + 0.65 * sound)


@functools.lru_cache(maxsize=8192)
def _respell(word: str) -> str:
    for pattern, replacement in RESPELLINGS:
        word = pattern.sub(replacement, word)
    return word
