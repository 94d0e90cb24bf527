"""The line of utterances. They are decided and handed on in the order they began, whichever result comes first."""

from dataclasses import replace
from functools import partial

from voice_agent.core.floor import Floor
from voice_agent.core.orders import JobEvent, Orders
from voice_agent.core.question import Question
from voice_agent.core.utterance import OPEN_ENDED, Utterance
from voice_agent.domain.effects import Classify, Settle
from voice_agent.domain.events import Classified, Settled, Silence, SpeechStarted, Transcribed
from voice_agent.domain.intents import Context, Intent, Route, Speaker
from voice_agent.language.choices import pick
from voice_agent.language.fillers import remove_fillers
from voice_agent.language.phrases import match_phrase

SKIP_THE_LINE = (Route.STOP, Route.MUTE)
MUTE_CONTROLS = (Route.MUTE, Route.UNMUTE)
SILENCES_KEPT = 200
ROUNDING_S = 0.001
DOUBTFUL_WORDS = 3  # a doubtful transcript this short is as likely a clatter


class Turns:
    def __init__(self, orders: Orders, floor: Floor) -> None:
        self._orders, self._floor = orders, floor
        self._line: list[Utterance] = []
        self._silence_after: dict[int, float] = {}
        self._latest: int | None = None
        self.live_words = ""

    @property
    def person_may_be_speaking(self) -> bool:
        """True until the verdict is in, so that we neither talk over them nor resume too early."""
        return any(utterance.speaker is not Speaker.OTHER for utterance in self._line)

    @property
    def hearing(self) -> bool:
        return any(not utterance.typed for utterance in self._line)

    @property
    def another_voice_goes_on(self) -> bool:
        return bool(self._line) and not self.person_may_be_speaking

    @property
    def will_be_muted(self) -> bool:
        """Once the lines that have been typed so far are applied."""
        typed = [each.intent.route for each in self._line if each.typed and each.intent]
        return next((route is Route.MUTE for route in reversed(typed) if route in MUTE_CONTROLS), self._floor.muted)

    def find(self, number: int) -> Utterance | None:
        return next((utterance for utterance in self._line if utterance.id == number), None)

    def silent_for(self, utterance: Utterance, seconds: float) -> bool:
        """Whether this much silence, counted in samples, followed the utterance."""
        return utterance.id is None or self._silence_after.get(utterance.id, 0) + ROUNDING_S >= seconds

    def begin(self, event: SpeechStarted, context: Context) -> None:
        if self._latest is not None:
            self.note_silence(Silence(self._latest, event.gap_s))
        self._latest = event.utterance
        self._line.append(Utterance(event.utterance, event.began_at, event.gap_s, context))

    def note_silence(self, event: Silence) -> None:
        self._silence_after[event.after] = max(event.seconds, self._silence_after.get(event.after, 0))
        if len(self._silence_after) > SILENCES_KEPT:
            del self._silence_after[min(self._silence_after)]

    def transcribe(self, event: Transcribed, context: Context) -> None:
        if utterance := self.find(event.utterance):
            utterance.text, utterance.speaker, utterance.confident = event.text, event.speaker, event.confident
            utterance.transcribed = True
            self.live_words = ""
            self._let_urgent_through(utterance, context)

    def type(self, text: str, seen: int | None, context: Context, intent: Intent | None = None) -> None:
        now = self._orders.now
        utterance = Utterance(None, now, context=context, seen=seen, speaker=Speaker.TYPED, text=text, intent=intent)
        phrase = intent or match_phrase(text, context)
        if phrase and phrase.route in MUTE_CONTROLS:
            utterance.intent = phrase
        else:  # once taken, it is kept even if a "mute" that was spoken just before is still being transcribed
            utterance.precedes_mute = not self.will_be_muted
        utterance.transcribed = True
        # Speech that is still going on may be a television, and must not hold up the keyboard.
        speaking = [other for other in self._line if not other.typed and other.ended_at is None]
        self._line.insert(len(self._line) - len(speaking), utterance)
        self._let_urgent_through(utterance, context)

    def skip_first(self) -> None:
        """It could not be understood. Its words are held, like any that are unclear."""
        if self._line:
            self._line[0].intent = Intent(Route.UNCLEAR)

    def hear_again(self, utterance: Utterance, text: str, intent: Intent) -> None:
        """The accurate transcript shows that this was a command after all."""
        self._line.insert(0, replace(utterance, text=text, intent=intent))

    def next_decided(self, context: Context, agent: str, question: Question | None, sampling: bool) -> Utterance | None:
        """The head of the line, once its intent is known. While `sampling` a voice, only phrases are looked for."""
        if not self._line or not self._line[0].transcribed:
            return None
        head = self._line[0]
        if head.intent is None and head.job is None:
            head.context = replace(context, asking=head.context.asking or context.asking)
            ignored = not head.precedes_mute if self._floor.muted else sampling and not head.typed
            self._understand(head, agent, question, classify=not ignored)
        if head.intent is None:
            return None
        if head.intent.route is Route.MUTE and head.overtaken and head.speaker is not Speaker.OTHER:
            for later in self._line:
                later.precedes_mute = later.precedes_mute and later.typed
        return self._line.pop(0)

    def _let_urgent_through(self, utterance: Utterance, context: Context) -> None:
        earlier = self._line[: self._line.index(utterance)]
        if not earlier or utterance.speaker is Speaker.OTHER or self._floor.muted:
            return
        intent = utterance.intent or match_phrase(utterance.text, context)
        if intent and intent.route in SKIP_THE_LINE:
            utterance.intent = intent
            for other in earlier:
                other.overtaken, other.precedes_mute = True, intent.route is Route.MUTE
            self._line.remove(utterance)
            self._line.insert(0, utterance)

    def _understand(self, utterance: Utterance, agent: str, question: Question | None, classify: bool) -> None:
        text = utterance.text
        intent = match_phrase(text, utterance.context) if text else None
        if not classify or utterance.speaker is Speaker.OTHER:
            utterance.intent = intent or Intent(Route.ASIDE)
        elif intent and intent.route in SKIP_THE_LINE:
            utterance.intent = intent
        elif question and (choice := _choice_in(utterance, question)):
            self._decide(utterance, agent, choice)
        elif intent:
            self._decide(utterance, agent, intent)
        elif not utterance.typed and not any(character.isalnum() for character in remove_fillers(text)):
            utterance.text, utterance.intent = "", Intent(Route.ASIDE)
        elif not utterance.confident and len(text.split()) <= DOUBTFUL_WORDS:
            utterance.intent = Intent(Route.UNCLEAR)
        else:
            utterance.job = self._orders.start(
                lambda job: Classify(job, text, utterance.context),
                partial(self._classified, utterance, agent, question),
            )

    def _classified(self, utterance: Utterance, agent: str, question: Question | None, event: JobEvent) -> None:
        intent = event.intent if isinstance(event, Classified) else Intent(Route.DICTATION)
        if question and question.takes(utterance, intent.route, self._orders.pauses):
            intent = Intent(Route.CHOICE, text=utterance.text)
        elif intent.route not in OPEN_ENDED:
            if not utterance.confident or (intent.route is Route.NO and not question):
                intent = Intent(Route.UNCLEAR)  # a guess on top of a guess, or an answer to nothing
            utterance.confident = False  # a model's guess at a command never consents
        self._decide(utterance, agent, intent)

    def _decide(self, utterance: Utterance, agent: str, intent: Intent) -> None:
        """Words that a command carries ("tell billing to ...") are worth the accurate recogniser."""
        if not intent.text or utterance.id is None:
            utterance.intent = intent
            return
        clips = (utterance.id,)
        utterance.job = self._orders.start(
            lambda job: Settle(job, agent, clips, utterance.text), partial(self._settled, utterance, intent)
        )

    def _settled(self, utterance: Utterance, intent: Intent, event: JobEvent) -> None:
        utterance.intent = intent
        if not isinstance(event, Settled) or not event.text:
            return
        is_reply = intent.route is Route.CHOICE
        better = replace(intent, text=event.text) if is_reply else match_phrase(event.text, utterance.context)
        if better and (better.route, better.act) == (intent.route, intent.act):
            utterance.text, utterance.intent = event.text, better


def _choice_in(utterance: Utterance, question: Question) -> Intent | None:
    poll = question.poll
    picked = pick(utterance.text, poll) if poll and question.had_reached(utterance) else None
    if not (poll and picked):
        return None
    if any(option.label in picked for option in poll.options):
        # A label may be "Yes", and that names nothing.
        by_name = picked[0].lower() in utterance.text.lower() and not match_phrase(utterance.text, utterance.context)
        return Intent(Route.CHOICE, name=picked[0] if by_name else "")
    return Intent(Route.CHOICE, text=utterance.text) if question.takes_words else None
