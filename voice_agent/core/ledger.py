"""Where each utterance went, so that a correction can move it and its audio is kept no longer than is useful."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from voice_agent.core.desks import Desk
from voice_agent.core.journal import Journal
from voice_agent.core.orders import Orders
from voice_agent.core.utterance import NOT_FOR_US, Utterance
from voice_agent.domain.effects import Forget, OfferToShare
from voice_agent.domain.events import Doubt
from voice_agent.domain.intents import Route, Speaker
from voice_agent.domain.view import Remark
from voice_agent.language.fillers import remove_fillers
from voice_agent.language.tokens import words_of

KEPT_FOR_S = 600
ENTRIES_KEPT = 500  # a television left on all day must not fill the memory


@dataclass(eq=False)
class Entry:
    id: int
    desk: Desk
    pieces: list[Utterance]
    text: str
    route: Route
    speaker: Speaker
    at: float
    job: int | None = None
    confident: bool = True
    doubts: tuple[Doubt, ...] = ()
    routed_text: str = ""  # the words that its route was decided on
    pieces_scratched: int = 0
    moved_by_person: bool = False
    asked_about: bool = False
    before_last_send: bool = False
    has_audio: bool = True
    sent: bool = False  # its words reached the agent as they were said
    answer: str = ""

    @property
    def clips(self) -> tuple[int, ...]:
        return tuple(piece.id for piece in self.pieces if piece.id is not None) if self.has_audio else ()

    @property
    def prompt_words(self) -> str:
        """All of dictation, or what a command carries: "tell billing to ..."."""
        intent = self.pieces[0].intent
        return self.text if self.route in (Route.DICTATION, Route.EDIT) else intent.text if intent else ""

    @property
    def shareable(self) -> bool:
        """Every piece was the person's and for us, and they took none of it back."""
        routes = {self.route, *(piece.intent.route for piece in self.pieces if piece.intent)}
        theirs = all(piece.speaker in (Speaker.ME, Speaker.TYPED) for piece in self.pieces)
        if not theirs or routes & NOT_FOR_US or self.pieces_scratched:
            return False
        return self.route is Route.QUESTION or (self.sent if self.prompt_words else self.confident)


class Ledger:
    def __init__(self, orders: Orders, journal: Journal) -> None:
        self._orders, self._journal = orders, journal
        self._entries: list[Entry] = []

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._entries)

    @property
    def previous_text(self) -> str:
        """The last thing that was meant for us. A cloud router may see it, so it is never an aside."""
        meant = (entry for entry in reversed(self._entries) if entry.route not in NOT_FOR_US)
        return next((entry.text for entry in meant), "")

    def record(self, utterance: Utterance, route: Route, desk: Desk) -> Entry:
        speaker = utterance.speaker or Speaker.UNSURE
        entry = Entry(self._orders.next_id(), desk, [utterance], utterance.text, route, speaker, self._orders.now)
        entry.routed_text, entry.confident = utterance.text, utterance.confident
        self._entries.append(entry)
        self.show(entry)
        return entry

    def show(self, entry: Entry) -> None:
        self._journal.put(Remark(entry.id, "heard", entry.text, entry.route, entry.speaker))

    def renumber(self, entry: Entry) -> None:
        """Let it count as said just now."""
        self._journal.remove(entry.id)
        entry.id = self._orders.next_id()

    def strike(self, entry: Entry) -> None:
        self._entries.remove(entry)
        self._journal.remove(entry.id)

    def find(self, key: int) -> Entry | None:
        return next((entry for entry in reversed(self._entries) if entry.id == key), None)

    def latest(self, routes: Collection[Route], others: bool = False) -> Entry | None:
        """The person's own last entry with one of these routes, or another voice's."""
        fitting = (entry for entry in reversed(self._entries) if (entry.speaker is Speaker.OTHER) == others)
        return next((entry for entry in fitting if entry.route in routes), None)

    def before(self, entry: Entry) -> Entry | None:
        """What the person last said to us before this."""
        earlier = (each for each in reversed(self._entries) if each.id < entry.id)
        return next((each for each in earlier if each.route not in NOT_FOR_US), None)

    def left_out(self, desk: Desk, route: Route) -> list[Entry]:
        return [
            entry
            for entry in self._entries
            if entry.route is route
            and entry.desk is desk
            and entry.speaker is not Speaker.OTHER
            and not entry.before_last_send
        ]

    def held(self, desk: Desk) -> tuple[str, ...]:
        return tuple(entry.text for entry in self.left_out(desk, Route.UNCLEAR))

    def close_chapter(self, desk: Desk) -> None:
        """A send or a new topic: what was left out so far is no longer mentioned."""
        for entry in self._entries:
            if entry.desk is desk:
                entry.before_last_send = True

    def note_sent(self, prompt: str) -> None:
        sent = _bare_words(prompt)
        for entry in self._entries:
            if entry.clips and entry.prompt_words and not entry.sent:
                entry.sent = _bare_words(remove_fillers(entry.prompt_words)) in sent

    def advance(self) -> None:
        surplus = len(self._entries) - ENTRIES_KEPT
        for position, entry in enumerate(list(self._entries)):
            if position >= surplus and not self._orders.due(entry.at + KEPT_FOR_S):
                break
            self.release_audio(entry)
            if position < surplus or entry.before_last_send:
                self._entries.remove(entry)

    def release_audio(self, entry: Entry) -> None:
        if entry.clips or entry.answer:
            clips = entry.clips if entry.shareable else ()
            answer = entry.answer if entry.shareable and entry.route is Route.QUESTION else ""
            said_at = self._orders.unix_time - (self._orders.now - entry.pieces[0].began_at)
            self._orders.give(OfferToShare(clips, entry.text, entry.route, entry.speaker, said_at, answer))
            self._orders.give(Forget(entry.clips))
        entry.has_audio, entry.answer = False, ""

    def clear(self) -> None:
        for entry in self._entries:
            self._orders.cancel(entry.job)
            self._orders.give(Forget(entry.clips))
        self._entries.clear()


def _bare_words(text: str) -> str:
    return f" {' '.join(word.key for word in words_of(text))} "
