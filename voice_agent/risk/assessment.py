"""Puts a request's acts into words: the riskiest to be spoken, and the exact request for the screen."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path

from voice_agent.domain.acts import ActKind, ToolAct
from voice_agent.risk.budget import Unreadable
from voice_agent.risk.paths import WorkingDir
from voice_agent.risk.tools import SHELL_TOOLS, ToolInput, acts_of, path_field, text_field
from voice_agent.text.printable import printable
from voice_agent.text.spoken import count_in_words

MAX_DIFFED_LINES = 1_000  # difflib is quadratic at worst


@dataclass(frozen=True, slots=True)
class Assessment:
    effect: str  # completes "Claude wants to ..."
    exact: str
    destructive: bool
    acts: tuple[ToolAct, ...]


def assess(
    tool_name: str, tool_input: ToolInput, cwd: Path, project: Path | None = None, losses: Sequence[ToolAct] = ()
) -> Assessment:
    """Judge a request made from `cwd`. Give `project` if the agent may have moved away from the project's folder.

    `losses` are what the guard found. Each is said, unless one of the request's own acts already names its file.
    """
    acts = acts_of(tool_name, tool_input, WorkingDir.at(cwd, project or cwd))
    said = [act.doing for act in acts if act.kind in (ActKind.CLEAN, ActKind.DELETE)]
    acts = [*(loss for loss in losses if not any(loss.file in doing for doing in said)), *acts]
    try:
        exact = _exact(tool_name, tool_input, WorkingDir.at(cwd, cwd))
    except (Unreadable, UnicodeError):
        exact = _as_given(tool_name, tool_input)
    return Assessment(printable(_effect(acts)), _visible(exact), any(act.kind.destructive for act in acts), tuple(acts))


def _effect(acts: list[ToolAct]) -> str:
    """The two riskiest acts, and how many more there are: nothing destructive goes unmentioned."""
    ranked: dict[str, ToolAct] = {}
    for act in sorted(acts, key=lambda act: (act.kind, bool(act.caveat)), reverse=True):
        ranked.setdefault(act.doing, act)
    least = ActKind.UNKNOWN if any(act.kind.destructive for act in acts) else ActKind.RECORD
    named = [act for act in ranked.values() if act.kind >= least] or list(ranked.values())[:1]
    parts = [", ".join(filter(None, (act.doing, act.caveat))) for act in named[:2]]
    if len(named) > 2:
        parts.append(f"take {count_in_words(len(named) - 2, 'more risky step' if least.destructive else 'more step')}")
        return f"{parts[0]}, {parts[1]}, and {parts[2]}"
    return (", and " if named[1:] and named[0].caveat else " and ").join(parts) or "run a command that changes no files"


def _exact(tool_name: str, tool_input: ToolInput, cwd: WorkingDir) -> str:
    if tool_name in (*SHELL_TOOLS, "apply_patch"):
        return text_field(tool_input, "command", "cmd", "input", "patch")
    if tool_name == "Read":
        return path_field(tool_input)
    if tool_name == "WebFetch":
        return text_field(tool_input, "url")
    if tool_name not in ("Write", "Edit", "MultiEdit", "NotebookEdit"):
        return _as_given(tool_name, tool_input)
    path = path_field(tool_input)
    if tool_name == "Write":
        return f"{path}\n{_diff(cwd.text_of(path) or '', text_field(tool_input, 'content'))}"
    edits = tool_input.get("edits") or [tool_input]
    if not isinstance(edits, list) or not all(isinstance(edit, dict) for edit in edits):
        raise Unreadable
    changes = [(str(edit.get("old_string", "")), text_field(edit, "new_string", "new_source")) for edit in edits]
    return "\n".join([path, *(_diff(old, new) for old, new in changes)])


def _diff(old: str, new: str) -> str:
    before, after = old.splitlines(), new.splitlines()
    if max(len(before), len(after)) <= MAX_DIFFED_LINES:
        return "\n".join(list(unified_diff(before, after, lineterm=""))[2:])
    header = f"@@ -1,{len(before)} +1,{len(after)} @@"
    return "\n".join([header, *(f"-{line}" for line in before), *(f"+{line}" for line in after)])


def _as_given(tool_name: str, tool_input: ToolInput) -> str:
    try:
        return f"{tool_name} {json.dumps(tool_input, ensure_ascii=False, default=str)}"
    except RecursionError:
        return tool_name


def _visible(text: str) -> str:
    """Control characters are spelled out, since dropping an escape sequence would also drop the words inside it."""
    hidden = {char for char in set(text) if printable(char) != char}
    return text.translate({ord(char): char.encode("unicode_escape").decode() for char in hidden})
