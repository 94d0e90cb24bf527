"""Words that the person has taught: each as it is written, with the ways in which it was misheard."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from voice_agent.domain.failure import Failure
from voice_agent.storage.paths import Paths, write_private

MAX_WORDS = 2_000  # past this, the oldest is forgotten
MAX_WORD_CHARS = 100

Spellings = dict[str, list[str]]


class _File(BaseModel):
    model_config = ConfigDict(defer_build=True)

    version: Literal[1]
    words: Spellings


def load_taught_words(paths: Paths) -> Spellings:
    try:
        return _File.model_validate_json(_path(paths).read_bytes()).words
    except FileNotFoundError:
        return {}
    except (OSError, ValidationError) as error:
        raise Failure(f"I can't read the taught words in {_path(paths)}; mend or delete that file.") from error


def teach_word(paths: Paths, heard: str, written: str) -> Spellings:
    """The newest lesson wins, both for a word's capitals and for what a mishearing means."""
    heard, written = " ".join(heard.lower().split()), " ".join(written.split())
    if (
        not any(map(str.isalnum, written))
        or not written.isprintable()
        or max(len(heard), len(written)) > MAX_WORD_CHARS
    ):
        raise Failure(f"I can only learn a word or a short phrase, of up to {MAX_WORD_CHARS} characters.")
    known = load_taught_words(paths)
    same = [word for word in known if word.lower() == written.lower()]
    ways = [way for word in same for way in known.pop(word)]
    words = {word: [way for way in its if way not in (heard, written.lower())] for word, its in known.items()}
    words[written] = [way for way in dict.fromkeys([*ways, heard]) if way]
    words = dict(list(words.items())[-MAX_WORDS:])
    try:
        write_private(_path(paths), _File(version=1, words=words).model_dump_json(indent=2))
    except OSError as error:
        raise Failure(f"I couldn't save that word in {paths.state}: {error.strerror}.") from error
    return words


def _path(paths: Paths) -> Path:
    return paths.state / "taught_words.json"
