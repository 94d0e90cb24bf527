"""Open-ended speech: joining its pieces, settling its words, and putting it where its route says.

It takes effect at once on the quick transcript. Everything slower (the accurate transcript, a second look at the
route, a model's edit) then changes that one entry of the log.
"""

from functools import partial

from voice_agent.core.agents.sessions import AgentSession
from voice_agent.core.draft.editing import DraftEditing
from voice_agent.core.environment import Environment
from voice_agent.core.input.continuation import SHORT_WORDS, changes_subject, corrects, goes_on, goes_on_after_a_pause
from voice_agent.core.input.log_entry import LogEntry
from voice_agent.core.input.utterance import OPEN_ENDED, Utterance
from voice_agent.core.input.utterance_log import UtteranceLog
from voice_agent.core.input.utterance_queue import UtteranceQueue
from voice_agent.core.speech.queue import SpeechQueue
from voice_agent.core.speech.side_questions import SideQuestions
from voice_agent.domain.effects import Classify, Cue, Forget, Settle
from voice_agent.domain.events import Classified, JobEvent, Settled
from voice_agent.domain.intents import Route
from voice_agent.english.dictation.fragments import broke_off
from voice_agent.english.edits.instructions import is_only_a_lead_in

CUES = {
    Route.DICTATION: Cue.POP,
    Route.EDIT: Cue.POP,
    Route.QUESTION: Cue.TONE,
    Route.ASIDE: Cue.BOTTLE,
    Route.UNCLEAR: Cue.TINK,
}
# When pieces were routed differently, the whole takes the first of these that either had.
PRECEDENCE = (Route.EDIT, Route.QUESTION, Route.DICTATION, Route.UNCLEAR, Route.ASIDE)
SAID_IN_PIECES = (Route.SUPERVISE, Route.SETTING)  # "tell billing to... rerun the tests"
MOST_WORDS = 100  # past this a piece is not joined, because each join transcribes the whole entry again
STALLED_INPUT_S = 2
OTHER_VOICE_CUE_S = 20


