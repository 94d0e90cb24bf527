"""Learning a voice by having it repeat sentences. Meanwhile all speech is a sample, except "skip" and "stop"."""

from dataclasses import dataclass, field
from functools import partial

from voice_agent.core.floor import Floor, Kind, Line
from voice_agent.core.orders import JobEvent, Orders
from voice_agent.core.turns import Turns
from voice_agent.core.utterance import Utterance
from voice_agent.domain.effects import Enroll, Forget
from voice_agent.domain.events import JobDone, JobFailed
from voice_agent.domain.intents import Act, Intent, Route
from voice_agent.language import lines
from voice_agent.language.enrolment import SENTENCES, SENTENCES_FOR_OTHERS

GIVE_UP_AFTER_S = 30


@dataclass
class Sitting:
    name: str
    to_say: list[str]
    prompt: Line
    prompted_at: float
    clips: list[int] = field(default_factory=list)
    reply: Utterance | None = None  # the last piece heard of the current sentence


class Enrolment:
    def __init__(self, orders: Orders, floor: Floor, turns: Turns) -> None:
        self._orders, self._floor, self._turns = orders, floor, turns
        self._sitting: Sitting | None = None

    @property
    def active(self) -> bool:
        return self._sitting is not None

    def takes(self, utterance: Utterance, intent: Intent) -> bool:
        """The keyboard keeps working meanwhile, and so does "mute"."""
        steers = intent.route in (Route.STOP, Route.REPEAT) or intent.act is Act.SKIP
        return self.active and intent.route is not Route.MUTE and (steers or not utterance.typed)

    def begin(self, name: str) -> None:
        first, *rest = SENTENCES_FOR_OTHERS if name else SENTENCES
        prompt = self._floor.say(lines.enrolment_opening(name, first), Kind.REPLY)
        self._sitting = Sitting(name, rest, prompt, self._orders.now)

    def hear(self, utterance: Utterance, intent: Intent) -> None:
        sitting = self._sitting
        if sitting is None:
            return
        if intent.route in (Route.STOP, Route.NO):
            self.abandon()
        elif intent.act is Act.SKIP:
            self._move_on(sitting)
        elif intent.route is Route.REPEAT:
            self._prompt(sitting, sitting.prompt.sentences[-1])
        elif utterance.id is not None and utterance.text:
            sitting.clips.append(utterance.id)
            sitting.reply = utterance
            return
        elif sitting.reply and not utterance.typed:
            sitting.reply = utterance  # a clatter came before the silence that we were waiting for
        if utterance.id is not None:
            self._orders.give(Forget((utterance.id,)))

    def abandon(self) -> None:
        if sitting := self._sitting:
            self._sitting = None
            self._floor.drop(sitting.prompt)
            self._orders.give(Forget(tuple(sitting.clips)))
            self._floor.say(lines.ENROLMENT_STOPPED)

    def advance(self) -> None:
        sitting = self._sitting
        if sitting is None or self._turns.hearing:
            return
        if sitting.reply and self._turns.silent_for(sitting.reply, self._orders.pauses.destructive_breath_gap_s):
            self._move_on(sitting)
        elif self._orders.due((sitting.prompt.finished_at or sitting.prompted_at) + GIVE_UP_AFTER_S):
            self.abandon()

    def _prompt(self, sitting: Sitting, sentence: str) -> None:
        self._floor.drop(sitting.prompt)
        sitting.prompt, sitting.prompted_at = self._floor.say(sentence, Kind.REPLY), self._orders.now
        sitting.reply = None

    def _move_on(self, sitting: Sitting) -> None:
        if sitting.to_say:
            self._prompt(sitting, sitting.to_say.pop(0))
            return
        self._floor.drop(sitting.prompt)
        self._sitting, clips = None, tuple(sitting.clips)
        self._floor.say(lines.LEARNING_VOICE)
        self._orders.start(lambda job: Enroll(job, sitting.name, clips), partial(self._enrolled, clips))

    def _enrolled(self, clips: tuple[int, ...], event: JobEvent) -> None:
        self._orders.give(Forget(clips))
        if isinstance(event, JobDone):
            self._floor.say(event.text)
        elif isinstance(event, JobFailed):
            self._floor.report(event.problem)
