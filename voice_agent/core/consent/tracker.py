"""The one open question. Every consent in the program passes through `agree`, and then waits out the breath gap."""

from dataclasses import replace

from voice_agent.core.consent.question import OpenQuestion, Question
from voice_agent.core.environment import Environment
from voice_agent.core.input.utterance import Utterance
from voice_agent.core.input.utterance_queue import UtteranceQueue
from voice_agent.core.speech.queue import Priority, SpeechQueue
from voice_agent.core.states import Agreed, Answered, AwaitingAnswer, BeingAsked, Closed, Declined, QuestionState
from voice_agent.domain.intents import Intent, Route, Speaker
from voice_agent.domain.view import QuestionView
from voice_agent.english.sentences import about_consent

PROMPT_REMINDERS = 3  # after these, each wait doubles
LONGEST_REMINDER_FACTOR = 16
TALKED_OVER_S = 2  # a television leaves no gaps, so this much longer without a word from the person stands for one


class ConsentTracker:
    def __init__(self, env: Environment, speech: SpeechQueue, utterances: UtteranceQueue) -> None:
        self._env, self._speech, self._utterances = env, speech, utterances
        self.open: OpenQuestion | None = None
        self.acted_at = float("-inf")
        self.must_be_typed = False
        self._reminders = 0
        self._asked_for_more = False

    @property
    def question(self) -> Question | None:
        return self.open.question if self.open else None

    @property
    def state(self) -> QuestionState:
        return self.open.state if self.open else Closed()

    @property
    def in_breath_gap(self) -> bool:
        return isinstance(self.state, Answered)

    @property
    def awaits_answer(self) -> bool:
        """Whether a bare "yes" would count now."""
        return bool(self.open and self.open.undisturbed and self._env.clock.now < self._bare_yes_until(self.open))

    @property
    def can_give_way(self) -> bool:
        """Whether an agent's request may take the place of what is open."""
        if self.question is None:
            return True
        return isinstance(self.state, AwaitingAnswer) and not (self.question.from_agent or self.awaits_answer)

    def require_typing(self, required: bool) -> None:
        self.must_be_typed = required

    def ask(self, question: Question) -> OpenQuestion:
        self.close()
        self.open, self._reminders, self._asked_for_more = OpenQuestion(self._env.next_id(), question), 0, False
        self._speak(self.open, question.text)
        return self.open

    def ask_again(self, lead: str = "", in_full: bool = False) -> None:
        if asked := self.open:
            brief = "" if in_full or asked.first_spoken_at is None else asked.question.brief
            self._speak(asked, f"{lead} {brief or asked.question.text}".strip())

    def close(self) -> None:
        if asked := self.open:
            self._drop_agreement(asked)
            self.open = None
            self._move(asked, Closed())
            self._env.effects.publish("asking", kind=None, text="", agent=asked.question.agent)

    def close_our_own(self) -> None:
        if self.question and not self.question.from_agent:
            self.close()

    def disturb(self) -> None:
        if self.open:
            self.open.disturb()

    def agree(self, utterance: Utterance, intent: Intent) -> None:
        if (asked := self.open) is None:
            return
        question, is_pick = asked.question, intent.route is Route.CHOICE
        if isinstance(asked.state, Declined):
            self._refuse(question, utterance.text if is_pick else "")
        elif isinstance(asked.state, Agreed) and not is_pick and not question.is_other_than(intent):
            self.wait_past(utterance)  # "yes, yes"; and "skip the cache, okay?" does not approve the plan
        elif utterance.speaker is Speaker.UNSURE:
            self._ask_for_a_longer_phrase(asked, utterance)
        elif not asked.admits(utterance, self._env.pauses):
            self._ask_once_more(asked, utterance)
        elif question.poll and not is_pick:
            self.ask_again(in_full=True)
        elif question.needs_sure and intent.route is not Route.YES_SURE:
            self._speak(asked, about_consent.NEEDS_SURE)
        else:
            self._accept(asked, utterance, intent)

    def refuse(self, utterance: Utterance, intent: Intent) -> None:
        """Refusing is safe, so it asks less than consent does: only that the question had begun."""
        if (asked := self.open) is None:
            return
        question = asked.question
        if isinstance(asked.state, Declined):
            self._refuse(question, intent.text)
        elif question.is_other_than(intent) or (question.from_agent and not asked.had_reached(utterance)):
            self.ask_again()
        elif question.from_agent and not (intent.text or utterance.typed):  # "no... use pnpm instead"
            self._move(asked, Declined(utterance, self._env.pauses.breath_gap_s, self._env.clock.now))
        else:
            self._refuse(question, intent.text)

    def take_back(self, reason_follows: bool = False) -> None:
        """Something followed the answer within the breath gap, so a yes may not have been meant. A no stands."""
        match self.open:
            case OpenQuestion(state=Declined()) as asked if not reason_follows:
                self._refuse(asked.question, "")
            case OpenQuestion(state=Agreed()) as asked:
                self._drop_agreement(asked)
                self.ask_again()

    def wait_past(self, sound: Utterance) -> None:
        if self.open and isinstance(state := self.open.state, Answered) and not sound.typed:
            self._move(self.open, replace(state, after=sound))

    def advance(self) -> None:
        if (asked := self.open) is None:
            return
        if asked.is_outdated:
            self.close()
            asked.question.outdated()
            return
        match asked.state:
            case Agreed() | Declined() as answer:
                self._wait_out_the_gap(asked, answer)
            case BeingAsked(speech) if speech.finished_at is not None:
                asked.note_spoken(speech.finished_at)
                question = asked.question
                self._env.effects.publish("asking", kind=question.kind, text=question.text, agent=question.agent)
            case BeingAsked(speech) if speech.dropped:
                self.ask_again()
            case AwaitingAnswer() if self._speech.last_begun_at > asked.last_spoken_at:
                asked.disturb()  # a "yes" might now be meant for what we said since
        if self.open and self.awaits_answer:
            self._env.clock.wait_until(self._bare_yes_until(self.open))

    def remind(self) -> None:
        asked = self.open
        if not (asked and asked.question.from_agent and isinstance(asked.state, AwaitingAnswer)):
            return
        factor = min(1 << max(0, self._reminders + 1 - PROMPT_REMINDERS), LONGEST_REMINDER_FACTOR)
        if self._env.clock.wait_until(asked.last_spoken_at + self._env.pauses.permission_reminder_s * factor):
            self._reminders += 1
            self.ask_again()

    def view(self) -> QuestionView | None:
        if self.open is None:
            return None
        asked = self.open.question
        return QuestionView(self.open.id, asked.kind, asked.text, asked.detail, asked.agent, asked.needs_sure)

    def _bare_yes_until(self, asked: OpenQuestion) -> float:
        return asked.last_spoken_at + self._env.pauses.bare_yes_s

    def _accept(self, asked: OpenQuestion, utterance: Utterance, intent: Intent) -> None:
        pauses, words, own_words = self._env.pauses, "", bool(intent.text)
        gap_s = pauses.destructive_breath_gap_s if asked.question.needs_sure else pauses.breath_gap_s
        if isinstance(earlier := asked.state, Agreed):
            words, own_words = earlier.words, own_words or earlier.own_words
        if intent.route is Route.CHOICE:
            words = f"{words} {utterance.text}".strip()
        gap_s = pauses.continuation_s if intent.text else gap_s
        self._move(asked, Agreed(utterance, gap_s, self._env.clock.now, words, own_words))

    def _refuse(self, question: Question, reason: str) -> None:
        self.close()
        question.refuse(reason)

    def _wait_out_the_gap(self, asked: OpenQuestion, answer: Agreed | Declined) -> None:
        utterances, clock, gap_ends_at = self._utterances, self._env.clock, answer.given_at + answer.gap_s
        only_others = utterances.another_voice_goes_on and clock.wait_until(gap_ends_at + TALKED_OVER_S)
        if not (only_others or utterances.silent_for(answer.after, answer.gap_s)):
            if not utterances.hearing and clock.wait_until(gap_ends_at + self._env.pauses.bare_yes_s):
                self.take_back()  # the microphone stopped, and a "no" would not have been heard
        elif isinstance(answer, Declined):
            self._refuse(asked.question, "")
        else:
            self._move(asked, replace(answer, own_words=False))  # they are about to be used, and need no keeping
            self.close()
            self.acted_at = clock.now
            asked.question.agree(answer.words)

    def _drop_agreement(self, asked: OpenQuestion) -> None:
        if isinstance(answer := asked.state, Agreed):
            self._move(asked, AwaitingAnswer())
            if answer.own_words:
                asked.question.keep(answer.words)

    def _ask_once_more(self, asked: OpenQuestion, utterance: Utterance) -> None:
        self._drop_agreement(asked)
        if not isinstance(asked.state, BeingAsked) or asked.state.speech.dropped:
            self.ask_again(about_consent.ONCE_MORE if asked.was_known_to(utterance) else "")

    def _ask_for_a_longer_phrase(self, asked: OpenQuestion, utterance: Utterance) -> None:
        self._drop_agreement(asked)  # it may have changed the answer
        if not asked.was_known_to(utterance):
            return
        if self.must_be_typed or self._asked_for_more:
            self._speak(asked, about_consent.TYPE_THE_ANSWER if self.must_be_typed else about_consent.STILL_UNSURE)
        else:
            self._asked_for_more = True
            self._speak(asked, about_consent.longer_phrase(asked.question.kind, asked.question.needs_sure))

    def _speak(self, asked: OpenQuestion, text: str) -> None:
        if not isinstance(asked.state, Answered):  # if that answer is taken back, it is asked again then
            self._move(asked, BeingAsked(self._speech.say(text, Priority.QUESTION)))

    def _move(self, asked: OpenQuestion, state: QuestionState) -> None:
        if isinstance(asked.state, BeingAsked):
            self._speech.drop(asked.state.speech)
        asked.move_to(state)
