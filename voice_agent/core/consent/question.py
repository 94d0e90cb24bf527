"""A question that we ask, and the test of whether an utterance can be its answer."""

from collections.abc import Callable
from dataclasses import dataclass

from voice_agent.core.input.utterance import Utterance
from voice_agent.core.states import AwaitingAnswer, BeingAsked, Declined, QuestionState, move
from voice_agent.domain.agents import Poll
from voice_agent.domain.intents import Act, Asking, Intent, Route
from voice_agent.domain.settings import Pauses
from voice_agent.english.sentences import about_consent

FEEDBACK = frozenset({Route.DICTATION, Route.EDIT})
NAMED_BY = {
    Act.ALLOW_IT: {Asking.PERMISSION, Asking.DESTRUCTIVE, Asking.PLAN, Asking.TRUST},
    Act.SEND_IT: {Asking.SEND},
}


@dataclass(frozen=True)
class Question:
    """About one revision, request or turn. An answer can never outlive that: see `subject`."""

    kind: Asking
    agent: str  # its name
    text: str
    agree: Callable[[str], None]  # given the words of the answer
    refuse: Callable[[str], None]  # given the reason, if any
    brief: str = ""  # for asking again, if there is a shorter form
    detail: str = ""
    needs_sure: bool = False
    poll: Poll | None = None
    takes_words: frozenset[Route] = frozenset()  # open-ended speech that counts as its answer
    from_agent: bool = False
    subject: Callable[[], object] = lambda: None  # once this gives something else, the question is closed
    outdated: Callable[[], object] = lambda: None  # and this is called
    keep: Callable[[str], None] = lambda _: None  # given the person's own words, if their answer came to nothing

    def is_other_than(self, intent: Intent) -> bool:
        """Whether the words name an act that this is not about: "allow it" never sends."""
        return intent.act in NAMED_BY and self.kind not in NAMED_BY[intent.act]


def own_choice(agent: str, poll: Poll, pick: Callable[[str], None]) -> Question:
    """A multiple-choice question of ours. `pick` is given the words of the answer."""
    text, options = about_consent.poll(poll), about_consent.options(poll)
    return Question(Asking.CHOICE, agent, text, pick, refuse=lambda _: None, detail=options, poll=poll)


class OpenQuestion:
    """A question's state, and what the person has heard of it. Only `ConsentTracker` changes it."""

    def __init__(self, question_id: int, question: Question) -> None:
        self.id, self.question = question_id, question
        self.state: QuestionState = AwaitingAnswer()
        self.first_spoken_at: float | None = None
        self.last_spoken_at = 0.0
        self.undisturbed = False  # nothing else has been said since, by anyone
        self._subject = question.subject()
        self._begun = False

    @property
    def is_outdated(self) -> bool:
        return self.question.subject() != self._subject

    @property
    def has_begun(self) -> bool:
        return self._begun or (isinstance(self.state, BeingAsked) and self.state.speech.begun)

    def move_to(self, state: QuestionState) -> None:
        self._begun, self.state = self.has_begun, move(self.state, state)

    def note_spoken(self, at: float) -> None:
        self.move_to(AwaitingAnswer())
        self.first_spoken_at, self.last_spoken_at, self.undisturbed = self.first_spoken_at or at, at, True

    def disturb(self) -> None:
        self.undisturbed = False

    def was_known_to(self, utterance: Utterance) -> bool:
        spoken_before = self.first_spoken_at is not None and self.first_spoken_at <= utterance.began_at
        return spoken_before or utterance.seen == self.id

    def had_reached(self, utterance: Utterance) -> bool:
        """Whether the person had met any of it. If not, whatever they said is about something else."""
        return self.has_begun or self.was_known_to(utterance)

    def takes(self, utterance: Utterance, route: Route, pauses: Pauses) -> bool:
        """Whether this open-ended speech is its answer."""
        if isinstance(self.state, Declined):
            return route in FEEDBACK
        return route in self.question.takes_words and self.admits(utterance, pauses)

    def admits(self, utterance: Utterance, pauses: Pauses) -> bool:
        """Whether this utterance is consent to this question, should its words agree."""
        if not (utterance.may_consent and self.was_known_to(utterance)):
            return False
        if utterance.intent and utterance.intent.act in NAMED_BY:
            return not self.question.is_other_than(utterance.intent)
        if utterance.typed:
            return utterance.seen in (None, self.id)
        if utterance.intent and utterance.intent.name:
            return True  # an option, picked by its name
        return self.undisturbed and 0 <= utterance.began_at - self.last_spoken_at <= pauses.bare_yes_s
