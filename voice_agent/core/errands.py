"""Commands that the runtime carries out. Here we only decide which need consent first, and say how they went."""

from collections.abc import Callable
from functools import partial

from voice_agent.core.consenting import Consenting
from voice_agent.core.desks import Desk, Desks
from voice_agent.core.floor import Floor, Kind
from voice_agent.core.journal import Journal
from voice_agent.core.orders import JobEvent, Orders
from voice_agent.core.question import Question
from voice_agent.core.utterance import Utterance
from voice_agent.domain.agents import MODES, UNGUARDED_MODES, Option, Poll
from voice_agent.domain.effects import RunErrand
from voice_agent.domain.events import JobDone, JobFailed
from voice_agent.domain.intents import Act, Asking, Intent, Route
from voice_agent.language import lines
from voice_agent.language.choices import pick

# Their question names the files, which only the runtime knows.
PREVIEWED = (Act.UNDO_TURN, Act.UNDO_WHOLE_TURN, Act.REDO_TURN)
# Saying these is consent enough, from a voice that may give it.
CONFIRMED_IF_UNSURE = (Act.SET_MODE, Act.START_AGENT, Act.RESUME)
NAME_AN_AGENT = (Act.CLOSE_AGENT, Act.READ_SCREEN, Act.WHAT_CHANGED, *PREVIEWED)
NEED_NO_AGENT = (
    Act.WHICH_FOLDER,
    Act.WHICH_BRANCH,
    Act.RECALL,
    Act.WHICH_MICROPHONE,
    Act.USE_MICROPHONE,
    Act.START_AGENT,
    Act.RESUME,
)


class Errands:
    def __init__(self, orders: Orders, floor: Floor, journal: Journal, consenting: Consenting, desks: Desks) -> None:
        self._orders, self._floor, self._journal = orders, floor, journal
        self._consenting, self._desks = consenting, desks

    def obey(self, utterance: Utterance, intent: Intent) -> None:
        desk = self._desks.named(intent.name) if intent.act in NAME_AN_AGENT else self._desks.focus
        if desk.info is None and intent.act not in NEED_NO_AGENT:
            self._floor.report(lines.NO_AGENT)
        elif intent.act is Act.WHICH_MODE:
            self._start(desk, intent, partial(self._offer_modes, desk))
        elif intent.act in PREVIEWED:
            self._preview(desk, intent)
        elif intent.act is Act.SET_MODE and intent.name not in _modes(desk):
            self._floor.say(lines.no_such_mode(self._desks.title(desk), _modes(desk)))
        else:
            self._run_with_consent(desk, intent, utterance.may_consent)

    def confirm(
        self, desk: Desk, deed: str, act: Callable[[], None], needs_sure: bool = False, detail: str = ""
    ) -> None:
        text = lines.confirm(deed, needs_sure)
        self._consenting.ask(
            Question(
                Asking.CONFIRM,
                desk.name,
                text,
                text,
                agree=lambda _: act(),
                refuse=self._cancelled,
                detail=detail,
                needs_sure=needs_sure,
                subject=lambda: (desk.address, desk.turns),
                outdated=lambda: self._floor.say(lines.moved_on(self._desks.title(desk))),
            )
        )

    def _cancelled(self, _reason: str) -> None:
        self._floor.say(lines.CANCELLED)

    def _run_with_consent(self, desk: Desk, intent: Intent, may_consent: bool) -> None:
        unguarded = intent.act is Act.SET_MODE and intent.name in UNGUARDED_MODES
        run = partial(self._start, desk, intent, self._tell)
        if unguarded or intent.act is Act.CLOSE_AGENT or (intent.act in CONFIRMED_IF_UNSURE and not may_consent):
            deed = lines.deed(intent, self._desks.title(desk))
            self.confirm(desk, deed, run, needs_sure=unguarded)
        else:
            run()

    def _preview(self, desk: Desk, intent: Intent) -> None:
        title, subject = self._desks.title(desk), (desk.address, desk.turns)

        def ask(deed: str) -> None:
            if (desk.address, desk.turns) == subject:
                run = partial(self._start, desk, intent, self._tell)
                self.confirm(desk, f"For {title}: {deed}", run, needs_sure=True)
            else:
                self._floor.say(lines.moved_on(title))

        self._consenting.close_our_own()  # a "yes" in the meantime must not answer an earlier question
        self._start(desk, intent, ask, preview=True)

    def _start(self, desk: Desk, intent: Intent, then: Callable[[str], None], preview: bool = False) -> None:
        def ended(event: JobEvent) -> None:
            if isinstance(event, JobDone):
                then(event.text)
            elif isinstance(event, JobFailed):
                self._floor.report(event.problem)

        self._orders.start(lambda job: RunErrand(job, desk.agent, intent, preview), ended)

    def _tell(self, text: str) -> None:
        self._journal.note("said", text)
        self._floor.say(text, Kind.REPLY)

    def _offer_modes(self, desk: Desk, current: str) -> None:
        others = {lines.mode_name(mode): mode for mode in _modes(desk) if mode != current}
        if not others:
            self._floor.say(lines.no_such_mode(self._desks.title(desk), ()))
            return
        poll = Poll(lines.which_mode(self._desks.title(desk), current), tuple(Option(name) for name in others))

        def switch(words: str) -> None:
            if (picked := pick(words, poll)) and picked[0] in others:
                self._run_with_consent(desk, Intent(Route.SETTING, Act.SET_MODE, name=others[picked[0]]), True)

        text = lines.poll(poll)
        question = Question(Asking.CHOICE, desk.name, text, text, switch, self._cancelled, lines.options(poll))
        question.poll, question.subject = poll, lambda: desk.address
        self._consenting.ask(question)


def _modes(desk: Desk) -> tuple[str, ...]:
    return MODES[desk.info.kind] if desk.info else ()
