"""The evidence that ties a changed file to an agent."""

from collections.abc import Sequence
from typing import NamedTuple


class WriteInterval(NamedTuple):
    """One run of one of an agent's tools."""

    began: float
    ended: float
    edited: str = ""  # the file of an edit tool; empty for a command
    writes: Sequence[str] = ()  # patterns for the files that the command names as ones that it writes
    removes: Sequence[str] = ()  # and for those that it deletes or moves away
