"""Codex's settings in a home that has been used for a while. Nothing here changes what a prompt does."""

import hashlib
import json
import re
import shlex
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import tomlkit

OWN_HOOKS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")


def lived_in_codex(home: Path) -> dict[str, Any]:
    """Leaves an update pending, and returns what to add to config.toml."""
    update = {"latest_version": "9.0.0", "last_checked_at": datetime.now(UTC).isoformat()}
    (home / ".codex" / "version.json").write_text(json.dumps(update))
    log = f"cat >> {shlex.quote(str(home / 'own-hooks.log'))}"
    return {
        "sandbox_mode": "workspace-write",
        "tui": {"vim_mode_default": True, "status_line": ["model", "git-branch"]},
        "hooks": reviewed_hooks(home, **dict.fromkeys(OWN_HOOKS, log)),
    }


def reviewed_hooks(home: Path, **commands: str) -> dict[str, Any]:
    """A hook for each event, with the hash that Codex stores once the person has trusted it."""
    hooks: dict[str, Any] = {"state": {}}
    for event, command in commands.items():
        name = re.sub(r"\B([A-Z])", r"_\1", event).lower()
        handler = {"type": "command", "command": command, "timeout": 600, "async": False}
        identity = json.dumps({"event_name": name, "hooks": [handler]}, sort_keys=True, separators=(",", ":"))
        hooks[event] = [{"hooks": [handler]}]
        trust = {"trusted_hash": f"sha256:{hashlib.sha256(identity.encode()).hexdigest()}"}
        hooks["state"][f"{config_file(home)}:{name}:0:0"] = trust
    return hooks


def configure_codex(home: Path, **settings: Any) -> None:
    """Replace these keys in the person's own config.toml. None removes one."""
    merged = tomlkit.parse(config_file(home).read_text()).unwrap() | settings
    config_file(home).write_text(tomlkit.dumps({key: value for key, value in merged.items() if value is not None}))


def config_file(home: Path) -> Path:
    return home / ".codex" / "config.toml"
