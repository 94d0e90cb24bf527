"""Notes in the change log what one program's run would do to files."""

import re
import tarfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePath

from voice_agent.domain.acts import UNKNOWN, ActKind, ToolAct
from voice_agent.risk.calls import Call
from voice_agent.risk.changes.by_code import note_code
from voice_agent.risk.changes.log import ChangeKind
from voice_agent.risk.paths import WorkingDir
from voice_agent.risk.programs.files import REMOTE, tar_arguments
from voice_agent.risk.rulebook import is_listed
from voice_agent.risk.shell.listings import SCRATCH

MAX_ARCHIVE_BYTES = 500_000
MAX_MEMBERS = 200

_DELETED_IN_DIFF = re.compile(r"^--- (?:a/)?([^\t\n]+).*\n\+\+\+ /dev/null", re.MULTILINE)


def note_changes(call: Call, acts: Sequence[ToolAct]) -> None:
    """`acts` are what the call was judged to do."""
    # A Mac's disk ignores case, and to zsh `=rm` is the path of rm.
    call = replace(call, program=call.program.lower().removeprefix("="))
    arguments, cwd = call.arguments, call.cwd
    cwd.note(ChangeKind.NAME, *arguments.operands, *(option.value for option in arguments.options if option.value))
    if reader := _READERS.get(call.program):
        reader(call)
    fitting = call.fitting(("changes",))
    for rule, rest in fitting:
        if rule.section == "discard":
            cwd.note(ChangeKind.DISCARD, next((act.doing for act in acts if act.kind is ActKind.DELETE), rule.key))
        else:
            cwd.note(ChangeKind[rule.key.upper()], *rest)
    if not reader and not fitting and any(act.kind in (ActKind.UNKNOWN, ActKind.INSTALL) for act in acts):
        _unknown_wrapper(call)


def _unknown_wrapper(call: Call) -> None:
    """`flock x.lock rm a` and `parallel rm` run the rest, perhaps on names that they add."""
    for index, word in enumerate(call.words):
        is_script = call.program == "trap" or call.words[index - 1] == "-c"
        if is_script and is_listed(word.partition(" ")[0], "guard.wrapped") and not re.search(f"[${UNKNOWN}]", word):
            call.judge_script(word, call.cwd, ())
        if is_listed(word, "guard.wrapped") and call.program not in ("find", "xargs"):
            rest = [UNKNOWN if "{" in each else each for each in call.words[index + 1 :]]
            call.running([word, *rest, *[UNKNOWN] * is_listed(call.program, "guard.adding_names")])
            return


def _transfer(call: Call) -> None:
    arguments, cwd, program = call.arguments, call.cwd, call.program
    folders = arguments.values("-t", "--target-directory")
    *sources, target = [*arguments.operands, *folders] or [""]
    if program == "ln" and not sources:
        sources, target = [target], "."
    if not sources and UNKNOWN in target:
        cwd.note(ChangeKind.OVERWRITE, target)
    if program == "rsync" and arguments.has("-n", "--dry-run"):
        return
    moves = program == "mv" or arguments.has("--remove-source-files")
    keeps = arguments.has("-n", "--no-clobber", "--ignore-existing")
    keeps |= program == "ln" and not arguments.has("-f", "--force")
    into = (folders or target.endswith("/") or cwd.is_folder(target)) and not arguments.has("-T")
    for source in (each for word in sources for each in [*map(str, cwd.matches(word)[1:])] or [word]):
        contents = source.endswith("/.") or program == "ditto" or (source.endswith("/") and program == "rsync")
        landings = [f"{target}/{PurePath(source).name}" if into and not contents else target]
        if program == "cp" and source.endswith("/"):
            landings.append(target)  # BSD's cp copies what is in the folder, and GNU's the folder
        if moves and cwd.is_inside(source) and (REMOTE.match(target) or not cwd.is_inside(target)):
            cwd.note(ChangeKind.REMOVE, source)
        for landing in landings if not REMOTE.match(target) else ():
            if arguments.has("--del*"):
                cwd.note(ChangeKind.REMOVE, landing)
            taken = keeps and (not moves or cwd.is_file(landing))
            kind = ChangeKind.MOVE if moves else ChangeKind.COPY
            cwd.note(ChangeKind.NAME if taken else kind, landing, source=source)


