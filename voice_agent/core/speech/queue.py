"""What we are saying, what waits to be said, and what becomes of a line that is talked over.

We pause first and judge afterwards. A cut line stays in the queue at the sentence where it stopped, until the
verdict on the interruption resumes or drops it.
"""

from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, IntEnum, auto

from voice_agent.core.environment import Environment
from voice_agent.core.speech.transcript import Transcript
from voice_agent.domain.effects import Cue, CutSpeech, Duck, PlayCue, Speak
from voice_agent.english.narration.speakable import sentences
from voice_agent.english.sentences import about_listener
from voice_agent.text.secrets import masked

OUTAGE_S = 600  # a model that fails again within this long is having the same outage
INCIDENT_S = 30


class Priority(IntEnum):
    """In order of priority. A question comes after news, so that it is the last thing heard before an answer."""

    ACK = auto()
    REPLY = auto()
    NEWS = auto()
    QUESTION = auto()
    UPDATE = auto()


class BargeInVerdict(Enum):
    NO_WORDS = auto()
    ASIDE = auto()
    GO_ON = auto()
    FOR_US = auto()
    BE_QUIET = auto()


@dataclass(eq=False)
class QueuedSpeech:
    priority: Priority
    sentences: list[str]
    quiet_s: float = 0  # needed before it starts
    complete: bool = True  # false while more is arriving
    must_be_heard: bool = False
    at: int = 0  # the sentence that is playing, or is next
    announced: int = 0  # how many sentences a `say` event has covered
    lead_in: str = ""
    begun: bool = False
    dropped: bool = False
    finished_at: float | None = None

    @property
    def unsaid(self) -> list[str]:
        return self.sentences[self.at :]

    def add_text(self, text: str, complete: bool) -> None:
        """More of a reply has arrived."""
        self.sentences, self.complete = self.sentences + sentences(masked(text)), complete


@dataclass(frozen=True)
class Playing:
    line: QueuedSpeech
    speech: int


