"""Putting speech where it belongs after all: when the person says so, and by asking when we are in doubt."""

from functools import partial

from voice_agent.core.consenting import Consenting
from voice_agent.core.desks import Desks
from voice_agent.core.dictation import Dictation
from voice_agent.core.drafting import Drafting
from voice_agent.core.floor import Floor
from voice_agent.core.ledger import Entry, Ledger
from voice_agent.core.question import Question
from voice_agent.core.utterance import AGREEMENT, NOT_FOR_US, OPEN_ENDED
from voice_agent.domain.agents import Option, Poll
from voice_agent.domain.effects import Cue
from voice_agent.domain.events import Doubt
from voice_agent.domain.intents import Asking, Route, Speaker
from voice_agent.language import lines
from voice_agent.language.choices import pick
from voice_agent.language.held import is_prohibition, relates_to
from voice_agent.language.project_words.namesakes import tell_apart

TARGETS = {Route.WAS_PROMPT: Route.DICTATION, Route.WAS_QUESTION: Route.QUESTION, Route.WAS_ASIDE: Route.ASIDE}
CORRECTIONS = frozenset({*TARGETS, Route.WAS_ME})
MOVABLE = OPEN_ENDED | {Route.CHOICE}
REMOVALS = (Route.SCRATCH, Route.START_OVER, Route.NEW_TOPIC)
WORTH_ASKING_WORDS = 4


class Corrections:
    def __init__(
        self,
        floor: Floor,
        consenting: Consenting,
        ledger: Ledger,
        desks: Desks,
        dictation: Dictation,
        drafting: Drafting,
    ) -> None:
        self._floor, self._consenting, self._ledger = floor, consenting, ledger
        self._desks, self._dictation, self._drafting = desks, dictation, drafting

    def correct(self, correction: Route) -> None:
        if correction is Route.WAS_ME:
            self._reclaim()
        elif correction is Route.WAS_ASIDE:
            self._disown()
        else:
            target = TARGETS[correction]
            entry = self._ledger.latest(MOVABLE)
            self._move(self._ledger.latest(NOT_FOR_US) if entry and entry.route is target else entry, target)

    def advance(self) -> None:
        """Ask about one held remark or one ambiguous name, if there is room for a question."""
        if self._consenting.question or self._dictation.open:
            return
        for entry in self._ledger:
            if entry.job is not None or entry.before_last_send or entry is self._dictation.unfinished:
                continue
            if entry.doubts and entry.id in entry.desk.draft:
                self._ask_which(entry)
                return
            if entry.route is Route.UNCLEAR and not entry.asked_about and self._worth_asking(entry):
                self._ask_whether(entry)
                return

    def _reclaim(self) -> None:
        if entry := self._ledger.latest(OPEN_ENDED, others=True):
            self._dictation.reclaim(entry)
        else:
            self._floor.say(lines.NOTHING_TO_MOVE)

    def _disown(self) -> None:
        """Only the very last thing said: reaching further back would take real dictation out of the draft."""
        entry = self._ledger.latest(set(Route) - CORRECTIONS)
        if entry and entry.route in REMOVALS:
            entry.route = Route.ASIDE
            self._drafting.bring_back(entry.desk)
        elif entry and entry.route in AGREEMENT and self._consenting.acted_at >= entry.at:
            self._floor.say(lines.TOO_LATE_TO_TAKE_BACK)
        else:
            self._move(entry, Route.ASIDE)

    def _move(self, entry: Entry | None, route: Route) -> None:
        if entry is None:
            self._floor.say(lines.NOTHING_TO_MOVE)
        elif entry.before_last_send and entry.route in (Route.DICTATION, Route.EDIT):
            self._floor.say(lines.TOO_LATE_TO_MOVE)
        elif route is Route.DICTATION and self._is_a_kept_answer(entry):
            self._floor.cue(Cue.POP)
        else:
            self._dictation.move(entry, route)

    def _is_a_kept_answer(self, entry: Entry) -> bool:
        """An answer that came to nothing has gone to the draft already."""
        return entry.route is Route.CHOICE and any(entry.text in desk.draft.text for desk in self._desks)

    def _worth_asking(self, entry: Entry) -> bool:
        if entry.speaker is Speaker.OTHER or not entry.text:
            return False
        if is_prohibition(entry.text):
            return True
        draft = entry.desk.draft
        if (draft.last_own_change() or 0) < entry.id:
            return False  # not yet back on topic
        entry.asked_about = True  # judged once, and otherwise it counts as dropped
        return entry.confident and len(entry.text.split()) >= WORTH_ASKING_WORDS and relates_to(entry.text, draft.text)

    def _ask_whether(self, entry: Entry) -> None:
        entry.asked_about = True
        text = lines.held_question(entry.text)
        self._consenting.ask(
            Question(
                Asking.CONFIRM,
                entry.desk.name,
                text,
                text,
                agree=lambda _: self._dictation.move(entry, Route.DICTATION),
                refuse=lambda _: self._dictation.move(entry, Route.ASIDE),
            )
        )

    def _ask_which(self, entry: Entry) -> None:
        doubt, entry.doubts = entry.doubts[0], entry.doubts[1:]
        options = tuple(Option(label, name) for label, name in tell_apart(doubt.candidates).items())
        poll = Poll(lines.which_name(doubt.heard), options)
        text = lines.poll(poll)
        agree = partial(self._use_name, entry, doubt, poll)
        self._consenting.ask(
            Question(Asking.CHOICE, entry.desk.name, text, text, agree, lambda _: None, lines.options(poll), poll=poll)
        )

    def _use_name(self, entry: Entry, doubt: Doubt, poll: Poll, words: str) -> None:
        if (picked := pick(words, poll)) and entry.id in entry.desk.draft:
            name = tell_apart(doubt.candidates).get(picked[0], picked[0])
            entry.text = entry.text.replace(doubt.heard, name, 1)
            self._dictation.move(entry, entry.route)
