"""What agents ask, in one queue. A request is asked until it is answered here or withdrawn by its agent."""

from dataclasses import dataclass, field
from functools import partial

from voice_agent.core.agents.sessions import AgentSession, AgentSessions
from voice_agent.core.consent.question import FEEDBACK, OpenQuestion, Question
from voice_agent.core.consent.tracker import ConsentTracker
from voice_agent.core.environment import Environment
from voice_agent.core.speech.queue import SpeechQueue
from voice_agent.domain.agents import AgentState, Allow, Answer, Choice, Deny, Permission, Picks, Plan, Request, Trust
from voice_agent.domain.effects import AnswerRequest
from voice_agent.domain.events import JobDone, JobEvent, JobFailed
from voice_agent.domain.intents import Asking, Route
from voice_agent.domain.session import Change
from voice_agent.english.grammar.choices import pick
from voice_agent.english.narration.speakable import gist
from voice_agent.english.sentences import about_consent


@dataclass(eq=False)
class PendingRequest:
    session: AgentSession
    agent: str
    request: Request
    asked: OpenQuestion | None = None
    picks: list[tuple[str, ...]] = field(default_factory=list)
    own_words: list[str] = field(default_factory=list)  # among the picks, or a refusal's reason
    answering: bool = False


class RequestQueue:
    def __init__(self, env: Environment, speech: SpeechQueue, consent: ConsentTracker, sessions: AgentSessions) -> None:
        self._env, self._speech, self._consent, self._sessions = env, speech, consent, sessions
        self._queue: list[PendingRequest] = []

    def opened(self, session: AgentSession, request: Request) -> None:
        if not any(pending.session is session and pending.request == request for pending in self._queue):
            self.closed(session, request.id)  # the same id with other contents is another request
            self._queue.append(PendingRequest(session, session.agent, request))

    def closed(self, session: AgentSession, request: str) -> None:
        for pending in [each for each in self._queue if each.session is session and each.request.id == request]:
            self._withdraw(pending)

    def advance(self, may_ask: bool) -> None:
        for pending in list(self._queue):
            if pending.session.state is AgentState.STOPPED or pending.session.agent != pending.agent:
                self._withdraw(pending)
        answering = any(pending.answering for pending in self._queue)
        if self._queue and may_ask and not answering and self._consent.can_give_way:
            head = self._queue[0]
            head.asked = self._consent.ask(self._question(head))

    def skip_first(self) -> None:
        """It could not be asked. The agent's own screen still can."""
        if self._queue:
            title = self._sessions.title(self._queue.pop(0).session)
            self._speech.report(about_consent.CANNOT_ASK.format(title=title))

    def _withdraw(self, pending: PendingRequest) -> None:
        self._queue.remove(pending)
        if not pending.answering:
            self._keep(pending)
        if (asked := pending.asked) and asked is self._consent.open:
            self._consent.close()
            if asked.first_spoken_at is not None:
                self._speech.say(self._sessions.prefix(pending.session) + about_consent.WITHDRAWN)

    def _keep(self, pending: PendingRequest, words: str = "") -> None:
        """Words that did not reach the agent go to its draft: these, or all that were said for this request."""
        if not words:
            words, pending.own_words = " ".join(pending.own_words), []
        if words:
            pending.session.draft.add(Change("append", words))
            self._speech.say(self._sessions.prefix(pending.session) + about_consent.ANSWER_KEPT)

    def _question(self, pending: PendingRequest) -> Question:
        title, request = self._sessions.title(pending.session), pending.request
        ask = partial(
            Question,
            agent=pending.session.name,
            agree=lambda words: self._answer(pending, Deny(words) if words else Allow()),
            refuse=lambda reason: self._answer(pending, Deny(reason)),
            from_agent=True,
            keep=partial(self._keep, pending),
        )
        match request:
            case Permission(effect=effect, exact=exact, destructive=destructive):
                text, brief = about_consent.permission(title, effect, destructive)
                kind = Asking.DESTRUCTIVE if destructive else Asking.PERMISSION
                return ask(kind, text=text, brief=brief, detail=exact, needs_sure=destructive)
            case Plan(markdown=markdown):
                text, brief = about_consent.plan(title, gist(markdown))
                return ask(Asking.PLAN, text=text, brief=brief, detail=markdown, takes_words=FEEDBACK)
            case Trust(folder=folder):
                return ask(Asking.TRUST, text=about_consent.trust(title, request), detail=str(folder), needs_sure=True)
            case Choice(polls=polls):
                poll = polls[len(pending.picks)]
                return ask(
                    Asking.CHOICE,
                    text=about_consent.choice(title, poll),
                    agree=partial(self._picked, pending, request),
                    detail=about_consent.options(poll),
                    poll=poll,
                    takes_words=FEEDBACK | {Route.UNCLEAR},
                )

    def _picked(self, pending: PendingRequest, choice: Choice, words: str) -> None:
        poll = choice.polls[len(pending.picks)]
        pending.picks.append(picked := pick(words, poll) or (words,))
        if all(option.label not in picked for option in poll.options):
            pending.own_words.append(words)
        if len(pending.picks) == len(choice.polls):
            self._answer(pending, Picks(tuple(pending.picks)))

    def _answer(self, pending: PendingRequest, answer: Answer) -> None:
        pending.answering = True
        if isinstance(answer, Deny) and answer.message:
            pending.own_words.append(answer.message)
        self._env.jobs.start(
            lambda job: AnswerRequest(job, pending.agent, pending.request.id, answer),
            partial(self._answered, pending, answer),
        )

    def _answered(self, pending: PendingRequest, answer: Answer, event: JobEvent) -> None:
        prefix = self._sessions.prefix(pending.session)
        if not isinstance(event, JobDone):
            self._keep(pending)
        if isinstance(event, JobFailed):
            pending.answering, pending.picks = False, []
            self._speech.report(prefix + event.problem)
            return
        if pending in self._queue:
            self._queue.remove(pending)
        if isinstance(event, JobDone):
            decision = "denied" if isinstance(answer, Deny) else "allowed"
            self._env.effects.publish("answered", decision=decision, agent=pending.session.name)
        self._speech.say(
            prefix + (about_consent.answered(answer) if isinstance(event, JobDone) else about_consent.ANSWERED_ALREADY)
        )
