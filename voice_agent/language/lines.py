"""What the conversation says aloud, apart from the logic that decides when."""

from collections.abc import Mapping, Sequence

from voice_agent.domain.agents import (
    MAX_PROMPT_BYTES,
    AgentState,
    Allow,
    Answer,
    Deny,
    Interruption,
    Permission,
    Poll,
    Request,
    Trust,
)
from voice_agent.domain.intents import Act, Asking, Intent, Route
from voice_agent.language.credentials import masked
from voice_agent.language.speakable import speakable
from voice_agent.language.spoken_code import count, listing

AGENT_TITLES = {"claude_code": "Claude", "codex": "Codex"}
THE_AGENT = "The agent"
WORD_FOR_WORD = 40  # words; a longer draft is confirmed by its opening and its close
EXACT_UP_TO_CHARACTERS = 600

# The floor
AS_I_WAS_SAYING = "As I was saying:"
ONE_SEC = "One sec."
STILL_WAITING = "still waiting for the model"
UNMUTED = "Unmuted."
EARBUDS_BACK = "You're back."
LISTENING = "I'm listening."
I_HEAR_YOU = "Yes, I can hear you."
NOTHING_TO_REPEAT = "I have nothing to repeat."
LONGER_UNMUTE = "I couldn't tell that was you. Say: please unmute and start listening again."
MUTED = "Vybespk is muted, so that was not taken. Tell it to unmute first."
FAULT = "Something went wrong inside Vybespk, so I set that aside. The details are in listener.log."
TYPE_UNMUTE = "I can't check voices right now, so please type unmute."

# The draft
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
NO_MODEL_FOR_QUESTIONS = "I have no language model for side questions. To ask the agent, say: that was for the prompt."
AGENT_NOT_USED = "Okay, I won't. To ask the agent itself, say: that was for the prompt."
TOO_LONG = f"That's more than {MAX_PROMPT_BYTES // 1_000_000} megabyte of text. Put it in a file, and name the file."

# Consent
NEEDS_SURE = "That one needs more than a yes. Say: yes, I'm sure."
ONCE_MORE = "Just to check."
STILL_UNSURE = "I still can't tell that it's you. Try a longer phrase, or type the answer."
TYPE_THE_ANSWER = "I can't check voices right now, so please type the answer."
CANCELLED = "Cancelled."
NOT_SENT = "Not sent."
WITHDRAWN = "Never mind, that's no longer being asked."
ANSWERED_ALREADY = "That had been answered already."
TOO_LATE_TO_TAKE_BACK = "I already acted on that yes. To interrupt the agent, say: stop."
KEPT_IN_DRAFT = "I kept that in the draft."
ANSWER_KEPT = "Your answer was not given, so I put it in the draft."
NOT_FROM_AN_AGENT = "A program that an agent started may not answer, send or change anything in Vybespk."
AGENT_TYPED = "A program that an agent started tried to speak for you. I refused."
ORDER_REFUSED = "was given an answer or an order by a program that an agent started. I refused it"
HOME_FOLDER_ON_SCREEN = "This is your whole home folder. To start the agent here, run: vybespk answer yes --sure"
ENROL_DEED = "Learn a new voice"

# Agents
NO_AGENT = "No agent is running. Start one with vybespk start."
WAITING_FOR_LIMIT = "is at its usage limit, and will continue by itself once that resets"
IDLE_MID_TURN = "has not finished: it was interrupted, or is waiting for its background tasks"
CARRY_ON_PROMPT = "Carry on from where you were interrupted."
FOLLOW_UP_NOT_SENT = "I didn't send the follow-up, and put it in the draft."
AGENT_REPLACED = "The agent changed, so what was waiting to be sent is back in the draft."
UNSENT_AFTER_RESTART = "A prompt had not been sent when I stopped. It's back in the draft."
SENT_BEFORE_RESTART = "Your last prompt was sent before I stopped."

