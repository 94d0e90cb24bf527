"""An intent, the ways of saying it, and when they mean it."""

from dataclasses import dataclass
from enum import IntEnum, auto

from voice_agent.domain.intents import Act, Route


class When(IntEnum):  # an int hashes faster, and the matcher looks one up for every phrase
    ALWAYS = auto()
    AFTER_KEYWORD = auto()  # without "command", these words could be meant for the prompt
    NOT_DRAFTING = auto()  # the draft is empty, or "command" was said
    ASKING = auto()
    NOT_ASKING = auto()
    ASKING_TO_SEND = auto()
    ASKING_PERMISSION = auto()  # also a plan, a folder's trust, or a risky step of our own
    ASKING_TO_CHOOSE = auto()


@dataclass(frozen=True, slots=True)
class Phrase:
    route: Route
    act: Act | None
    notation: str
    when: When = When.ALWAYS
