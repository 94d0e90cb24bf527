"""The app server's flags that attach the guard's hook, and trust that hook alone, for one run and in no file."""

from collections.abc import Awaitable, Callable

import tomlkit

from voice_agent.agents.drivers.hooks import ANSWER_TIMEOUT_S, hook_setting
from voice_agent.agents.protocol import Json

# No hook sees what Codex types into a running command. Without a terminal, a command's input is closed.
NO_TERMINALS = ["--disable", "unified_exec_tty"]


async def server_flags(command: str, list_hooks: Callable[[list[str]], Awaitable[list[Json]]]) -> list[str]:
    """`list_hooks` asks a server that is started with the given flags, since only Codex knows how it hashes a hook."""
    hook = hook_setting(command, ANSWER_TIMEOUT_S, onFailure="block")
    flags = [*NO_TERMINALS, *_override("hooks.PreToolUse", [hook])]
    state: Json = {}
    if not (hooks := await list_hooks(flags)):  # the person has turned hooks off, so theirs stay off
        flags += ["--enable", "hooks"]
        hooks = await list_hooks(flags)
        state = {each["key"]: {"enabled": False} for each in hooks}
    for each in hooks:
        if each.get("command") == command:
            state[each["key"]] = {"enabled": True, "trusted_hash": each["currentHash"]}
    return flags + _override("hooks.state", state)


def is_active(command: str, hooks: list[Json]) -> bool:
    return any(each.get("command") == command and each["enabled"] and not needs_review(each) for each in hooks)


def needs_review(hook: Json) -> bool:
    return hook["trustStatus"] in ("untrusted", "modified")


def _override(key: str, value: object) -> list[str]:
    holder = tomlkit.array()  # inside an array, tables are written on one line
    holder.append(value)
    return ["-c", f"{key}={holder.as_string()[1:-1]}"]