# Commands
FASTER = "Faster."
SLOWER = "Slower."
UPDATES_OFF = "Status updates are off."
UNKNOWN_COMMAND = "I don't know that command. Ask: what commands are there?"
LEARNING_VOICE = "Thank you. This takes a moment."
ENROLMENT_STOPPED = "I stopped calibrating, and changed nothing."
COMMANDS = (
    "For the draft, say: read it back, scratch that, start over, new topic, or send it. "
    "At any time: stop, mute, say that again, or where were we. "
    "For settings: faster, slower, pause settings, status updates off, which microphone, or calibrate my voice. "
    "For the agent: permission mode, resume the last session, what changed, undo that turn, or what's everyone doing."
)
PAUSE_NAMES = {
    "destructive_breath_gap_s": "breath gap for destructive requests",
    "filler_s": "wait before one sec",
    "bare_yes_s": "time for a bare yes",
    "unfinished_sentence_s": "wait for the rest of a sentence",
}
MODE_NAMES = {"dont_ask": "don't ask"}
STATES = {
    AgentState.STARTING: "is starting",
    AgentState.TRUST: "is asking whether to trust the folder",
    AgentState.READY: "is idle",
    AgentState.DIALOG: "is waiting for an answer",
    AgentState.STOPPED: "is not running",
}
DEEDS: dict[Act | None, str] = {
    Act.CLOSE_AGENT: "Close {title}",
    Act.SET_MODE: "Switch {title} to {name} mode",
    Act.START_AGENT: "Start an agent in {name}",
    Act.RESUME: "Resume the {name} session",
}


def sentence(text: str) -> str:
    text = text.strip()
    return text if not text or text[-1] in ".?!…" else f"{text.rstrip(',;:')}."


def about(title: str, predicate: str) -> str:
    return sentence(f"{title} {predicate}")


def key(route: Route) -> str:
    return route.replace("_", " ")


def outline(text: str) -> str:
    words = masked(text).split()  # before the cut, which could part a secret from its name
    if len(words) <= WORD_FOR_WORD:
        return sentence(" ".join(words))
    opening, close = sentence(" ".join(words[:20])), sentence(" ".join(words[-10:]))
    return f"{count(len(words), 'word')}, starting: {opening} And ending: {close}"


def left_out(held: Sequence[str], asides: int) -> str:
    parts = [count(number, noun) for number, noun in ((len(held), "unclear remark"), (asides, "aside")) if number]
    quoted = f" The last unclear one was: {outline(held[-1])}" if held else ""
    return f"I left out {listing(parts)}.{quoted}" if parts else ""


def send_briefly(title: str) -> str:
    return f"Send it to {_within(title)}?"


def send_question(title: str, text: str, at_once: bool, omitted: str = "") -> str:
    question = f"Interrupt {_within(title)} and send it?" if at_once else send_briefly(title)
    return " ".join(part for part in (outline(text), omitted, question) if part)


def send_apart(title: str, text: str, follow_up: bool, slash_command: bool) -> str:
    if slash_command:
        return f"Run slash {text.removeprefix('/')} in {_within(title)}?"
    return (
        f"{outline(text)} Send it when {_within(title)} finishes?" if follow_up else send_question(title, text, False)
    )


def kept_for_later(title: str, state: AgentState) -> str:
    if state in (AgentState.STARTING, AgentState.TRUST, AgentState.DIALOG):
        return f"{about(title, STATES[state])} I'll send it once it's ready."
    return f"{title} is busy, so I'll send it when this turn ends."


def moved_on(title: str) -> str:
    return f"{title} has moved on since I asked, so I did nothing."


def not_running(title: str) -> str:
    return f"{title} is not running, so nothing was sent; start it with vybespk start. {DRAFT_IS_KEPT}"


def stopped(title: str, outcome: Interruption, recalled: int = 0) -> str:
    if outcome.tasks:
        did = f"I interrupted {_within(title)}" if outcome.stopped else f"{title} had no turn to stop"
        news = f"{did}, but this is still running: {listing(outcome.tasks)}."
    elif outcome.stopped:
        news = f"Stopped {_within(title)}."
    else:
        news = "" if outcome.restart_cancelled else f"{title} was not working, so I stopped nothing."
    restart = f"{title} will no longer continue by itself." if outcome.restart_cancelled else ""
    waiting = "What was waiting to be sent is back in the draft." if recalled else ""
    return " ".join(part for part in (news, restart, waiting) if part)


def carry_on_deed(title: str) -> str:
    return f"Tell {_within(title)} to carry on"


def cannot_ask(title: str) -> str:
    return f"{title} is asking something that I can't put into words. Run vybespk attach to answer it, or say stop."


