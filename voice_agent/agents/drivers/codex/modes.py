"""Our names for Codex's combinations of sandbox, approval policy and reviewer."""

from voice_agent.agents.files import Launch
from voice_agent.agents.kinds import KINDS, split_flags
from voice_agent.agents.protocol import Json
from voice_agent.domain.agents import UNGUARDED_MODES

# Mode -> the flags that start it, and the settings that switch to it. The strictest is first.
MODES = {
    "read_only": (["-s", "read-only", "-a", "on-request"], ":read-only", "on-request", "user"),
    "workspace": (["-s", "workspace-write", "-a", "on-request"], ":workspace", "on-request", "user"),
    "auto_review": (["--approve-for-me"], ":workspace", "on-request", "auto_review"),
    "full_access": (["-s", "danger-full-access", "-a", "on-request"], ":danger-full-access", "on-request", "user"),
    "no_approvals": (["--dangerously-bypass-approvals-and-sandbox"], ":danger-full-access", "never", "user"),
}
PROFILES = {"read-only": ":read-only", "workspace-write": ":workspace", "danger-full-access": ":danger-full-access"}
NO_UPDATE = ["-c", "check_for_update_on_startup=false"]  # their own Codex still offers it


def own_limits(launch: Launch, config: Json) -> Json:
    """The person's own sandbox and approval settings, if they are to stand in place of our default."""
    profile = config.get("default_permissions") or PROFILES[config.get("sandbox_mode") or "workspace-write"]
    if not launch.mode_is_default or launch.mode != "workspace" or profile == PROFILES["danger-full-access"]:
        return {}
    # Inside a sandbox, every other policy refuses what ours would ask about.
    return {"permissions": profile, "approvalPolicy": config.get("approval_policy") or "on-request"}


def screen_arguments(launch: Launch, limits: Json) -> list[str]:
    # Without --cd, a Codex that is attached to a server never asks whether the folder is trusted.
    arguments = ["--cd", launch.folder, *(["--model", launch.model] if launch.model else []), *NO_UPDATE, *launch.flags]
    if launch.conversation:
        return ["resume", launch.conversation, *arguments]  # which refuses mode flags, so the mode is set afterwards
    return arguments if limits or _has_mode_flags(launch) else [*MODES[launch.mode][0], *arguments]


def opening_settings(launch: Launch, limits: Json, mode: str) -> Json:
    """What the flags could not set in the first thread, which has opened in `mode`."""
    wanted = settings_for(launch.mode) | limits
    if launch.conversation:
        return wanted | ({"model": launch.model} if launch.model else {})
    if _has_mode_flags(launch):
        return {}
    # A profile that they named may have no sandbox. No flag takes approvals back from an automatic reviewer.
    return wanted if limits and mode in UNGUARDED_MODES else {"approvalsReviewer": wanted["approvalsReviewer"]}


def settings_for(mode: str) -> Json:
    _, permissions, policy, reviewer = MODES[mode]
    return {"permissions": permissions, "approvalPolicy": policy, "approvalsReviewer": reviewer}


def is_looser(mode: str, other: str) -> bool:
    return list(MODES).index(mode) > list(MODES).index(other)


def mode_of(settings: Json) -> str:
    sandbox = (settings.get("sandboxPolicy") or settings["sandbox"])["type"]
    if sandbox == "dangerFullAccess":
        return "no_approvals" if settings["approvalPolicy"] == "never" else "full_access"
    if sandbox == "readOnly":
        return "read_only"
    return "workspace" if settings["approvalsReviewer"] == "user" else "auto_review"


def _has_mode_flags(launch: Launch) -> bool:
    return bool(split_flags(launch.flags, KINDS["codex"].valued_flags, KINDS["codex"].bare_flags)[0])
