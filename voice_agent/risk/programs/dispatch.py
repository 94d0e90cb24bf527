"""Judges one program's run: by a reader of its own if its arguments are a language, and else by the rules."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import PurePath

from voice_agent.domain.acts import UNKNOWN, ActKind, ToolAct
from voice_agent.risk.calls import Call
from voice_agent.risk.changes.by_program import note_changes
from voice_agent.risk.paths import is_system_folder
from voice_agent.risk.programs import databases, files, git, interpreters, network, patches, tasks, text_tools, wrappers
from voice_agent.risk.programs.matching import by_rules
from voice_agent.risk.rulebook import is_listed

_READERS: dict[str, Callable[[Call], Iterable[ToolAct]]] = {
    program: reader
    for module in (databases, files, git, interpreters, network, patches, tasks, text_tools, wrappers)
    for programs, reader in module.READERS.items()
    for program in programs.split()
}


def judge(call: Call) -> Iterator[ToolAct]:
    call.cwd.budget.spend(5)
    if "/" in call.program or UNKNOWN in call.program:
        if not _is_installed(call):
            yield from tasks.script_file(call)
            if call.cwd.log:
                note_changes(replace(call, program=PurePath(call.program).name), ())
            return
        call = replace(call, program=PurePath(call.program).name)
    call = replace(call, program=re.sub(r"^(python|pip)[\d.]+$", r"\1", call.program))
    if call.program == "cargo" and "".join(call.words[:1]).startswith("+"):
        call = replace(call, words=call.words[1:])  # names a toolchain
    if _only_asks_about_itself(call):
        yield ToolAct(ActKind.LOOK, f"check {call.program}'s {'help' if '--help' in call.words else 'version'}")
    elif (unwrapped := wrappers.unwrap(call)) is not None:
        yield from unwrapped
    else:
        yield from (acts := list(_READERS.get(call.program, by_rules)(call)))
        if call.cwd.log and call.program != "git":  # git's reader does so, once it has read git's own options
            note_changes(call, acts)


def _is_installed(call: Call) -> bool:
    """Whether the path leads to the tool that its name suggests. `./ls` and `/tmp/git` could be anything."""
    path = PurePath(call.program)
    if ".." not in path.parts and is_system_folder(str(path.parent)):
        return True
    # Not the file itself: a virtual environment's python is a link to one outside.
    return call.cwd.is_inside(str(path.parent)) and is_listed(f"/{path}", "programs.in_project")


def _only_asks_about_itself(call: Call) -> bool:
    match call.words:
        case ["--version" | "--help"]:
            return re.fullmatch(r"[\w+-]+", call.program) is not None
        case ["-v" | "-V" | "-version" | "version" | "help" | "-h"] | [_, "--help"]:
            return is_listed(call.program, "programs.with_help")
    return False
