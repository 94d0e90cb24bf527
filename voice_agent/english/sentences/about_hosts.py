"""What an agent's host and its clients say.

A host does not know what the listener calls its agent, so a sentence about the agent starts with "{agent}", and
whoever speaks or prints it calls `with_title`. A template that also takes fields doubles those braces.
"""

from voice_agent.domain.agents import AgentState
from voice_agent.english.sentences.common import about

EXITED = "{agent} has exited."
EXITED_AT_START = "{{agent}} exited as it started, saying: {words}."
STOPPED_UNEXPECTEDLY = "{agent} stopped unexpectedly."
CLOSED = "{agent} was closed."
HOST_FAULT = "{agent} was stopped by a fault in Vybespk; see its log."
NOT_STARTED_AT_HOME = "{agent} was not started, because that is your home folder."
DID_NOT_START = "{{agent}} did not start; see {log}."
MODEL_RAISED = "{{agent}} was on {model}, so I restarted it on {floor}."
CALLER_REFUSED = "{agent} was given an answer or an order by a program that an agent started. I refused it."
ALLOWED_BY_SCRIPT = "{{agent}} was allowed, from the command line, to {effect}."
YES_BY_SCRIPT = "{agent} was told yes from the command line."
NO_BY_SCRIPT = "{agent} was told no from the command line."
ANSWERED_BY_SCRIPT = "{agent} was answered from the command line."
SWITCHED_BY_SCRIPT = "{{agent}} was switched to {mode} mode from the command line."

NOT_RUNNING = "The agent is not running. Start it with `vybespk start`."
NOT_READY = {
    AgentState.STARTING: "The agent is still starting.",
    AgentState.TRUST: "The agent is asking whether you trust its folder.",
    AgentState.BUSY: "The agent is busy.",
    AgentState.DIALOG: "The agent is waiting for an answer.",
    AgentState.STOPPED: "The agent has stopped.",
}
OTHER_VERSION = "This agent was started by another version of Vybespk. Run `vybespk restart`."
CALL_FAILED = "The agent behaved in a way that I don't know. The detail is in its host.log."
PICK_AN_OPTION = "The agent is asking you to choose, so pick an option."
ANSWER_EACH = "The agent asked {questions}; give one answer for each."
YES_OR_NO = "The agent is asking for a yes or a no."
UNKNOWN_MODE = "{title} has no permission mode {mode!r}. Its modes are {modes}."
NO_MODES = "{title} has no permission mode {mode!r}. It has none."
MODE_NEEDS_RESTART = "That mode needs a restart, so try again when the agent has finished."
MODE_NOT_TAKEN = "The agent did not come back in that mode. Run `vybespk attach` to see why."
PROMPT_TOO_LONG = "That prompt is over {megabytes} MB. Put it in a file, and name the file."
PROMPT_EMPTY = "The prompt is empty, so nothing was sent."
NOT_A_SLASH_COMMAND = "That is not the name of a slash command."
SLASH_MODEL = "Slash model would change your default model, so set the model in Vybespk's settings instead."


def with_title(text: str, title: str) -> str:
    """Hosts and outboxes of the first release give only what follows the title: "hit a rate limit"."""
    return about(title, text.removeprefix("{agent} "))


def retrying(problem: str) -> str:
    return f"{problem.removesuffix('.')} and is trying again."
