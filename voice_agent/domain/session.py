"""What survives a crash. It holds no consent, no asides and no other voices."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

from pydantic import Field

from voice_agent.domain.effects import Exchange


@dataclass(frozen=True, slots=True)
class Rewritten:
    """A change written out in full, as a model does. It applies only to the text that it was based on."""

    before: str
    after: str


@dataclass(frozen=True, slots=True)
class Change:
    kind: Literal["append", "prepend", "edit", "replace", "tidy"]
    text: str = ""
    rewritten: Rewritten | None = None


@dataclass(frozen=True, slots=True)
class SetAside:
    """What "start over", "new topic" or "scratch that" took away."""

    text: str
    discussion: tuple[Exchange, ...] = ()
    undo: Rewritten | None = None  # puts a scratched edit back in place, if the draft has not changed since


@dataclass(frozen=True, slots=True)
class SavedPrompt:
    text: str
    sending_since: float | None = None


@dataclass(frozen=True, slots=True)
class SavedAgent:
    agent: str
    folder: str
    changes: tuple[Change, ...] = ()
    discussion: tuple[Exchange, ...] = ()
    set_aside: tuple[SetAside, ...] = ()
    outbox: tuple[SavedPrompt, ...] = ()
    held: tuple[str, ...] = ()
    confirming: bool = False  # "Send it?" was open, so it is asked again
    last_prompt: str = ""
    last_result: str = ""


@dataclass(frozen=True, slots=True)
class SavedSession:
    version: Literal[1] = 1
    # The one in focus comes first. The alias is its key in the file.
    agents: Annotated[tuple[SavedAgent, ...], Field(alias="desks")] = ()

    def without_history(self) -> "SavedSession":
        agents = (replace(agent, discussion=(), last_prompt="", last_result="") for agent in self.agents)
        return replace(self, agents=tuple(agents))
