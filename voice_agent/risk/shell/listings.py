"""Stand-ins for what a command prints, so that `$(...)`, `xargs` and `find -exec` can be judged.

`find src -name '*.py'` gives `src/…/*.py`, which is then read or written like any other path.
"""

import re
import tempfile
from itertools import pairwise, takewhile

from voice_agent.domain.acts import ANY_NAME, UNKNOWN
from voice_agent.risk.calls import Call
from voice_agent.risk.paths import aims_at_secret

SCRATCH = f"{tempfile.gettempdir()}/tmp.XXXXXXXXXX"


def printed_by(call: Call) -> str:
    if call.program == "mktemp" and call.cwd.log:
        return SCRATCH
    if call.program == "find":
        return UNKNOWN if any(word.startswith(("-exec", "-ok", "-printf")) for word in call.words) else found_by(call)
    match [(rule.key, rest) for rule, rest in call.fitting(("listings",))][:1]:
        case [("folder", _)]:
            return str(call.cwd.folder or UNKNOWN)
        case [("word", _)]:
            return ANY_NAME
        case [("files", rest)]:
            return _within(rest, call)
        case [("matching_files", rest)]:
            return UNKNOWN if _seeks_secrets(call) else _within(rest[1:], call)
        case [("same_lines", _)] if not _seeks_secrets(call):
            return call.piped
    return UNKNOWN


def found_by(call: Call) -> str:
    words = [word for word in call.words if word not in ("-H", "-L", "-P", "-E")]
    roots = list(takewhile(lambda word: not word.startswith(("-", "(", "!")), words)) or ["."]
    wanted = [
        name
        for (before, _), (test, name) in pairwise(pairwise(["", *words]))
        if test in ("-name", "-iname", "-path", "-ipath", "-regex", "-iregex") and before not in ("!", "-not")
    ]
    if call.cwd.log and not _only_by_name(words):
        wanted = []
    return "\n".join(f"{root}/{ANY_NAME}/{name}".rstrip("/") for root in roots for name in wanted or [""])


def _only_by_name(words: list[str]) -> bool:
    """Whether all that `find` acts on has one of the names that it is given."""
    text = f" {' '.join(words)} "
    if re.search(r" (?:-prune|-i?regex|,|(?:!|-not) \() |(?<! !)(?<! -not) -i?path ", text):
        return False
    tests = (re.split(" -(?:delete|exec|ok)", f" {choice}")[0] for choice in re.split(" -or? ", text))
    return all(re.search(r"(?<! !)(?<! -not) -i?name ", test) for test in tests)


def _within(operands: list[str], call: Call) -> str:
    paths = operands or ["."]
    return "\n".join(path if "*" in path or call.cwd.is_file(path) else f"{path}/{ANY_NAME}" for path in paths)


def _seeks_secrets(call: Call) -> bool:
    sought = (word.replace("\\", "").strip("^$") for word in call.arguments.operands[:1])
    return any(aims_at_secret(f"*{word}*") for word in sought) or call.arguments.has("--hidden", "-H", "-u")
