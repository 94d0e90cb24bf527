"""Putting speech where it belongs after all: when the person says so, and by asking when we are in doubt."""

from functools import partial
from weakref import WeakSet

from voice_agent.core.agents.sessions import AgentSessions
from voice_agent.core.consent.question import Question, own_choice
from voice_agent.core.consent.tracker import ConsentTracker
from voice_agent.core.draft.dictation import Dictation
from voice_agent.core.draft.editing import DraftEditing
from voice_agent.core.input.log_entry import LogEntry
from voice_agent.core.input.utterance import AGREEMENT, NOT_FOR_US, OPEN_ENDED
from voice_agent.core.input.utterance_log import UtteranceLog
from voice_agent.core.speech.queue import SpeechQueue
from voice_agent.domain.agents import Option, Poll
from voice_agent.domain.effects import Cue
from voice_agent.domain.events import Doubt
from voice_agent.domain.intents import Asking, Route, Speaker
from voice_agent.english.dictation.asides import is_prohibition, relates_to
from voice_agent.english.grammar.choices import pick
from voice_agent.english.project_words.namesakes import tell_apart
from voice_agent.english.sentences import about_consent, about_draft

TARGETS = {Route.WAS_PROMPT: Route.DICTATION, Route.WAS_QUESTION: Route.QUESTION, Route.WAS_ASIDE: Route.ASIDE}
CORRECTIONS = frozenset({*TARGETS, Route.WAS_ME})
MOVABLE = OPEN_ENDED | {Route.CHOICE}
REMOVALS = (Route.SCRATCH, Route.START_OVER, Route.NEW_TOPIC)
WORTH_ASKING_WORDS = 4


class RouteCorrections:
    def __init__(
        self,
        speech: SpeechQueue,
        consent: ConsentTracker,
        log: UtteranceLog,
        sessions: AgentSessions,
        dictation: Dictation,
        editing: DraftEditing,
    ) -> None:
        self._speech, self._consent, self._log = speech, consent, log
        self._sessions, self._dictation, self._editing = sessions, dictation, editing
        self._considered: WeakSet[LogEntry] = WeakSet()  # held remarks, each of which is judged only once

    def correct(self, correction: Route) -> None:
        if correction is Route.WAS_ME:
            self._reclaim()
        elif correction is Route.WAS_ASIDE:
            self._disown()
        else:
            target = TARGETS[correction]
            entry = self._log.latest(MOVABLE)
            self._move(self._log.latest(NOT_FOR_US) if entry and entry.route is target else entry, target)

    def advance(self) -> None:
        """Ask about one held remark or one ambiguous name, if there is room for a question."""
        if self._consent.question or self._dictation.open:
            return
        unsettled = self._log.unsettled()
        for entry in self._log:
            if entry in unsettled or entry.before_last_send or entry is self._dictation.unfinished:
                continue
            if entry.doubts and entry.id in entry.session.draft:
                self._ask_which(entry)
                return
            if entry.route is Route.UNCLEAR and entry not in self._considered and _is_due(entry):
                self._considered.add(entry)
                if _is_worth_asking(entry):
                    self._ask_whether(entry)
                    return

    def _reclaim(self) -> None:
        if entry := self._log.latest(OPEN_ENDED, others=True):
            self._dictation.reclaim(entry)
        else:
            self._speech.say(about_draft.NOTHING_TO_MOVE)

    def _disown(self) -> None:
        """Only the very last thing said: reaching further back would take real dictation out of the draft."""
        entry = self._log.latest(set(Route) - CORRECTIONS)
        if entry and entry.route in REMOVALS:
            entry.reroute(Route.ASIDE)
            self._editing.bring_back(entry.session)
        elif entry and entry.route in AGREEMENT and self._consent.acted_at >= entry.at:
            self._speech.say(about_consent.TOO_LATE_TO_TAKE_BACK)
        else:
            self._move(entry, Route.ASIDE)

    def _move(self, entry: LogEntry | None, route: Route) -> None:
        if entry is None:
            self._speech.say(about_draft.NOTHING_TO_MOVE)
        elif entry.before_last_send and entry.route in (Route.DICTATION, Route.EDIT):
            self._speech.say(about_draft.TOO_LATE_TO_MOVE)
        elif route is Route.DICTATION and self._is_a_kept_answer(entry):
            self._speech.cue(Cue.POP)
        else:
            self._dictation.move(entry, route)

    def _is_a_kept_answer(self, entry: LogEntry) -> bool:
        """An answer that came to nothing has gone to the draft already."""
        return entry.route is Route.CHOICE and any(entry.text in session.draft.text for session in self._sessions)

    def _ask_whether(self, entry: LogEntry) -> None:
        self._consent.ask(
            Question(
                Asking.CONFIRM,
                entry.session.name,
                about_draft.held_question(entry.text),
                agree=lambda _: self._dictation.move(entry, Route.DICTATION),
                refuse=lambda _: self._dictation.move(entry, Route.ASIDE),
            )
        )

    def _ask_which(self, entry: LogEntry) -> None:
        doubt = entry.take_doubt()
        options = tuple(Option(label, name) for label, name in tell_apart(doubt.candidates).items())
        poll = Poll(about_draft.WHICH_NAME.format(heard=doubt.heard), options)
        self._consent.ask(own_choice(entry.session.name, poll, partial(self._use_name, entry, doubt, poll)))

    def _use_name(self, entry: LogEntry, doubt: Doubt, poll: Poll, words: str) -> None:
        if (picked := pick(words, poll)) and entry.id in entry.session.draft:
            entry.resolve(doubt, tell_apart(doubt.candidates).get(picked[0], picked[0]))
            self._dictation.move(entry, entry.route)


def _is_due(held: LogEntry) -> bool:
    """A prohibition is considered at once, and any other held remark when the person is back on topic."""
    if held.speaker is Speaker.OTHER or not held.text:
        return False
    return is_prohibition(held.text) or (held.session.draft.last_own_change() or 0) >= held.id


def _is_worth_asking(held: LogEntry) -> bool:
    is_clear = held.confident and len(held.text.split()) >= WORTH_ASKING_WORDS
    return is_prohibition(held.text) or (is_clear and relates_to(held.text, held.session.draft.text))
