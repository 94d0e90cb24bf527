"""Learning a voice by having it repeat sentences. Meanwhile all speech is a sample, except "skip" and "stop"."""

from dataclasses import dataclass, field
from functools import partial

from voice_agent.core.environment import Environment
from voice_agent.core.input.utterance import Utterance
from voice_agent.core.input.utterance_queue import UtteranceQueue
from voice_agent.core.speech.queue import Priority, QueuedSpeech, SpeechQueue
from voice_agent.domain.effects import Enroll, Forget
from voice_agent.domain.events import JobDone, JobEvent, JobFailed
from voice_agent.domain.intents import Act, Intent, Route
from voice_agent.english.sentences import about_voices
from voice_agent.english.sentences.about_voices import SENTENCES, SENTENCES_FOR_OTHERS

GIVE_UP_AFTER_S = 30


@dataclass
class EnrolmentSession:
    name: str
    to_say: list[str]
    prompt: QueuedSpeech
    prompted_at: float
    clips: list[int] = field(default_factory=list)
    reply: Utterance | None = None  # the last piece heard of the current sentence


class Enrolment:
    def __init__(self, env: Environment, speech: SpeechQueue, utterances: UtteranceQueue) -> None:
        self._env, self._speech, self._utterances = env, speech, utterances
        self._session: EnrolmentSession | None = None

    @property
    def active(self) -> bool:
        return self._session is not None

    def takes(self, utterance: Utterance, intent: Intent) -> bool:
        """The keyboard keeps working meanwhile, and so does "mute"."""
        steers = intent.route in (Route.STOP, Route.REPEAT) or intent.act is Act.SKIP
        return self.active and intent.route is not Route.MUTE and (steers or not utterance.typed)

    def begin(self, name: str) -> None:
        first, *rest = SENTENCES_FOR_OTHERS if name else SENTENCES
        prompt = self._speech.say(about_voices.enrolment_opening(name, first), Priority.REPLY)
        self._session = EnrolmentSession(name, rest, prompt, self._env.clock.now)

    def hear(self, utterance: Utterance, intent: Intent) -> None:
        session = self._session
        if session is None:
            return
        if intent.route in (Route.STOP, Route.NO):
            self.abandon()
        elif intent.act is Act.SKIP:
            self._move_on(session)
        elif intent.route is Route.REPEAT:
            self._prompt(session, session.prompt.sentences[-1])
        elif utterance.id is not None and utterance.text:
            session.clips.append(utterance.id)
            session.reply = utterance
            return
        elif session.reply and not utterance.typed:
            session.reply = utterance  # a noise came before the silence that we were waiting for
        if utterance.id is not None:
            self._env.effects.emit(Forget((utterance.id,)))

    def abandon(self) -> None:
        if session := self._session:
            self._session = None
            self._speech.drop(session.prompt)
            self._env.effects.emit(Forget(tuple(session.clips)))
            self._speech.say(about_voices.ENROLMENT_STOPPED)

    def advance(self) -> None:
        session = self._session
        if session is None or self._utterances.hearing:
            return
        if session.reply and self._utterances.silent_for(session.reply, self._env.pauses.destructive_breath_gap_s):
            self._move_on(session)
        elif self._env.clock.wait_until((session.prompt.finished_at or session.prompted_at) + GIVE_UP_AFTER_S):
            self.abandon()

    def _prompt(self, session: EnrolmentSession, sentence: str) -> None:
        self._speech.drop(session.prompt)
        session.prompt, session.prompted_at = self._speech.say(sentence, Priority.REPLY), self._env.clock.now
        session.reply = None

    def _move_on(self, session: EnrolmentSession) -> None:
        if session.to_say:
            self._prompt(session, session.to_say.pop(0))
            return
        self._speech.drop(session.prompt)
        self._session, clips = None, tuple(session.clips)
        self._speech.say(about_voices.LEARNING_VOICE)
        self._env.jobs.start(lambda job: Enroll(job, session.name, clips), partial(self._enrolled, clips))

    def _enrolled(self, clips: tuple[int, ...], event: JobEvent) -> None:
        self._env.effects.emit(Forget(clips))
        if isinstance(event, JobDone):
            self._speech.say(event.text)
        elif isinstance(event, JobFailed):
            self._speech.report(event.problem)
