"""The single things that a tool call does, ranked by how much the person needs to hear about them."""

from dataclasses import dataclass
from enum import IntEnum, auto

# Stands in a word for text that is only known once the command runs. No real argument can hold it.
UNKNOWN = "\0"
# Stands in a path for the names that a listing would print.
ANY_NAME = "…"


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


def unchecked(doing: str) -> ToolAct:
    return ToolAct(ActKind.UNKNOWN, doing, "which I can't check")
