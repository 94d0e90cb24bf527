"""Collects a project's words: its files, the names that its code defines, its branches and its dependencies.

Only source files and manifests are opened, never a secret or a link, and only names are taken from them.
"""

import json
import os
import re
import stat
import subprocess
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from voice_agent.english.project_words.terms import Term, TermKind
from voice_agent.risk import is_secret
from voice_agent.system.files import status_of
from voice_agent.system.git import GitRunner

MAX_FILES = 200_000
MAX_SOURCES = 5_000  # the most recently changed, since those are the ones that people talk about
MAX_SYMBOLS = 100_000
MAX_MANIFESTS = 200
MAX_BRANCHES = 1_000
MAX_FILE_BYTES = 500_000  # anything larger was generated
MAX_NAMESAKES = 3  # more files of one name than this are no use as a spoken choice
GIT_TIMEOUT_S = 60

SOURCE = re.compile(
    r"\.(pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|rb|java|kts?|scala|swift|cs|php|exs?|lua|dart|zig|sh|[ch](pp)?|cc)$"
)
NOT_THE_PROJECT = frozenset({"node_modules", "venv", "vendor", "target", "build", "dist", "__pycache__", "Library"})

_NAME = r"([A-Za-z_]\w{2,63})\b"
_MODIFIER = (
    r"export|default|declare|async|pub(?:\(\w+\))?|public|private|protected|internal|static|final|abstract|override"
    r"|open|data|sealed|suspend|unsafe|local|inline|typedef"
)
_LINE = rf"(?m)^[ \t]*+(?:(?:{_MODIFIER}) ){{0,4}}"
_TYPE = "class|interface|struct|enum|trait|protocol|record|type|module|object"
_FUNCTION = r"defp?|function\*?|func(?: \([^)\n]{1,80}\))?|fn|fun"
_RETURN_TYPE = r"(?:[\w<>\[\],:?]++ \**){0,5}"
DEFINITIONS = [
    (
        TermKind.TYPE,
        re.compile(rf"{_LINE}(?:{_TYPE}) {_NAME}(?= ?(?:[(:{{<=\[]|$|extends|implements|struct|interface))"),
    ),
    (TermKind.FUNCTION, re.compile(rf"{_LINE}(?:{_FUNCTION}) (?:self\.)?{_NAME}")),
    (TermKind.FUNCTION, re.compile(rf"(?m)^(?:export )?const (?=\w?\w?[a-z]){_NAME} ?[:=]")),
    # Methods and C functions have no keyword: only a name, its parameters and an opening brace.
    (
        TermKind.FUNCTION,
        re.compile(rf"{_LINE}{_RETURN_TYPE}(?=[a-zA-Z]{{1,30}}[A-Z_]){_NAME}\([^;\n{{]{{0,200}}\n? *+\{{$"),
    ),
    (TermKind.CONSTANT, re.compile(rf"{_LINE}(?:(?:const|let|var|val|String|int) )?(?=_?[A-Z\d]+_[A-Z]){_NAME} ?[:=]")),
    (TermKind.CONSTANT, re.compile(rf"(?m)^#define {_NAME}")),
]


def list_files(folder: Path) -> list[str]:
    """What git tracks or would, else whatever is not hidden or built."""
    files = _git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")[:-1]
    return list(islice(files or _walk(folder), MAX_FILES))


def listed_terms(folder: Path, files: list[str]) -> set[Term]:
    """The words that need no source file to be read."""
    latest = (f"--count={MAX_BRANCHES}", "--sort=-committerdate")
    branches = _git(folder, "for-each-ref", *latest, "--format=%(refname)", "refs/heads", "refs/remotes")
    names = {re.sub(r"^refs/(heads|remotes/[^/]+)/", "", ref) for ref in branches.split()} - {"HEAD"}
    return {*_file_terms(files), *(Term(TermKind.BRANCH, name) for name in names), *_dependencies(folder, files)}


