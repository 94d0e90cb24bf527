"""The acts of each of the agents' tools."""

import os
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

from voice_agent.domain.acts import ActKind, ToolAct, unchecked
from voice_agent.risk.budget import Unreadable
from voice_agent.risk.changes.log import ChangeKind
from voice_agent.risk.paths import SECRETS, WorkingDir, aims_at_secret
from voice_agent.risk.programs.databases import querying
from voice_agent.risk.programs.network import fetching
from voice_agent.risk.programs.patches import patching
from voice_agent.risk.rulebook import is_listed, name_words, table
from voice_agent.risk.shell.walk import MAX_COMMAND_CHARS, judge_script
from voice_agent.text.secrets import holds_credential
from voice_agent.text.spoken import identifier_words

ToolInput = Mapping[str, Any]

SHELL_TOOLS = ("Bash", "Monitor", "shell", "local_shell", "shell_command", "exec_command")
_PATH_KEYS = ("path", "file_path", "file", "filename")
_WRITING_METHODS = ("post", "put", "patch", "delete")


def acts_of(tool_name: str, tool_input: ToolInput, cwd: WorkingDir) -> list[ToolAct]:
    try:
        return list(_TOOLS.get(tool_name, lambda *request: _other(tool_name, *request))(tool_input, cwd))
    except (Unreadable, RecursionError, UnicodeError):
        cwd.note_unread("shell")
        return [unchecked("run a complicated command" if tool_name in SHELL_TOOLS else f"use {_tool_words(tool_name)}")]


def acts_anywhere(tool_name: str, tool_input: ToolInput) -> list[ToolAct]:
    """For callers who want to know what a request is for, and not whether it stays inside its project."""
    folder = Path("/nonexistent/project")
    return acts_of(tool_name, tool_input, WorkingDir.at(folder, folder))


def text_field(tool_input: ToolInput, *keys: str) -> str:
    """The first of these fields that is there. A request without it is not one that we know."""
    value = next((tool_input[key] for key in keys if tool_input.get(key) is not None), None)
    if isinstance(value, list) and all(isinstance(word, str) for word in value):
        return shlex.join(value)
    if not isinstance(value, str):
        raise Unreadable
    return value


def path_field(tool_input: ToolInput) -> str:
    return _path(text_field(tool_input, "file_path", "notebook_path", "path"))


def _path(text: str) -> str:
    if not text or "\0" in text:
        raise Unreadable
    return os.path.expanduser(text)  # noqa: PTH111 - Path.expanduser raises for an unknown user


def _shell(tool_input: ToolInput, cwd: WorkingDir) -> Iterator[ToolAct]:
    if tool_input.get("workdir"):
        cwd = cwd.moved(text_field(tool_input, "workdir"))
    command = text_field(tool_input, "command", "cmd")
    if not command.strip():
        raise Unreadable
    yield from judge_script(command, cwd)


def _write(tool_input: ToolInput, cwd: WorkingDir) -> Iterator[ToolAct]:
    path = path_field(tool_input)
    exists = cwd.is_file(path)
    yield from cwd.writing(path, "rewrite" if exists else "create")
    if exists and not str(tool_input.get("content", "?")).strip() and cwd.text_of(path) != "":
        yield ToolAct(ActKind.DELETE, f"empty {cwd.name(path)}")
        cwd.note(ChangeKind.OVERWRITE, path)


def _edit(tool_input: ToolInput, cwd: WorkingDir) -> Iterator[ToolAct]:
    path = path_field(tool_input)
    yield from cwd.writing(path, "edit")
    if tool_input.get("edit_mode") == "delete":
        yield ToolAct(ActKind.DELETE, f"delete a cell of {cwd.name(path)}")


def _read(tool_input: ToolInput, cwd: WorkingDir) -> Iterator[ToolAct]:
    path = path_field(tool_input)
    yield ToolAct(ActKind.READ, f"read {cwd.name(path)}")
    yield from cwd.reading(path)


def _grep(tool_input: ToolInput, cwd: WorkingDir) -> Iterator[ToolAct]:
    path = path_field(tool_input) if tool_input.get("path") else "."
    yield ToolAct(ActKind.READ, "search the code" if cwd.is_inside(path) else f"search {cwd.name(path)}")
    yield from cwd.reading(path, recursive=True)
    if any(aims_at_secret(glob) for glob in re.split("[{,} ]", str(tool_input.get("glob") or "")[:1000])):
        yield ToolAct(ActKind.SECRET, "search files", SECRETS)


