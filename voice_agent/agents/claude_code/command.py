"""Claude Code's command line, and the settings that attach our hooks without touching the person's own."""

import json
import shlex
import sys
from pathlib import Path

from voice_agent.agents.files import AgentFiles, Launch
from voice_agent.agents.kinds import split_flags
from voice_agent.agents.link import Json
from voice_agent.domain.failure import Failure
from voice_agent.storage.paths import write_private

MODE_NAMES = {
    "manual": "default",
    "accept_edits": "acceptEdits",
    "plan": "plan",
    "auto": "auto",
    "dont_ask": "dontAsk",
    "bypass": "bypassPermissions",
}
HOOKS = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "PostModelSwitch",
    "Stop",
    "StopFailure",
)
HOOK_TIMEOUT_S = 10
ANSWER_TIMEOUT_S = 7 * 24 * 3600


def command_line(launch: Launch, files: AgentFiles) -> list[str]:
    own_settings, flags = split_flags(launch.flags, ["--settings"])
    settings = _read_settings(own_settings[-1]) if own_settings else {}
    # Python exits with 2 if the script has been uninstalled, and to Claude Code that means "block this".
    script = str(Path(__file__).with_name("hook.py"))
    forward = shlex.join([sys.executable, "-IS", script, str(files.program_socket)])
    hook = f"test -r {shlex.quote(script)} && exec {forward}"
    for event in HOOKS:
        _add_hook(settings, event, hook, HOOK_TIMEOUT_S)
    _add_hook(settings, "PermissionRequest", f"{hook} wait", ANSWER_TIMEOUT_S)
    if launch.mode == "bypass":
        settings["skipDangerousModePermissionPrompt"] = True  # they have just said "I'm sure" to us
    file = files.folder / "claude-settings.json"
    write_private(file, json.dumps(settings))

    command = [*launch.command, "--settings", str(file)]
    if not split_flags(flags, ["--permission-mode"], ["--dangerously-skip-permissions"])[0]:
        command += ["--permission-mode", MODE_NAMES[launch.mode]]
    if launch.model:
        command += ["--model", launch.model]
    if launch.conversation:
        command += ["--resume", launch.conversation]
    return command + flags


def _add_hook(settings: Json, event: str, command: str, timeout_s: int) -> None:
    hook = {"type": "command", "command": command, "timeout": timeout_s}
    settings.setdefault("hooks", {}).setdefault(event, []).append({"hooks": [hook]})


def _read_settings(given: str) -> Json:
    """Claude Code takes only one --settings, so ours are added to the person's."""
    try:
        return dict(json.loads(given if given.lstrip().startswith("{") else Path(given).read_text("utf-8-sig")))
    except (OSError, ValueError, TypeError) as error:
        raise Failure("could not be started: its --settings is neither JSON nor a readable JSON file") from error
