"""The files that a shell command says, in its own words, that it changes. What a build or script writes is unknown."""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from voice_agent.risk.acts import ActKind
from voice_agent.risk.tools import acts_anywhere

MOST_COMMANDS = 50
MOST_NAMES = 200
WRITING = {ActKind.EDIT, ActKind.DELETE, ActKind.CLEAN, ActKind.OUTSIDE}
# Anything else may run for long enough that the person saves a file meanwhile.
QUICK = {*WRITING, ActKind.SAY, ActKind.LOOK, ActKind.READ}
MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml", "go.mod", "go.sum", "Gemfile", "*.lock", "*-lock.*")
_REMOVER = re.compile(r"(?:git )?(rm|mv|unlink|rimraf|trash) ")
_WRITER = re.compile(r"chmod |truncate |perl +-\w*i")  # beyond those that the risk rules call edits
_SEARCHER = re.compile(r"(find|mkdir) ")  # they name folders, but not everything in them


def targets(script: str) -> tuple[list[str], list[str]]:
    """Patterns for what it writes, and for what it removes."""
    nodes = _nodes(Parser(_bash()).parse(script.encode(errors="replace")).root_node)
    written: list[str] = []
    removed: list[str] = []
    folder, manifests, runs_long = "", False, False
    for number, node in enumerate(node for node in nodes if node.type == "command" or _is_output(node)):
        if number == MOST_COMMANDS:
            runs_long = True
            break
        if node.type != "command":
            written += _paths(node, "destination", folder)
            continue
        text, operands = _text(node), _paths(node, "argument", folder)
        kinds = (
            {ActKind.EDIT} if _WRITER.match(text) else {act.kind for act in acts_anywhere("Bash", {"command": text})}
        )
        remover = _REMOVER.match(text)
        runs_long |= not (remover or kinds <= QUICK) or text.startswith("sleep ")
        manifests |= ActKind.INSTALL in kinds
        if text.startswith("cd ") and operands:
            folder = operands[0]
        elif remover and remover[1] == "mv":
            removed += operands[:-1]
            written += operands[-1:]
        elif remover:
            removed += operands
        elif kinds & WRITING and kinds <= QUICK and not _SEARCHER.match(text):
            written += operands
    exact = [name for name in written if not re.search(r"[*?]", name)]
    writes = [*(exact if runs_long else _with_contents(written)), *MANIFESTS * manifests]
    return writes[:MOST_NAMES], _with_contents(removed)[:MOST_NAMES]


@cache
def _bash() -> Language:
    return Language(tree_sitter_bash.language())


def _nodes(root: Node) -> Iterator[Node]:
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.named_children)


def _is_output(node: Node) -> bool:
    return node.type == "file_redirect" and any(child.type in (">", ">>", ">|", "&>", "&>>") for child in node.children)


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _paths(node: Node, field: str, folder: str) -> list[str]:
    words = (re.sub(r"""["'\\]""", "", _text(child)) for child in node.children_by_field_name(field))
    return [os.path.normpath(Path(folder, word)) for word in words if word and not word.startswith("-")]


def _with_contents(names: list[str]) -> list[str]:
    return [pattern for name in names for pattern in (name, os.path.normpath(f"{name}/*"))]
