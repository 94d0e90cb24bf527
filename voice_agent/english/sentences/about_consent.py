"""Our questions and the agents', and what we say of their answers."""

from voice_agent.domain.agents import Allow, Answer, Deny, Poll, Trust
from voice_agent.domain.intents import Asking, Intent
from voice_agent.english.narration.speakable import speakable
from voice_agent.english.sentences.common import mid_sentence, mode_name, outline, sentence
from voice_agent.text.secrets import masked

EXACT_UP_TO_CHARACTERS = 600
NEEDS_SURE = "That one needs more than a yes. Say: yes, I'm sure."
ONCE_MORE = "Just to check."
STILL_UNSURE = "I still can't tell that it's you. Try a longer phrase, or type the answer."
TYPE_THE_ANSWER = "I can't check voices right now, so please type the answer."
CANCELLED = "Cancelled."
WITHDRAWN = "Never mind, that's no longer being asked."
ANSWERED_ALREADY = "That had been answered already."
TOO_LATE_TO_TAKE_BACK = "I already acted on that yes. To interrupt the agent, say: stop."
ANSWER_KEPT = "Your answer was not given, so I put it in the draft."
MOVED_ON = "{title} has moved on since I asked, so I did nothing."
CANNOT_ASK = "{title} is asking something that I can't put into words. Run vybespk attach to answer it, or say stop."
FOR_AGENT = "For {title}: {action}"


def permission(title: str, effect: str, destructive: bool) -> tuple[str, str]:
    """The question, and its form for asking again."""
    question = "To allow it, say: yes, I'm sure." if destructive else "Allow it?"
    return f"{title} wants to {effect}. {question}", f"{title} is waiting to {effect}. {question}"


def plan(title: str, summary: str) -> tuple[str, str]:
    question = "Approve it, or say what to change."
    return f"{title} has a plan. {sentence(summary)} {question}", f"{title}'s plan is waiting. {question}"


def trust(title: str, request: Trust) -> str:
    if request.holds_home:
        return f"{title} would work in your whole home folder, not in a project. To start it, say: yes, I'm sure."
    return f"{title} asks whether you trust the folder {request.folder.name}. To trust it, say: yes, I'm sure."


def poll(asked: Poll) -> str:
    numbered = [f"{number}, {sentence(speakable(option.label))}" for number, option in enumerate(asked.options, 1)]
    return " ".join([sentence(speakable(asked.text)), *numbered, *(["Pick one or more."] if asked.multiple else [])])


def options(asked: Poll) -> str:
    rows = [f"{option.label}: {option.description}".removesuffix(": ") for option in asked.options]
    return "\n".join(f"{number}. {row}" for number, row in enumerate(rows, 1))


def answered(answer: Answer) -> str:
    match answer:
        case Allow():
            return "Allowed."
        case Deny(message=message):
            return "Denied, and I passed that on." if message else "Denied."
        case _:
            return "Got it."


def exact(detail: str) -> str:
    detail = masked(detail)
    if len(detail) <= EXACT_UP_TO_CHARACTERS:
        return detail or "Nothing is waiting for approval."
    return f"{detail[:EXACT_UP_TO_CHARACTERS]}. It goes on, and the rest is on the screen."


def longer_phrase(kind: Asking, needs_sure: bool) -> str:
    if kind is Asking.CHOICE:
        return "I couldn't tell that was you. Say your choice in a full sentence."
    act = "send it" if kind is Asking.SEND else "do it" if kind is Asking.CONFIRM else "allow it"
    sure = "I'm sure, " if needs_sure else ""
    return f"I couldn't tell that was you. Say: yes, {sure}go ahead and {act}."


def confirm(action: str, needs_sure: bool) -> str:
    return f"{action}? If so, say: yes, I'm sure." if needs_sure else f"{action}?"


def command_action(template: str, title: str, intent: Intent, words: str) -> str:
    if not template:
        return f"I heard: {outline(words)} Do that"
    return template.format(title=mid_sentence(title), name=mode_name(intent.name) or "last")


def choice(title: str, asked: Poll) -> str:
    return f"{title} asks: {poll(asked)}"
