"""One thing that was said, in one piece or several, and what has become of it since."""

from collections.abc import Iterable

from voice_agent.core.agents.sessions import AgentSession
from voice_agent.core.input.utterance import NOT_FOR_US, Utterance
from voice_agent.domain.events import Doubt, Settled
from voice_agent.domain.intents import Route, Speaker
from voice_agent.english.dictation.fillers import remove_fillers
from voice_agent.english.dictation.fragments import join_pieces
from voice_agent.english.narration.speakable import sentences
from voice_agent.text.tokens import tokenise

MOST_OF_A_PIECE = 0.7


class LogEntry:
    def __init__(self, key: int, session: AgentSession, utterance: Utterance, route: Route, now: float) -> None:
        self.id, self.session, self.route, self.at = key, session, route, now
        self.pieces: tuple[Utterance, ...] = (utterance,)
        self.speaker = utterance.speaker or Speaker.UNSURE
        self.text, self.confident = utterance.text, utterance.confident
        self.doubts: tuple[Doubt, ...] = ()
        self.answer = ""  # to a side question, with that question
        self.moved_by_person = False
        self.before_last_send = False
        self._routed_text = utterance.text
        self._pieces_scratched = 0
        self._has_audio = True
        self._sent = False  # its words reached the agent as they were said

    @property
    def clips(self) -> tuple[int, ...]:
        return tuple(piece.id for piece in self.pieces if piece.id is not None) if self._has_audio else ()

    @property
    def needs_routing(self) -> bool:
        """Whether its words have changed since the router chose its route."""
        return not self.moved_by_person and self.text != self._routed_text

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
        if not theirs or routes & NOT_FOR_US or self._pieces_scratched:
            return False
        return self.route is Route.QUESTION or (self._sent if self.prompt_words else self.confident)

    def add_piece(self, utterance: Utterance, now: float) -> None:
        self.pieces, self.text, self.at = (*self.pieces, utterance), join_pieces(self.text, utterance.text), now

    def scratch_last_piece(self, text: str) -> tuple[str, str]:
        """Split `text`, its words in the draft, into what stays and the sentences that the last piece held."""
        self._pieces_scratched += 1
        if len(self.pieces) <= self._pieces_scratched:
            return "", text
        kept, gone = sentences(text), list[str]()
        wanted = len(self.pieces[-self._pieces_scratched].text.split()) * MOST_OF_A_PIECE
        while kept and len(" ".join(gone).split()) < wanted:
            gone.insert(0, kept.pop())
        self.text = " ".join(kept) or self.text
        return " ".join(kept), " ".join(gone)

    def settle(self, settled: Settled) -> None:
        self.text, self.confident, self.doubts = settled.text, settled.confident, settled.doubts

    def take_doubt(self) -> Doubt:
        doubt, self.doubts = self.doubts[0], self.doubts[1:]
        return doubt

    def resolve(self, doubt: Doubt, name: str) -> None:
        self.text = self.text.replace(doubt.heard, name, 1)

    def drop_doubts(self) -> None:
        self.doubts = ()

    def reroute(self, route: Route) -> None:
        self.route = route

    def mark_routed(self) -> None:
        self._routed_text = self.text

    def mark_moved(self) -> None:
        self.moved_by_person, self.before_last_send = True, False

    def mark_before_send(self) -> None:
        self.before_last_send = True

    def reclaim(self) -> None:
        """It was taken for another voice, and so was never routed."""
        self.speaker, self._routed_text = Speaker.UNSURE, ""

    def renumber(self, key: int) -> None:
        self.id = key

    def note_answer(self, answer: str) -> None:
        self.answer = f"{self.text}\n{answer}"

    def release_audio(self) -> None:
        self._has_audio, self.answer = False, ""

    @staticmethod
    def note_sent(entries: Iterable["LogEntry"], prompt: str) -> None:
        sent = _bare_words(prompt)
        for entry in entries:
            if entry.clips and entry.prompt_words and not entry._sent:
                entry._sent = _bare_words(remove_fillers(entry.prompt_words)) in sent


def _bare_words(text: str) -> str:
    return f" {' '.join(word.key for word in tokenise(text))} "
