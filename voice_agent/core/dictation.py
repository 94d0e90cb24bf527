"""Open-ended speech: joining its pieces, settling its words, and putting it where its route says.

It takes effect at once on the quick transcript. Everything slower (the accurate transcript, a second look at the
route, a model's edit) then changes that one ledger entry.
"""

from functools import partial

from voice_agent.core.continuation import SHORT_WORDS, changes_subject, corrects, goes_on, goes_on_after_a_pause
from voice_agent.core.desks import Desks
from voice_agent.core.discussion import Discussion
from voice_agent.core.drafting import Drafting
from voice_agent.core.floor import Floor
from voice_agent.core.ledger import Entry, Ledger
from voice_agent.core.orders import JobEvent, Orders
from voice_agent.core.turns import Turns
from voice_agent.core.utterance import OPEN_ENDED, Utterance
from voice_agent.domain.effects import Classify, Cue, Forget, Settle
from voice_agent.domain.events import Classified, Settled
from voice_agent.domain.intents import Route, Speaker
from voice_agent.language.edits.asks import is_only_a_lead_in
from voice_agent.language.fragments import broke_off, join_pieces
from voice_agent.language.phrases import match_phrase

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
MOST_WORDS = 100  # past this any piece stands alone, or a breathless talker would cost more with every piece
STALLED_INPUT_S = 2
OTHER_VOICE_CUE_S = 20


