"""Making requests for the person, and waiting for their answers."""

import asyncio
import secrets
from collections.abc import Callable
from pathlib import Path

from voice_agent.agents.host.state import HostState
from voice_agent.agents.protocol import Json
from voice_agent.domain.agents import Answer, Choice, Option, Permission, Poll, Request
from voice_agent.risk import assess
from voice_agent.text.spoken import count_in_words


def new_id() -> str:
    return secrets.token_hex(6)


def permission(calls: list[tuple[str, Json]], project: Path, cwd: str | None = None) -> Permission:
    """One request for these tool calls, which have Claude Code's names. It is spoken by the riskiest of them."""
    verdicts = [assess(tool, given, project / (cwd or "."), project) for tool, given in calls]
    worst, (tool, arguments) = max(zip(verdicts, calls, strict=True), key=lambda pair: pair[0].destructive)
    effect = worst.effect + (f", and the like for {count_in_words(len(calls) - 1, 'more file')}" if calls[1:] else "")
    acts = tuple(act for verdict in verdicts for act in verdict.acts)
    exact = "\n".join(verdict.exact for verdict in verdicts)
    return Permission(new_id(), effect, exact, worst.destructive, tool, arguments, acts)


def choice(questions: list[Json]) -> Choice:
    """From the questions of Claude Code's or Codex's tool for asking, which have one shape."""

    def poll(asked: Json) -> Poll:
        options = tuple(Option(each["label"], each.get("description", "")) for each in asked.get("options") or ())
        return Poll(asked["question"], options, bool(asked.get("multiSelect")))

    return Choice(new_id(), tuple(map(poll, questions)))


class AwaitedRequests:
    """Requests that the agent is blocked on. The answer to one that was withdrawn is None."""

    def __init__(self, host: HostState) -> None:
        self._host = host
        self.waiting: dict[str, asyncio.Future[Answer | None]] = {}

    async def ask(self, request: Request, check: Callable[[Answer], None] = lambda answer: None) -> Answer | None:
        """`check` raises a Failure for an answer that the agent cannot take, and the request stays open."""

        async def respond(answer: Answer) -> bool:
            check(answer)
            return self.resolve(request.id, answer)

        self.waiting[request.id] = answered = asyncio.Future[Answer | None]()
        self._host.open(request, respond)
        try:
            return await answered
        finally:
            self.resolve(request.id, None)

    def resolve(self, request_id: str, answer: Answer | None) -> bool:
        answered = self.waiting.pop(request_id, None)
        self._host.close(request_id)
        if answered is None or answered.done():
            return False
        answered.set_result(answer)
        return True

    def withdraw_all(self) -> None:
        for request_id in list(self.waiting):
            self.resolve(request_id, None)
