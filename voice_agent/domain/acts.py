"""The single things that a tool call does, ranked by how much the person needs to hear about them."""

from dataclasses import dataclass
from enum import IntEnum, auto


class ActKind(IntEnum):
    SAY = auto()  # touches no file, whatever its arguments
    LOOK = auto()  # sees names, sizes and status, but nothing inside a file
    READ = auto()
    RECORD = auto()  # changes the project's history, as a commit does
    EDIT = auto()
    RUN = auto()
    BUILD = auto()
    LINT = auto()
    TEST = auto()
    # Destructive from here on.
    UNKNOWN = auto()
    CLEAN = auto()  # deletes only what a build makes again
    INSTALL = auto()
    OUTSIDE = auto()
    SYSTEM = auto()
    SECRET = auto()
    SEND = auto()
    PUBLISH = auto()
    DELETE = auto()

    @property
    def destructive(self) -> bool:
        return self >= ActKind.UNKNOWN


@dataclass(frozen=True, slots=True)
class ToolAct:
    kind: ActKind
    doing: str  # starts with a verb: "delete the build folder"
    caveat: str = ""  # "outside the project"
    file: str = ""  # the file that it writes, if it names one
