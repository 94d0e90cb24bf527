"""What every provider is asked to do, and how it reports along the way."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol

from voice_agent.english.sentences.about_models import SEARCHING as SEARCHING
from voice_agent.llm.tools import Toolbox
from voice_agent.storage.usage import Tokens

Json = dict[str, Any]
Tier = Literal["fast", "research", "deep"]
Effort = Literal["none", "low", "medium", "high"]

MAX_ROUNDS = 12  # calls to the model for one question; the last may use no tools
MAX_SEARCHES = 3  # in one round
CONNECT_TIMEOUT_S = 4
OVERAGE_S = 3600  # how long a plan stays past its limit, if the agent names no time
# How long a reply may go quiet. A model that is thinking sends nothing.
_PATIENCE_S: dict[Effort, float] = {"none": 20, "low": 30, "medium": 60, "high": 120}


@dataclass(frozen=True, slots=True)
class ModelTask:
    model: str
    effort: Effort
    instructions: str  # the same for every task of its kind, so that it is cached
    message: str
    max_tokens: int
    toolbox: Toolbox | None = None  # given one, the model may also search the web

    @property
    def patience_s(self) -> float:
        return _PATIENCE_S[self.effort]


class Observer(Protocol):
    def began(self) -> None:
        """Some part of a reply has arrived, so the connection works."""

    def wrote(self, text: str) -> None: ...

    def stepped(self, step: str) -> None:
        """The model called a tool, so what it wrote before was not its answer."""

    def noticed(self, sentence: str) -> None:
        """The service has something to tell the person, though the call goes on."""

    def about_to_pay(self, unrecorded_usd: float = 0, /) -> None:
        """Raises once the daily cap is reached."""

    def used(self, model: str, tokens: Tokens, paid: bool) -> None: ...


class Provider(Protocol):
    async def answer(self, task: ModelTask, observer: Observer) -> None:
        """Return once the whole answer is written. Raises ProviderError."""

    async def close(self) -> None: ...


async def use_tool(task: ModelTask, observer: Observer, name: str, arguments: object) -> str:
    if task.toolbox is None:
        return "There are no tools for this task."
    observer.stepped(task.toolbox.step(name, arguments))
    return await task.toolbox.run(name, arguments)
