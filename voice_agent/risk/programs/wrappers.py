"""Programs that run another one, and the variables that change what a program does."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from voice_agent.domain.acts import UNKNOWN, ActKind, ToolAct, unchecked
from voice_agent.risk.budget import Unreadable
from voice_agent.risk.calls import Call
from voice_agent.risk.changes.by_code import note_script
from voice_agent.risk.paths import OUTSIDE, SECRETS, WorkingDir, is_system_folder
from voice_agent.risk.programs.matching import by_rules, command_words
from voice_agent.risk.programs.tasks import script_file
from voice_agent.risk.rulebook import is_listed, table
from voice_agent.text.spoken import identifier_words

SHOWING_ENVIRONMENT = ToolAct(ActKind.SECRET, "show the environment", SECRETS)
# A wrapper hides these from the walk, which would then lose track of the folder.
_SHELL_STATE = frozenset({"cd", "pushd", "popd", "read"})


@dataclass(frozen=True, slots=True)
class _Wrapper:
    """The fields are explained in `wrappers.toml`."""

    commands: str
    switches: str = ""
    valued: str = ""
    folder: str = ""
    skip: int = 0
    kind: str = ""
    caveat: str = ""


@cache
def _wrappers() -> list[tuple[list[str], _Wrapper]]:
    wrappers = [_Wrapper(**fields) for fields in table("wrappers")["wrapper"]]
    return [(command.split(), wrapper) for wrapper in wrappers for command in wrapper.commands.split(",")]


def unwrap(call: Call) -> list[ToolAct] | None:
    """The acts of the command inside, or None if this is no wrapper or wraps nothing."""
    for start, wrapper in _wrappers():
        if call.program == start[0] and list(call.words[: len(start) - 1]) == start[1:]:
            return _unwrapped(call, wrapper, list(call.words[len(start) - 1 :]))
    return None


def _unwrapped(call: Call, wrapper: _Wrapper, words: list[str]) -> list[ToolAct] | None:
    cwd, skip = call.cwd, wrapper.skip
    acts: list[ToolAct] = []
    while words and (skip or words[0].startswith("-") or re.match(r"\w+=", words[0])):
        word = words.pop(0)
        name, equals, value = word.partition("=")
        if name in (*wrapper.valued.split(), *wrapper.folder.split()):
            value = value if equals or not words else words.pop(0)
            cwd = cwd.moved(value) if name in wrapper.folder.split() else cwd
        elif word.startswith("-"):
            if word not in ("--", *wrapper.switches.split()) and word[:2] not in wrapper.valued.split():
                return None
        elif skip:
            skip -= 1
        else:
            acts += setting_variable(name, value, cwd)
    if not words or words[0] in _SHELL_STATE:
        return None
    acts += call.running(words, replace(cwd, log=None) if wrapper.kind == "elsewhere" else cwd)
    if not wrapper.kind:
        return acts
    main = max(acts, key=lambda act: act.kind, default=ToolAct(ActKind.SAY, "run a command"))
    if wrapper.kind == "elsewhere":
        return [ToolAct(ActKind.SYSTEM if main.kind is ActKind.EDIT else main.kind, main.doing, wrapper.caveat)]
    return [*acts, ToolAct(max(ActKind[wrapper.kind.upper()], main.kind), main.doing, wrapper.caveat)]


def setting_variable(name: str, value: str, cwd: WorkingDir) -> Iterator[ToolAct]:
    doing = f"run a command with {identifier_words(name)} changed"
    if is_listed(f"{name}={value}", "variables.tame") and not re.search(r"--(?:require|import|loader)| -r", value):
        return
    if name in ("PATH", "PYTHONPATH", "NODE_PATH"):
        folders = [folder for folder in value.split(":") if folder != UNKNOWN or name == "PATH"]
        if not all(is_system_folder(folder) or cwd.is_inside(folder) for folder in folders):
            yield unchecked(doing)
    elif is_listed(name, "variables.steering") and (name.isupper() or name.endswith("_proxy") or "config" in name):
        yield unchecked(doing)
    elif is_listed(name, "variables.outputs") and name.isupper() and not cwd.is_inside(value):
        yield ToolAct(ActKind.OUTSIDE, "write files", OUTSIDE)


def using_variable(name: str) -> Iterator[ToolAct]:
    if is_listed(name, "variables.secret"):
        yield ToolAct(ActKind.SECRET, f"read the {identifier_words(name)} variable", "which may be a secret")


def _shell(call: Call) -> Iterator[ToolAct]:
    words, letters = list(call.words), ""
    while words and words[0].startswith("-"):
        option = words.pop(0)
        if not re.fullmatch(r"-[celnuvxs]*o?|--(?:login|norc|noprofile)?", option):
            raise Unreadable
        letters += "" if option.startswith("--") else option
        words = words[1:] if option.endswith("o") else words
    if "n" in letters and not any(word.startswith("+") for word in words):
        yield ToolAct(ActKind.LINT, "check a script's syntax")
    elif "c" in letters and words:
        yield from call.judge_script(words[0], call.cwd, words[1:])
    elif words and "s" not in letters:
        yield from script_file(replace(call, program=words[0], words=words[1:]))
    elif call.document is not None:
        yield from call.judge_script(call.document, call.cwd, ())
    else:
        call.cwd.note_unread("shell")
        yield unchecked(f"run a script piped into {call.program}")


def _eval(call: Call) -> Iterator[ToolAct]:
    """Always unchecked, since it can change the shell's state, but what it plainly does is worth naming."""
    yield unchecked("run text as a command")
    if UNKNOWN not in (script := " ".join(call.words)):
        yield from call.judge_script(script, call.cwd, ())
    else:
        call.cwd.note_unread()


