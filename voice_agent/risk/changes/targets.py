"""The files that a shell command itself names as changed. What a build or script writes is unknown."""

import os
import re
from contextlib import suppress
from pathlib import Path

from voice_agent.domain.acts import UNKNOWN, ActKind, ToolAct
from voice_agent.risk.budget import Unreadable
from voice_agent.risk.paths import WorkingDir
from voice_agent.risk.shell.walk import judge_script

MAX_NAMES = 200
WRITING = {ActKind.EDIT, ActKind.DELETE, ActKind.CLEAN, ActKind.OUTSIDE}
# Anything else may run for long enough that the person saves a file meanwhile.
QUICK = {*WRITING, ActKind.SAY, ActKind.LOOK, ActKind.READ}
MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml", "go.mod", "go.sum", "Gemfile", "*.lock", "*-lock.*")
_START = Path("/nonexistent" * 9)  # deep, so that a folder reached by `cd ../..` is still known to be relative
_REMOVER = re.compile(r"(?:git )?(rm|mv|unlink|rimraf|trash) ")
_WRITER = re.compile(r"> |chmod |truncate |perl -\w*i")  # beyond those that the risk rules call edits


def targets(script: str) -> tuple[list[str], list[str]]:
    """Patterns for what it writes, and for what it removes."""
    commands: list[tuple[str, list[str], WorkingDir, list[ToolAct]]] = []
    written, removed, kinds_seen = list[str](), list[str](), {ActKind.UNKNOWN}
    with suppress(Unreadable, RecursionError, UnicodeError):  # what came before the unreadable part still counts
        judge_script(script, WorkingDir.at(_START, _START), watch=lambda *command: commands.append(command))
        kinds_seen.clear()
    for typed, words, cwd, acts in commands:
        text = " ".join(words)
        operands = [_pattern(word, typed, cwd) for word in words[1:] if word[:1] not in ("", "-")]
        remover = _REMOVER.match(text)
        kinds = {ActKind.EDIT} if remover or _WRITER.match(text) else {act.kind for act in acts}
        kinds_seen |= {ActKind.RUN} if words[0] == "sleep" else kinds
        if remover:
            removed += operands[:-1] if remover[1] == "mv" else operands
            written += operands[-1:] if remover[1] == "mv" else []
        elif kinds & WRITING and kinds <= QUICK and words[0] not in ("find", "mkdir"):  # these only name folders
            written += operands
    exact = [name for name in written if name and not re.search(r"[*?]", name)]
    writes = _with_contents(written) if kinds_seen <= QUICK else exact
    writes += MANIFESTS if ActKind.INSTALL in kinds_seen else ()
    return writes[:MAX_NAMES], _with_contents(removed)[:MAX_NAMES]


def _pattern(word: str, typed: str, cwd: WorkingDir) -> str:
    """Empty if there is no telling. A glob that came from a loop's variable may stand for only some of its matches."""
    if UNKNOWN in word or (set("*?") & set(word)) - set(typed) or not (cwd.folder or word.startswith("/")):
        return ""
    path = os.path.normpath((cwd.folder or _START) / word)
    return os.path.relpath(path, _START) if path.startswith("/nonexistent") else path


def _with_contents(names: list[str]) -> list[str]:
    return [pattern for name in names if name for pattern in (name, os.path.normpath(f"{name}/*"))]
