"""Which recogniser a name in `[stt]` stands for. To add one, write its class and give it a line in KINDS."""

from pathlib import Path
from typing import Protocol

from voice_agent.audio.stt.whisper.model import Whisper
from voice_agent.domain.audio import Recogniser
from voice_agent.storage.models import ModelStore


class RecogniserKind(Protocol):
    """The class of a `Recogniser`. Both calls block, and raise Failure."""

    def fetch(self, name: str, store: ModelStore) -> Path: ...

    def __call__(self, folder: Path, cache: Path) -> Recogniser: ...


KINDS: dict[str, RecogniserKind] = {"*": Whisper}  # by the name in the settings; "*" takes every other name


def recogniser_kind(name: str) -> RecogniserKind:
    return KINDS.get(name, KINDS["*"])
