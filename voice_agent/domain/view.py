"""Everything that the window shows. All text in it is untrusted: show it as text."""

from dataclasses import dataclass
from typing import Literal

from voice_agent.domain.agents import AgentInfo, AgentState
from voice_agent.domain.intents import Asking, Route, Speaker

Activity = Literal["listening", "hearing", "thinking", "speaking", "muted"]


@dataclass(frozen=True, slots=True)
class DraftView:
    agent: str = ""
    text: str = ""
    before: str = ""  # the text before the last change, so that the change can be marked
    settled: bool = True


@dataclass(frozen=True, slots=True)
class QuestionView:
    id: int
    kind: Asking
    text: str
    detail: str = ""  # the exact command, diff, plan, options or prompt
    agent: str = ""  # its name
    needs_sure: bool = False


@dataclass(frozen=True, slots=True)
class AgentView:
    info: AgentInfo
    state: AgentState
    focused: bool = False
    busy_since: float | None = None
    step: str = ""
    last_result: str = ""
    queued: int = 0  # confirmed prompts and follow-ups that wait for it


@dataclass(frozen=True, slots=True)
class Remark:
    """One line of the recent conversation. Answers and results are Markdown."""

    id: int  # rises; a remark changes in place when it is settled or moved
    kind: Literal["heard", "said", "answer", "result", "problem"]
    text: str
    route: Route | None = None
    speaker: Speaker | None = None


@dataclass(frozen=True, slots=True)
class View:
    draft: DraftView = DraftView()
    live_words: str = ""
    waiting_for_rest: str = ""
    held: tuple[str, ...] = ()
    question: QuestionView | None = None
    agents: tuple[AgentView, ...] = ()
    remarks: tuple[Remark, ...] = ()
    activity: Activity = "listening"
    microphone: str | None = None
    audible: bool = True  # false while speech waits for the earbuds
    llm: str = ""
    cost_today_usd: float = 0
    loading: bool = False  # the models are not ready yet
