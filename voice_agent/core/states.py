"""The states of the open question and of an outgoing prompt, and every legal move between them.

Consent rests on these two. A question's action runs only as it leaves `Agreed`, and a prompt can reach `Sending` only
through a confirmation: nothing leads there from `Restored`, so a restart never sends.

A late event is normal, and its owner drops it before it gets here. An illegal move is therefore a bug, and raises.
"""

from dataclasses import dataclass
from typing import TypeVar

from voice_agent.core.input.utterance import Utterance
from voice_agent.core.speech.queue import QueuedSpeech

# The open question


@dataclass(frozen=True)
class BeingAsked:
    speech: QueuedSpeech


@dataclass(frozen=True)
class AwaitingAnswer:
    pass


@dataclass(frozen=True)
class Answered:
    """The breath gap after an answer, in which the person can still take it back or add to it."""

    after: Utterance  # the answer, or the last sound that followed it
    gap_s: float
    given_at: float


@dataclass(frozen=True)
class Agreed(Answered):
    words: str = ""  # of a pick
    own_words: bool = False  # feedback or a free answer, which must not be lost


@dataclass(frozen=True)
class Declined(Answered):
    """By a bare "no", whose reason may follow in the next breath."""


@dataclass(frozen=True)
class Closed:
    pass


QuestionState = BeingAsked | AwaitingAnswer | Agreed | Declined | Closed

# An outgoing prompt


@dataclass(frozen=True)
class Unconfirmed:
    pass


@dataclass(frozen=True)
class FollowUp:
    """Confirmed, to be sent once the current turn has succeeded."""


@dataclass(frozen=True)
class Queued:
    """Confirmed, to be sent once the agent is ready."""

    retries: int = 0
    retry_at: float = 0


@dataclass(frozen=True)
class Sending:
    since: float  # Unix time
    retries: int
    recalled: bool = False  # so it is not tried again


@dataclass(frozen=True)
class Restored:
    """From the saved session. `since` is set if it was being sent when we stopped."""

    since: float | None


@dataclass(frozen=True)
class Checking:
    """We are asking the agent whether a restored prompt had reached it."""

    since: float


@dataclass(frozen=True)
class Delivered:
    pass


@dataclass(frozen=True)
class Returned:
    """To the draft, or to what "bring it back" restores."""


PromptState = Unconfirmed | FollowUp | Queued | Sending | Restored | Checking | Delivered | Returned

MOVES: dict[type, set[type]] = {
    AwaitingAnswer: {BeingAsked, Agreed, Declined, Closed},
    BeingAsked: {BeingAsked, AwaitingAnswer, Agreed, Declined, Closed},
    Agreed: {Agreed, AwaitingAnswer, Closed},
    Declined: {Declined, Closed},
    Closed: set(),
    Unconfirmed: {FollowUp, Queued, Returned},
    FollowUp: {Queued, Returned},
    Queued: {Sending, Returned},
    Sending: {Sending, Queued, Delivered, Returned},
    Restored: {Checking, Returned},
    Checking: {Restored, Delivered},
    Delivered: set(),
    Returned: set(),
}

State = TypeVar("State", bound=QuestionState | PromptState)


def move(old: QuestionState | PromptState, new: State) -> State:
    if type(new) not in MOVES[type(old)]:
        raise RuntimeError(f"{type(old).__name__} cannot become {type(new).__name__}")
    return new
