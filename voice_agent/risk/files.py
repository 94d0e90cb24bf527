"""Programs that delete, move, copy, find and pack files."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import PurePath

from voice_agent.risk.acts import ANY_NAME, ActKind, ToolAct, unchecked
from voice_agent.risk.calls import Call
from voice_agent.risk.journal import How
from voice_agent.risk.listings import found_by
from voice_agent.risk.matching import by_rules, command_words
from voice_agent.risk.rulebook import Arguments
from voice_agent.risk.wrappers import for_each
from voice_agent.text.spoken import host_words, told_apart

_TRANSFERS = {"mv": "move", "ln": "link", "cp": "copy", "rsync": "copy", "scp": "copy"}
REMOTE = re.compile(r"[^/]+:")


def _remove(call: Call) -> Iterator[ToolAct]:
    arguments = call.arguments
    recursive = call.program in ("rmdir", "rimraf") or arguments.has("-r", "-R", "--recursive")
    yield call.place.deleting(arguments.operands, recursive=recursive)


def _transfer(call: Call) -> Iterator[ToolAct]:
    arguments, place, verb = call.arguments, call.place, _TRANSFERS[call.program]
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
        yield ToolAct(ActKind.DELETE, f"discard {place.name(target if target != '/dev/null' else sources[0])}")
    moved = place.names(sources)
    for act in place.writing(target, f"{verb} {moved} to"):
        same_name = place.name(target) == moved
        yield (
            replace(act, doing=f"{verb} {moved} to {place.name(str(PurePath(target).parent), folder=True)}")
            if same_name
            else act
        )
    for source in sources:
        yield from place.reading(source, recursive=True)
        if verb != "copy":
            # A link lets a later step of the same command write to wherever it points.
            origin = str(PurePath(target).parent / source) if verb == "link" and arguments.has("-s") else source
            yield from (act for act in place.writing(origin, verb) if act.kind.destructive)
        landing = f"{target}/{PurePath(source).name}" if place.is_folder(target) else target
        if landing != target and place.is_inside(target):
            yield from (act for act in place.writing(landing) if act.kind.destructive)
        if place.is_file(landing) and not arguments.has("-n", "--no-clobber"):
            lost, kept = (os.path.normpath(PurePath("this_folder", word)) for word in (landing, source))
            alike = told_apart([lost, kept])
            names = alike.get(lost) or place.name(landing), alike.get(kept) or place.name(source)
            yield ToolAct(ActKind.DELETE, "overwrite {} with {}".format(*names))


def _create(call: Call) -> Iterator[ToolAct]:
    verb = "write to" if call.program == "tee" else "create"
    for path in call.arguments.operands:
        yield from call.place.writing(f"{path}/" if call.program == "mkdir" else path, verb)
        if call.program == "tee" and call.document is None and not call.arguments.has("-a", "--append"):
            yield from call.place.overwriting(path)


def _chmod(call: Call) -> Iterator[ToolAct]:
    operands = call.arguments.operands
    if (
        operands
        and re.fullmatch(r"[ugoa]*\+x|u\+[rwx]+|0?(?:755|644|700|600)", operands[0])
        and not call.arguments.options
    ):
        for path in operands[1:]:
            yield from call.place.writing(path, "change the permissions of")
    else:
        yield from by_rules(call)


def _find(call: Call) -> Iterator[ToolAct]:
    found, words = found_by(call), iter(call.words)
    yield ToolAct(ActKind.LOOK, "look for files")
    for word in words:
        if word == "-delete":
            yield call.place.deleting(found.split("\n"))
            call.place.note(How.REMOVE, found)
        elif word in ("-exec", "-execdir", "-ok", "-okdir"):
            command = list(takewhile(lambda part: part not in (";", "+"), words))
            place = call.place.moved(found.partition(ANY_NAME)[0]) if word.endswith("dir") else call.place
            yield from for_each(replace(call, place=place), command, found, "{}")
        elif word in ("-fprint", "-fprint0", "-fprintf", "-fls"):
            yield from call.place.writing(output := next(words, ""))
            call.place.note(How.OVERWRITE, output)
        elif word.startswith("\0"):
            yield unchecked("run find with arguments chosen as it runs")


def tar_arguments(call: Call) -> Arguments:
    words = [f"-{word}" if index == 0 and not word.startswith("-") else word for index, word in enumerate(call.words)]
    return replace(call, words=words).arguments


def _tar(call: Call) -> Iterator[ToolAct]:
    arguments, place = tar_arguments(call), call.place
    known = r"-[ctxzjJvfCp]+|--(?:exclude.*|strip-components|list|create|extract|gzip|file|directory)"
    archives = arguments.values("-f", "--file")
    plain = all(re.fullmatch(known, option.name) or option.role == "whole" for option in arguments.options)
    if not plain or any(map(REMOTE.match, archives)) or re.match(r"-?\w*f\w", "".join(call.words[:1])):
        yield unchecked("run tar")
    for folder in arguments.values("-C", "--directory"):
        place = place.moved(folder)
    if arguments.has("-x", "--extract"):
        yield from place.writing(".", "unpack an archive into")
    elif arguments.has("-c", "--create"):
        yield from (act for archive in archives for act in call.place.writing(archive, "pack files into"))
        yield from (act for path in arguments.operands for act in place.reading(path, recursive=True))
    else:
        yield ToolAct(ActKind.LOOK, "list what is in an archive")


def _filter(call: Call) -> Iterator[ToolAct]:
    """These write to their second operand."""
    yield from by_rules(call)
    for path in call.arguments.operands[1:]:
        yield from call.place.writing(path)


def _dd(call: Call) -> Iterator[ToolAct]:
    targets = [word[3:] for word in call.words if word.startswith("of=")]
    yield (
        ToolAct(ActKind.DELETE, f"overwrite {call.place.name(targets[-1])}")
        if targets
        else unchecked(f"run {command_words(call)}")
    )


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
