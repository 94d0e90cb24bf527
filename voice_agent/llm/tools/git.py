"""Read-only git. Only listed options pass, every name is a commit or a checked path, and secrets leave the diffs."""

import re
from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel, Field

from voice_agent.llm.tools.access import AccessDenied, AccessPolicy
from voice_agent.llm.tools.repository import read_only_repository
from voice_agent.system.git import GitRunner

# Left out on purpose: options that write or run something, that search inside files (-S, -G, log -L), since a match
# gives a secret away, and that change how a patch is laid out (--graph, --word-diff), since we must be able to read it.
_DIFF = (
    r"-[psuwbM]|-U\d+|--unified=\d+|--(?:no-)?patch|--(?:short|num)?stat|--summary|--name-only|--name-status"
    r"|--diff-filter=\w+|--ignore-all-space|--no-color|--no-renames"
)
_COMMITS = r"--oneline|--(?:no-)?decorate|--abbrev-commit|--date=[\w:% -]+|--(?:format|pretty)=(?!.*%[-+ ]?[G(]).*"
_OPTIONS = {
    "status": r"-s|-b|-sb|--short|--branch|--porcelain|-u(?:no|normal|all)?|--untracked-files=\w+|--ignored",
    "diff": rf"{_DIFF}|--cached|--staged|--merge-base",
    "show": rf"{_DIFF}|{_COMMITS}",
    "log": rf"{_DIFF}|{_COMMITS}|-n?\d+|--(?:max-count|skip)=\d+|--(?:since|until|after|before|author|grep)=.*|-i"
    r"|--all|--branches|--tags|--remotes|--reverse|--(?:no-)?merges|--first-parent|--follow",
    "branch": r"-[arv]{1,3}|--all|--remotes|--verbose|--list|--show-current|--sort=-?(?:committerdate|refname)"
    r"|--(?:no-)?(?:merged|contains)(?:=.+)?",
    "blame": r"-[wsel]|-L\d+(?:,\+?\d*)?|--date=\w+",
}
_TAKES_A_VALUE = re.compile(
    r"-[nLU]|--(?:max-count|skip|since|until|after|before|author|grep|date|sort|(?:no-)?(?:merged|contains))"
)
_PATCH = ["--no-ext-diff", "--no-textconv", "--ignore-submodules=all", "--relative"]
_ALWAYS = {
    "status": ["--ignore-submodules=all"],
    "diff": _PATCH,
    "show": _PATCH,
    "log": [*_PATCH, "--max-count=50"],
    "branch": [],
    "blame": ["--no-textconv"],
}
_REVISION = re.compile(r"\w[\w./@{}~^+-]*")
_FILE_HEADER = re.compile(r"diff --(?:git|cc|combined) (.*)", re.DOTALL)


class Git(BaseModel, extra="forbid", defer_build=True):
    """Run a git command that only reads, in the project. The common options work."""

    command: Literal["status", "log", "diff", "show", "branch", "blame"]
    arguments: list[str] = Field([], max_length=40, description='One item each: ["-5", "--stat", "--", "src"]')


async def git(access: AccessPolicy, asked: Git) -> str:
    end = asked.arguments.index("--") if "--" in asked.arguments else len(asked.arguments)
    words, paths = list(_joined(asked.arguments[:end])), asked.arguments[end + 1 :]
    options = [word for word in words if word.startswith("-")]
    names = [word for word in words if not word.startswith("-")]
    for option in options:
        if not re.fullmatch(_OPTIONS[asked.command], option):
            raise AccessDenied(f"git {asked.command} may not be given {option}.")
    if asked.command == "branch" and (names or paths):
        raise AccessDenied("branches can only be listed.")
    async with read_only_repository(access.project) as (repository, is_subfolder):
        revisions = []
        for name in names:
            if asked.command != "status" and (revision := await _revision(name, asked, access, repository)):
                revisions.append(revision)
            else:
                paths.append(name)
        locations = [f"./{access.relative(path)}" for path in paths] or ["."] * is_subfolder
        limits = [] if asked.command == "branch" else [*revisions, "--", *locations]
        worked, output = await repository.read(asked.command, *_ALWAYS[asked.command], *options, *limits)
    if not worked:
        return f"Git failed: {output}"
    return "\n".join(_without_secrets(output.split("\n"), access)).strip("\n")


def _joined(words: list[str]) -> Iterator[str]:
    """Each option as one word with its value."""
    waiting = list(words)
    while waiting:
        word = waiting.pop(0)
        if _TAKES_A_VALUE.fullmatch(word) and waiting and not waiting[0].startswith("--"):
            word += "=" * word.startswith("--") + waiting.pop(0)
        yield word


async def _revision(name: str, asked: Git, access: AccessPolicy, repository: GitRunner) -> str | None:
    """None for a path. An object's id is passed on only if it is a commit, for it might be a secret file's."""
    commit, colon, path = name.partition(":")
    if colon:
        if asked.command != "show" or not await _is_commit(commit, repository):
            raise AccessDenied(f"{name} is not a commit or a file in one.")
        return f"{commit}:./{access.relative(path)}"
    ends = [end for end in re.split(r"\.{2,3}", name.removeprefix("^"), maxsplit=1) if end]
    if ends and all([await _is_commit(end, repository) for end in ends]):
        return name
    if "/" in name or "." in name or access.in_project(name).exists():
        return None
    raise AccessDenied(f"{name} is not a commit or a file. Put -- before the name of a file that was deleted.")


async def _is_commit(name: str, repository: GitRunner) -> bool:
    if not _REVISION.fullmatch(name):
        return False
    return (await repository.read("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}"))[0]


def _without_secrets(lines: list[str], access: AccessPolicy) -> Iterator[str]:
    """Each line of a hunk starts with a mark, so a file's content can pass neither for a header nor for the end."""
    hiding = in_hunks = False
    for line in lines:
        if header := _FILE_HEADER.fullmatch(line):
            hiding, in_hunks = any(access.is_private(access.project / name) for name in _names_in(header[1])), False
            yield f"{line}\n[Hidden, because this file may hold secrets.]" if hiding else line
            continue
        in_hunks = in_hunks or line.startswith("@@")
        if not line or (in_hunks and line[0] not in " +-@\\"):
            hiding = False
        if not hiding:
            yield line


def _names_in(header: str) -> Iterator[str]:
    """A name may itself hold " b/", so every way to split the header is tried."""
    text = header.replace('"', "")
    yield text
    for gap in re.finditer(" b/", text):
        yield from (text[: gap.start()].removeprefix("a/"), text[gap.end() :])
