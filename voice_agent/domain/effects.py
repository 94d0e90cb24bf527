"""What the conversation tells the adapters to do."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Literal

from voice_agent.domain.agents import Answer
from voice_agent.domain.intents import Context, Intent, Route, Speaker


class Cue(StrEnum):
    READY = auto()  # the microphone is delivering sound
    POP = auto()  # added to the draft
    TICK = auto()  # a command or an answer was heard
    TONE = auto()  # a side question was heard
    TINK = auto()  # unclear, and held
    BOTTLE = auto()  # an aside, dropped
    GLASS = auto()  # the agent took the prompt


@dataclass(frozen=True, slots=True)
class Exchange:
    question: str
    answer: str


@dataclass(frozen=True, slots=True)
class Background:
    """What a model needs to know to answer a side question."""

    draft: str = ""
    discussion: tuple[Exchange, ...] = ()
    last_prompt: str = ""
    last_result: str = ""


# Sound


@dataclass(frozen=True, slots=True)
class Speak:
    speech: int
    sentence: str


@dataclass(frozen=True, slots=True)
class CutSpeech:
    pass


@dataclass(frozen=True, slots=True)
class Duck:
    lowered: bool


@dataclass(frozen=True, slots=True)
class PlayCue:
    cue: Cue


# Understanding


@dataclass(frozen=True, slots=True)
class Classify:
    job: int
    text: str
    context: Context


@dataclass(frozen=True, slots=True)
class Settle:
    """Transcribe these utterances as one, accurately and in the project's words. Typed text has no utterances."""

    job: int
    agent: str
    utterances: tuple[int, ...]
    text: str


@dataclass(frozen=True, slots=True)
class Forget:
    """Drop the audio of these utterances."""

    utterances: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Enroll:
    job: int
    name: str
    utterances: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class LearnWord:
    heard: str
    written: str


# Language models


@dataclass(frozen=True, slots=True)
class Rewrite:
    job: int
    purpose: Literal["edit", "use_answer", "tidy"]
    draft: str
    instruction: str = ""
    discussion: tuple[Exchange, ...] = ()


@dataclass(frozen=True, slots=True)
class Summarise:
    job: int
    prompt: str
    reply: str


@dataclass(frozen=True, slots=True)
class Research:
    job: int
    agent: str
    question: str
    background: Background


# Agents


@dataclass(frozen=True, slots=True)
class Deliver:
    job: int
    agent: str
    text: str
    slash_command: bool = False


@dataclass(frozen=True, slots=True)
class CheckDelivery:
    """After a crash: is this prompt in the agent's own record? JobDone if so, else PromptNotFound."""

    job: int
    agent: str
    text: str
    since: float


@dataclass(frozen=True, slots=True)
class AnswerRequest:
    job: int
    agent: str
    request: str
    answer: Answer


@dataclass(frozen=True, slots=True)
class Interrupt:
    job: int
    agent: str


@dataclass(frozen=True, slots=True)
class RunCommand:
    """A command that is plain I/O, such as "which branch?" or "undo that turn". Any consent has been given."""

    job: int
    agent: str
    intent: Intent
    preview: bool = False  # change nothing, and return the question to ask first


@dataclass(frozen=True, slots=True)
class Cancel:
    job: int


# Records


@dataclass(frozen=True, slots=True)
class SaveSetting:
    section: str
    key: str
    value: str | float | bool


@dataclass(frozen=True, slots=True)
class Remember:
    kind: Literal["prompt", "answer", "result"]
    agent: str
    text: str


@dataclass(frozen=True, slots=True)
class OfferToShare:
    """The route of these utterances is final. Nothing leaves the machine unless sharing is on."""

    utterances: tuple[int, ...]  # none if it may not be shared: its words then only tell whether a secret follows
    text: str
    route: Route
    speaker: Speaker
    said_at: float
    answer: str = ""  # with its question


@dataclass(frozen=True, slots=True)
class LogFault:
    """A rule of the core raised. What it was working on has been set aside."""

    error: Exception


@dataclass(frozen=True, slots=True)
class Publish:
    """One line of the scripting interface."""

    event: str
    fields: dict[str, str | bool | None]


Effect = (
    Speak
    | CutSpeech
    | Duck
    | PlayCue
    | Classify
    | Settle
    | Forget
    | Enroll
    | LearnWord
    | Rewrite
    | Summarise
    | Research
    | Deliver
    | CheckDelivery
    | AnswerRequest
    | Interrupt
    | RunCommand
    | Cancel
    | SaveSetting
    | Remember
    | OfferToShare
    | LogFault
    | Publish
)
