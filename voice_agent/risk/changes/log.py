"""What a request would do to particular files, in order, for a caller who will compare that with the disk."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path


class ChangeKind(Enum):
    NAME = auto()  # only mentions the path, and so may create or edit it
    REMOVE = auto()
    OVERWRITE = auto()
    COPY = auto()  # to exactly this path, merging folders
    MOVE = auto()
    DISCARD = auto()  # work that no path stands for, such as a stash


@dataclass(frozen=True, slots=True)
class PathChange:
    kind: ChangeKind
    folder: Path | None
    word: str  # a path as written; for DISCARD, how the act is said
    source: str
    script: Path | None  # the file whose text asks for it, if the request itself does not


@dataclass(eq=False, slots=True)
class ChangeLog:
    changes: list[PathChange] = field(default_factory=list)
    folders: set[Path] = field(default_factory=set)  # folders that earlier steps of the request create
    texts: dict[Path, str] = field(default_factory=dict)  # what earlier steps write to files
    script: Path | None = None
    branches: bool = False  # a step may run although an earlier one did not
    unread: frozenset[str] = frozenset()  # "shell" or "code", if some of the request's own could not be followed

    @contextmanager
    def within(self, script: Path | None) -> Iterator[None]:
        outer, self.script = (self.script, self.unread), script
        try:
            yield
        finally:
            self.script, self.unread = outer