def _git(call: Call) -> None:
    if call.words[:1] == ["mv"]:
        _transfer(replace(call, program="mv", words=call.words[1:]))
    elif call.words[:1] == ["apply"] and not call.arguments.has("--check", "--stat", "--cached"):
        _diff(call)
    elif call.words[:1] == ["clone"]:
        call.cwd.note(ChangeKind.NAME, PurePath(call.words[-1]).stem)


def _diff(call: Call) -> None:
    texts = [call.document, *map(call.cwd.text_of, call.arguments.operands)]
    if not any(texts):
        call.cwd.note_unread()
    call.cwd.note(ChangeKind.REMOVE, *_DELETED_IN_DIFF.findall("\n".join(filter(None, texts))))


def _outputs(call: Call) -> None:
    arguments = call.arguments
    outputs = [*arguments.in_role("output"), *(word[3:] for word in call.words if word.startswith("of="))]
    if call.program == "curl" and arguments.has("-O", "--remote-name"):
        outputs += [url.rpartition("/")[2] for url in arguments.operands]
    call.cwd.note(ChangeKind.OVERWRITE, *outputs)


def _tar(call: Call) -> None:
    arguments = tar_arguments(call)
    archive, folder = ("".join(arguments.values(*names)[-1:]) for names in (("-f", "--file"), ("-C", "--directory")))
    if arguments.has("-c", "--create"):
        call.cwd.note(ChangeKind.OVERWRITE, archive)
        if arguments.has("--remove-files"):
            call.cwd.note(ChangeKind.REMOVE, *(f"{folder or '.'}/{word}" for word in arguments.operands))
    elif arguments.has("-x", "--extract") and not arguments.has("-k", "--keep-old-files", "-O", "--to-stdout"):
        _unpack(UNKNOWN if arguments.has("--strip-components") else archive, folder, call.cwd)


def _unzip(call: Call) -> None:
    if (arguments := call.arguments).has("-o"):
        _unpack("".join(arguments.operands[:1]), "".join(arguments.values("-d")), call.cwd)


def _unpack(archive: str, folder: str, cwd: WorkingDir) -> None:
    """An archive that is not quickly listed could hold anything that the folder does."""
    names: list[str] = []
    with suppress(OSError, IndexError, EOFError, tarfile.TarError, zipfile.BadZipFile):
        if (file := cwd.paths(archive)[0]).is_file() and file.stat().st_size <= MAX_ARCHIVE_BYTES:
            names = list(islice(_members(file), MAX_MEMBERS))
    if 0 < len(names) < MAX_MEMBERS:
        cwd.note(ChangeKind.OVERWRITE, *(f"{folder or '.'}/{name}" for name in names))
    else:
        cwd.note(ChangeKind.COPY, folder or ".", source=UNKNOWN)


def _members(file: Path) -> Iterator[str]:
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as zipped:
            yield from zipped.namelist()
    else:
        with tarfile.open(file) as tarred:
            yield from (member.name for member in tarred)


def _new_folders(call: Call) -> None:
    if log := call.cwd.log:
        words = [SCRATCH] if call.program == "mktemp" else call.arguments.operands
        log.folders.update(path.resolve() for word in words for path in call.cwd.paths(word))


def _database(call: Call) -> None:
    """Only for a database that is a file. The guard does not cover servers."""
    if re.search(r"\b(?:drop\s+table|delete\s+from)\b", " ".join([*call.words, call.document or ""]), re.IGNORECASE):
        call.cwd.note(ChangeKind.OVERWRITE, "".join(call.arguments.operands[:1]))


def _inline_code(call: Call) -> None:
    for code in (*call.words, call.document or ""):
        note_code(code, call)
        if call.program == "awk":
            call.cwd.note(ChangeKind.OVERWRITE, *re.findall(r'\bprint[^;}>]*>\s*"([^"]+)"\s*[;}]', code))


_READERS = {
    **dict.fromkeys(("node", "bun", "deno", "tsx", "ruby", "perl", "php", "awk"), _inline_code),
    **dict.fromkeys(("mv", "cp", "ln", "rsync", "scp", "install", "ditto"), _transfer),
    **dict.fromkeys(("curl", "wget", "sort", "dd", "shuf", "iconv", "base64"), _outputs),
    **dict.fromkeys(("mkdir", "mktemp"), _new_folders),
    **dict.fromkeys(("sqlite3", "duckdb"), _database),
    "git": _git,
    "patch": _diff,
    "tar": _tar,
    "unzip": _unzip,
}
