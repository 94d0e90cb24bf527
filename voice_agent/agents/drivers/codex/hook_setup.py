"""The app server's flags that attach the guard's hook, and trust that hook alone, for one run and in no file."""

import tomlkit

from voice_agent.agents.drivers.codex.server import app_server
from voice_agent.agents.drivers.hooks import ANSWER_TIMEOUT_S, hook_setting
from voice_agent.agents.files import Launch
from voice_agent.agents.protocol import Json

# No hook sees what Codex types into a running command. Without a terminal, a command's input is closed.
NO_TERMINALS = ["--disable", "unified_exec_tty"]


async def server_flags(command: str, launch: Launch) -> list[str]:
    async def list_hooks(flags: list[str]) -> list[Json]:
        """From a server that is started with these flags, since only Codex knows how it hashes a hook."""
        async with app_server(launch.command, flags) as server:
            return await server.hooks(cwds=[launch.folder])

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
