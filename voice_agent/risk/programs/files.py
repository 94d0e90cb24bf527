"""Programs that delete, move, copy, find and pack files."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import PurePath

from voice_agent.domain.acts import ANY_NAME, ActKind, ToolAct, unchecked
from voice_agent.risk.calls import Call
from voice_agent.risk.changes.log import ChangeKind
from voice_agent.risk.programs.matching import by_rules, command_words
from voice_agent.risk.programs.wrappers import for_each
from voice_agent.risk.rulebook import Arguments
from voice_agent.risk.shell.listings import found_by
from voice_agent.text.spoken import host_words, told_apart

_TRANSFERS = {"mv": "move", "ln": "link", "cp": "copy", "rsync": "copy", "scp": "copy"}
REMOTE = re.compile(r"[^/]+:")


def _remove(call: Call) -> Iterator[ToolAct]:
    arguments = call.arguments
    recursive = call.program in ("rmdir", "rimraf") or arguments.has("-r", "-R", "--recursive")
    yield call.cwd.deleting(arguments.operands, recursive=recursive)


def _transfer(call: Call) -> Iterator[ToolAct]:
    arguments, cwd, verb = call.arguments, call.cwd, _TRANSFERS[call.program]
    paths = [*arguments.operands, *arguments.values("-t", "--target-directory")]
    if remote := [path for path in paths if REMOTE.match(path)]:
        direction = "to" if paths[-1] in remote else "from"
        yield ToolAct(ActKind.SEND, f"copy files {direction} {host_words(remote[-1])}")
    if len(paths) < 2 or arguments.has("--del*", "--remove-*", "--rsh", "-e", "--target-directory*", "--log-file"):
        yield from by_rules(call)
    if remote or len(paths) < 2:
        return
    *sources, target = paths
    if "/dev/null" in paths:
        yield ToolAct(ActKind.DELETE, f"discard {cwd.name(target if target != '/dev/null' else sources[0])}")
    moved = cwd.names(sources)
    for act in cwd.writing(target, f"{verb} {moved} to"):
        if cwd.name(target) == moved:
            act = replace(act, doing=f"{verb} {moved} to {cwd.name(str(PurePath(target).parent), folder=True)}")
        yield act
    for source in sources:
        yield from cwd.reading(source, recursive=True)
        if verb != "copy":
            # A link lets a later step of the same command write to wherever it points.
            origin = str(PurePath(target).parent / source) if verb == "link" and arguments.has("-s") else source
            yield from (act for act in cwd.writing(origin, verb) if act.kind.destructive)
        landing = f"{target}/{PurePath(source).name}" if cwd.is_folder(target) else target
        if landing != target and cwd.is_inside(target):
            yield from (act for act in cwd.writing(landing) if act.kind.destructive)
        if cwd.is_file(landing) and not arguments.has("-n", "--no-clobber"):
            lost, kept = (os.path.normpath(PurePath("this_folder", word)) for word in (landing, source))
            alike = told_apart([lost, kept])
            names = alike.get(lost) or cwd.name(landing), alike.get(kept) or cwd.name(source)
            yield ToolAct(ActKind.DELETE, "overwrite {} with {}".format(*names))


def _create(call: Call) -> Iterator[ToolAct]:
    verb = "write to" if call.program == "tee" else "create"
    for path in call.arguments.operands:
        yield from call.cwd.writing(f"{path}/" if call.program == "mkdir" else path, verb)
        if call.program == "tee" and call.document is None and not call.arguments.has("-a", "--append"):
            yield from call.cwd.overwriting(path)


def _chmod(call: Call) -> Iterator[ToolAct]:
    operands = call.arguments.operands
    is_usual = re.fullmatch(r"[ugoa]*\+x|u\+[rwx]+|0?(?:755|644|700|600)", "".join(operands[:1]))
    if is_usual and not call.arguments.options:
        for path in operands[1:]:
            yield from call.cwd.writing(path, "change the permissions of")
    else:
        yield from by_rules(call)


def _find(call: Call) -> Iterator[ToolAct]:
    found, words = found_by(call), iter(call.words)
    yield ToolAct(ActKind.LOOK, "look for files")
    for word in words:
        if word == "-delete":
            yield call.cwd.deleting(found.split("\n"))
            call.cwd.note(ChangeKind.REMOVE, found)
        elif word in ("-exec", "-execdir", "-ok", "-okdir"):
            command = list(takewhile(lambda part: part not in (";", "+"), words))
            cwd = call.cwd.moved(found.partition(ANY_NAME)[0]) if word.endswith("dir") else call.cwd
            yield from for_each(replace(call, cwd=cwd), command, found, "{}")
        elif word in ("-fprint", "-fprint0", "-fprintf", "-fls"):
            yield from call.cwd.writing(output := next(words, ""))
            call.cwd.note(ChangeKind.OVERWRITE, output)
        elif word.startswith("\0"):
            yield unchecked("run find with arguments chosen as it runs")


def tar_arguments(call: Call) -> Arguments:
    words = [f"-{word}" if index == 0 and not word.startswith("-") else word for index, word in enumerate(call.words)]
    return replace(call, words=words).arguments


def _tar(call: Call) -> Iterator[ToolAct]:
    arguments = tar_arguments(call)
    known = r"-[ctxzjJvfCp]+|--(?:exclude.*|strip-components|list|create|extract|gzip|file|directory)"
    archives = arguments.values("-f", "--file")
    plain = all(re.fullmatch(known, option.name) or option.role == "whole" for option in arguments.options)
    if not plain or any(map(REMOTE.match, archives)) or re.match(r"-?\w*f\w", "".join(call.words[:1])):
        yield unchecked("run tar")
    cwd = call.cwd.moved(*arguments.values("-C", "--directory"))
    if arguments.has("-x", "--extract"):
        yield from cwd.writing(".", "unpack an archive into")
    elif arguments.has("-c", "--create"):
        yield from (act for archive in archives for act in call.cwd.writing(archive, "pack files into"))
        yield from (act for path in arguments.operands for act in cwd.reading(path, recursive=True))
    else:
        yield ToolAct(ActKind.LOOK, "list what is in an archive")


def _filter(call: Call) -> Iterator[ToolAct]:
    """These write to their second operand."""
    yield from by_rules(call)
    for path in call.arguments.operands[1:]:
        yield from call.cwd.writing(path)


def _dd(call: Call) -> Iterator[ToolAct]:
    if targets := [word[3:] for word in call.words if word.startswith("of=")]:
        yield ToolAct(ActKind.DELETE, f"overwrite {call.cwd.name(targets[-1])}")
    else:
        yield unchecked(f"run {command_words(call)}")


READERS = {
    "rm rmdir unlink shred rimraf trash srm": _remove,
    " ".join(_TRANSFERS): _transfer,
    "mkdir touch tee": _create,
    "chmod": _chmod,
    "find": _find,
    "tar": _tar,
    "uniq xxd": _filter,
    "dd": _dd,
}
