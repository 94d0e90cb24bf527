"""Claude Code's command line, and the settings that attach our hooks without touching the person's own."""

import contextlib
import json
from pathlib import Path

from voice_agent.agents.conversations import claude_home
from voice_agent.agents.drivers.hooks import ANSWER_TIMEOUT_S, hook_command, hook_setting
from voice_agent.agents.files import AgentFiles, Launch
from voice_agent.agents.kinds import split_flags
from voice_agent.agents.protocol import Json
from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_drivers
from voice_agent.storage.paths import write_private

MODE_NAMES = {
    "manual": "default",
    "accept_edits": "acceptEdits",
    "plan": "plan",
    "auto": "auto",
    "dont_ask": "dontAsk",
    "bypass": "bypassPermissions",
}
HOOKS = "SessionStart UserPromptSubmit PostToolUse PostToolUseFailure PostModelSwitch Stop StopFailure"
STRICTEST_FIRST = ("plan", "dont_ask", "manual", "accept_edits", "auto", "bypass")
HOOK_TIMEOUT_S = 10
GUARD_TIMEOUT_S = 60


def command_line(launch: Launch, files: AgentFiles) -> list[str]:
    own_settings, flags = split_flags(launch.flags, ["--settings"])
    settings = _read_settings(own_settings[-1]) if own_settings else {}
    hook = hook_command(files.program_socket)
    ours = dict.fromkeys(HOOKS.split(), hook_setting(hook, HOOK_TIMEOUT_S))
    ours["PreToolUse"] = hook_setting(hook_command(files.program_socket, guards=True), GUARD_TIMEOUT_S)
    ours["PermissionRequest"] = hook_setting(hook, ANSWER_TIMEOUT_S)
    for event, setting in ours.items():
        settings.setdefault("hooks", {}).setdefault(event, []).append(setting)
    # Its left arrow and /bg move the conversation to another process, where we could not follow it.
    settings["disableAgentView"] = True
    if launch.mode == "bypass":
        settings["skipDangerousModePermissionPrompt"] = True  # they have just said "I'm sure" to us
    file = files.folder / "claude-settings.json"
    write_private(file, json.dumps(settings))

    command = [*launch.command, "--settings", str(file)]
    if not split_flags(flags, ["--permission-mode"], ["--dangerously-skip-permissions"])[0]:
        command += ["--permission-mode", MODE_NAMES[starting_mode(launch)]]
    if launch.model:
        command += ["--model", launch.model]
    if launch.conversation:
        command += ["--resume", launch.conversation]
    return command + flags


def starting_mode(launch: Launch) -> str:
    """The mode that the person chose in Vybespk; failing that, the stricter of our default and Claude Code's."""
    if not launch.mode_is_default:
        return launch.mode
    folder = Path(launch.folder)
    root = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)
    local = [each / ".claude" / "settings.local.json" for each in (folder, root)]
    # Settings for this run or this checkout replace the rest. A repository's own cannot loosen the person's.
    modes = _default_modes(*split_flags(launch.flags, ["--settings"])[0][-1:], *local)[:1]
    modes = modes or _default_modes(folder / ".claude" / "settings.json", claude_home() / "settings.json")
    return min([launch.mode, *modes], key=STRICTEST_FIRST.index)


def _default_modes(*sources: str | Path) -> list[str]:
    ours, modes = {theirs: name for name, theirs in MODE_NAMES.items()} | {"manual": "manual"}, []
    for source in sources:
        with contextlib.suppress(Failure, LookupError, TypeError):  # Claude Code reports a damaged file itself
            modes.append(ours[_read_settings(str(source))["permissions"]["defaultMode"]])
    return modes


def _read_settings(given: str) -> Json:
    """Claude Code takes only one --settings, so ours are added to the person's."""
    try:
        return dict(json.loads(given if given.lstrip().startswith("{") else Path(given).read_text("utf-8-sig")))
    except (OSError, ValueError, TypeError) as error:
        raise Failure(about_drivers.CLAUDE_BAD_SETTINGS) from error
