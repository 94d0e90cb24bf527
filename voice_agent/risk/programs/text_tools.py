"""Searching and stream editing, where the first operand is a pattern or a small program and not a file."""

import re
from collections.abc import Iterator
from dataclasses import replace

from voice_agent.domain.acts import UNKNOWN, ActKind, ToolAct, unchecked
from voice_agent.risk.budget import Unreadable
from voice_agent.risk.calls import Call
from voice_agent.risk.changes.log import ChangeKind
from voice_agent.risk.paths import SECRETS, aims_at_secret
from voice_agent.risk.programs.wrappers import SHOWING_ENVIRONMENT
from voice_agent.risk.rulebook import Arguments

MAX_AWK_CHARS = 5_000

_ADDRESS = r"(?:\d++(?:~\d+)?|\$|[+~]\d+|/(?:\\.|[^/\\\n])*+/I?)"
_FIELD = r"(?:\\.|(?!(?P=mark))[^\\\n])*+(?P=mark)"
_SUBSTITUTION = rf"[sy](?P<mark>[^\w\s\\]){_FIELD}{_FIELD}[gpiImM\d]*+"
# Every sed command but those that read, write or run something: r, w, e, and the last two as flags of s.
_SED_COMMAND = re.compile(
    rf"[\s;]*+(?:{_ADDRESS}(?:, *{_ADDRESS})?)? *+!? *+"
    rf"(?:\{{|[aic](?:\\\n|.)*+|(?:{_SUBSTITUTION}|[pPdDnNgGhHxlqQ=}}]|[:bt] ?\w*+) *+(?=[;}}\n]|\Z))[\s;]*+"
)
_AWK_STRING = re.compile(r'"(?:\\.|[^"\\/\n])*+"')
_AWK_EFFECT = re.compile(r"system|getline|ENVIRON|ARGV|@|(?<!\|)\|(?!\|)|\bprintf?\b[^;}]{0,2000}>")
_AWK_REGEX = re.compile(r"(?:^|(?<=[~(!{}&|,]))\s?/(?:\\.|[^/\\\n\"])*+/")


def _program_and_files(arguments: Arguments, *options: str) -> tuple[list[str], list[str]]:
    if given := arguments.values(*options):
        return given, arguments.operands
    return arguments.operands[:1], arguments.operands[1:]


def _reading(call: Call, verb: str, files: list[str], *, recursive: bool = False) -> Iterator[ToolAct]:
    yield ToolAct(ActKind.READ, f"{verb} {call.cwd.names(files)}") if files else _FILTERING
    for file in (*files, *call.arguments.in_role("input")):
        yield from call.cwd.reading(file, recursive=recursive)


def _grep(call: Call) -> Iterator[ToolAct]:
    arguments = call.arguments
    _, files = _program_and_files(arguments, "-e", "--regexp", "-f", "--file")
    recursive = call.program in ("rg", "ag", "ack") or arguments.has("-r", "-R", "-d", "--recursive")
    if arguments.has("--pre", "--pager", "--hostname-bin"):
        yield unchecked("search with a helper program")
    if arguments.has("--files") and call.program == "rg":
        yield ToolAct(ActKind.LOOK, "list files")
        return
    yield from _reading(call, "search", files or ["."] * recursive, recursive=recursive)
    if any(aims_at_secret(glob) for glob in arguments.values("--include", "-g", "--glob") if not glob.startswith("!")):
        yield ToolAct(ActKind.SECRET, "search files", SECRETS)


def _editing(call: Call, files: list[str], in_place: bool) -> Iterator[ToolAct]:
    if in_place:
        yield from (act for file in files for act in call.cwd.writing(file, "edit"))
    else:
        yield from _reading(call, "read", files)


def _sed(call: Call) -> Iterator[ToolAct]:
    # On macOS, `-i` takes a backup suffix, which is nearly always empty.
    arguments = replace(call.arguments, operands=[word for word in call.arguments.operands if word])
    scripts, files = _program_and_files(arguments, "-e", "--expression")
    in_place = arguments.has("-i", "-I", "--in-place")
    if arguments.has("-f", "--file") or not all(map(_is_plain_sed, scripts)):
        yield unchecked("run a sed script")
    if in_place and any(re.fullmatch(r"(?:1,\$|/[.^*]+/)?d", script) for script in scripts):
        yield ToolAct(ActKind.DELETE, f"empty {call.cwd.names(files)}")
        call.cwd.note(ChangeKind.OVERWRITE, "\n".join(files))
    yield from _editing(call, files, in_place)


def _is_plain_sed(script: str) -> bool:
    position = 0
    while position < len(script) and (command := _SED_COMMAND.match(script, position)):
        position = command.end()
    return position == len(script) and UNKNOWN not in script


def _perl(call: Call) -> Iterator[ToolAct]:
    """Only as a stand-in for sed: one substitution that interpolates no code."""
    scripts, files = _program_and_files(call.arguments, "-e")
    switches = all(re.fullmatch(r"-[0-7pnile]+(?:\.bak)?", word) for word in call.words if word.startswith("-"))
    plain = all(
        re.fullmatch(_SUBSTITUTION, script) and not re.search(r"[@$]\w*[{\[]|\?\{|\0", script) for script in scripts
    )
    if not (switches and plain and call.arguments.has("-e")):
        yield unchecked("run Perl code")
    else:
        yield from _editing(call, files, call.arguments.has("-i"))


def _awk(call: Call) -> Iterator[ToolAct]:
    arguments = call.arguments
    program = "".join(arguments.operands[:1])
    if len(program) > MAX_AWK_CHARS:
        raise Unreadable
    code = _AWK_REGEX.sub("", _AWK_STRING.sub("", program))
    plain = all(option.name in ("-F", "-v") or option.role == "whole" for option in arguments.options)
    # The words are looked for in the whole text, in case a quote inside a regular expression misled us.
    if not plain or _AWK_EFFECT.search(code) or re.search(r"system|getline|\0", program):
        yield unchecked("run an awk program")
    yield from _reading(call, "read", [word for word in arguments.operands[1:] if "=" not in word])


def _jq(call: Call) -> Iterator[ToolAct]:
    arguments = call.arguments
    operands = arguments.operands[1:] if arguments.operands[:1] in (["e"], ["eval"]) else arguments.operands
    filters = (word for word in operands if " " in word or "/" not in word)
    if any(re.search(r"(?<![.\w\"])(?:env|strenv|load\w*)\b|\$ENV", word) for word in filters):
        yield SHOWING_ENVIRONMENT
    files = operands if arguments.has("-f", "--from-file", "--rawfile", "--slurpfile") else operands[1:]
    yield from _editing(call, files, call.program == "yq" and arguments.has("-i", "--inplace"))
    yield from (act for word in operands[:1] if call.program == "yq" for act in call.cwd.reading(word))


_FILTERING = ToolAct(ActKind.SAY, "filter text")

READERS = {
    "grep egrep fgrep zgrep rg ag ack": _grep,
    "sed gsed": _sed,
    "perl": _perl,
    "awk gawk mawk": _awk,
    "jq yq": _jq,
}
