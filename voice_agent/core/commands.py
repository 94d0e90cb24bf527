"""Which machine each command goes to, and the few commands that span several."""

import re
from functools import partial

from voice_agent.core.corrections import CORRECTIONS
from voice_agent.core.desks import Desk
from voice_agent.core.floor import Kind
from voice_agent.core.ledger import Entry
from voice_agent.core.machines import Machines
from voice_agent.core.utterance import Utterance
from voice_agent.domain.effects import LearnWord
from voice_agent.domain.intents import Act, Intent, Route
from voice_agent.domain.session import Change
from voice_agent.language import lines

KEYWORD_WAIT_S = 2
CARRY_ON_WITHIN_S = 60
# "What were you saying?" shares its route with "carry on", but must never set an agent going.
ABOUT_OUR_SPEECH = re.compile(r"\b(?:say|tell|talk|read|speak|listen|sentence|thought|answer|where)", re.IGNORECASE)


class Commands:
    def __init__(self, machines: Machines) -> None:
        self._m = machines
        self._list_commands_at: float | None = None

    def advance(self) -> None:
        m = self._m
        if m.turns.person_may_be_speaking:
            self._list_commands_at = None
        elif self._list_commands_at is not None and m.orders.due(self._list_commands_at):
            self._list_commands_at = None
            self._reply(lines.COMMANDS)

    def obey(self, entry: Entry, utterance: Utterance, intent: Intent, over_a_reply: bool, paused: bool) -> None:
        m, desk = self._m, self._m.desks.focus
        match intent.route:
            case Route.YES | Route.YES_SURE | Route.CHOICE:
                m.consenting.agree(utterance, intent)
            case Route.NO:
                m.consenting.refuse(utterance, intent)
            case Route.SEND:
                if intent.text:
                    desk.draft.put(entry.id, Change("append", intent.text))
                m.sending.send_draft(desk, at_once=intent.act is Act.SEND_NOW)
            case Route.READ_BACK:
                m.sending.read_back(desk)
            case Route.RECAP:
                self._recap(desk)
            case Route.SCRATCH:
                m.drafting.scratch(entry)
            case Route.START_OVER:
                m.drafting.start_over(desk)
            case Route.NEW_TOPIC:
                m.discussion.abandon_all()
                m.drafting.start_over(desk, new_topic=True)
            case Route.BRING_BACK:
                m.drafting.bring_back(desk)
            case Route.USE_ANSWER:
                m.drafting.use_answer(entry)
            case Route.STOP:
                self._stop(intent, over_a_reply)
            case Route.MUTE:
                self._mute()
            case Route.UNMUTE:
                m.floor.say(lines.LISTENING)
            case Route.GO_ON if not paused:
                self._go_on(entry, utterance)
            case Route.REPEAT:
                self._repeat()
            case route if route in CORRECTIONS:
                m.corrections.correct(route)
            case Route.QUESTION | Route.SETTING | Route.SUPERVISE:
                if not (self._answer_at_once(intent) or self._supervise(intent) or m.tuning.obey(intent)):
                    self._other_act(utterance, intent)

    def _stop(self, intent: Intent, over_a_reply: bool) -> None:
        m = self._m
        m.discussion.abandon_all()
        m.floor.drop_all(Kind.REPLY, Kind.UPDATE)
        if over_a_reply and not (intent.name or intent.act):
            return
        at_work = [
            desk for desk in m.desks.staffed if desk.working or desk.progress or desk.outbox or desk.will_restart
        ]
        targets = self._stop_targets(intent, at_work)
        for desk in targets:
            m.delivery.interrupt(desk)
        if not targets:
            m.floor.say(lines.nothing_stopped([desk.name for desk in at_work]))

    def _stop_targets(self, intent: Intent, at_work: list[Desk]) -> list[Desk]:
        if intent.act is Act.STOP_EVERYONE:
            return at_work
        question = self._m.consenting.question
        meant = self._m.desks.named(intent.name or (question.agent if question else ""))
        if meant in at_work:
            return [meant]
        return at_work if len(at_work) == 1 and not intent.name else []

    def _mute(self) -> None:
        m = self._m
        m.enrolment.abandon()
        m.discussion.abandon_all()
        m.consenting.close()  # an agent's request is asked afresh after the catch-up
        m.floor.set_muted(True)

    def _go_on(self, entry: Entry, utterance: Utterance) -> None:
        m = self._m
        stopped = [desk for desk in (m.desks.focus, *m.desks) if desk.interrupted_at is not None and desk.info]
        if m.consenting.question:
            m.consenting.ask_again()
        elif stopped and not ABOUT_OUR_SPEECH.search(utterance.text):
            desk, carry_on = stopped[0], partial(m.delivery.carry_on, stopped[0])
            if self._resumes_at_once(desk, entry, utterance):
                carry_on()
            else:
                m.errands.confirm(
                    desk, lines.carry_on_deed(m.desks.title(desk)), carry_on, detail=lines.CARRY_ON_PROMPT
                )
        elif not m.floor.take_up_again():
            m.floor.say(lines.LISTENING)

    def _resumes_at_once(self, desk: Desk, entry: Entry, utterance: Utterance) -> bool:
        """Only when it can mean nothing else. After "hang on", "go ahead" may only mean that the person is back."""
        earlier = self._m.ledger.before(entry)
        return (
            utterance.may_consent
            and utterance.context.asking is None
            and desk is self._m.desks.focus
            and utterance.began_at - (desk.interrupted_at or 0) <= CARRY_ON_WITHIN_S
            and not (earlier and earlier.route is Route.HANG_ON)
        )

    def _repeat(self) -> None:
        m, last = self._m, self._m.floor.last_begun
        if m.consenting.question and (last is None or last.kind is Kind.QUESTION):
            m.consenting.ask_again(in_full=True)
        elif last and last.kind is not Kind.QUESTION:
            m.floor.say(" ".join(last.sentences), Kind.REPLY)
        else:
            m.floor.say(lines.NOTHING_TO_REPEAT)

    def _recap(self, desk: Desk) -> None:
        m = self._m
        topic = desk.discussion[-1].question if desk.discussion else ""
        self._reply(lines.recap(topic, desk.draft.text, m.ledger.held(desk), m.reports.status(desk), desk.last_result))

    def _answer_at_once(self, intent: Intent) -> bool:
        m = self._m
        match intent.act:
            case Act.HEAR_ME:
                self._reply(lines.I_HEAR_YOU)
            case Act.AGENT_STATUS:
                self._reply(m.reports.status(m.desks.named(intent.name)))
            case Act.EVERYONE_STATUS:
                self._reply(" ".join(m.reports.status(desk) for desk in m.desks.staffed) or lines.NO_AGENT)
            case Act.EXACT_COMMAND:
                question = m.consenting.question
                self._reply(lines.exact(question.detail if question else ""))
                m.consenting.ask_again()
            case Act.LIST_COMMANDS:
                self._reply(lines.COMMANDS)
            case _:
                return False
        return True

    def _supervise(self, intent: Intent) -> bool:
        m, desk = self._m, self._m.desks.named(intent.name)
        match intent.act:
            case Act.SWITCH_AGENT:
                m.desks.focus = desk
                m.floor.say(lines.switched(m.reports.status(desk), bool(desk.draft.text)))
            case Act.TELL_AGENT | Act.FOLLOW_UP | Act.SLASH_COMMAND:
                m.sending.send_apart(desk, intent)
            case Act.LIST_FOLLOW_UPS:
                waiting = [(m.desks.title(each), parcel.text) for each in m.desks for parcel in each.outbox]
                self._reply(lines.follow_ups(waiting))
            case Act.CANCEL_FOLLOW_UPS:
                m.floor.say(lines.follow_ups_cancelled(m.delivery.cancel_waiting(desk)))
            case _:
                return False
        return True

    def _other_act(self, utterance: Utterance, intent: Intent) -> None:
        m = self._m
        match intent.act:
            case Act.KEYWORD_ALONE:
                self._list_commands_at = m.orders.now + KEYWORD_WAIT_S
            case Act.UNKNOWN_COMMAND | Act.SKIP | None:
                m.floor.say(lines.UNKNOWN_COMMAND)
            case Act.TEACH_WORD:
                m.orders.give(LearnWord(intent.name, intent.text))
                m.floor.say(lines.learned(intent.text))
            case Act.ENROLL if utterance.may_consent:
                m.enrolment.begin(intent.name)
            case Act.ENROLL:  # whoever enrols can consent from then on
                m.errands.confirm(m.desks.focus, lines.ENROL_DEED, partial(m.enrolment.begin, intent.name))
            case _:
                m.errands.obey(utterance, intent)

    def _reply(self, text: str) -> None:
        self._m.journal.note("said", text)
        self._m.floor.say(text, Kind.REPLY)
