"""The whole conversation behind one call: an event and the time go in, effects come out.

An event first goes to the machine that owns it. Then the rules between the machines run, all in `_apply_rules`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from voice_agent.core.commands import CommandTable
from voice_agent.core.input.handler import UtteranceHandler
from voice_agent.core.input.keyboard import KeyboardInput
from voice_agent.core.input.utterance import Utterance
from voice_agent.core.machines import Machines
from voice_agent.core.speech.queue import INCIDENT_S, Priority
from voice_agent.domain import events as ev
from voice_agent.domain.effects import Effect, LogFault
from voice_agent.domain.intents import Asking, Context, Route, Speaker
from voice_agent.domain.session import SavedAgent, SavedSession
from voice_agent.domain.settings import Settings
from voice_agent.domain.view import Activity, DraftView, View
from voice_agent.english.sentences import about_draft, about_listener


class Conversation:
    def __init__(self, commands: CommandTable, settings: Settings, saved: SavedSession | None = None) -> None:
        """The first event must be an AgentListChanged, which attaches the agents to their restored sessions."""
        self._m = Machines(settings, commands.phrases)
        self._handler = UtteranceHandler(self._m, commands)
        self._keyboard = KeyboardInput(self._m.speech, self._m.utterances)
        self._microphone: str | None = None
        for agent in saved.agents if saved else ():
            self._restore(agent)

    def handle(self, event: ev.Event, now: float, unix_time: float | None = None) -> list[Effect]:
        """`now` never jumps, and measures every wait. `unix_time` only dates records."""
        self._m.env.clock.set(now, unix_time or now)
        with self._on_fault():
            self._dispatch(event)
        self._apply_rules()
        return self._m.env.effects.collect()

    def next_deadline(self) -> float | None:
        return self._m.env.clock.deadline

    @property
    def busy(self) -> bool:
        """Whether anything heard is still being worked on or said."""
        m = self._m
        return m.utterances.hearing or m.env.jobs.running or not (m.speech.idle or m.speech.silenced)

    @property
    def awaits_answer(self) -> bool:
        return self._m.consent.awaits_answer

    def refusal(self, event: ev.Typed | ev.KeyPressed) -> str | None:
        """Why `handle` would not take this line or key, for its sender to show."""
        return self._keyboard.refusal(event, self._context())

    def view(self) -> View:
        m, session = self._m, self._m.sessions.focus
        return View(
            draft=DraftView(session.agent, session.draft.text, session.draft.before, session.draft.settled),
            live_words=m.utterances.live_words,
            waiting_for_rest=m.dictation.unfinished.text if m.dictation.unfinished else "",
            held=m.log.held(session),
            question=m.consent.view(),
            agents=m.sessions.view(),
            remarks=m.transcript.view(),
            activity=self._activity(),
            microphone=self._microphone,
            audible=m.speech.audible,
            llm=m.env.llm.label,
            cost_today_usd=m.env.llm.cost_today_usd,
        )

    def snapshot(self) -> SavedSession:
        m = self._m
        sessions = sorted(m.sessions, key=lambda session: session is not m.sessions.focus)
        saved = SavedSession(
            agents=tuple(each.save(m.log.held(each), m.sending.is_confirming(each)) for each in sessions)
        )
        return saved if m.env.settings.history.keep_days else saved.without_history()

    def _apply_rules(self) -> None:
        """They run after every event, so a rule that raises must lose its cause, or it would block all the rest."""
        m = self._m
        with self._on_fault():
            self._handle_utterances()
        with self._on_fault(m.delivery.recall_all):
            m.delivery.advance()
        with self._on_fault(m.consent.close):
            m.consent.advance()  # a prompt that could not go has changed its draft
        speaking = m.utterances.person_may_be_speaking
        attentive = not (m.speech.muted or m.enrolment.active)
        if not speaking:
            m.speech.restore_volume()
        with self._on_fault(m.dictation.close):
            m.dictation.advance()
        with self._on_fault(m.enrolment.abandon):
            m.enrolment.advance()
        with self._on_fault(m.sending.cancel_pending):
            m.utterances.advance()
            if attentive and not speaking:
                m.corrections.advance()
                m.sending.advance()
        with self._on_fault(m.requests.skip_first):
            m.requests.advance(may_ask=attentive)
        with self._on_fault():
            m.sending.keep_unconfirmed()

        mid_thought = m.dictation.open or m.dictation.unfinished
        if attentive and not (speaking or mid_thought or m.consent.awaits_answer or m.consent.in_breath_gap):
            with self._on_fault(m.side_questions.abandon_all):
                m.side_questions.give_updates()
            with self._on_fault():
                m.reports.give_updates()
                m.consent.remind()
        with self._on_fault():
            m.sessions.publish_drafts()
            m.log.advance()
        with self._on_fault(lambda: m.speech.drop_all(*Priority)):
            m.speech.advance(held=self._held_back())

    @contextmanager
    def _on_fault(self, set_aside: Callable[[], None] = lambda: None) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._m.env.effects.emit(LogFault(error))
            with suppress(Exception):
                set_aside()
            self._m.speech.report(about_listener.FAULT, once_in_s=INCIDENT_S)

    def _handle_utterances(self) -> None:
        """A consent whose breath gap has passed takes effect before whatever was said after it."""
        m = self._m
        while True:
            with self._on_fault(m.consent.close):
                m.consent.advance()
                m.sending.keep_unconfirmed()
            context, agent, sampling = self._context(), m.sessions.focus.agent, m.enrolment.active
            with self._on_fault():  # the utterance is then held or gone, so the loop still ends
                utterance = m.utterances.next_decided(context, agent, m.consent.open, sampling)
                if utterance is None or utterance.intent is None:
                    return
                self._handler.handle(utterance, utterance.intent)

    def _held_back(self) -> tuple[Priority, ...]:
        m = self._m
        if m.utterances.person_may_be_speaking or m.consent.in_breath_gap:
            return tuple(Priority)
        if m.dictation.open or m.enrolment.active:
            return (Priority.NEWS, Priority.QUESTION, Priority.UPDATE)
        return (Priority.NEWS, Priority.UPDATE) if m.consent.awaits_answer else ()

    def _dispatch(self, event: ev.Event) -> None:
        m = self._m
        match event:
            case ev.SpeechStarted():
                m.utterances.begin(event, self._context())
            case ev.VoiceChecked() | ev.WordsGuessed() | ev.SpeechEnded() | ev.Transcribed():
                m.utterances.follow(event, self._context())
            case ev.Silence():
                m.utterances.note_silence(event)
            case ev.Typed() | ev.KeyPressed():
                self._keyboard.take(event, self._context())
            case ev.DraftEdited():
                m.dictation.close()
                m.editing.edit_by_hand(m.sessions.of(event.agent) or m.sessions.focus, event)
            case ev.VoiceStarted(speech=speech):
                m.speech.voice_started(speech)
            case ev.VoiceFinished(speech=speech):
                m.speech.voice_finished(speech)
            case ev.OutputChanged(available=available):
                m.speech.set_audible(available)
            case ev.MicrophoneChanged(name=name):
                self._microphone = name
            case ev.EnrolmentChanged(status=status):
                m.consent.require_typing(status == "broken")
            case ev.AgentListChanged():
                for session in m.sessions.attach(event):
                    m.delivery.agent_replaced(session)
            case ev.Notice(text=text):
                m.speech.say(text, Priority.NEWS)
            case ev.Problem(text=text):
                m.speech.report(text, once_in_s=INCIDENT_S)
            case ev.LlmChanged():
                m.env.use_llm(event)
            case ev.SettingsChanged(settings=settings):
                m.env.use_settings(settings)
            case ev.ResetAsked():
                self._reset()
            case ev.HistoryCleared():
                m.transcript.clear()
                for session in m.sessions:
                    session.forget_history()
            case ev.Tick():
                pass
            case _ if isinstance(event, ev.JobEvent):
                m.env.jobs.report(event)
            case _:
                self._from_agent(event)

    def _from_agent(self, event: ev.AgentEvent) -> None:
        m = self._m
        if (session := m.sessions.of(event.agent)) is None:
            return
        match event:
            case ev.AgentChanged():
                m.reports.state_changed(session, event)
            case ev.TurnStarted(prompt=prompt):
                m.reports.turn_started(session, prompt)
                m.log.note_sent(prompt)
            case ev.StepTaken(step=step):
                m.reports.step_taken(session, step)
            case ev.TurnEnded():
                m.reports.turn_ended(session, event)
            case ev.TurnFailed(problem=problem):
                m.reports.turn_failed(session, problem)
            case ev.AgentNotice(text=text):
                m.reports.notice(session, text)
            case ev.RequestOpened(request=request):
                m.requests.opened(session, request)
            case ev.RequestClosed(request=closed):
                m.requests.closed(session, closed)

    def _context(self) -> Context:
        m, session = self._m, self._m.sessions.focus
        unfinished, question = m.dictation.unfinished, m.consent.question
        return Context(
            draft=session.draft.text,
            previous=unfinished.text if unfinished else m.log.previous_text,
            asking=question.kind if question else Asking.SEND if m.sending.about_to_ask else None,
            last_answer=session.discussion.latest.answer,
            agents=tuple(each.name for each in m.sessions.attached),
        )

    def _activity(self) -> Activity:
        m = self._m
        if m.speech.muted:
            return "muted"
        if m.utterances.hearing:
            return "hearing"
        if m.speech.speaking:
            return "speaking"
        return "thinking" if m.env.jobs.running else "listening"

    def _restore(self, saved: SavedAgent) -> None:
        m = self._m
        session = m.sessions.restore(saved)
        for text in saved.held:
            m.log.record(Utterance(None, 0, speaker=Speaker.UNSURE, text=text), Route.UNCLEAR, session)
        if saved.confirming:
            m.sending.send_draft(session)
        elif session.draft.text and session is m.sessions.focus:
            m.speech.say(about_draft.DRAFT_RESTORED, Priority.NEWS)

    def _reset(self) -> None:
        m = self._m
        m.consent.close_our_own()
        m.sending.cancel_pending()
        m.dictation.close()
        m.side_questions.abandon_all()
        m.log.clear()
        m.transcript.clear()
        for session in m.sessions:
            session.clear()
