"""The one open question. Every consent in the program passes through `agree`, and then waits out the breath gap."""

from dataclasses import dataclass

from voice_agent.core.floor import Floor, Kind, Line
from voice_agent.core.orders import Orders
from voice_agent.core.question import Question
from voice_agent.core.turns import Turns
from voice_agent.core.utterance import Utterance
from voice_agent.domain.intents import Intent, Route, Speaker
from voice_agent.domain.view import QuestionView
from voice_agent.language import lines

PROMPT_REMINDERS = 3  # after these, each wait doubles
LONGEST_REMINDER_FACTOR = 16
TALKED_OVER_S = 2  # a television leaves no gaps, so this much longer without a word from the person stands for one


@dataclass
class Consent:
    """An answer that has been accepted, while the person can still take it back or add to it."""

    after: Utterance  # the answer, or the last sound that followed it
    gap_s: float
    given_at: float
    words: str = ""
    own_words: bool = False  # feedback or a free answer, which must not be lost


class Consenting:
    def __init__(self, orders: Orders, floor: Floor, turns: Turns) -> None:
        self._orders, self._floor, self._turns = orders, floor, turns
        self.question: Question | None = None
        self.consent: Consent | None = None
        self.acted_at = float("-inf")
        self.must_be_typed = False
        self._line: Line | None = None
        self._reminders = 0
        self._asked_for_more = False

    @property
    def awaits_answer(self) -> bool:
        question = self.question
        if question is None or not question.undisturbed:
            return False
        return not self._orders.due(question.last_spoken_at + self._orders.pauses.bare_yes_s)

    @property
    def can_give_way(self) -> bool:
        """Whether an agent's request may take the place of what is open."""
        if self.question is None:
            return True
        return not (self.question.from_agent or self._line or self.consent or self.awaits_answer)

    def ask(self, question: Question) -> Question:
        self.close()
        question.id, question.asked_of = self._orders.next_id(), question.subject()
        self.question, self._reminders, self._asked_for_more = question, 0, False
        self._speak(question.text)
        return question

    def ask_again(self, lead: str = "", in_full: bool = False) -> None:
        if question := self.question:
            in_full = in_full or question.first_spoken_at is None
            self._speak(f"{lead} {question.text if in_full else question.brief}".strip())

    def close(self) -> None:
        if self.question:
            self._drop_consent()
            self._floor.drop(self._line)
            self._orders.publish("asking", kind=None, text="", agent=self.question.agent)
            self.question = self._line = None

    def close_our_own(self) -> None:
        if self.question and not self.question.from_agent:
            self.close()

    def disturb(self) -> None:
        if self.question:
            self.question.undisturbed = False

    def agree(self, utterance: Utterance, intent: Intent) -> None:
        question, pauses = self.question, self._orders.pauses
        if question is None:
            return
        if question.refused:
            self._refuse(question, utterance.text if intent.route is Route.CHOICE else "")
        elif self.consent and intent.route is not Route.CHOICE and not question.is_other_than(intent):
            self.wait_past(utterance)  # "yes, yes"; and "skip the cache, okay?" does not approve the plan
        elif utterance.speaker is Speaker.UNSURE:
            self._ask_for_a_longer_phrase(question, utterance)
        elif not question.admits(utterance, pauses):
            self._ask_once_more(question, utterance)
        elif question.poll and intent.route is not Route.CHOICE:
            self.ask_again(in_full=True)
        elif question.needs_sure and intent.route is not Route.YES_SURE:
            self._speak(lines.NEEDS_SURE)
        else:
            self._accept(question, utterance, intent)

    def refuse(self, utterance: Utterance, intent: Intent) -> None:
        """Refusing is safe, so it asks less than consent does: only that the question had begun."""
        question = self.question
        if question is None:
            return
        if question.refused:
            self._refuse(question, intent.text)
        elif question.is_other_than(intent) or (question.from_agent and not question.had_reached(utterance)):
            self.ask_again()
        elif question.from_agent and not (intent.text or utterance.typed):
            question.refused = True  # "no... use pnpm instead"
            self._hold(Consent(utterance, self._orders.pauses.breath_gap_s, self._orders.now))
        else:
            self._refuse(question, intent.text)

    def take_back(self, reason_follows: bool = False) -> None:
        """Something followed the answer within the breath gap, so a yes may not have been meant. A no stands."""
        if self.question and self.question.refused:
            if not reason_follows:
                self._refuse(self.question, "")
        elif self.consent:
            self._drop_consent()
            self.ask_again()

    def wait_past(self, sound: Utterance) -> None:
        if self.consent and not sound.typed:
            self.consent.after = sound

    def advance(self) -> None:
        question = self.question
        if question is None:
            return
        if question.subject() != question.asked_of:
            self.close()
            question.outdated()
        elif self.consent:
            self._wait_out_the_gap(question, self.consent)
        elif self._line:
            self._follow_line(question, self._line)
        elif self._floor.last_begun_at > question.last_spoken_at and question.undisturbed:
            self.disturb()  # a "yes" might now be meant for what we said since

    def remind(self, may_remind: bool) -> None:
        question = self.question
        if not (may_remind and question and question.from_agent) or self._line:
            return
        if self._orders.due(question.last_spoken_at + self._reminder_wait_s()):
            self._reminders += 1
            self.ask_again()

    def view(self) -> QuestionView | None:
        if (asked := self.question) is None:
            return None
        return QuestionView(asked.id, asked.kind, asked.text, asked.detail, asked.agent, asked.needs_sure)

    def _accept(self, question: Question, utterance: Utterance, intent: Intent) -> None:
        pauses, earlier = self._orders.pauses, self.consent
        gap_s = pauses.destructive_breath_gap_s if question.needs_sure else pauses.breath_gap_s
        consent = Consent(utterance, pauses.continuation_s if intent.text else gap_s, self._orders.now)
        said = [earlier.words if earlier else "", utterance.text if intent.route is Route.CHOICE else ""]
        consent.words = " ".join(said).strip()
        consent.own_words = bool(intent.text or (earlier and earlier.own_words))
        self._hold(consent)

    def _hold(self, consent: Consent) -> None:
        self._floor.drop(self._line)
        self._line, self.consent = None, consent

    def _refuse(self, question: Question, reason: str) -> None:
        self.close()
        question.refuse(reason)

    def _wait_out_the_gap(self, question: Question, consent: Consent) -> None:
        turns, due = self._turns, self._orders.due
        only_others = turns.another_voice_goes_on and due(consent.given_at + consent.gap_s + TALKED_OVER_S)
        if only_others or turns.silent_for(consent.after, consent.gap_s):
            self.consent = None
            self.close()
            if question.refused:
                question.refuse("")
            else:
                self.acted_at = self._orders.now
                question.agree(consent.words)
        elif not turns.hearing and due(consent.given_at + consent.gap_s + self._orders.pauses.bare_yes_s):
            self.take_back()  # the microphone stopped, and a "no" would not have been heard

    def _drop_consent(self) -> None:
        consent, self.consent = self.consent, None
        if self.question and consent and consent.own_words:
            self.question.keep(consent.words)

    def _ask_once_more(self, question: Question, utterance: Utterance) -> None:
        self._drop_consent()
        if self._line and not self._line.dropped:
            return  # it is being asked right now
        self.ask_again(lines.ONCE_MORE if question.was_known_to(utterance) else "")

    def _ask_for_a_longer_phrase(self, question: Question, utterance: Utterance) -> None:
        self._drop_consent()  # it may have changed the answer
        if not question.was_known_to(utterance):
            return
        if self.must_be_typed or self._asked_for_more:
            self._speak(lines.TYPE_THE_ANSWER if self.must_be_typed else lines.STILL_UNSURE)
        else:
            self._asked_for_more = True
            self._speak(lines.longer_phrase(question.kind, question.needs_sure))

    def _follow_line(self, question: Question, line: Line) -> None:
        question.begun |= line.begun
        if line.finished_at is not None:
            self._line = None
            question.first_spoken_at = question.first_spoken_at or line.finished_at
            question.last_spoken_at, question.undisturbed = line.finished_at, True
            self._orders.publish("asking", kind=question.kind, text=question.text, agent=question.agent)
        elif line.dropped:
            self.ask_again()

    def _reminder_wait_s(self) -> float:
        factor = min(1 << max(0, self._reminders + 1 - PROMPT_REMINDERS), LONGEST_REMINDER_FACTOR)
        return self._orders.pauses.permission_reminder_s * factor

    def _speak(self, text: str) -> None:
        self._floor.drop(self._line)
        self._line = self._floor.say(text, Kind.QUESTION)
