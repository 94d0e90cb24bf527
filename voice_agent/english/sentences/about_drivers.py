"""What the drivers say about the agents that they run. about_hosts explains "{agent}"."""

import re
from datetime import datetime

TMUX_HANGS = "tmux is not responding. Restart the agent."
TMUX_FAILED = "tmux failed: {error}."
COMMAND_MISSING = "The {kind} agent needs [agent] command in the settings."
COMMAND_UNREADABLE = "[agent] command cannot be read: {error}."
COMMAND_NOT_FOUND = "[agent] command names {name!r}, which is not a program on this machine."
NOT_STARTED = "{{agent}} could not be started: {error}."
UNKNOWN_OPENING_SCREEN = "{agent} shows a screen that I don't know. Run vybespk attach to answer it."
NEEDS_KEYBOARD = "{agent} is waiting for something that needs the keyboard. Run vybespk attach to see it."
UNEXPECTED_SCREEN = "{name}'s screen is not as I expect, so I pressed nothing. Run `vybespk attach` to look."
NO_MODES = "This agent has no permission modes."
ANSWER_BEFORE_MODE = "{name} is waiting for an answer. Give it first, and then change the mode."
NOT_STOPPED = "{name} has not stopped. Run `vybespk attach` to look, or `vybespk stop` to end it."
NO_REASON = "it gave no reason"
USAGE_LIMIT = "{{agent}} hit its usage limit, which resets {when}."
API_PROBLEMS = {  # by what the API's error says
    r"\b429\b|rate.?limit|usage.?limit|too many requests|quota": "{agent} hit a rate limit.",
    r"\b40[13]\b|authenticat|unauthori[sz]ed|/login": "{agent} is not signed in, or its key was refused.",
    r"billing|credit balance": "{agent} is out of credit.",
    r"\b529\b|overloaded|high demand": "{agent} found the API overloaded.",
    r"connect|network|timed out": "{agent} cannot reach the API.",
    r"context.?window|too long": "{agent} ran out of context.",
    "": "{agent} got an error from the API.",
}

CLAUDE_BAD_SETTINGS = "{agent} could not be started: its --settings is neither JSON nor a readable JSON file."
CLAUDE_NO_HOOKS = (
    "{agent} runs no hooks, so I can't follow it. Turn off disableAllHooks in its settings, and restart it."
)
CLAUDE_NO_STATUS = "{agent} is a version that I can't follow, so I will press no keys. Update Vybespk and Claude Code."
CLAUDE_OPENED_MENU = "{agent} has opened a menu. Ask what's on the screen, or say stop to close it."
CLAUDE_WILL_CONTINUE = "{{agent}} hit its usage limit, and will continue by itself {when}. Say stop to cancel that."
CLAUDE_INTERIM_REPLY = "{{agent}} still has this running in the background: {tasks}. So far: {gist}"
CLAUDE_BECAME_BUSY = "Claude became busy as the prompt went in, so it was not sent."
CLAUDE_PROMPT_NOT_TAKEN = "Claude did not take the prompt. Run `vybespk attach` to see why."
CLAUDE_PROMPT_STOPPED = "You said stop before Claude had confirmed the prompt."
CLAUDE_PROMPT_DROPPED = "Claude dropped the prompt before the model had it. Run `vybespk attach` to see why."
CLAUDE_PROMPT_BLOCKED = "One of your Claude Code hooks blocked the prompt: {reason}."
CLAUDE_NO_COMMAND = "Claude has no command {name}."
CLAUDE_NEAREST_COMMAND = "Claude has no command {name}. The nearest is {other}."
CLAUDE_COMMAND_NOT_RUN = "Claude did not run {command}."
CLAUDE_ANSWER_NOT_TAKEN = "Claude did not take that answer. Give it again, or run `vybespk attach`."
CLAUDE_SEVERAL_DIALOGS = "Claude has several dialogs on its screen, so answer this one at the keyboard."
CLAUDE_NOT_STOPPED = (
    "Claude did not take my keys, perhaps because an editor is open on its screen. It will run no more tools in this "
    "turn. Run `vybespk attach` to look."
)

CODEX_NO_SERVER = "{agent} could not start its app server."
CODEX_NO_SERVER_SAYING = "{{agent}} could not start its app server, saying: {words}."
CODEX_NO_GUARD = "{agent} is not allowed to run my hook, which asks before files are deleted, so it stays read only."
CODEX_PROMPT_STOPPED = "{agent} was stopped before it took the prompt."
CODEX_PROMPT_BLOCKED = "{agent} did not get the prompt, because a hook of yours blocked it."
CODEX_PROMPT_BLOCKED_SAYING = "{{agent}} did not get the prompt, because a hook of yours blocked it: {reason}."
CODEX_HANGS = "Codex is not responding. Run `vybespk attach` to look."
CODEX_REFUSED = "Codex refused: {reason}."
CODEX_HALF_TYPED = "Codex has half-typed text in its box. Send or clear that first."
CODEX_COMMAND_NOT_SHOWN = "Codex did not show {command}, so I did not run it."
CODEX_NO_COMMAND = "Codex does not know {command}."
CODEX_MODEL_OFFER = "{title}. Make it your default model?"
CODEX_MODEL_OPTIONS = "Codex takes only try new model, or use existing model."

TERMINAL_LINE_TOO_LONG = "This program cannot read a line over {limit} bytes, so nothing was sent."
TERMINAL_NOT_READING = "The agent is not reading its input, so the prompt was not sent."

ACP_NO_SESSION = "{{agent}} would not start a session, saying: {words}."
ACP_NO_PROTOCOL = "{agent} does not answer in the Agent Client Protocol; check [agent] command."
ACP_SILENT = "{agent} has not begun to answer. It may be rate limited or offline."
ACP_NOT_STOPPED = "The agent has not stopped. Run `vybespk stop` to end it."
ACP_ONLY_ALWAYS = "The agent offers only to allow this for good, which I won't do for a single yes."
ACP_PROMPT_REFUSED = "The agent did not take the prompt: {reason}."
ACP_EXITED = "The agent did not take the prompt: it has exited."
ACP_CUT_SHORT = {
    "max_tokens": "{agent} ran out of room for its reply.",
    "max_turn_requests": "{agent} reached its limit of steps for one turn.",
    "refusal": "{agent} refused the request.",
}


def api_problem(error: str) -> str:
    return next(problem for pattern, problem in API_PROBLEMS.items() if re.search(pattern, error, re.IGNORECASE))


def gave_up(problem: str) -> str:
    return f"{problem.removesuffix('.')} and gave up."


def usage_limit(resets_at: float) -> str:
    then = datetime.fromtimestamp(resets_at).astimezone()
    day = "" if then.date() == datetime.now().astimezone().date() else f"on {then:%A, %B} {then.day} "
    return USAGE_LIMIT.format(when=f"{day}at {then:%I:%M %p}".replace("at 0", "at "))
