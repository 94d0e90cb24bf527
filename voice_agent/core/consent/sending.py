"""From "send it" to the question that confirms it. The text is frozen once asked: any change closes the question."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from voice_agent.core.agents.delivery import PromptDelivery
from voice_agent.core.agents.outbox import OutgoingPrompt
from voice_agent.core.agents.sessions import AgentSession, AgentSessions
from voice_agent.core.consent.question import OpenQuestion, Question
from voice_agent.core.consent.tracker import ConsentTracker
from voice_agent.core.draft.editing import DraftEditing
from voice_agent.core.input.utterance_log import UtteranceLog
from voice_agent.core.speech.queue import Priority, QueuedSpeech, SpeechQueue
from voice_agent.core.states import Queued, Returned, Unconfirmed
from voice_agent.domain.agents import MAX_PROMPT_BYTES
from voice_agent.domain.intents import Act, Asking, Intent, Route
from voice_agent.english.dictation.fragments import join_pieces
from voice_agent.english.sentences import about_agents, about_draft, about_listener


@dataclass(frozen=True)
class PendingSend:
    """A request to send a draft, or only to hear it, that waits for the draft's words to be final."""

    session: AgentSession
    send: bool
    at_once: bool = False


@dataclass(frozen=True)
class DirectPrompt:
    """A prompt that is not the draft, while it is being confirmed: "tell billing to ..."."""

    session: AgentSession
    intent: Intent
    prompt: OutgoingPrompt
    asked: OpenQuestion


class SendConfirmation:
    def __init__(
        self,
        speech: SpeechQueue,
        consent: ConsentTracker,
        log: UtteranceLog,
        sessions: AgentSessions,
        editing: DraftEditing,
        delivery: PromptDelivery,
    ) -> None:
        self._speech, self._consent, self._log = speech, consent, log
        self._sessions, self._editing, self._delivery = sessions, editing, delivery
        self._pending: PendingSend | None = None
        self._confirming: tuple[AgentSession, OpenQuestion] | None = None
        self._direct: DirectPrompt | None = None
        self._read_back: tuple[QueuedSpeech, AgentSession, str] | None = None

    @property
    def about_to_ask(self) -> bool:
        return self._pending is not None and self._pending.send

    def is_confirming(self, session: AgentSession) -> bool:
        return self._confirming == (session, self._consent.open)

    def send_draft(self, session: AgentSession, at_once: bool = False) -> None:
        self._consent.close_our_own()
        self._pending = PendingSend(session, send=True, at_once=at_once)

    def read_back(self, session: AgentSession) -> None:
        self._pending = PendingSend(session, send=False)

    def cancel_pending(self) -> None:
        self._pending = None

    def send_direct(self, session: AgentSession, intent: Intent) -> None:
        """If it is not confirmed, its words go to that agent's draft."""
        self.keep_unconfirmed()
        follow_up, slash_command = intent.act is Act.FOLLOW_UP and session.has_work, intent.act is Act.SLASH_COMMAND
        prompt = session.outbox.add(intent.text, slash_command)
        if session.info is None:
            self._delivery.put_back(session, prompt)
            self._speech.report(about_agents.NO_AGENT)
            return
        text = about_draft.send_direct(self._sessions.title(session), prompt.text, follow_up, slash_command)
        question = self._question(
            session, text, prompt.text, partial(self._delivery.confirm, session, prompt, follow_up)
        )
        self._direct = DirectPrompt(session, intent, prompt, self._consent.ask(question))

    def lengthen_direct(self, words: str) -> Intent | None:
        """The person only drew breath. Withdraw that prompt, and return the command with these words added."""
        direct = self._direct
        if direct is None or direct.prompt.slash_command or direct.asked.first_spoken_at is not None:
            return None
        self._direct = None
        direct.session.outbox.move(direct.prompt, Returned())
        return replace(direct.intent, text=join_pieces(direct.prompt.text, words))

    def keep_unconfirmed(self) -> None:
        """A direct prompt whose question closed without a yes goes to the draft."""
        direct = self._direct
        if direct is None or direct.asked is self._consent.open:
            return
        self._direct = None
        if isinstance(direct.prompt.state, Unconfirmed):
            self._delivery.put_back(direct.session, direct.prompt)
            if not direct.prompt.slash_command:
                self._speech.say(self._sessions.prefix(direct.session) + about_draft.KEPT_IN_DRAFT, Priority.NEWS)

    def advance(self) -> None:
        match self._read_back:
            case speech, session, text if session.draft.text != text and not speech.begun:
                self._speech.drop(speech)  # the draft changed while this waited for its turn
        pending = self._pending
        if pending is None or self._must_wait(pending):
            return
        if pending.session.draft.settled and not self.is_confirming(pending.session):
            self._editing.tidy(pending.session)
        if pending.session.draft.settled:
            self._pending = None
            self._carry_out(pending)

    def _must_wait(self, pending: PendingSend) -> bool:
        question = self._consent.question
        if pending.send and question and not question.from_agent and not self._consent.can_give_way:
            return True
        # Even an aside may yet turn out to be dictation.
        return any(
            each.session is pending.session and each.route is not Route.QUESTION for each in self._log.unsettled()
        )

    def _carry_out(self, pending: PendingSend) -> None:
        session, text = pending.session, pending.session.draft.text
        if not text and pending.at_once and (queued := session.outbox.in_state(Queued)):
            asked = about_draft.send_question(self._sessions.title(session), queued[0].text, at_once=True)
            hurry = partial(self._delivery.interrupt, session, keep_outbox=True)
            self._consent.ask(self._question(session, asked, queued[0].text, hurry))
        elif not text:
            self._speech.say(self._sessions.prefix(session) + about_draft.EMPTY_DRAFT)
        elif not pending.send:
            self._read_back = self._speech.say(text, Priority.REPLY), session, text
            self._consent.ask_again()
        elif len(text.encode()) > MAX_PROMPT_BYTES:
            self._speech.report(about_listener.TOO_LONG)
        else:
            self._confirm_draft(session, pending.at_once and session.activity.working)

    def _confirm_draft(self, session: AgentSession, at_once: bool) -> None:
        left_out = about_draft.left_out(self._log.held(session), asides=len(self._log.left_out(session, Route.ASIDE)))
        text = about_draft.send_question(self._sessions.title(session), session.draft.text, at_once, left_out)
        question = replace(
            self._question(session, text, session.draft.text, partial(self._confirmed, session, at_once)),
            subject=lambda: (session.address, session.draft.revision),
            outdated=partial(self.send_draft, session, at_once),
        )
        self._confirming = session, self._consent.ask(question)

    def _question(self, session: AgentSession, text: str, detail: str, act: Callable[[], None]) -> Question:
        return Question(
            Asking.SEND,
            session.name,
            text,
            agree=lambda _: act(),
            refuse=self._not_sent,
            brief=about_draft.send_briefly(self._sessions.title(session)),
            detail=detail,
            subject=lambda: session.address,
            outdated=self._not_sent,
        )

    def _not_sent(self, _reason: str = "") -> None:
        self._speech.say(about_draft.NOT_SENT)

    def _confirmed(self, session: AgentSession, at_once: bool) -> None:
        if session.info is None:
            self._speech.report(about_agents.NO_AGENT)
        else:
            self._log.mark_send(session)
            self._delivery.confirm(session, session.outbox.add(session.draft.take()), at_once=at_once)