class SpeechQueue:
    def __init__(self, env: Environment, transcript: Transcript) -> None:
        self._env, self._transcript = env, transcript
        self._queue: list[QueuedSpeech] = []
        self._playing: Playing | None = None
        self._ducked = False
        self._muted = False
        self.audible = True
        self._despite_mute: QueuedSpeech | None = None
        self._reported_at: dict[str, float] = {}
        self.person_spoke_at = float("-inf")
        self.last_begun: QueuedSpeech | None = None
        self.last_begun_at = float("-inf")

    @property
    def muted(self) -> bool:
        return self._muted

    @property
    def speaking(self) -> bool:
        return self._playing is not None

    @property
    def idle(self) -> bool:
        return not any(line.unsaid for line in self._queue)

    @property
    def silenced(self) -> bool:
        return self._muted or not self.audible

    @property
    def replying(self) -> bool:
        """False while the reply waits behind a problem that we are telling, which may itself invite a "stop"."""
        problems = [line for line in self._queue if line.must_be_heard and line.begun and line.priority is Priority.ACK]
        return not problems and any(line.priority is Priority.REPLY for line in self._queue)

    @property
    def midway(self) -> bool:
        """Whether we have begun something that "go on" could mean. "Stopped Claude" is not that."""
        return any(line.begun and line.priority is not Priority.ACK for line in self._queue)

    def say(
        self, text: str, priority: Priority = Priority.ACK, quiet_s: float = 0, complete: bool = True
    ) -> QueuedSpeech:
        line = QueuedSpeech(priority, sentences(masked(text)), quiet_s, complete)
        if self._playing and self._playing.line.priority is Priority.UPDATE:
            self.drop(self._playing.line)
        self._queue.append(line)
        return line

    def say_despite_mute(self, text: str) -> None:
        self._despite_mute = self.say(text)

    def report(self, problem: str, once_in_s: float = 0) -> None:
        """Say what failed. A failure of work that the person did not just ask for is told once in `once_in_s`."""
        now = self._env.clock.now
        self._reported_at = {text: at for text, at in self._reported_at.items() if now - at < OUTAGE_S}
        if problem in self._reported_at and now - self._reported_at[problem] < once_in_s:
            return
        self._reported_at[problem] = now
        self._env.effects.publish("problem", text=problem)
        self._transcript.note("problem", problem)
        self.say(problem, Priority.NEWS if once_in_s else Priority.ACK).must_be_heard = True

    def cue(self, cue: Cue) -> None:
        if not self.silenced:
            self._env.effects.emit(PlayCue(cue))

    def drop(self, line: QueuedSpeech | None) -> None:
        if line is None or line not in self._queue:
            return
        if self._playing and self._playing.line is line:
            self._cut()
        line.dropped = True
        self._queue.remove(line)

    def drop_all(self, *priorities: Priority) -> None:
        for line in [line for line in self._queue if line.priority in priorities]:
            self.drop(line)

    def note_person_spoke(self, until: float) -> None:
        self.person_spoke_at = until

    def hush(self) -> None:
        """Someone began to speak."""
        if self._playing and not self._ducked:
            self._duck(True)
            self._env.effects.publish("hush")
        self.drop_all(Priority.UPDATE)

    def restore_volume(self) -> None:
        if self._ducked:
            self._duck(False)

    def yield_to_person(self) -> None:
        if self._playing:
            self._cut()

    def judge(self, verdict: BargeInVerdict, typed: bool) -> str | None:
        """Resume or drop what was talked over, and say which. None if nothing was."""
        # Typing drowns nothing out, so what would only be resumed at once, or in any case, is not cut at all.
        goes_on = verdict is BargeInVerdict.GO_ON or (self._playing is not None and self._playing.line.must_be_heard)
        if verdict is BargeInVerdict.BE_QUIET or not (verdict is BargeInVerdict.NO_WORDS or (typed and goes_on)):
            self.yield_to_person()
        if self._playing:
            return "ignored" if self._ducked else None
        handling = None
        for line in [line for line in self._queue if line.begun]:
            resumes = self._resumes(line, verdict)
            handling = "resumed" if resumes else "dropped"
            if not resumes:
                self.drop(line)
                continue
            line.quiet_s = 0 if verdict is BargeInVerdict.GO_ON else self._env.pauses.resume_wait_s
            if verdict is not BargeInVerdict.NO_WORDS:
                line.lead_in = "" if verdict is BargeInVerdict.GO_ON else about_listener.AS_I_WAS_SAYING
        return handling

    def take_up_again(self) -> bool:
        """Go on with the last line, though it was dropped."""
        line = self.last_begun
        if line is None or not line.unsaid or line.priority > Priority.NEWS:
            return False
        if line.dropped:
            self.say(" ".join(line.unsaid), Priority.REPLY)
        return True

    def set_muted(self, muted: bool) -> None:
        self._muted = muted
        if muted:
            self.drop_all(Priority.ACK, Priority.REPLY, Priority.UPDATE)
        else:
            self.drop(self._despite_mute)
            self._catch_up(about_listener.UNMUTED)

    def set_audible(self, audible: bool) -> None:
        returned, self.audible = audible and not self.audible, audible
        if not audible:
            self.yield_to_person()
            self.drop_all(Priority.UPDATE)
        elif returned and not self._muted:
            self._catch_up(about_listener.EARBUDS_BACK)

    def voice_started(self, speech: int) -> None:
        if self._playing is None or self._playing.speech != speech:
            return
        line = self._playing.line
        if line.announced <= line.at:
            text = " ".join([line.lead_in, *line.unsaid]).strip()
            line.announced = len(line.sentences)
            self._env.effects.publish("say", text=text)
            if line.priority is not Priority.REPLY and not line.must_be_heard:  # those are in the transcript already
                self._transcript.note("said", text)
        line.begun, line.lead_in = True, ""
        self.last_begun, self.last_begun_at = line, self._env.clock.now

    def voice_finished(self, speech: int) -> None:
        if self._playing is None or self._playing.speech != speech:
            return
        line, self._playing = self._playing.line, None
        line.at += 1
        line.quiet_s = 0
        if line.unsaid:
            self._play(line)
        self._retire_finished()

    def advance(self, held: Collection[Priority]) -> None:
        """Start the most pressing line, unless its priority is held back or it needs more quiet."""
        self._retire_finished()
        ready = [line for line in self._queue if line.unsaid and line.priority not in held and self._may_sound(line)]
        if ready and not self._playing:
            line = min(ready, key=lambda line: line.priority)
            if self._env.clock.wait_until(self.person_spoke_at + line.quiet_s):
                self._play(line)

    def _resumes(self, line: QueuedSpeech, verdict: BargeInVerdict) -> bool:
        policy = self._env.settings.tts.resume_after_interrupt
        if verdict is BargeInVerdict.BE_QUIET or line.priority is Priority.UPDATE:
            return False
        if verdict is BargeInVerdict.GO_ON or line.must_be_heard:
            return True
        if line.priority is Priority.QUESTION:
            return verdict is BargeInVerdict.NO_WORDS  # otherwise it is asked again, from its start
        return policy == "always" or (policy == "auto" and verdict is not BargeInVerdict.FOR_US)

    def _catch_up(self, opening: str) -> None:
        missed = [line for line in self._queue if line.priority <= Priority.NEWS and line.complete]
        for line in missed:
            self.drop(line)
        self.drop_all(Priority.QUESTION)
        self.say(" ".join([opening, *(sentence for line in missed for sentence in line.sentences)]))

    def _may_sound(self, line: QueuedSpeech) -> bool:
        return self.audible and (not self._muted or line is self._despite_mute)

    def _retire_finished(self) -> None:
        for line in [line for line in self._queue if line.complete and not line.unsaid]:
            line.finished_at = self._env.clock.now
            self._queue.remove(line)

    def _play(self, line: QueuedSpeech) -> None:
        self._playing = Playing(line, self._env.next_id())
        self._env.effects.emit(Speak(self._playing.speech, f"{line.lead_in} {line.sentences[line.at]}".strip()))

    def _cut(self) -> None:
        if self._playing:
            self._playing.line.announced = self._playing.line.at
        self._playing = None
        self._env.effects.emit(CutSpeech())

    def _duck(self, lowered: bool) -> None:
        self._ducked = lowered
        self._env.effects.emit(Duck(lowered))
