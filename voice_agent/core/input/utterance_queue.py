"""Utterances are decided and handed on in the order they began, whichever result comes first."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from voice_agent.core.consent.question import OpenQuestion
from voice_agent.core.environment import Environment
from voice_agent.core.input.utterance import OPEN_ENDED, Utterance
from voice_agent.core.speech.queue import SpeechQueue
from voice_agent.domain import events as ev
from voice_agent.domain.effects import Classify, Settle
from voice_agent.domain.intents import Context, Intent, Route, Speaker
from voice_agent.english.dictation.fillers import remove_fillers
from voice_agent.english.grammar import PhraseMatcher
from voice_agent.english.grammar.choices import pick

URGENT = (Route.STOP, Route.MUTE)  # these do not wait for what was said before them
MUTE_CONTROLS = (Route.MUTE, Route.UNMUTE)
SILENCES_KEPT = 200
ROUNDING_S = 0.001
DOUBTFUL_WORDS = 3  # a doubtful transcript this short is as likely to be noise


class UtteranceQueue:
    def __init__(self, env: Environment, speech: SpeechQueue, phrases: PhraseMatcher) -> None:
        self._env, self._speech, self.phrases = env, speech, phrases
        self._queue: list[Utterance] = []
        self._silence_after: dict[int, float] = {}
        self._latest: int | None = None
        self._if_silent: tuple[float, Callable[[], None]] | None = None
        self.live_words = ""

    @property
    def person_may_be_speaking(self) -> bool:
        """True until the verdict is in, so that we neither talk over them nor resume too early."""
        return any(utterance.speaker is not Speaker.OTHER for utterance in self._queue)

    @property
    def hearing(self) -> bool:
        return any(not utterance.typed for utterance in self._queue)

    @property
    def another_voice_goes_on(self) -> bool:
        return bool(self._queue) and not self.person_may_be_speaking

    @property
    def will_be_muted(self) -> bool:
        """Once the lines that have been typed so far are applied."""
        typed = [each.intent.route for each in self._queue if each.typed and each.intent]
        return next((route is Route.MUTE for route in reversed(typed) if route in MUTE_CONTROLS), self._speech.muted)

    def silent_for(self, utterance: Utterance, seconds: float) -> bool:
        """Whether this much silence, counted in samples, followed the utterance."""
        return utterance.id is None or self._silence_after.get(utterance.id, 0) + ROUNDING_S >= seconds

    def begin(self, event: ev.SpeechStarted, context: Context) -> None:
        if self._latest is not None:
            self.note_silence(ev.Silence(self._latest, event.gap_s))
        self._latest = event.utterance
        self._queue.append(Utterance(event.utterance, event.began_at, event.gap_s, context))
        self._speech.hush()

    def follow(
        self, event: ev.VoiceChecked | ev.WordsGuessed | ev.SpeechEnded | ev.Transcribed, context: Context
    ) -> None:
        utterance = next((each for each in self._queue if each.id == event.utterance), None)
        if utterance is None:
            return
        match event:
            case ev.VoiceChecked(speaker=speaker):
                utterance.speaker = speaker
                if speaker is not Speaker.OTHER:
                    self._speech.yield_to_person()
            case ev.WordsGuessed(text=text):
                self.live_words = "" if self._speech.muted else text
            case ev.SpeechEnded():
                utterance.ended_at = self._env.clock.now - self._env.pauses.end_of_speech_s
                if utterance.speaker not in (None, Speaker.OTHER):
                    self._speech.note_person_spoke(utterance.ended_at)
            case ev.Transcribed():
                utterance.text, utterance.speaker, utterance.confident = event.text, event.speaker, event.confident
                utterance.transcribed, self.live_words = True, ""
                self._let_urgent_through(utterance, context)

    def note_silence(self, event: ev.Silence) -> None:
        self._silence_after[event.after] = max(event.seconds, self._silence_after.get(event.after, 0))
        if len(self._silence_after) > SILENCES_KEPT:
            del self._silence_after[min(self._silence_after)]

    def type(self, text: str, seen: int | None, context: Context, intent: Intent | None = None) -> None:
        utterance = Utterance(None, self._env.clock.now, context=context, seen=seen, speaker=Speaker.TYPED, text=text)
        utterance.intent, utterance.transcribed = intent, True
        phrase = intent or self.phrases.match(text, context)
        if phrase and phrase.route in MUTE_CONTROLS:
            utterance.intent = phrase
        else:  # once taken, it is kept even if a "mute" that was spoken just before is still being transcribed
            utterance.precedes_mute = not self.will_be_muted
        # Speech that is still going on may be a television, and must not hold up the keyboard.
        speaking = [other for other in self._queue if not other.typed and other.ended_at is None]
        self._queue.insert(len(self._queue) - len(speaking), utterance)
        self._let_urgent_through(utterance, context)

    def hear_again(self, utterance: Utterance, text: str, intent: Intent, confident: bool) -> None:
        """The accurate transcript shows that this was a command after all."""
        self._queue.insert(0, replace(utterance, text=text, intent=intent, confident=confident))

    def unless_more_is_said(self, seconds: float, action: Callable[[], None]) -> None:
        self._if_silent = self._env.clock.now + seconds, action

    def advance(self) -> None:
        if self.person_may_be_speaking:
            self._if_silent = None
        elif self._if_silent and self._env.clock.wait_until(self._if_silent[0]):
            (_, action), self._if_silent = self._if_silent, None
            action()

    def next_decided(
        self, context: Context, agent: str, asked: OpenQuestion | None, sampling: bool
    ) -> Utterance | None:
        """The first in the queue, once its intent is known. While `sampling` a voice, only phrases are looked for."""
        if not self._queue or not self._queue[0].transcribed:
            return None
        first = self._queue[0]
        if first.intent is None and not first.routing:
            first.routing, first.context = True, replace(context, asking=first.context.asking or context.asking)
            ignored = not first.precedes_mute if self._speech.muted else sampling and not first.typed
            self._understand(first, agent, asked, classify=not ignored)
        if self._env.jobs.of(first):
            return None
        first.intent = first.intent or Intent(Route.UNCLEAR)  # a rule raised, so its words are held
        if first.intent.route is Route.MUTE and first.overtaken and first.speaker is not Speaker.OTHER:
            for later in self._queue:
                later.precedes_mute = later.precedes_mute and later.typed
        return self._queue.pop(0)

    def _let_urgent_through(self, utterance: Utterance, context: Context) -> None:
        earlier = self._queue[: self._queue.index(utterance)]
        if not earlier or utterance.speaker is Speaker.OTHER or self._speech.muted:
            return
        intent = utterance.intent or self.phrases.match(utterance.text, context)
        if intent and intent.route in URGENT:
            utterance.intent = intent
            for other in earlier:
                other.overtaken, other.precedes_mute = True, intent.route is Route.MUTE
            self._queue.remove(utterance)
            self._queue.insert(0, utterance)

    def _understand(self, utterance: Utterance, agent: str, asked: OpenQuestion | None, classify: bool) -> None:
        text = utterance.text
        intent = self.phrases.match(text, utterance.context) if text else None
        if not classify or utterance.speaker is Speaker.OTHER:
            utterance.intent = intent or Intent(Route.ASIDE)
        elif intent and intent.route in URGENT:
            utterance.intent = intent
        elif asked and (choice := _choice_in(utterance, asked, is_phrase=intent is not None)):
            self._decide(utterance, agent, choice)
        elif intent:
            self._decide(utterance, agent, intent)
        elif not utterance.typed and not any(character.isalnum() for character in remove_fillers(text)):
            utterance.text, utterance.intent = "", Intent(Route.ASIDE)
        elif not utterance.confident and len(text.split()) <= DOUBTFUL_WORDS:
            utterance.intent = Intent(Route.UNCLEAR)
        else:
            classified = partial(self._classified, utterance, agent, asked)
            self._env.jobs.start(lambda job: Classify(job, text, utterance.context), classified, owner=utterance)

    def _classified(self, utterance: Utterance, agent: str, asked: OpenQuestion | None, event: ev.JobEvent) -> None:
        intent = event.intent if isinstance(event, ev.Classified) else Intent(Route.DICTATION)
        if asked and asked.takes(utterance, intent.route, self._env.pauses):
            intent = Intent(Route.CHOICE, text=utterance.text)
        elif intent.route not in OPEN_ENDED:
            if not utterance.confident or (intent.route is Route.NO and not asked):
                intent = Intent(Route.UNCLEAR)  # a guess at doubtful words, or an answer to no question
            utterance.confident = False  # a model's guess at a command never consents
        self._decide(utterance, agent, intent)

    def _decide(self, utterance: Utterance, agent: str, intent: Intent) -> None:
        """Words that a command carries ("tell billing to ...") are worth the accurate recogniser."""
        if not intent.text or utterance.id is None:
            utterance.intent = intent
            return
        clips, settled = (utterance.id,), partial(self._settled, utterance, intent)
        self._env.jobs.start(lambda job: Settle(job, agent, clips, utterance.text), settled, owner=utterance)

    def _settled(self, utterance: Utterance, intent: Intent, event: ev.JobEvent) -> None:
        utterance.intent = intent
        if not isinstance(event, ev.Settled) or not event.text:
            return
        is_reply = intent.route is Route.CHOICE
        better = replace(intent, text=event.text) if is_reply else self.phrases.match(event.text, utterance.context)
        if better and (better.route, better.act) == (intent.route, intent.act):
            utterance.text, utterance.intent = event.text, better


def _choice_in(utterance: Utterance, asked: OpenQuestion, is_phrase: bool) -> Intent | None:
    poll = asked.question.poll
    picked = pick(utterance.text, poll) if poll and asked.had_reached(utterance) else None
    if not (poll and picked):
        return None
    if any(option.label in picked for option in poll.options):
        by_name = picked[0].lower() in utterance.text.lower() and not is_phrase  # a label may be "Yes"
        return Intent(Route.CHOICE, name=picked[0] if by_name else "")
    return Intent(Route.CHOICE, text=utterance.text) if asked.question.takes_words else None
