"""What Claude Code's and Codex's hooks have in common: the command, its settings and the reply to PreToolUse."""

import shlex
import sys
from pathlib import Path

from voice_agent.agents.host.guard import Guard
from voice_agent.agents.protocol import Json
from voice_agent.domain.agents import Permission

ANSWER_TIMEOUT_S = 7 * 24 * 3600  # for a hook that waits for the person


def hook_command(socket: Path, *, guards: bool = False) -> str:
    """The shell command that hands a hook's payload to us. If it `guards`, it blocks the call unless we answer."""
    script = str(Path(__file__).with_name("forward_hook.py"))
    forward = shlex.join([sys.executable, "-IS", script, str(socket), *(["guard"] if guards else [])])
    # Python exits with 2 if the script has been uninstalled, and to an agent that means "block this".
    return f"exec {forward}" if guards else f"test -r {shlex.quote(script)} && exec {forward}"


def hook_setting(command: str, timeout_s: int, **more: str) -> Json:
    return {"hooks": [{"type": "command", "command": command, "timeout": timeout_s, **more}]}


def check_call(guard: Guard, call: Json) -> Permission | None:
    """The guard's question about a PreToolUse payload, if it has one."""
    return guard.check(call["session_id"], call["tool_use_id"], call["tool_name"], call["tool_input"], call.get("cwd"))


def pre_tool_use(decision: str, reason: str) -> Json:
    output = {"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": output}
