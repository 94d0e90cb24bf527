"""Our names for Codex's combinations of sandbox, approval policy and reviewer."""

from voice_agent.agents.files import Launch
from voice_agent.agents.kinds import KINDS, split_flags
from voice_agent.agents.link import Json

# Mode -> the flags that start it, and the settings that switch to it.
MODES = {
    "read_only": (["-s", "read-only", "-a", "on-request"], ":read-only", "on-request", "user"),
    "workspace": (["-s", "workspace-write", "-a", "on-request"], ":workspace", "on-request", "user"),
    "auto_review": (["--approve-for-me"], ":workspace", "on-request", "auto_review"),
    "full_access": (["-s", "danger-full-access", "-a", "on-request"], ":danger-full-access", "on-request", "user"),
    "no_approvals": (["--dangerously-bypass-approvals-and-sandbox"], ":danger-full-access", "never", "user"),
}


def screen_arguments(launch: Launch) -> list[str]:
    # Without --cd, a Codex that is attached to a server never asks whether the folder is trusted.
    arguments = ["--cd", launch.folder, *(["--model", launch.model] if launch.model else []), *launch.flags]
    if launch.conversation:
        return ["resume", launch.conversation, *arguments]  # which refuses mode flags, so the mode is set afterwards
    own_mode, _ = split_flags(launch.flags, KINDS["codex"].valued_flags, KINDS["codex"].bare_flags)
    return arguments if own_mode else [*MODES[launch.mode][0], *arguments]


def settings_for(mode: str) -> Json:
    _, permissions, policy, reviewer = MODES[mode]
    return {"permissions": permissions, "approvalPolicy": policy, "approvalsReviewer": reviewer}


def mode_of(settings: Json) -> str:
    sandbox = (settings.get("sandboxPolicy") or settings["sandbox"])["type"]
    if sandbox == "dangerFullAccess":
        return "no_approvals" if settings["approvalPolicy"] == "never" else "full_access"
    if sandbox == "readOnly":
        return "read_only"
    return "workspace" if settings["approvalsReviewer"] == "user" else "auto_review"
