"""What an utterance was meant to do, and the context that helps to tell."""

from dataclasses import dataclass
from enum import StrEnum, auto


class Route(StrEnum):
    DICTATION = auto()
    EDIT = auto()
    QUESTION = auto()
    ASIDE = auto()
    UNCLEAR = auto()
    YES = auto()
    YES_SURE = auto()
    NO = auto()
    CHOICE = auto()
    SEND = auto()
    READ_BACK = auto()
    RECAP = auto()
    SCRATCH = auto()
    START_OVER = auto()
    BRING_BACK = auto()
    NEW_TOPIC = auto()
    STOP = auto()
    MUTE = auto()
    UNMUTE = auto()
    USE_ANSWER = auto()
    GO_ON = auto()
    HANG_ON = auto()
    REPEAT = auto()
    WAS_QUESTION = auto()
    WAS_PROMPT = auto()
    WAS_ASIDE = auto()
    WAS_ME = auto()
    SETTING = auto()
    SUPERVISE = auto()


class Act(StrEnum):
    """The finer meaning within a route. Comments name the slots of `Intent` that each one fills."""

    # YES, YES_SURE and NO that name the act, and so outlast a bare "yes". `text` of a NO is its reason.
    ALLOW_IT = auto()
    SEND_IT = auto()  # while a send question is open
    # SEND; `text` fills the draft first.
    SEND_NOW = auto()
    # STOP; `name` picks an agent.
    STOP_EVERYONE = auto()
    # QUESTION, answered with no model
    HEAR_ME = auto()
    WHICH_FOLDER = auto()
    WHICH_BRANCH = auto()
    AGENT_STATUS = auto()  # name, if one was said
    EVERYONE_STATUS = auto()
    EXACT_COMMAND = auto()
    READ_SCREEN = auto()
    WHAT_CHANGED = auto()
    RECALL = auto()  # text: the whole question
    # SETTING
    KEYWORD_ALONE = auto()
    UNKNOWN_COMMAND = auto()
    LIST_COMMANDS = auto()
    READ_PAUSES = auto()  # name, for just one
    SET_PAUSE = auto()  # name: a field of `Pauses`; number: seconds
    LENGTHEN_PAUSE = auto()  # name
    SHORTEN_PAUSE = auto()  # name
    UPDATES_ON = auto()  # number: seconds, if an interval was said
    UPDATES_OFF = auto()
    FILLER_DELAY = auto()  # number: seconds
    FASTER = auto()
    SLOWER = auto()
    WHICH_MICROPHONE = auto()
    USE_MICROPHONE = auto()  # name: laptop, earbuds or auto
    WHICH_MODE = auto()
    SET_MODE = auto()  # name: a mode of `domain.agents.MODES`
    RESUME = auto()  # name: as spoken, or empty for the last
    ENROLL = auto()  # name: whose voice ("wife"), or empty for the person
    SKIP = auto()
    TEACH_WORD = auto()  # text: as written; name: as heard, if it was said
    # SUPERVISE
    START_AGENT = auto()  # name: the project as spoken; text: claude_code, codex or empty
    SWITCH_AGENT = auto()  # name
    TELL_AGENT = auto()  # name; text: the prompt
    RENAME_AGENT = auto()  # name: the new one
    CLOSE_AGENT = auto()  # name, or empty for this one
    SLASH_COMMAND = auto()  # text: "/compact"
    FOLLOW_UP = auto()  # text: the prompt; name, if one was said
    LIST_FOLLOW_UPS = auto()
    CANCEL_FOLLOW_UPS = auto()
    UNDO_TURN = auto()
    UNDO_WHOLE_TURN = auto()  # also the changes that could not be tied to the agent
    REDO_TURN = auto()


class Asking(StrEnum):
    SEND = auto()
    PERMISSION = auto()
    DESTRUCTIVE = auto()
    CHOICE = auto()
    PLAN = auto()
    TRUST = auto()
    CONFIRM = auto()


class Speaker(StrEnum):
    ME = auto()
    OTHER = auto()
    UNSURE = auto()
    UNENROLLED = auto()
    TYPED = auto()

    @property
    def may_consent(self) -> bool:
        return self not in (Speaker.OTHER, Speaker.UNSURE)


@dataclass(frozen=True, slots=True)
class Intent:
    route: Route
    act: Act | None = None
    text: str = ""
    name: str = ""
    number: float | None = None


@dataclass(frozen=True, slots=True)
class Context:
    """The conversation as it stood when an utterance began."""

    draft: str = ""
    previous: str = ""
    asking: Asking | None = None
    last_answer: str = ""
    agents: tuple[str, ...] = ()  # names, so that "close billing" is a command and "close the modal" is not
