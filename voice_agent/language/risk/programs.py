"""Judges one program's run: by a reader of its own if its arguments are a language, and else by the rules."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import PurePath

from voice_agent.language.risk import databases, files, git, interpreters, network, tasks, text_tools, wrappers
from voice_agent.language.risk.acts import UNKNOWN, Act, Kind
from voice_agent.language.risk.calls import Call
from voice_agent.language.risk.matching import by_rules
from voice_agent.language.risk.rulebook import is_listed

_READERS: dict[str, Callable[[Call], Iterable[Act]]] = {
    program: reader
    for module in (databases, files, git, interpreters, network, tasks, text_tools, wrappers)
    for programs, reader in module.READERS.items()
    for program in programs.split()
}


def judge(call: Call) -> Iterator[Act]:
    call.place.budget.spend(5)
    if "/" in call.program or UNKNOWN in call.program:
        if not _is_installed(call):
            yield from tasks.script_file(call)
            return
        call = replace(call, program=PurePath(call.program).name)
    call = replace(call, program=re.sub(r"^(python|pip)[\d.]+$", r"\1", call.program))
    if call.program == "cargo" and "".join(call.words[:1]).startswith("+"):
        call = replace(call, words=call.words[1:])  # names a toolchain
    if _only_asks_about_itself(call):
        yield Act(Kind.LOOK, f"check {call.program}'s {'help' if '--help' in call.words else 'version'}")
    elif (unwrapped := wrappers.unwrap(call)) is not None:
        yield from unwrapped
    else:
        yield from _READERS.get(call.program, by_rules)(call)


def _is_installed(call: Call) -> bool:
    """Whether the path leads to the tool that its name suggests. `./ls` and `/tmp/git` could be anything."""
    path = PurePath(call.program)
    if ".." not in path.parts and is_listed(str(path.parent), "programs.system_folders"):
        return True
    # Not the file itself: a virtual environment's python is a link to one outside.
    return call.place.is_inside(str(path.parent)) and is_listed(f"/{path}", "programs.in_project")


def _only_asks_about_itself(call: Call) -> bool:
    match call.words:
        case ["--version" | "--help"]:
            return re.fullmatch(r"[\w+-]+", call.program) is not None
        case ["-v" | "-V" | "-version" | "version" | "help" | "-h"] | [_, "--help"]:
            return is_listed(call.program, "programs.with_help")
    return False
