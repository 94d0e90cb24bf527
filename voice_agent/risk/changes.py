"""Notes in the journal what one program's run would do to files."""

import re
import tarfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path, PurePath

from voice_agent.risk.acts import UNKNOWN, ActKind, ToolAct
from voice_agent.risk.calls import Call
from voice_agent.risk.code_changes import note_code
from voice_agent.risk.files import REMOTE, tar_arguments
from voice_agent.risk.journal import How
from voice_agent.risk.listings import SCRATCH
from voice_agent.risk.places import Place
from voice_agent.risk.rulebook import Pattern, is_listed, patterns, table

MAX_ARCHIVE_BYTES = 500_000
MAX_MEMBERS = 200

_DELETED_IN_DIFF = re.compile(r"^--- (?:a/)?([^\t\n]+).*\n\+\+\+ /dev/null", re.MULTILINE)


def note_changes(call: Call, acts: Sequence[ToolAct]) -> None:
    """`acts` are what the call was judged to do."""
    # A Mac's disk ignores case, and to zsh `=rm` is the path of rm.
    call = replace(call, program=call.program.lower().removeprefix("="))
    arguments, place = call.arguments, call.place
    for word in (*arguments.operands, *(option.value for option in arguments.options if option.value)):
        place.note(How.NAME, word)
    if reader := _READERS.get(call.program):
        reader(call)
    fitting = [
        (section, key, rest)
        for section, key, pattern in _rules().get(call.program, ())
        if (rest := pattern.rest(arguments)) is not None
    ]
    for section, key, rest in fitting:
        if section == "discard":
            place.note(How.DISCARD, next((act.doing for act in acts if act.kind is ActKind.DELETE), key))
        else:
            for word in rest:
                place.note(How[key.upper()], word)
    if not reader and not fitting and any(act.kind in (ActKind.UNKNOWN, ActKind.INSTALL) for act in acts):
        _unknown_wrapper(call)


@cache
def _rules() -> dict[str, list[tuple[str, str, Pattern]]]:
    rules: dict[str, list[tuple[str, str, Pattern]]] = {}
    for section, entries in table("changes").items():
        for key, text in entries.items():
            for program, pattern in patterns(text):
                rules.setdefault(program, []).append((section, key, pattern))
    return rules


def _unknown_wrapper(call: Call) -> None:
    """`flock x.lock rm a` and `parallel rm` run the rest, perhaps on names of their own choosing."""
    for index, word in enumerate(call.words):
        is_script = call.program == "trap" or call.words[index - 1] == "-c"
        if is_script and is_listed(word.partition(" ")[0], "guard.wrapped") and not re.search(f"[${UNKNOWN}]", word):
            call.judge_script(word, call.place, ())
        if is_listed(word, "guard.wrapped") and call.program not in ("find", "xargs"):
            rest = [UNKNOWN if "{" in each else each for each in call.words[index + 1 :]]
            call.running([word, *rest, *[UNKNOWN] * is_listed(call.program, "guard.adding_names")])
            return


def _transfer(call: Call) -> None:
    arguments, place, program = call.arguments, call.place, call.program
    folders = arguments.values("-t", "--target-directory")
    *sources, target = [*arguments.operands, *folders] or [""]
    if program == "ln" and not sources:
        sources, target = [target], "."
    if not sources and UNKNOWN in target:
        place.note(How.OVERWRITE, target)
    if program == "rsync" and arguments.has("-n", "--dry-run"):
        return
    moves = program == "mv" or arguments.has("--remove-source-files")
    keeps = arguments.has("-n", "--no-clobber", "--ignore-existing") or (
        program == "ln" and not arguments.has("-f", "--force")
    )
    into = (folders or target.endswith("/") or place.is_folder(target)) and not arguments.has("-T")
    for source in (each for word in sources for each in _expanded(word, place)):
        contents = source.endswith("/.") or program == "ditto" or (source.endswith("/") and program == "rsync")
        landings = [f"{target}/{PurePath(source).name}" if into and not contents else target]
        if program == "cp" and source.endswith("/"):
            landings.append(target)  # BSD's cp copies what is in the folder, and GNU's the folder
        if moves and place.is_inside(source) and (REMOTE.match(target) or not place.is_inside(target)):
            place.note(How.REMOVE, source)
        for landing in landings if not REMOTE.match(target) else ():
            if arguments.has("--del*"):
                place.note(How.REMOVE, landing)
            taken = keeps and (not moves or place.is_file(landing))
            place.note(How.NAME if taken else How.MOVE if moves else How.COPY, landing, source)


