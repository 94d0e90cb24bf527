"""What we say about the draft, and about sending it."""

from collections.abc import Sequence

from voice_agent.english.narration.speakable import speakable
from voice_agent.english.sentences.common import joined, mid_sentence, outline
from voice_agent.text.spoken import count, listing

EMPTY_DRAFT = "The draft is empty."
DRAFT_RESTORED = "Your draft is still here."
DRAFT_IS_KEPT = "Your draft is kept."
SCRATCHED = "Scratched."
NOTHING_TO_SCRATCH = "There's nothing to scratch."
STARTED_OVER = "Cleared."
NEW_TOPIC = "New topic."
BROUGHT_BACK = "It's back."
NOTHING_TO_BRING_BACK = "There's nothing to bring back."
NOTHING_TO_MOVE = "I don't have anything like that to move."
TOO_LATE_TO_MOVE = "It's too late to move that."
NO_ANSWER_TO_USE = "There's no answer to use yet."
NOT_SENT = "Not sent."
KEPT_IN_DRAFT = "I kept that in the draft."
WHICH_NAME = "Which did you mean by {heard}?"


def left_out(held: Sequence[str], asides: int) -> str:
    parts = [count(number, noun) for number, noun in ((len(held), "unclear remark"), (asides, "aside")) if number]
    quoted = f" The last unclear one was: {outline(held[-1])}" if held else ""
    return f"I left out {listing(parts)}.{quoted}" if parts else ""


def send_briefly(title: str) -> str:
    return f"Send it to {mid_sentence(title)}?"


def send_question(title: str, text: str, at_once: bool, omitted: str = "") -> str:
    question = f"Interrupt {mid_sentence(title)} and send it?" if at_once else send_briefly(title)
    return joined(outline(text), omitted, question)


def send_direct(title: str, text: str, follow_up: bool, slash_command: bool) -> str:
    if slash_command:
        return f"Run slash {text.removeprefix('/')} in {mid_sentence(title)}?"
    return (
        f"{outline(text)} Send it when {mid_sentence(title)} finishes?"
        if follow_up
        else send_question(title, text, False)
    )


def recap(topic: str, draft: str, held: Sequence[str], agent_status: str, last_result: str) -> str:
    parts = [
        f"You last asked: {outline(topic)}" if topic else "",
        f"The draft is: {outline(draft)}" if draft else EMPTY_DRAFT,
        f"I'm holding {count(len(held), 'unclear remark')}, the last being: {outline(held[-1])}" if held else "",
        agent_status,
        f"Its last result was: {speakable(last_result)}" if last_result else "",
    ]
    return joined(*parts)


def held_question(text: str) -> str:
    return f"Earlier I heard: {outline(text)} Add that to the prompt?"