class Dictation:
    def __init__(
        self,
        env: Environment,
        speech: SpeechQueue,
        utterances: UtteranceQueue,
        log: UtteranceLog,
        editing: DraftEditing,
        side_questions: SideQuestions,
    ) -> None:
        self._env, self._speech, self._utterances, self._log = env, speech, utterances, log
        self._editing, self._side_questions = editing, side_questions
        self.open: LogEntry | None = None  # within the continuation
        self.unfinished: LogEntry | None = None  # waiting for the rest
        self._last_spoken: LogEntry | None = None  # with no command since

    def take(self, utterance: Utterance, route: Route, session: AgentSession) -> None:
        entry = self._continued_by(utterance, route)
        if entry and len(entry.text.split(maxsplit=MOST_WORDS)) <= MOST_WORDS:
            route = route if is_only_a_lead_in(entry.text) else min(entry.route, route, key=PRECEDENCE.index)
            entry.add_piece(utterance, self._env.clock.now)
        else:
            if entry:  # too long to join, but it continues that entry and so takes its route
                route = min(entry.route, route, key=PRECEDENCE.index)
            if route not in (Route.ASIDE, Route.UNCLEAR):
                self.close()
            entry = self._log.record(utterance, route, session)
        self.open = self._last_spoken = None if utterance.typed else entry
        self._speech.cue(CUES[route])
        self._place(entry, route)
        self._settle(entry)

    def drop_other_voice(self, utterance: Utterance, session: AgentSession) -> None:
        last = self._log.latest(OPEN_ENDED, others=True)
        if last is None or self._env.clock.now - last.at > OTHER_VOICE_CUE_S:
            self._speech.cue(Cue.BOTTLE)
        self._log.record(utterance, Route.ASIDE, session)

    def follows_closely(self, utterance: Utterance) -> bool:
        return self.open is not None and utterance.gap_s < self._env.pauses.continuation_s

    def is_mid_sentence(self, utterance: Utterance) -> bool:
        return self.follows_closely(utterance) and self.unfinished is self.open

    def close(self) -> None:
        """What was said stands as it is."""
        unfinished = self.unfinished
        self.open = self.unfinished = self._last_spoken = None
        if unfinished and unfinished.route is Route.QUESTION and not self._env.jobs.of(unfinished):
            self._side_questions.ask(unfinished)

    def move(self, entry: LogEntry, route: Route) -> None:
        """The person corrected its route."""
        entry.mark_moved()
        unsettled = self._env.jobs.of(entry) and entry.route in OPEN_ENDED
        self._speech.cue(CUES[route])
        self._place(entry, route)
        if unsettled:
            self._settle(entry)
        else:
            self._act(entry)

    def reclaim(self, entry: LogEntry) -> None:
        """Route an utterance that was taken for another voice. It can be anything but a command."""
        entry.reclaim()
        self._place(entry, Route.UNCLEAR)
        self._settle(entry)

    def advance(self) -> None:
        pauses = self._env.pauses
        if self.open and not self._utterances.person_may_be_speaking:
            silent = self._utterances.silent_for(self.open.pieces[-1], pauses.continuation_s)
            if silent or self._env.clock.wait_until(self.open.at + pauses.continuation_s + STALLED_INPUT_S):
                self.open = None
        waiting = None if self.open else self.unfinished
        if waiting and self._env.clock.wait_until(waiting.at + pauses.unfinished_sentence_s):
            self.close()

    def _continued_by(self, utterance: Utterance, route: Route) -> LogEntry | None:
        last = self._last_spoken
        if last and not utterance.typed and self._goes_on(last, utterance, route):
            return last
        if changes_subject(utterance, route) or (self.unfinished and corrects(self.unfinished, utterance, route)):
            return None
        return self.unfinished

    def _goes_on(self, last: LogEntry, utterance: Utterance, route: Route) -> bool:
        if last is self.open and self.follows_closely(utterance):
            return goes_on(last, utterance, route)
        # After an aside and a pause, the words more likely finish a sentence that broke off.
        continuation_s = self._env.pauses.continuation_s
        return self.unfinished in (None, last) and goes_on_after_a_pause(last, utterance, route, continuation_s)

    def _place(self, entry: LogEntry, route: Route) -> None:
        self._env.jobs.cancel(entry)
        self._side_questions.withdraw(entry)
        entry.reroute(route)
        self._editing.apply(entry, settled=False)
        self._log.show(entry)
        self._note_whether_finished(entry)

    def _note_whether_finished(self, entry: LogEntry) -> None:
        is_latest = entry in (self.unfinished, self._log.latest(set(Route)))
        if entry.route is not Route.ASIDE and is_latest and broke_off(entry.text):
            self.unfinished = entry
        elif self.unfinished is entry:
            self.unfinished = None

    def _settle(self, entry: LogEntry) -> None:
        if entry.route is Route.QUESTION and len(entry.text.split()) <= SHORT_WORDS:
            self._act(entry)
            return
        clips = entry.clips if len(entry.clips) == len(entry.pieces) else ()
        settled = partial(self._settled, entry)
        self._env.jobs.start(lambda job: Settle(job, entry.session.agent, clips, entry.text), settled, owner=entry)

    def _settled(self, entry: LogEntry, event: JobEvent) -> None:
        if isinstance(event, Settled) and event.text:
            entry.settle(event)
        self._env.effects.publish("settled", text=entry.text, route=entry.route)
        if self._was_a_command(entry):
            return
        self._place(entry, entry.route)
        whole_dictation = entry.route is Route.DICTATION and len(entry.pieces) == 1
        if whole_dictation or not entry.needs_routing:
            self._act(entry)
        else:
            context, routed = entry.pieces[0].context, partial(self._routed, entry)
            self._env.jobs.start(lambda job: Classify(job, entry.text, context), routed, owner=entry)

    def _was_a_command(self, entry: LogEntry) -> bool:
        """The quick recogniser misheard a command, or a pause split it, and nothing has been said since."""
        first, *rest = entry.pieces
        if entry is not self._log.latest(set(Route)) or not entry.confident or entry.text == first.text:
            return False
        intent = self._utterances.phrases.match(entry.text, first.context)
        if intent is None or self._utterances.person_may_be_speaking or (rest and intent.route not in SAID_IN_PIECES):
            return False
        if rest:
            self._env.effects.emit(Forget(tuple(piece.id for piece in rest if piece.id is not None)))
        confident = all(piece.may_consent for piece in entry.pieces) if rest else first.confident
        self._place(entry, intent.route)
        self._log.remove(entry)
        self.open = self.unfinished = self._last_spoken = None
        self._utterances.hear_again(first, entry.text, intent, confident)
        return True

    def _routed(self, entry: LogEntry, event: JobEvent) -> None:
        entry.mark_routed()
        route = event.intent.route if isinstance(event, Classified) else entry.route
        # Words that reached the draft leave it only for a question, which is audible; never for doubt.
        demoted = entry.id in entry.session.draft and route in (Route.ASIDE, Route.UNCLEAR)
        if route in OPEN_ENDED and route is not entry.route and not demoted:
            self._speech.cue(CUES[route])
            self._place(entry, route)
        self._act(entry)

    def _act(self, entry: LogEntry) -> None:
        self._editing.finish(entry)
        if entry.route is Route.QUESTION and entry is not self.unfinished:
            self._side_questions.ask(entry)