def _expanded(word: str, place: Place) -> list[str]:
    return [str(path) for path in place.matches(word)[1:]] or [word]


def _git(call: Call) -> None:
    if call.words[:1] == ["mv"]:
        _transfer(replace(call, program="mv", words=call.words[1:]))
    elif call.words[:1] == ["apply"] and not call.arguments.has("--check", "--stat", "--cached"):
        _diff(call)
    elif call.words[:1] == ["clone"]:
        call.place.note(How.NAME, PurePath(call.words[-1]).stem)


def _diff(call: Call) -> None:
    texts = [call.document, *map(call.place.text_of, call.arguments.operands)]
    if not any(texts):
        call.place.note_unread()
    for name in _DELETED_IN_DIFF.findall("\n".join(filter(None, texts))):
        call.place.note(How.REMOVE, name)


def _outputs(call: Call) -> None:
    arguments = call.arguments
    outputs = [*arguments.in_role("output"), *(word[3:] for word in call.words if word.startswith("of="))]
    if call.program == "curl" and arguments.has("-O", "--remote-name"):
        outputs += [url.rpartition("/")[2] for url in arguments.operands]
    for output in outputs:
        call.place.note(How.OVERWRITE, output)


def _tar(call: Call) -> None:
    arguments = tar_arguments(call)
    archive, folder = ("".join(arguments.values(*names)[-1:]) for names in (("-f", "--file"), ("-C", "--directory")))
    if arguments.has("-c", "--create"):
        call.place.note(How.OVERWRITE, archive)
        for word in arguments.operands if arguments.has("--remove-files") else ():
            call.place.note(How.REMOVE, f"{folder or '.'}/{word}")
    elif arguments.has("-x", "--extract") and not arguments.has("-k", "--keep-old-files", "-O", "--to-stdout"):
        _unpack(UNKNOWN if arguments.has("--strip-components") else archive, folder, call.place)


def _unzip(call: Call) -> None:
    if (arguments := call.arguments).has("-o"):
        _unpack("".join(arguments.operands[:1]), "".join(arguments.values("-d")), call.place)


def _unpack(archive: str, folder: str, place: Place) -> None:
    """An archive that is not quickly listed could hold anything that the folder does."""
    names: list[str] = []
    with suppress(OSError, IndexError, EOFError, tarfile.TarError, zipfile.BadZipFile):
        if (file := place.paths(archive)[0]).is_file() and file.stat().st_size <= MAX_ARCHIVE_BYTES:
            names = list(islice(_members(file), MAX_MEMBERS))
    if not 0 < len(names) < MAX_MEMBERS:
        place.note(How.COPY, folder or ".", UNKNOWN)
        return
    for name in names:
        place.note(How.OVERWRITE, f"{folder or '.'}/{name}")


def _members(file: Path) -> Iterator[str]:
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as zipped:
            yield from zipped.namelist()
    else:
        with tarfile.open(file) as tarred:
            yield from (member.name for member in tarred)


def _new_folders(call: Call) -> None:
    if journal := call.place.journal:
        words = [SCRATCH] if call.program == "mktemp" else call.arguments.operands
        journal.folders.update(path.resolve() for word in words for path in call.place.paths(word))


def _database(call: Call) -> None:
    """A database in a file is within the agent's reach as a server is not."""
    if re.search(r"\b(?:drop\s+table|delete\s+from)\b", " ".join([*call.words, call.document or ""]), re.IGNORECASE):
        call.place.note(How.OVERWRITE, "".join(call.arguments.operands[:1]))


def _inline_code(call: Call) -> None:
    for code in (*call.words, call.document or ""):
        note_code(code, call)
        for output in re.findall(r'\bprint[^;}>]*>\s*"([^"]+)"\s*[;}]', code) if call.program == "awk" else ():
            call.place.note(How.OVERWRITE, output)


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
