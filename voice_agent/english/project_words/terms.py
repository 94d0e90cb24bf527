"""What a project word is."""

from enum import StrEnum, auto
from typing import NamedTuple


class TermKind(StrEnum):
    FILE = auto()
    FOLDER = auto()
    MODULE = auto()  # a source file's name without its extension
    FUNCTION = auto()
    TYPE = auto()
    CONSTANT = auto()
    BRANCH = auto()
    DEPENDENCY = auto()
    TAUGHT = auto()


class Term(NamedTuple):
    kind: TermKind
    written: str  # a file's path, when a few files share its name

    @property
    def name(self) -> str:
        """The part that people say."""
        return self.written.rpartition("/")[2] if self.kind is TermKind.FILE else self.written