class Dictation:
    def __init__(
        self,
        orders: Orders,
        floor: Floor,
        turns: Turns,
        ledger: Ledger,
        desks: Desks,
        drafting: Drafting,
        discussion: Discussion,
    ) -> None:
        self._orders, self._floor, self._turns, self._ledger = orders, floor, turns, ledger
        self._desks, self._drafting, self._discussion = desks, drafting, discussion
        self.open: Entry | None = None  # within the continuation
        self.unfinished: Entry | None = None  # waiting for the rest
        self._last_spoken: Entry | None = None  # with no command since

    def take(self, utterance: Utterance, route: Route) -> None:
        entry = self._continued_by(utterance, route)
        if entry and len(entry.text.split(maxsplit=MOST_WORDS)) <= MOST_WORDS:
            route = route if is_only_a_lead_in(entry.text) else min(entry.route, route, key=PRECEDENCE.index)
            entry.pieces.append(utterance)
            entry.text, entry.at = join_pieces(entry.text, utterance.text), self._orders.now
        else:
            if entry:  # its next words all the same, and not a remark of their own
                route = min(entry.route, route, key=PRECEDENCE.index)
            if route not in (Route.ASIDE, Route.UNCLEAR):
                self.close()
            entry = self._ledger.record(utterance, route, self._desks.focus)
        self.open = self._last_spoken = None if utterance.typed else entry
        self._floor.cue(CUES[route])
        self._place(entry, route)
        self._settle(entry)

    def drop_other_voice(self, utterance: Utterance) -> None:
        last = self._ledger.latest(OPEN_ENDED, others=True)
        if last is None or self._orders.now - last.at > OTHER_VOICE_CUE_S:
            self._floor.cue(Cue.BOTTLE)
        self._ledger.record(utterance, Route.ASIDE, self._desks.focus)

    def follows_closely(self, utterance: Utterance) -> bool:
        return self.open is not None and utterance.gap_s < self._orders.pauses.continuation_s

    def is_mid_sentence(self, utterance: Utterance) -> bool:
        return self.follows_closely(utterance) and self.unfinished is self.open

    def close(self) -> None:
        """What was said stands as it is."""
        unfinished = self.unfinished
        self.open = self.unfinished = self._last_spoken = None
        if unfinished and unfinished.route is Route.QUESTION and unfinished.job is None:
            self._discussion.ask(unfinished)

    def move(self, entry: Entry, route: Route) -> None:
        """The person corrected its route."""
        entry.moved_by_person, entry.before_last_send = True, False
        unsettled = entry.job is not None and entry.route in OPEN_ENDED
        self._floor.cue(CUES[route])
        self._place(entry, route)
        if unsettled:
            self._settle(entry)
        else:
            self._act(entry)

    def reclaim(self, entry: Entry) -> None:
        """Route an utterance that was taken for another voice. It can be anything but a command."""
        entry.speaker, entry.routed_text = Speaker.UNSURE, ""
        self._place(entry, Route.UNCLEAR)
        self._settle(entry)

    def advance(self) -> None:
        pauses = self._orders.pauses
        if self.open and not self._turns.person_may_be_speaking:
            silent = self._turns.silent_for(self.open.pieces[-1], pauses.continuation_s)
            if silent or self._orders.due(self.open.at + pauses.continuation_s + STALLED_INPUT_S):
                self.open = None
        if self.unfinished and not self.open and self._orders.due(self.unfinished.at + pauses.unfinished_sentence_s):
            self.close()

    def _continued_by(self, utterance: Utterance, route: Route) -> Entry | None:
        last = self._last_spoken
        if last and not utterance.typed and self._goes_on(last, utterance, route):
            return last
        if changes_subject(utterance, route) or (self.unfinished and corrects(self.unfinished, utterance, route)):
            return None
        return self.unfinished

    def _goes_on(self, last: Entry, utterance: Utterance, route: Route) -> bool:
        if last is self.open and self.follows_closely(utterance):
            return goes_on(last, utterance, route)
        # After an aside and a pause, a sentence that broke off has the better claim.
        continuation_s = self._orders.pauses.continuation_s
        return self.unfinished in (None, last) and goes_on_after_a_pause(last, utterance, route, continuation_s)

    def _place(self, entry: Entry, route: Route) -> None:
        self._orders.cancel(entry.job)
        self._discussion.withdraw(entry)
        entry.job, entry.route = None, route
        self._drafting.file(entry, settled=False)
        self._ledger.show(entry)
        self._note_whether_finished(entry)

    def _note_whether_finished(self, entry: Entry) -> None:
        is_latest = entry in (self.unfinished, self._ledger.latest(set(Route)))
        if entry.route is not Route.ASIDE and is_latest and broke_off(entry.text):
            self.unfinished = entry
        elif self.unfinished is entry:
            self.unfinished = None

    def _settle(self, entry: Entry) -> None:
        if entry.route is Route.QUESTION and len(entry.text.split()) <= SHORT_WORDS:
            self._act(entry)
            return
        clips = entry.clips if len(entry.clips) == len(entry.pieces) else ()
        entry.job = self._orders.start(
            lambda job: Settle(job, entry.desk.agent, clips, entry.text), partial(self._settled, entry)
        )

    def _settled(self, entry: Entry, event: JobEvent) -> None:
        entry.job = None
        if isinstance(event, Settled) and event.text:
            entry.text, entry.confident, entry.doubts = event.text, event.confident, event.doubts
        self._orders.publish("settled", text=entry.text, route=entry.route)
        if self._was_a_command(entry):
            return
        self._place(entry, entry.route)
        whole_dictation = entry.route is Route.DICTATION and len(entry.pieces) == 1
        if whole_dictation or entry.moved_by_person or entry.text == entry.routed_text:
            self._act(entry)
        else:
            context = entry.pieces[0].context
            entry.job = self._orders.start(lambda job: Classify(job, entry.text, context), partial(self._routed, entry))

    def _was_a_command(self, entry: Entry) -> bool:
        """The quick recogniser misheard a command, or a pause split it, and nothing has been said since."""
        first, *rest = entry.pieces
        if entry is not self._ledger.latest(set(Route)) or not entry.confident or entry.text == first.text:
            return False
        intent = match_phrase(entry.text, first.context)
        if intent is None or self._turns.person_may_be_speaking or (rest and intent.route not in SAID_IN_PIECES):
            return False
        if rest:
            self._orders.give(Forget(tuple(piece.id for piece in rest if piece.id is not None)))
            first.confident = all(piece.may_consent for piece in entry.pieces)
        self._place(entry, intent.route)
        self._ledger.strike(entry)
        self.open = self.unfinished = self._last_spoken = None
        self._turns.hear_again(first, entry.text, intent)
        return True

    def _routed(self, entry: Entry, event: JobEvent) -> None:
        entry.job, entry.routed_text = None, entry.text
        route = event.intent.route if isinstance(event, Classified) else entry.route
        # Words that reached the draft leave it only for a question, which is audible; never for doubt.
        demoted = entry.id in entry.desk.draft and route in (Route.ASIDE, Route.UNCLEAR)
        if route in OPEN_ENDED and route is not entry.route and not demoted:
            self._floor.cue(CUES[route])
            self._place(entry, route)
        self._act(entry)

    def _act(self, entry: Entry) -> None:
        self._drafting.finish(entry)
        if entry.route is Route.QUESTION and entry is not self.unfinished:
            self._discussion.ask(entry)
