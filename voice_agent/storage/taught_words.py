"""Words that the person has taught: each as it is written, with the ways in which it was misheard."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_storage
from voice_agent.storage.json_files import load_json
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
        file = load_json(_path(paths), _File, about_storage.WORDS_UNREADABLE)
    except OSError as error:
        raise Failure(about_storage.WORDS_UNREADABLE.format(path=_path(paths))) from error
    return file.words if file else {}


def teach_word(paths: Paths, heard: str, written: str) -> Spellings:
    """What was taught last decides both a word's capitals and which word a mishearing stands for."""
    heard, written = " ".join(heard.lower().split()), " ".join(written.split())
    is_word = any(map(str.isalnum, written)) and written.isprintable()
    if not is_word or max(len(heard), len(written)) > MAX_WORD_CHARS:
        raise Failure(about_storage.WORD_UNFIT.format(limit=MAX_WORD_CHARS))
    known = load_taught_words(paths)
    same = [word for word in known if word.lower() == written.lower()]
    ways = [way for word in same for way in known.pop(word)]
    words = {word: [way for way in its if way not in (heard, written.lower())] for word, its in known.items()}
    words[written] = [way for way in dict.fromkeys([*ways, heard]) if way]
    words = dict(list(words.items())[-MAX_WORDS:])
    try:
        write_private(_path(paths), _File(version=1, words=words).model_dump_json(indent=2))
    except OSError as error:
        raise Failure(about_storage.WORD_NOT_SAVED.format(folder=paths.state, reason=error.strerror)) from error
    return words


def _path(paths: Paths) -> Path:
    return paths.state / "taught_words.json"
