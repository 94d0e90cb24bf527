"""The recent conversation, as the window lists it."""

from typing import Literal

from voice_agent.core.environment import Environment
from voice_agent.domain.view import Remark

REMARKS_KEPT = 100


class Transcript:
    def __init__(self, env: Environment) -> None:
        self._env = env
        self._remarks: dict[int, Remark] = {}

    def note(self, kind: Literal["said", "answer", "result", "problem"], text: str) -> None:
        self.put(Remark(self._env.next_id(), kind, text))

    def put(self, remark: Remark) -> None:
        """Add a remark, or replace the one with its id."""
        self._remarks[remark.id] = remark
        if len(self._remarks) > REMARKS_KEPT:
            del self._remarks[min(self._remarks)]

    def remove(self, remark: int) -> None:
        self._remarks.pop(remark, None)

    def clear(self) -> None:
        self._remarks.clear()

    def view(self) -> tuple[Remark, ...]:
        return tuple(self._remarks[key] for key in sorted(self._remarks))
