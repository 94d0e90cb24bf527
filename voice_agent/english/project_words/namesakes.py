"""Names that tie sound the same, so a spoken choice must say how they differ: by folder, or by how they are written."""

import re
from collections.abc import Sequence

from voice_agent.english.project_words.word_classes import SEPARATORS
from voice_agent.text.tokens import name_parts

# The first that fits.
STYLES = {
    r"^[^a-z]+(\.\w+)?$": "in all capitals",
    r"[^\W_]_+[^\W_]": "with underscores",
    r"-": "with dashes",
    r"^_*[A-Z]": "that starts with a capital",
    r"[a-z][A-Z]": "in camel case",
    r"": "in lower case",
}
_MARKS = {mark: f" {word} " for word, mark in reversed(SEPARATORS.items())}


def tell_apart(names: Sequence[str]) -> dict[str, str]:
    """Each name, under the words by which to offer it aloud."""
    for describe in (_by_folder, _by_style):
        if len(labels := dict(zip(describe(names), names, strict=False))) == len(names):
            return labels
    return {" ".join(name.translate(str.maketrans(_MARKS)).split()): name for name in names}


def _by_folder(names: Sequence[str]) -> list[str]:
    folders, _, files = zip(*(name.rpartition("/") for name in names), strict=True)
    if len(set(files)) > 1:
        return []
    return [f"the one in {folder.replace('/', ' ')}" if folder else "the one at the top level" for folder in folders]


def _by_style(names: Sequence[str]) -> list[str]:
    if len({"".join(name_parts(name)) for name in names}) > 1:
        return []
    files = [name.rpartition("/")[2] for name in names]
    return [next(f"the one {style}" for pattern, style in STYLES.items() if re.search(pattern, file)) for file in files]
