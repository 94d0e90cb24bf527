"""The items of a Codex turn, as Claude Code's tool calls and as our records."""

import shlex
from pathlib import Path

from voice_agent.agents.protocol import Json
from voice_agent.domain.agents import CommandRun, FileEdit, ToolRun

SHELLS = ("bash", "zsh", "sh")


def tool_call(item: Json) -> tuple[str, Json] | None:
    match item["type"]:
        case "commandExecution":
            return "Bash", {"command": unwrapped(item["command"])}
        case "fileChange":
            return "apply_patch", {"command": _patch(item["changes"])}
        case "mcpToolCall":
            return f"mcp__{item['server']}__{item['tool']}", item["arguments"] or {}
        case "webSearch":
            return "WebSearch", {"query": item.get("query", "")}
        case "collabAgentToolCall" | "subAgentActivity":
            return "Agent", {}
    return None


def tool_runs(item: Json) -> list[ToolRun]:
    match item:
        case {"type": "commandExecution", "status": "completed" | "failed"}:
            return [CommandRun(unwrapped(item["command"]), item["exitCode"], item["aggregatedOutput"] or "")]
        case {"type": "fileChange", "status": "completed"}:
            paths = (path for each in item["changes"] for path in (each["path"], each["kind"].get("move_path")))
            return [FileEdit(Path(path)) for path in paths if path]
    return []


def text_of(message: Json) -> str:
    return "\n".join(part["text"] for part in message["content"] if part["type"] == "text")


def unwrapped(command: str) -> str:
    """Without the `/bin/bash -lc '...'` that Codex puts round it. A shell from anywhere else is part of the risk."""
    try:
        shell, option, script = shlex.split(command)
    except ValueError:
        return command
    system_shell = shell in (f"{folder}/{name}" for folder in ("/bin", "/usr/bin") for name in SHELLS)
    return script if system_shell and option in ("-c", "-lc") else command


def _patch(changes: list[Json]) -> str:
    rows = ["*** Begin Patch"]
    for change in changes:
        kind = change["kind"]
        rows.append(f"*** {kind['type'].title()} File: {change['path']}")
        if kind.get("move_path"):
            rows.append(f"*** Move to: {kind['move_path']}")
        if kind["type"] != "delete":
            rows += [("+" if kind["type"] == "add" else "") + row for row in change["diff"].splitlines()]
    return "\n".join([*rows, "*** End Patch"])