def nothing_stopped(at_work: Sequence[str]) -> str:
    if not at_work:
        return "Nothing is running."
    return f"I stopped nothing. Still working: {listing(at_work)}. Say: stop {at_work[0]}, or stop everyone."


def finished(title: str, summary: str) -> str:
    return f"{title} finished. {summary}".strip()


def status(title: str, state: AgentState, step: str, elapsed_s: float) -> str:
    if state is not AgentState.BUSY:
        return about(title, STATES[state])
    elapsed = count(round(elapsed_s), "second") if elapsed_s < 90 else count(round(elapsed_s / 60), "minute")
    return f"{title} has been working for {elapsed}{f', and is {step}' if step else ''}."


def switched(agent_status: str, has_draft: bool) -> str:
    return f"Switched. {agent_status}{' It has a draft.' if has_draft else ''}"


def recap(topic: str, draft: str, held: Sequence[str], agent_status: str, last_result: str) -> str:
    parts = [
        f"You last asked: {outline(topic)}" if topic else "",
        f"The draft is: {outline(draft)}" if draft else EMPTY_DRAFT,
        f"I'm holding {count(len(held), 'unclear remark')}, the last being: {outline(held[-1])}" if held else "",
        agent_status,
        f"Its last result was: {speakable(last_result)}" if last_result else "",
    ]
    return " ".join(part for part in parts if part)


def follow_ups(waiting: Sequence[tuple[str, str]]) -> str:
    return " ".join(f"For {_within(title)}: {outline(text)}" for title, text in waiting) or "Nothing is waiting."


def follow_ups_cancelled(number: int) -> str:
    return f"Cancelled {count(number, 'follow-up')}." if number else "Nothing is waiting."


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


def answered_by_script(request: Request, answer: Answer) -> str:
    """Completes "Claude ..."."""
    match request, answer:
        case Permission(effect=effect), Allow():
            return f"was allowed, from the command line, to {effect}"
        case _, Deny():
            return "was told no from the command line"
    return "was told yes from the command line" if isinstance(answer, Allow) else "was answered from the command line"


def switched_by_script(mode: str) -> str:
    return f"was switched to {mode_name(mode)} mode from the command line"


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


def confirm(deed: str, needs_sure: bool) -> str:
    return f"{deed}? If so, say: yes, I'm sure." if needs_sure else f"{deed}?"


def deed(intent: Intent, title: str) -> str:
    template = DEEDS[intent.act]
    return template.format(title=_within(title), name=mode_name(intent.name) or "last")


def may_use_agent(agent: str) -> str:
    return (
        f"I can use {agent} for side questions, drafts and summaries. "
        "That draws on your plan's limits, or is billed to its account. Shall I, from now on?"
    )


def held_question(text: str) -> str:
    return f"Earlier I heard: {outline(text)} Add that to the prompt?"


def which_name(heard: str) -> str:
    return f"Which did you mean by {heard}?"


def mode_name(mode: str) -> str:
    return MODE_NAMES.get(mode, mode.replace("_", " "))


def which_mode(title: str, current: str) -> str:
    return f"{title} is in {mode_name(current)} mode. Switch to another?"


def no_such_mode(title: str, modes: Sequence[str]) -> str:
    names = [mode_name(mode) for mode in modes]
    return f"{title} has no such mode. It has {listing(names)}." if modes else f"{title} has no permission modes."


def pauses(values: Mapping[str, float]) -> str:
    names = {field: PAUSE_NAMES.get(field, field.removesuffix("_s").replace("_", " ")) for field in values}
    return " ".join(f"{names[field].capitalize()}: {count(value, 'second')}." for field, value in values.items())


def updates_on(interval_s: float) -> str:
    return f"Status updates are on, at most every {count(interval_s, 'second')}."


def out_of_range(reason: str) -> str:
    return sentence(f"I left it as it was: {reason.replace('Input', 'it', 1)}")


def learned(word: str) -> str:
    return f"Learned {word}."


def enrolment_opening(name: str, first_sentence: str) -> str:
    who = f"Ask your {name} to repeat" if name else "Repeat"
    return f"{who} each sentence after me, or say skip, or stop. {first_sentence}"


def _within(title: str) -> str:
    """A title in the middle of a sentence."""
    return title.lower() if title == THE_AGENT else title