def defined_terms(folder: Path, files: list[str]) -> set[Term]:
    sources = [file for file in files if SOURCE.search(file) and ".min." not in file]
    if len(sources) > MAX_SOURCES:
        sources.sort(key=lambda file: -status.st_mtime if (status := status_of(f"{folder}/{file}")) else 0)
    terms: set[Term] = set()
    for file in sources[:MAX_SOURCES]:
        text = _read(folder, file)
        terms.update(Term(kind, name) for kind, pattern in DEFINITIONS for name in pattern.findall(text))
        if len(terms) >= MAX_SYMBOLS:
            break
    return terms


def _git(folder: Path, *arguments: str) -> str:
    """Empty outside a repository."""
    try:
        return os.fsdecode(GitRunner(folder, os.environ, timeout_s=GIT_TIMEOUT_S).run(*arguments))
    except subprocess.CalledProcessError as error:
        return os.fsdecode(error.stdout)
    except (OSError, subprocess.TimeoutExpired):
        return ""


def _walk(folder: Path) -> Iterator[str]:
    """Shallowest first, so that the limit cuts off what matters least."""
    queue = [""]
    for inside in islice(queue, MAX_FILES):
        _, folders, files = next(os.walk(folder / inside), ("", [], []))
        yield from (inside + name for name in files)
        wanted = (name for name in folders if name[0] != "." and name not in NOT_THE_PROJECT)
        queue.extend(f"{inside}{name}/" for name in wanted if not (folder / inside / name).is_symlink())


def _read(folder: Path, file: str) -> str:
    path = folder / file
    try:
        status = path.lstat()
        ordinary = stat.S_ISREG(status.st_mode) and status.st_size <= MAX_FILE_BYTES and path.resolve() == path
        if not ordinary or is_secret(file):
            return ""
        return path.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""


def _file_terms(files: list[str]) -> Iterator[Term]:
    namesakes = defaultdict(list)
    for file in files:
        namesakes[file.rpartition("/")[2]].append(file)
    for name, paths in namesakes.items():
        yield from (Term(TermKind.FILE, path) for path in (paths if len(paths) <= MAX_NAMESAKES else [name]))
        if SOURCE.search(name):
            yield Term(TermKind.MODULE, name.partition(".")[0])
    for parent in {file.rpartition("/")[0] for file in files}:
        yield from (Term(TermKind.FOLDER, name) for name in parent.split("/"))


def _dependencies(folder: Path, files: list[str]) -> Iterator[Term]:
    manifests = sorted((file for file in files if MANIFEST.search(file)), key=lambda file: file.count("/"))
    for file in manifests[:MAX_MANIFESTS]:
        parse = next(parse for pattern, parse in MANIFESTS.items() if re.search(pattern, file))
        try:
            names = list(parse(_read(folder, file)))
        except (ValueError, RecursionError):
            continue  # half edited; the next refresh will read it
        yield from (Term(TermKind.DEPENDENCY, name) for name in names if re.fullmatch(r"@?[\w./-]+", name))


def _in_tables(value: Any, inside: bool = False) -> Iterator[str]:
    """The names under any key that speaks of dependencies, whether they are keys or requirement strings."""
    if isinstance(value, list) and inside:
        yield from _in_requirements("\n".join(item for item in value if isinstance(item, str)))
    elif isinstance(value, dict):
        for key, item in value.items():
            if inside and not isinstance(item, list):
                yield key
            else:
                yield from _in_tables(item, inside or bool(re.search(r"(?i)dependenc|^require(s|-dev)?$", key)))


def _in_requirements(text: str) -> list[str]:
    return re.findall(r"(?m)^([A-Za-z][\w.-]*)(?=[\[<>=!~; ]|$)", text)


MANIFESTS: dict[str, Callable[[str], Iterable[str]]] = {
    r"(package|composer)\.json$": lambda text: _in_tables(json.loads(text)),
    r"(pyproject|Cargo)\.toml$": lambda text: _in_tables(tomllib.loads(text)),
    r"requirements[\w/-]*\.(txt|in)$": _in_requirements,
    r"go\.mod$": re.compile(r"/([\w.-]+?)(?:/v\d+)? v\d").findall,
    r"Gemfile$": re.compile(r"""(?m)^[ \t]*gem ['"]([\w.-]+)""").findall,
}
MANIFEST = re.compile("|".join(MANIFESTS))
