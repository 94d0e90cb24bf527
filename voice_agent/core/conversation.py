"""The whole conversation behind one call: an event and the time go in, effects come out.

An event first goes to the machine that owns it. Then the rules between the machines run, all in `_apply_rules`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from voice_agent.core.floor import INCIDENT_S, OUTAGE_S, Kind
from voice_agent.core.machines import Machines
from voice_agent.core.orders import JobEvent
from voice_agent.core.responding import Responding
from voice_agent.core.turns import MUTE_CONTROLS
from voice_agent.core.utterance import Utterance
from voice_agent.domain import events as ev
from voice_agent.domain.agents import MAX_PROMPT_BYTES
from voice_agent.domain.effects import Effect, LogFault
from voice_agent.domain.intents import Asking, Context, Route, Speaker
from voice_agent.domain.session import SavedDesk, Session
from voice_agent.domain.settings import Settings
from voice_agent.domain.view import Activity, DraftView, View
from voice_agent.language import lines
from voice_agent.language.phrases import match_phrase
from voice_agent.language.plain import printable


class Conversation:
    def __init__(self, settings: Settings, session: Session | None = None) -> None:
        """The first event must be a RosterChanged, which seats the agents at the restored desks."""
        self._m = Machines(settings)
        self._responding = Responding(self._m)
        self._microphone: str | None = None
        for saved in session.desks if session else ():
            self._restore(saved)

    def handle(self, event: ev.Event, now: float, unix_time: float | None = None) -> list[Effect]:
        """`now` never jumps, and measures every wait. `unix_time` only dates records."""
        orders = self._m.orders
        orders.now, orders.unix_time, orders.deadline = now, unix_time or now, None
        with self._on_fault():
            self._dispatch(event)
        self._apply_rules()
        return orders.collect()

    def next_deadline(self) -> float | None:
        return self._m.orders.deadline

    @property
    def busy(self) -> bool:
        """Whether anything heard is still being worked on or said."""
        m = self._m
        return m.turns.hearing or m.orders.working or not (m.floor.idle or m.floor.silenced)

    @property
    def awaits_answer(self) -> bool:
        return self._m.consenting.awaits_answer

    def refusal(self, typed: ev.Typed) -> str | None:
        """Why this line will not be taken, for its sender to hear."""
        if typed.by_agent:
            return lines.NOT_FROM_AN_AGENT
        if len(typed.text.encode(errors="replace")) > MAX_PROMPT_BYTES:
            return lines.TOO_LONG
        if not self._m.turns.will_be_muted:
            return None
        intent = match_phrase(typed.text, self._context())
        return None if intent and intent.route in MUTE_CONTROLS else lines.MUTED

    def view(self) -> View:
        m, desk = self._m, self._m.desks.focus
        return View(
            draft=DraftView(desk.agent, desk.draft.text, desk.draft.before, desk.draft.settled),
            live_words=m.turns.live_words,
            waiting_for_rest=m.dictation.unfinished.text if m.dictation.unfinished else "",
            held=m.ledger.held(desk),
            question=m.consenting.view(),
            agents=m.desks.view(),
            remarks=m.journal.view(),
            activity=self._activity(),
            microphone=self._microphone,
            audible=m.floor.audible,
            llm=m.orders.llm.label,
            cost_today_usd=m.orders.llm.cost_today_usd,
        )

    def snapshot(self) -> Session:
        m = self._m
        desks = sorted(m.desks, key=lambda desk: desk is not m.desks.focus)
        saved = Session(desks=tuple(desk.save(m.ledger.held(desk), m.sending.is_confirming(desk)) for desk in desks))
        return saved if m.orders.settings.history.keep_days else saved.without_history()

    def _apply_rules(self) -> None:
        """They run after every event, so a rule that raises must lose its cause, or it would block all the rest."""
        m = self._m
        with self._on_fault(m.turns.skip_first):
            self._take_turns()
        with self._on_fault(m.delivery.recall_all):
            m.delivery.advance()
        with self._on_fault(m.consenting.close):
            m.consenting.advance()  # a prompt that could not go has changed its draft
        speaking = m.turns.person_may_be_speaking
        attentive = not (m.floor.muted or m.enrolment.active)
        if not speaking:
            m.floor.restore_volume()
        with self._on_fault(m.dictation.close):
            m.dictation.advance()
        with self._on_fault(m.enrolment.abandon):
            m.enrolment.advance()
        with self._on_fault(m.sending.forget_wish):
            self._responding.advance()
            if attentive and not speaking:
                m.corrections.advance()
                m.sending.grant_wish()
        with self._on_fault(m.requests.skip_first):
            m.requests.advance(may_ask=attentive)
        with self._on_fault():
            m.sending.advance()

        thinking_aloud = m.dictation.open or m.dictation.unfinished
        lull = attentive and not (speaking or thinking_aloud or m.consenting.awaits_answer or m.consenting.consent)
        with self._on_fault(m.discussion.abandon_all):
            m.discussion.advance(may_update=lull)
        with self._on_fault():
            m.reports.advance(may_update=lull)
            m.consenting.remind(may_remind=lull)
        with self._on_fault():
            m.desks.publish_drafts()
            m.ledger.advance()
        with self._on_fault(lambda: m.floor.drop_all(*Kind)):
            m.floor.advance(held=self._held_back())

    @contextmanager
    def _on_fault(self, set_aside: Callable[[], None] = lambda: None) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._m.orders.give(LogFault(error))
            with suppress(Exception):
                set_aside()
            self._m.floor.report(lines.FAULT, once_in_s=INCIDENT_S)

    def _take_turns(self) -> None:
        """A consent whose breath gap has passed takes effect before whatever was said after it."""
        m = self._m
        while True:
            with self._on_fault(m.consenting.close):
                m.consenting.advance()
                m.sending.advance()
            question = m.consenting.question
            utterance = m.turns.next_decided(self._context(), m.desks.focus.agent, question, m.enrolment.active)
            if utterance is None or utterance.intent is None:
                return
            with self._on_fault():
                self._responding.respond(utterance, utterance.intent)

    def _held_back(self) -> tuple[Kind, ...]:
        m = self._m
        if m.turns.person_may_be_speaking or m.consenting.consent:
            return tuple(Kind)
        if m.dictation.open or m.enrolment.active:
            return (Kind.NEWS, Kind.QUESTION, Kind.UPDATE)
        return (Kind.NEWS, Kind.UPDATE) if m.consenting.awaits_answer else ()

    def _dispatch(self, event: ev.Event) -> None:
        m = self._m
        match event:
            case ev.SpeechStarted():
                m.turns.begin(event, self._context())
                m.floor.hush()
            case ev.VoiceChecked() | ev.WordsGuessed() | ev.SpeechEnded():
                if utterance := m.turns.find(event.utterance):
                    self._while_speaking(utterance, event)
            case ev.Transcribed():
                m.turns.transcribe(event, self._context())
            case ev.Silence():
                m.turns.note_silence(event)
            case _ if isinstance(event, JobEvent):
                m.orders.report(event)
            case ev.Typed():
                self._typed(event)
            case ev.KeyPressed(intent=intent, seen=seen):
                m.turns.type(lines.key(intent.route), seen, self._context(), intent)
            case ev.DraftEdited():
                m.dictation.close()
                m.drafting.edit_by_hand(event)
            case ev.VoiceStarted(speech=speech):
                m.floor.voice_started(speech)
            case ev.VoiceFinished(speech=speech):
                m.floor.voice_finished(speech)
            case ev.OutputChanged(available=available):
                m.floor.set_audible(available)
            case ev.MicrophoneChanged(name=name):
                self._microphone = name
            case ev.EnrolmentChanged(status=status):
                m.consenting.must_be_typed = status == "broken"
            case ev.RosterChanged():
                for desk in m.desks.update(event):
                    m.delivery.agent_replaced(desk)
            case ev.Notice(text=text):
                m.floor.say(text, Kind.NEWS)
            case ev.Problem(text=text):
                m.floor.report(text, once_in_s=INCIDENT_S)
            case ev.LlmChanged():
                m.orders.llm = event
            case ev.SettingsChanged(settings=settings):
                m.orders.settings = settings
            case ev.ResetAsked():
                self._reset()
            case ev.HistoryCleared():
                m.journal.clear()
                for desk in m.desks:
                    desk.forget_history()
            case ev.Tick():
                pass
            case _:
                self._from_agent(event)

    def _while_speaking(self, utterance: Utterance, event: ev.VoiceChecked | ev.WordsGuessed | ev.SpeechEnded) -> None:
        m = self._m
        match event:
            case ev.VoiceChecked(speaker=speaker):
                utterance.speaker = speaker
                if speaker is not Speaker.OTHER:
                    m.floor.yield_to_person()
            case ev.WordsGuessed(text=text):
                m.turns.live_words = "" if m.floor.muted else text
            case ev.SpeechEnded():
                utterance.ended_at = m.orders.now - m.orders.pauses.end_of_speech_s
                if utterance.speaker not in (None, Speaker.OTHER):
                    m.floor.person_spoke_at = utterance.ended_at

    def _typed(self, event: ev.Typed) -> None:
        refusal = self.refusal(event)
        if event.by_agent:
            self._m.floor.report(lines.AGENT_TYPED, once_in_s=OUTAGE_S)
        elif refusal == lines.TOO_LONG:
            self._m.floor.report(refusal)
        elif not refusal and (text := printable(event.text).strip()):
            self._m.turns.type(text, event.seen, self._context())

    def _from_agent(self, event: ev.AgentEvent) -> None:
        m = self._m
        if (desk := m.desks.of(event.agent)) is None:
            return
        match event:
            case ev.AgentChanged(state=state, will_restart=will_restart):
                m.reports.state_changed(desk, state, will_restart)
            case ev.TurnStarted(prompt=prompt):
                m.reports.turn_started(desk, prompt)
                m.ledger.note_sent(prompt)
            case ev.StepTaken(step=step):
                m.reports.step_taken(desk, step)
            case ev.TurnEnded():
                m.reports.turn_ended(desk, event)
            case ev.TurnFailed(problem=problem):
                m.reports.turn_failed(desk, problem)
            case ev.AgentNotice(text=text):
                m.reports.notice(desk, text)
            case ev.RequestOpened(request=request):
                m.requests.opened(desk, request)
            case ev.RequestClosed(request=closed):
                m.requests.closed(desk, closed)

    def _context(self) -> Context:
        m, desk = self._m, self._m.desks.focus
        unfinished, question = m.dictation.unfinished, m.consenting.question
        return Context(
            draft=desk.draft.text,
            previous=unfinished.text if unfinished else m.ledger.previous_text,
            asking=question.kind if question else Asking.SEND if m.sending.about_to_ask else None,
            last_answer=desk.discussion[-1].answer if desk.discussion else "",
            agents=tuple(each.name for each in m.desks.staffed),
        )

    def _activity(self) -> Activity:
        m = self._m
        if m.floor.muted:
            return "muted"
        if m.turns.hearing:
            return "hearing"
        if m.floor.speaking:
            return "speaking"
        return "thinking" if m.orders.working else "listening"

    def _restore(self, saved: SavedDesk) -> None:
        m = self._m
        desk = m.desks.restore(saved)
        for text in saved.held:
            m.ledger.record(Utterance(None, 0, speaker=Speaker.UNSURE, text=text), Route.UNCLEAR, desk)
        if saved.confirming:
            m.sending.send_draft(desk)
        elif desk.draft.text and desk is m.desks.focus:
            m.floor.say(lines.DRAFT_RESTORED, Kind.NEWS)

    def _reset(self) -> None:
        m = self._m
        m.consenting.close_our_own()
        m.sending.forget_wish()
        m.dictation.close()
        m.discussion.abandon_all()
        m.ledger.clear()
        m.journal.clear()
        for desk in m.desks:
            desk.clear()
