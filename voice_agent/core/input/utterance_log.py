"""Where each utterance went, so that a correction can move it and its audio is kept no longer than is useful."""

from collections.abc import Collection, Iterator

from voice_agent.core.agents.sessions import AgentSession
from voice_agent.core.environment import Environment
from voice_agent.core.input.log_entry import LogEntry
from voice_agent.core.input.utterance import NOT_FOR_US, Utterance
from voice_agent.core.speech.transcript import Transcript
from voice_agent.domain.effects import Forget, OfferToShare
from voice_agent.domain.intents import Route, Speaker
from voice_agent.domain.view import Remark

KEPT_FOR_S = 600
ENTRIES_KEPT = 500  # a television left on all day must not fill the memory


class UtteranceLog:
    def __init__(self, env: Environment, transcript: Transcript) -> None:
        self._env, self._transcript = env, transcript
        self._entries: list[LogEntry] = []

    def __iter__(self) -> Iterator[LogEntry]:
        return iter(self._entries)

    @property
    def previous_text(self) -> str:
        """The last thing that was meant for us. A cloud router may see it, so it is never an aside."""
        meant = (entry for entry in reversed(self._entries) if entry.route not in NOT_FOR_US)
        return next((entry.text for entry in meant), "")

    def record(self, utterance: Utterance, route: Route, session: AgentSession) -> LogEntry:
        self._entries.append(entry := LogEntry(self._env.next_id(), session, utterance, route, self._env.clock.now))
        self.show(entry)
        return entry

    def show(self, entry: LogEntry) -> None:
        self._transcript.put(Remark(entry.id, "heard", entry.text, entry.route, entry.speaker))

    def renumber(self, entry: LogEntry) -> None:
        """Let it count as said just now."""
        self._transcript.remove(entry.id)
        entry.renumber(self._env.next_id())

    def remove(self, entry: LogEntry) -> None:
        self._entries.remove(entry)
        self._transcript.remove(entry.id)

    def find(self, key: int) -> LogEntry | None:
        return next((entry for entry in reversed(self._entries) if entry.id == key), None)

    def unsettled(self) -> list[LogEntry]:
        """Those whose words, route or rewrite are still being worked out."""
        return [entry for entry in self._entries if self._env.jobs.of(entry)] if self._env.jobs.running else []

    def latest(self, routes: Collection[Route], others: bool = False) -> LogEntry | None:
        """The person's own last entry with one of these routes, or another voice's."""
        fitting = (entry for entry in reversed(self._entries) if (entry.speaker is Speaker.OTHER) == others)
        return next((entry for entry in fitting if entry.route in routes), None)

    def before(self, entry: LogEntry) -> LogEntry | None:
        """What the person last said to us before this."""
        earlier = (each for each in reversed(self._entries) if each.id < entry.id)
        return next((each for each in earlier if each.route not in NOT_FOR_US), None)

    def left_out(self, session: AgentSession, route: Route) -> list[LogEntry]:
        return [
            entry
            for entry in self._entries
            if entry.route is route
            and entry.session is session
            and entry.speaker is not Speaker.OTHER
            and not entry.before_last_send
        ]

    def held(self, session: AgentSession) -> tuple[str, ...]:
        return tuple(entry.text for entry in self.left_out(session, Route.UNCLEAR))

    def mark_send(self, session: AgentSession) -> None:
        """After a send or a new topic, what was left out before it is no longer mentioned."""
        for entry in self._entries:
            if entry.session is session:
                entry.mark_before_send()

    def note_sent(self, prompt: str) -> None:
        LogEntry.note_sent(self._entries, prompt)

    def advance(self) -> None:
        surplus = len(self._entries) - ENTRIES_KEPT
        for position, entry in enumerate(list(self._entries)):
            if position >= surplus and not self._env.clock.wait_until(entry.at + KEPT_FOR_S):
                break
            self._release_audio(entry)
            if position < surplus or entry.before_last_send:
                self._entries.remove(entry)

    def clear(self) -> None:
        for entry in self._entries:
            self._env.jobs.cancel(entry)
            self._env.effects.emit(Forget(entry.clips))
        self._entries.clear()

    def _release_audio(self, entry: LogEntry) -> None:
        if entry.clips or entry.answer:
            clips = entry.clips if entry.shareable else ()
            answer = entry.answer if entry.shareable and entry.route is Route.QUESTION else ""
            said_at = self._env.clock.unix_time - (self._env.clock.now - entry.pieces[0].began_at)
            self._env.effects.emit(OfferToShare(clips, entry.text, entry.route, entry.speaker, said_at, answer))
            self._env.effects.emit(Forget(entry.clips))
        entry.release_audio()
