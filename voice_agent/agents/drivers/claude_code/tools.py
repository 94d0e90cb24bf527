"""Claude Code's hook payloads in our terms, and our answers in its terms."""

import re
from pathlib import Path

from voice_agent.agents.protocol import Json
from voice_agent.domain.agents import Allow, Answer, CommandRun, Deny, FileEdit, Picks, ToolRun

EDITING_TOOLS = {"Write": "file_path", "Edit": "file_path", "MultiEdit": "file_path", "NotebookEdit": "notebook_path"}
# For these two, a plain "allow" leaves the dialog open.
QUESTION_TOOL, PLAN_TOOL = "AskUserQuestion", "ExitPlanMode"
DENIED = "The user said no to this. Do not try it another way; ask what they want instead."


def decision(payload: Json, answer: Answer) -> Json:
    """A denial never sets `interrupt`: arriving late, that would abort a command that the keyboard had allowed."""
    given = payload["tool_input"]
    match answer:
        case Deny(message):
            verdict = {"behavior": "deny", "message": f"The user said no, and added: {message}" if message else DENIED}
        case Picks(answers):
            picked = {
                asked["question"]: ", ".join(each) for asked, each in zip(given["questions"], answers, strict=True)
            }
            verdict = {"behavior": "allow", "updatedInput": given | {"answers": picked}}
        case Allow():
            verdict = {"behavior": "allow"} | ({"updatedInput": given} if payload["tool_name"] == PLAN_TOOL else {})
    return {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": verdict}}


def is_same_call(asked: Json, finished: Json) -> bool:
    """A permission request carries no call id. Questions and plans come back with more in their input."""
    tool = asked["tool_name"]
    return (
        tool == finished["tool_name"]
        and asked.get("agent_id") == finished.get("agent_id")
        and (tool in (QUESTION_TOOL, PLAN_TOOL) or asked["tool_input"] == finished["tool_input"])
    )


def tool_run(payload: Json) -> ToolRun | None:
    """From PostToolUse or PostToolUseFailure."""
    tool, given, error = payload["tool_name"], payload["tool_input"], payload.get("error")
    if tool in EDITING_TOOLS and error is None:
        return FileEdit(Path(given[EDITING_TOOLS[tool]]))
    if tool != "Bash":
        return None
    if error is not None:
        status = re.match(r"Exit code (\d+)\n?", error)
        return CommandRun(given["command"], int(status[1]) if status else None, error[status.end() if status else 0 :])
    result = payload["tool_response"]
    # Claude Code reports some non-zero exits, such as grep's 1, as success with an interpretation.
    unknown = any(result.get(key) for key in ("backgroundTaskId", "interrupted", "returnCodeInterpretation"))
    output = "\n".join(filter(None, (result.get("stdout"), result.get("stderr"))))
    return CommandRun(given["command"], None if unknown else 0, output)


def started_task(payload: Json) -> Json | None:
    """The background task that this finished call left running, shaped as a Stop payload lists it."""
    match payload.get("tool_response"):
        case {"backgroundTaskId": task} | {"isAsync": True, "agentId": task}:
            return {"id": task} | {key: payload["tool_input"].get(key) for key in ("description", "command")}
    return None
