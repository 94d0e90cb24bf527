"""What we say about agents: their state, their turns and the prompts that wait for them."""

from collections.abc import Sequence

from voice_agent.domain.agents import AgentState, Interruption
from voice_agent.english.sentences.about_draft import DRAFT_IS_KEPT
from voice_agent.english.sentences.common import about, joined, mid_sentence, mode_name, outline
from voice_agent.text.spoken import count, listing

NO_AGENT = "No agent is running. Start one with vybespk start."
CARRY_ON_PROMPT = "Carry on from where you were interrupted."
FOLLOW_UP_NOT_SENT = "I didn't send the follow-up, and put it in the draft."
AGENT_REPLACED = "The agent changed, so what was waiting to be sent is back in the draft."
UNSENT_AFTER_RESTART = "A prompt had not been sent when I stopped. It's back in the draft."
SENT_BEFORE_RESTART = "Your last prompt was sent before I stopped."
STATES = {
    AgentState.STARTING: "is starting",
    AgentState.TRUST: "is asking whether to trust the folder",
    AgentState.READY: "is idle",
    AgentState.DIALOG: "is waiting for an answer",
    AgentState.STOPPED: "is not running",
}
CLOSE_ACTION = "Close {title}"
SET_MODE_ACTION = "Switch {title} to {name} mode"
START_ACTION = "Start an agent in {name}"
RESUME_ACTION = "Resume the {name} session"
IDLE_MID_TURN = "{title} has not finished: it was interrupted, or is waiting for its background tasks."
WAITING_FOR_LIMIT = "{title} is at its usage limit, and will continue by itself once that resets."
STARTED = "Started {name}. You're talking to it now."
RESUMED = "Resumed the conversation in {name}."
RENAMED = "It's now called {name}."
CLOSED = "Closed {name}. Its conversation can be resumed."


def kept_for_later(title: str, state: AgentState) -> str:
    if state in (AgentState.STARTING, AgentState.TRUST, AgentState.DIALOG):
        return f"{about(title, STATES[state])} I'll send it once it's ready."
    return f"{title} is busy, so I'll send it when this turn ends."


def not_running(title: str) -> str:
    return f"{title} is not running, so nothing was sent; start it with vybespk start. {DRAFT_IS_KEPT}"


def stopped(title: str, outcome: Interruption, recalled: int = 0) -> str:
    if outcome.tasks:
        did = f"I interrupted {mid_sentence(title)}" if outcome.stopped else f"{title} had no turn to stop"
        news = f"{did}, but this is still running: {listing(outcome.tasks)}."
    elif outcome.stopped:
        news = f"Stopped {mid_sentence(title)}."
    else:
        news = "" if outcome.restart_cancelled else f"{title} was not working, so I stopped nothing."
    restart = f"{title} will no longer continue by itself." if outcome.restart_cancelled else ""
    waiting = "What was waiting to be sent is back in the draft." if recalled else ""
    return joined(news, restart, waiting)


def carry_on_action(title: str) -> str:
    return f"Tell {mid_sentence(title)} to carry on"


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


def follow_ups(waiting: Sequence[tuple[str, str]]) -> str:
    return " ".join(f"For {mid_sentence(title)}: {outline(text)}" for title, text in waiting) or "Nothing is waiting."


def follow_ups_cancelled(number: int) -> str:
    return f"Cancelled {count(number, 'follow-up')}." if number else "Nothing is waiting."


def now_in_mode(mode: str) -> str:
    return f"Now in {mode_name(mode)} mode."


def which_mode(title: str, current: str) -> str:
    return f"{title} is in {mode_name(current)} mode. Switch to another?"


def no_such_mode(title: str, modes: Sequence[str]) -> str:
    names = [mode_name(mode) for mode in modes]
    return f"{title} has no such mode. It has {listing(names)}." if modes else f"{title} has no permission modes."
