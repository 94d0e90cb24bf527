"""What adapters promise. Anything that a person should hear about is raised as a `Failure`."""

from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Protocol

from voice_agent.domain.agents import AgentInfo, AgentState, Answer, Interruption, Request
from voice_agent.domain.events import AgentEvent, Event, KeyPressed, Typed
from voice_agent.domain.failure import Failure
from voice_agent.domain.intents import Context, Intent
from voice_agent.domain.view import View

Post = Callable[[Event], None]  # safe from any thread, and never blocks


class AgentBusy(Failure):
    """The prompt was not delivered, and can be sent again once the agent is ready."""


class Agent(Protocol):
    """A handle on an agent that outlives us. Several processes may hold one at once."""

    info: AgentInfo

    def watch(self) -> AsyncIterator[AgentEvent]:
        """The current state, open requests and any result that no listener has had; then each change, for ever."""

    async def state(self) -> AgentState: ...

    async def requests(self) -> list[Request]: ...

    async def send(self, text: str) -> None:
        """Return once the agent has taken `text` as a plain prompt. Raises AgentBusy unless it is ready."""

    async def took(self, text: str, since: float) -> bool:
        """Whether the agent's own record has this prompt, at or after `since`."""

    async def answer(self, request: str, answer: Answer) -> bool:
        """False, with nothing pressed or sent, if the request is no longer open."""

    async def interrupt(self) -> Interruption: ...

    async def mode(self) -> str: ...

    async def set_mode(self, mode: str) -> None: ...

    async def screen(self) -> str: ...

    async def run_slash_command(self, command: str) -> None: ...


class Classifier(Protocol):
    async def classify(self, text: str, context: Context) -> Intent:
        """Route speech that matched no phrase. Never fails, and never gives consent, stop or mute."""


class Listening(Protocol):
    """The running listener, as the window sees it."""

    def views(self) -> AsyncIterator[View]:
        """The view now, and then the newest whenever it changes. Ends when the listener does."""

    def post(self, event: Event) -> None: ...

    def refusal(self, event: Typed | KeyPressed) -> str | None:
        """Why this would not be taken if it were posted now."""

    def level(self) -> float:
        """The microphone's loudness, 0 to 1."""


Window = Callable[[Listening], Awaitable[None]]  # returns when the person quits or the listener ends
