"""ACP's tool calls, as Claude Code's tool calls and as our records. Each agent names its inputs differently."""

import shlex
from pathlib import Path

from voice_agent.agents.protocol import Json
from voice_agent.domain.agents import CommandRun, FileEdit, ToolRun

UNKNOWN = "unknown tool"


def tool_calls(call: Json) -> list[tuple[str, Json]]:
    """What cannot be worked out gets a name that no rule knows, and so counts as destructive."""
    given, paths = _input(call), _paths(call)
    match call.get("kind"):
        case "execute" if command := _command(call):
            return [("Bash", {"command": command})]
        case "edit" if paths:
            diffs = {each["path"]: each for each in call.get("content", []) if each["type"] == "diff"}
            return [_edit(path, diffs.get(path, {}), given) for path in paths]
        case "delete" if paths:
            return [("Bash", {"command": shlex.join(["rm", "-r", "--", *paths])})]
        case "read" if paths:
            return [("Read", {"file_path": path}) for path in paths]
        case "search" if "pattern" in given:
            return [("Grep", given)]
        case "fetch" if "url" in given:
            return [("WebFetch", given)]
    return [(f"{call.get('title') or UNKNOWN} ({UNKNOWN})", given)]


def working_folder(call: Json) -> str | None:
    return _first(_input(call), "workdir", "cwd", "dir_path", "directory")


def tool_runs(call: Json) -> list[ToolRun]:
    """For a call that has ended."""
    if call.get("kind") in ("edit", "delete", "move") and call["status"] == "completed":
        return [FileEdit(Path(path)) for path in _paths(call)]
    if call.get("kind") == "execute" and (command := _command(call)):
        texts = [each["content"].get("text", "") for each in call.get("content", []) if each["type"] == "content"]
        return [CommandRun(command, _exit_code(call.get("rawOutput")), "\n".join(texts))]
    return []


def _exit_code(output: object) -> int | None:
    match output:
        case {"metadata": {"exit": int(code)}} | {"exitCode": int(code)} | {"exit_code": int(code)}:
            return code
    return None


def _input(call: Json) -> Json:
    given = call.get("rawInput")
    return given if isinstance(given, dict) else {}


def _command(call: Json) -> str:
    command = _input(call).get("command") or _input(call).get("cmd") or ""
    return shlex.join(command) if isinstance(command, list) else str(command)


def _paths(call: Json) -> list[str]:
    named = [each["path"] for each in [*call.get("locations", []), *call.get("content", [])] if "path" in each]
    given = _first(_input(call), "file_path", "filePath", "filepath", "path")
    return list(dict.fromkeys([*named, *([given] if given else [])]))


def _edit(path: str, diff: Json, given: Json) -> tuple[str, Json]:
    new = diff.get("newText") or _first(given, "content", "newString", "new_string", "diff") or ""
    if old := diff.get("oldText") or _first(given, "oldString", "old_string"):
        return "Edit", {"file_path": path, "old_string": old, "new_string": new}
    return "Write", {"file_path": path, "content": new}


def _first(given: Json, *names: str) -> str | None:
    return next((given[name] for name in names if isinstance(given.get(name), str)), None)
