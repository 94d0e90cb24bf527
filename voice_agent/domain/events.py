"""Facts that adapters report to the conversation. Times are `clock.now()`; `agent` is an `AgentInfo.id`."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from voice_agent.domain.agents import AgentInfo, AgentState, Interruption, Request, ToolRun
from voice_agent.domain.intents import Intent, Speaker

if TYPE_CHECKING:  # agents' hosts import this module, and start sooner without pydantic
    from voice_agent.domain.settings import Settings

# Hearing. Every SpeechStarted is followed by exactly one SpeechEnded, and then exactly one Transcribed.


@dataclass(frozen=True, slots=True)
class SpeechStarted:
    utterance: int  # rises with each onset
    began_at: float
    gap_s: float  # silence since the utterance before, counted in samples


@dataclass(frozen=True, slots=True)
class VoiceChecked:
    """Who is speaking, while they still are. UNSURE comes only from the second, longer check."""

    utterance: int
    speaker: Speaker


@dataclass(frozen=True, slots=True)
class WordsGuessed:
    utterance: int
    text: str


@dataclass(frozen=True, slots=True)
class SpeechEnded:
    utterance: int


@dataclass(frozen=True, slots=True)
class Transcribed:
    """The quick recogniser's words. Noise and our own echo have none."""

    utterance: int
    text: str
    speaker: Speaker
    confident: bool = True  # false when the sound is too weak as evidence to consent on


@dataclass(frozen=True, slots=True)
class Silence:
    """Nothing has begun for this long, counted in samples. Reported at each breath gap and at the continuation."""

    after: int  # an utterance
    seconds: float


@dataclass(frozen=True, slots=True)
class Doubt:
    """Words in a transcript that match several project words equally well."""

    heard: str
    candidates: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Settled:
    job: int
    text: str
    confident: bool = True
    doubts: tuple[Doubt, ...] = ()


@dataclass(frozen=True, slots=True)
class Classified:
    job: int
    intent: Intent


@dataclass(frozen=True, slots=True)
class EnrolmentChanged:
    """`broken`: someone is enrolled but the speaker model failed, so every voice is UNSURE."""

    status: Literal["nobody", "enrolled", "broken"]


# The keyboard. `seen` is the id of the question that the window had been showing, for `seen_for_s`.
NO_QUESTION = 0


@dataclass(frozen=True, slots=True)
class Typed:
    text: str
    seen: int | None = None
    seen_for_s: float = math.inf
    by_agent: bool = False  # it came from a process that an agent started


@dataclass(frozen=True, slots=True)
class KeyPressed:
    intent: Intent
    seen: int | None = None
    seen_for_s: float = math.inf


@dataclass(frozen=True, slots=True)
class DraftEdited:
    agent: str
    before: str  # the draft when the editor opened; anything dictated since is kept
    after: str


# Our voice and the devices. A sentence that was cut does not finish.


@dataclass(frozen=True, slots=True)
class VoiceStarted:
    speech: int


@dataclass(frozen=True, slots=True)
class VoiceFinished:
    speech: int


@dataclass(frozen=True, slots=True)
class OutputChanged:
    """The earbuds dropped out, taking the current sentence with them, or came back."""

    available: bool


@dataclass(frozen=True, slots=True)
class MicrophoneChanged:
    name: str | None


# Agents


@dataclass(frozen=True, slots=True)
class AgentListChanged:
    agents: tuple[AgentInfo, ...]
    focus: str | None = None  # the agent to talk to from now on


@dataclass(frozen=True, slots=True)
class AgentChanged:
    agent: str
    state: AgentState
    will_restart: bool = False  # it is idle at a limit, and will continue by itself unless it is stopped


@dataclass(frozen=True, slots=True)
class TurnStarted:
    agent: str
    prompt: str


@dataclass(frozen=True, slots=True)
class StepTaken:
    agent: str
    step: str  # "running the unit tests"


@dataclass(frozen=True, slots=True)
class TurnEnded:
    """Comes once a turn, after its background tasks end. An interrupted turn has none."""

    agent: str
    prompt: str
    reply: str
    runs: tuple[ToolRun, ...] = ()


@dataclass(frozen=True, slots=True)
class TurnFailed:
    """A rate limit, an API error or a dead agent. `problem` is a sentence such as "{agent} hit a rate limit."."""

    agent: str
    problem: str


@dataclass(frozen=True, slots=True)
class AgentNotice:
    """Worth saying, though the turn goes on. `text` is a sentence that starts with "{agent}"."""

    agent: str
    text: str


@dataclass(frozen=True, slots=True)
class RequestOpened:
    agent: str
    request: Request


@dataclass(frozen=True, slots=True)
class RequestClosed:
    """The agent no longer waits for it, whoever answered."""

    agent: str
    request: str


AgentEvent = (
    AgentChanged | TurnStarted | StepTaken | TurnEnded | TurnFailed | AgentNotice | RequestOpened | RequestClosed
)


# Jobs: each effect that carries a `job` ends in one JobDone, one JobFailed, or an outcome of its own.


@dataclass(frozen=True, slots=True)
class JobSaid:
    """Part of a reply that is still arriving, ready to speak."""

    job: int
    text: str


@dataclass(frozen=True, slots=True)
class JobStepped:
    job: int
    step: str


@dataclass(frozen=True, slots=True)
class Interrupted:
    job: int
    outcome: Interruption


@dataclass(frozen=True, slots=True)
class JobDone:
    job: int
    text: str = ""


@dataclass(frozen=True, slots=True)
class JobFailed:
    job: int
    problem: str


@dataclass(frozen=True, slots=True)
class AgentWasBusy:
    """The prompt was not delivered, and can be sent again."""

    job: int


@dataclass(frozen=True, slots=True)
class PromptNotFound:
    job: int


@dataclass(frozen=True, slots=True)
class AnsweredElsewhere:
    job: int


JobOutcome = (
    Settled | Classified | Interrupted | AgentWasBusy | PromptNotFound | AnsweredElsewhere | JobDone | JobFailed
)
JobEvent = JobSaid | JobStepped | JobOutcome


# The listener itself


@dataclass(frozen=True, slots=True)
class Notice:
    text: str


@dataclass(frozen=True, slots=True)
class Problem:
    text: str


@dataclass(frozen=True, slots=True)
class LlmChanged:
    available: bool
    label: str  # which model is in use, and who pays
    cost_today_usd: float = 0
    offer: str = ""  # the agent that `auto` would use, until the person has said whether it may


@dataclass(frozen=True, slots=True)
class SettingsChanged:
    settings: "Settings"


@dataclass(frozen=True, slots=True)
class ResetAsked:
    pass


@dataclass(frozen=True, slots=True)
class HistoryCleared:
    pass


@dataclass(frozen=True, slots=True)
class Tick:
    """A deadline has come."""


Event = (
    SpeechStarted
    | VoiceChecked
    | WordsGuessed
    | SpeechEnded
    | Transcribed
    | Silence
    | EnrolmentChanged
    | Typed
    | KeyPressed
    | DraftEdited
    | VoiceStarted
    | VoiceFinished
    | OutputChanged
    | MicrophoneChanged
    | AgentListChanged
    | AgentEvent
    | JobEvent
    | Notice
    | Problem
    | LlmChanged
    | SettingsChanged
    | ResetAsked
    | HistoryCleared
    | Tick
)
