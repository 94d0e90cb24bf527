"""How paths, identifiers, addresses and counts are said aloud."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from pathlib import PurePosixPath

from voice_agent.text.numbers import SMALL_NUMBERS
from voice_agent.text.secrets import masked
from voice_agent.text.tokens import word_set

MAX_NAME_WORDS = 7

_HUMP = re.compile(r"(?<=[a-z\d])(?=[A-Z][a-z])|(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_HASH = re.compile(r"\b(?:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{7,})\b", re.I)
_PUNCTUATION = re.compile(r"[\W_]+")
SOURCE_SUFFIXES = word_set(
    "c cc cjs cpp cs dart ex exs go h hpp ipynb java js jsx kt md mjs php py pyi rb rs scala swift ts tsx"
)
# These say nothing without their folder.
_GENERIC_STEMS = frozenset({"index", "__init__", "mod", "page", "route"})
_NOT_ACRONYMS = word_set("MAX MIN KEY NEW OLD LOG USE ALL PER ENV DIR NOT OUT")


def is_hash(word: str) -> bool:
    return _HASH.fullmatch(word) is not None


def identifier_words(name: str) -> str:
    """`getUserById` is "get user by id", and `MAX_RETRIES` is "max retries"."""
    words = _PUNCTUATION.sub(" ", _HUMP.sub(" ", _HASH.sub("", masked(name[:200])))).split()
    shouting = len(words) > 1 and name.isupper()
    keeps_case = [
        word.isupper() and len(word) <= (3 if shouting else 5) and word not in _NOT_ACRONYMS for word in words
    ]
    return " ".join(word if keep else word.lower() for word, keep in zip(words, keeps_case, strict=True))


def file_words(path: str) -> str:
    """`src/user_store.py` is "user store dot py". The suffix is how a listener knows that it is a file."""
    file = PurePosixPath(path[-400:])
    if file.stem in _GENERIC_STEMS and identifier_words(file.parent.name):
        return f"{identifier_words(file.parent.name)} {identifier_words(file.stem)}"
    suffix = file.suffix[1:]
    if not suffix.isalnum() or len(suffix) > 8:
        stem, suffix = file.name, ""
    else:
        stem = file.stem
    words = " ".join(identifier_words(stem).split()[:MAX_NAME_WORDS])
    if stem.startswith(".") and words:
        words = f"dot {words}"
    if not suffix or (suffix == "md" and stem.isupper()):
        return words or "a file"
    return f"{words or 'a file ending in'} dot {suffix}"


def told_apart(paths: Iterable[str]) -> dict[str, str]:
    """The nearest folder that tells each path from others that sound the same: "models dot py in billing"."""
    alike = defaultdict(list)
    for path in dict.fromkeys(paths):
        alike[file_words(path)].append(path)
    said: dict[str, str] = {}
    for words, group in alike.items():
        folders = [PurePosixPath(path[-400:]).parent.parts[::-1] for path in group]
        level = next((level for level in zip_longest(*folders, fillvalue="") if len(set(level)) > 1), ())
        # A bare name beside its own path is the same file, named twice.
        if len(set(filter(None, level))) > 1:
            places = map(identifier_words, level)
            said |= {path: f"{words} in {place}" for path, place in zip(group, places, strict=True) if place}
    return said


def host_words(address: str) -> str:
    """The site of a URL, or of `user@host:path`, without the rest."""
    authority = re.split(r"[/?#\\]", address[:2000].split("://", 1)[-1], maxsplit=1)[0]
    host = authority.rpartition("@")[2].removeprefix("www.")
    if host.startswith("[::1]"):
        return "localhost"
    host = host.partition(":")[0].lower()
    return host if re.fullmatch(r"[\w.-]{1,80}", host) else "a server"


def count(number: float, noun: str) -> str:
    return f"{number:g} {noun}{'' if number == 1 else 's'}"


def count_in_words(number: int, noun: str) -> str:
    """Up to ten, as prose has it: "no rows", "two rows", "12 rows"."""
    _, _, nouns = count(number, noun).partition(" ")
    return f"{number if number > 10 else SMALL_NUMBERS[number] if number else 'no'} {nouns}"


def listing(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def short_listing(names: Sequence[str]) -> str:
    """Up to three names, and how many more there are."""
    names = list(dict.fromkeys(filter(None, names)))
    return listing(names if len(names) <= 3 else [*names[:2], count_in_words(len(names) - 2, "other")])