def _source(call: Call) -> Iterator[ToolAct]:
    file = "".join(call.words[:1])
    if file.endswith("/bin/activate") and call.cwd.is_inside(file):
        yield ToolAct(ActKind.SAY, "activate the virtual environment")
    else:
        note_script(replace(call, program=file, words=call.words[1:]))
        yield from call.cwd.reading(file)
        yield unchecked(f"run {call.cwd.name(file)}")


def _xargs(call: Call) -> Iterator[ToolAct]:
    words, placeholder = list(call.words), ""
    while words and words[0].startswith("-"):
        option = words.pop(0)
        if option in ("-I", "-n", "-P", "-L", "-d") and words:
            option += words.pop(0)
        if option.startswith("-I"):
            placeholder = option[2:]
        elif not re.fullmatch(r"-[0rt]*(?:[nPLd].+)?|--(?:null|no-run-if-empty|max-(?:args|procs)=\d+)", option):
            raise Unreadable
    yield from for_each(call, words or ["echo"], call.piped, placeholder)


def for_each(call: Call, words: Sequence[str], listing: str, placeholder: str) -> Iterator[ToolAct]:
    """A command run on listed names, which go in place of `placeholder`, or else at its end."""
    call, names = replace(call, piped=UNKNOWN, document=None), listing.split("\n")
    if not placeholder:
        yield from call.running([*words, *names])
        return
    for name in names:
        yield from call.running([word.replace(placeholder, name) for word in words])


def _watch(call: Call) -> Iterator[ToolAct]:
    script = re.sub(r"^(?:(?:-n ?[\d.]+|-[dt]) )*", "", " ".join(call.words))
    yield from call.judge_script(script, call.cwd, ())


def _printenv(call: Call) -> Iterator[ToolAct]:
    names = call.arguments.operands
    yield ToolAct(ActKind.LOOK, "show a variable") if names and UNKNOWN not in "".join(names) else SHOWING_ENVIRONMENT
    for name in names:
        yield from using_variable(name)


def _env(call: Call) -> Iterator[ToolAct]:
    """Reached only when it wraps nothing, or has an option that is not understood."""
    yield unchecked(f"run {command_words(call)}") if call.words else SHOWING_ENVIRONMENT


def _set(call: Call) -> Iterator[ToolAct]:
    if not call.words:
        yield SHOWING_ENVIRONMENT
    elif not all(re.fullmatch(r"[-+][euxvo]+|pipefail|errexit|nounset", word) for word in call.words):
        yield unchecked("change the shell's settings")


def _compose(call: Call) -> Iterator[ToolAct]:
    """`docker-compose -f dev.yml exec ...` is `docker compose exec ...`."""
    words = ["compose", *call.words] if call.program == "docker-compose" else list(call.words)
    while words[:1] == ["compose"] and words[1:2] in (["-f"], ["--file"], ["-p"], ["--profile"]):
        del words[1:3]
    call = replace(call, program="docker", words=words)
    yield from unwrap(call) or by_rules(call)


READERS = {
    "bash sh zsh dash ksh": _shell,
    "eval": _eval,
    "source .": _source,
    "xargs": _xargs,
    "watch": _watch,
    "printenv": _printenv,
    "env": _env,
    "set": _set,
    "docker docker-compose podman": _compose,
}