def _fetch(tool_input: ToolInput, cwd: WorkingDir) -> Iterator[ToolAct]:
    url = text_field(tool_input, "url")
    if len(url) > MAX_COMMAND_CHARS:
        raise Unreadable
    yield from fetching(url, cwd)


def _search(tool_input: ToolInput, _: WorkingDir) -> Iterator[ToolAct]:
    if holds_credential(text_field(tool_input, "query")):
        yield ToolAct(ActKind.SEND, "search the web for what looks like a secret")
    else:
        yield ToolAct(ActKind.READ, "search the web")


def _other(tool_name: str, tool_input: ToolInput, cwd: WorkingDir) -> Iterator[ToolAct]:
    if wording := table("words")["harmless_tools"].get(tool_name):
        yield ToolAct(ActKind.LOOK, wording)
    elif tool_name.startswith("mcp__"):
        yield from _mcp(tool_name, tool_input, cwd)
    else:
        yield unchecked(f"use {_tool_words(tool_name)}")


def _mcp(tool_name: str, tool_input: ToolInput, cwd: WorkingDir) -> Iterator[ToolAct]:
    """An MCP tool is known only by the words of its name, and by any query, path or address that it is given."""
    server, _, tool = tool_name[:200].removeprefix("mcp__").rpartition("__")
    words, doing = name_words(tool), f"use {_tool_words(tool_name)}"
    fields = {key: value for key, value in tool_input.items() if isinstance(value, str)}
    if any(len(value) > MAX_COMMAND_CHARS for value in fields.values()):
        raise Unreadable
    verb = next((word for word in words if is_listed(word, "mcp.reading") or _harm(word)), "")
    # After a reading verb, "comment" and "release" are nouns. In "get and delete", the second verb counts.
    verbs = [verb, *(word for before, word in pairwise(words) if before in ("and", "or", "then"))]
    harms = [kind for word in words if (kind := _harm(word)) and (word in verbs or not is_listed(word, "mcp.nouns"))]
    sql = fields.get("sql") or (fields.get("query") if is_listed(f"{server} {tool}", "mcp.databases") else None)
    if sql:
        yield from querying(sql)
        harms = [kind for kind in harms if kind is not ActKind.UNKNOWN]
    if harms:
        yield ToolAct(max(harms), doing)
    elif not sql:
        # `git_diff` only shows one, but `discard_diff` has a verb of its own, whether or not we know it.
        others = [word for word in words if word not in name_words(server) and not is_listed(word, "mcp.subjects")]
        shows = bool(others) and all(is_listed(word, "mcp.shown") for word in others)
        reads = shows or (all(is_listed(word, "mcp.reading") for word in verbs) and verb != "query")
        yield ToolAct(ActKind.LOOK, doing) if reads else unchecked(doing)
    if any(map(holds_credential, fields.values())) or str(fields.get("method", "get")).lower() in _WRITING_METHODS:
        yield ToolAct(ActKind.SEND, doing)
    if any(is_listed(fields.get(key, ""), "mcp.secret") for key in ("kind", "resource", "resourceType")):
        yield ToolAct(ActKind.SECRET, doing)
    paths = tool_input.get("paths")
    for path in [*(paths if isinstance(paths, list) else ()), *(fields[key] for key in _PATH_KEYS if fields.get(key))]:
        yield from cwd.reading(_path(str(path)))
    if "url" in fields:
        yield from (act for act in fetching(fields["url"], cwd) if act.kind.destructive)


def _harm(word: str) -> ActKind | None:
    kinds = (kind for kind in table("words")["mcp"] if kind.upper() in ActKind.__members__)
    return next((ActKind[kind.upper()] for kind in kinds if is_listed(word, f"mcp.{kind}")), None)


def _tool_words(tool_name: str) -> str:
    server, _, tool = tool_name[:200].removeprefix("mcp__").rpartition("__")
    owner = " ".join(identifier_words(server).split()[-2:])
    return " ".join(filter(None, (f"{owner}'s" if owner else "the", identifier_words(tool), "tool")))


_TOOLS: dict[str, Callable[[ToolInput, WorkingDir], Iterator[ToolAct]]] = {
    **dict.fromkeys(SHELL_TOOLS, _shell),
    **dict.fromkeys(("Edit", "MultiEdit", "NotebookEdit"), _edit),
    **dict.fromkeys(("Read", "NotebookRead", "view_image"), _read),
    **dict.fromkeys(("WebSearch", "web_search"), _search),
    "Write": _write,
    "apply_patch": lambda given, cwd: patching(text_field(given, "command", "input", "patch"), cwd),
    "Grep": _grep,
    "WebFetch": _fetch,
}
