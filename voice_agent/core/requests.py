"""What agents ask, in one queue. A request is asked until it is answered here or withdrawn by its agent."""

from dataclasses import dataclass, field
from functools import partial

from voice_agent.core.consenting import Consenting
from voice_agent.core.desks import Desk, Desks
from voice_agent.core.floor import Floor
from voice_agent.core.orders import JobEvent, Orders
from voice_agent.core.question import FEEDBACK, Question
from voice_agent.domain.agents import (
    AgentState,
    Allow,
    Answer,
    Choice,
    Deny,
    Permission,
    Picks,
    Plan,
    Request,
    Trust,
)
from voice_agent.domain.effects import AnswerRequest
from voice_agent.domain.events import JobDone, JobFailed
from voice_agent.domain.intents import Asking, Route
from voice_agent.domain.session import Change
from voice_agent.language import lines
from voice_agent.language.choices import pick
from voice_agent.language.speakable import gist


@dataclass(eq=False)
class Pending:
    desk: Desk
    agent: str
    request: Request
    question: Question | None = None
    picks: list[tuple[str, ...]] = field(default_factory=list)
    own_words: list[str] = field(default_factory=list)  # among the picks, or a refusal's reason
    answering: bool = False


class Requests:
    def __init__(self, orders: Orders, floor: Floor, consenting: Consenting, desks: Desks) -> None:
        self._orders, self._floor, self._consenting, self._desks = orders, floor, consenting, desks
        self._queue: list[Pending] = []

    def opened(self, desk: Desk, request: Request) -> None:
        if not any(pending.desk is desk and pending.request == request for pending in self._queue):
            self.closed(desk, request.id)  # the same id with other contents is another request
            self._queue.append(Pending(desk, desk.agent, request))

    def closed(self, desk: Desk, request: str) -> None:
        for pending in [each for each in self._queue if each.desk is desk and each.request.id == request]:
            self._withdraw(pending)

    def advance(self, may_ask: bool) -> None:
        for pending in list(self._queue):
            if pending.desk.state is AgentState.STOPPED or pending.desk.agent != pending.agent:
                self._withdraw(pending)
        answering = any(pending.answering for pending in self._queue)
        if self._queue and may_ask and not answering and self._consenting.can_give_way:
            head = self._queue[0]
            head.question = self._consenting.ask(self._question(head))

    def skip_first(self) -> None:
        """It could not be asked. The agent's own screen still can."""
        if self._queue:
            self._floor.report(lines.cannot_ask(self._desks.title(self._queue.pop(0).desk)))

    def _withdraw(self, pending: Pending) -> None:
        self._queue.remove(pending)
        if not pending.answering:
            self._keep(pending)
        question = pending.question
        if question and question is self._consenting.question:
            self._consenting.close()
            if question.first_spoken_at is not None:
                self._floor.say(self._desks.prefix(pending.desk) + lines.WITHDRAWN)

    def _keep(self, pending: Pending, words: str = "") -> None:
        """Words that did not reach the agent go to its draft: these, or all that were said for this request."""
        if not words:
            words, pending.own_words = " ".join(pending.own_words), []
        if words:
            self._desks.add(pending.desk, Change("append", words))
            self._floor.say(self._desks.prefix(pending.desk) + lines.ANSWER_KEPT)

    def _question(self, pending: Pending) -> Question:
        title, request = self._desks.title(pending.desk), pending.request
        ask = partial(
            Question,
            agent=pending.desk.name,
            agree=lambda words: self._answer(pending, Deny(words) if words else Allow()),
            refuse=lambda reason: self._answer(pending, Deny(reason)),
            from_agent=True,
            keep=partial(self._keep, pending),
        )
        match request:
            case Permission(effect=effect, exact=exact, destructive=destructive):
                text, brief = lines.permission(title, effect, destructive)
                kind = Asking.DESTRUCTIVE if destructive else Asking.PERMISSION
                return ask(kind, text=text, brief=brief, detail=exact, needs_sure=destructive)
            case Plan(markdown=markdown):
                text, brief = lines.plan(title, gist(markdown))
                return ask(Asking.PLAN, text=text, brief=brief, detail=markdown, takes_words=FEEDBACK)
            case Trust(folder=folder):
                text = lines.trust(title, request)
                return ask(Asking.TRUST, text=text, brief=text, detail=str(folder), needs_sure=True)
            case Choice(polls=polls):
                poll = polls[len(pending.picks)]
                text = f"{title} asks: {lines.poll(poll)}"
                question = ask(Asking.CHOICE, text=text, brief=text, detail=lines.options(poll), poll=poll)
                question.agree = partial(self._picked, pending, request)
                question.takes_words = FEEDBACK | {Route.UNCLEAR}
                return question

    def _picked(self, pending: Pending, choice: Choice, words: str) -> None:
        poll = choice.polls[len(pending.picks)]
        pending.picks.append(picked := pick(words, poll) or (words,))
        if all(option.label not in picked for option in poll.options):
            pending.own_words.append(words)
        if len(pending.picks) == len(choice.polls):
            self._answer(pending, Picks(tuple(pending.picks)))

    def _answer(self, pending: Pending, answer: Answer) -> None:
        pending.answering = True
        if isinstance(answer, Deny) and answer.message:
            pending.own_words.append(answer.message)
        self._orders.start(
            lambda job: AnswerRequest(job, pending.agent, pending.request.id, answer),
            partial(self._answered, pending, answer),
        )

    def _answered(self, pending: Pending, answer: Answer, event: JobEvent) -> None:
        prefix = self._desks.prefix(pending.desk)
        if isinstance(event, JobFailed):
            self._keep(pending)
        if isinstance(event, JobFailed) and event.problem:
            pending.answering, pending.picks = False, []
            self._floor.report(prefix + event.problem)
            return
        if pending in self._queue:
            self._queue.remove(pending)
        if isinstance(event, JobDone):
            decision = "denied" if isinstance(answer, Deny) else "allowed"
            self._orders.publish("answered", decision=decision, agent=pending.desk.name)
        self._floor.say(prefix + (lines.answered(answer) if isinstance(event, JobDone) else lines.ANSWERED_ALREADY))
