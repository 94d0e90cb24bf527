"""The single things that a request does, ranked by how much the person needs to hear about them."""

from voice_agent.domain.acts import ActKind as ActKind
from voice_agent.domain.acts import ToolAct as ToolAct

# Stands in a word for text that is only known once the command runs. No real argument can hold it.
UNKNOWN = "\0"
# Stands in a path for the names that a listing would print.
ANY_NAME = "…"


def unchecked(doing: str) -> ToolAct:
    return ToolAct(ActKind.UNKNOWN, doing, "which I can't check")


class Unreadable(Exception):
    """The request is too large or too strange to be sure what it does."""


class Budget:
    """Bounds the work on one request, however its loops, globs and nested shells multiply."""

    def __init__(self, steps: int = 20_000) -> None:
        self._steps = steps

    def spend(self, steps: int = 1) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise Unreadable
