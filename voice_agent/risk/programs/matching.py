"""Judges a command by the rules that fit it, and then by the paths that it is given."""

import re
from collections.abc import Iterator
from dataclasses import replace

from voice_agent.domain.acts import UNKNOWN, ActKind, ToolAct, unchecked
from voice_agent.risk.calls import Call
from voice_agent.risk.paths import OUTSIDE, WorkingDir
from voice_agent.risk.rulebook import COMMAND_FILES, Rule, is_listed, name_words, rules_in
from voice_agent.text.secrets import masked
from voice_agent.text.spoken import file_words, host_words, identifier_words, is_hash, short_listing

_PLACEHOLDER = re.compile(r"\{(\w+)(?::([^}]*))?\}")
_NOT_A_PATH = re.compile(r"[\w+]+://|//(?:[\w/-]*(?:\.\.\.|:[\w-]+))$")  # an address, or a Bazel label
_PLAIN_WORD = re.compile(r"[a-z][\w:-]{0,24}")


def by_rules(call: Call) -> Iterator[ToolAct]:
    """A destructive rule beats a harmless one, and among equals the most detailed gives the wording."""
    if not (fitting := call.fitting()):
        yield unchecked(f"run {command_words(call)}")
        return
    rule, rest = max(fitting, key=lambda fit: (fit[0].kind.destructive, fit[0].pattern.detail, fit[0].kind))
    doing = _PLACEHOLDER.sub(lambda slot: _filled(slot[1], rest, call) or slot[2] or "", rule.key).strip()
    if rule.kind is ActKind.TEST and (level := re.search(r"\b(unit|integration)\b", " ".join(call.words))):
        doing = doing.replace("the tests", f"the {level[1]} tests")
    strays = rule.kind.destructive and "{file" in rule.key and any(_is_outside(word, call.cwd) for word in rest)
    act = unchecked(doing) if rule.kind is ActKind.UNKNOWN else ToolAct(rule.kind, doing, OUTSIDE if strays else "")
    yield act
    if ActKind.EDIT <= rule.kind <= ActKind.TEST:
        yield from risky_options(call)
    if not rule.kind.destructive:
        yield from other_readings(call)
        yield from touched(act, call.arguments.operands, call)


def risky_options(call: Call) -> Iterator[ToolAct]:
    """A build that is told to `--publishImage` or `--emptyOutDir` is not just a build."""
    for word in call.words:
        name, _, value = word[:200].partition("=")
        words = name_words(name) if name.startswith("-") and value != "false" else []
        if any(is_listed(each, "options.risky") for each in words) and not {"no", "skip"}.intersection(words):
            yield ToolAct(ActKind.SYSTEM, f"run {command_words(call)} with the {' '.join(words[-3:])} option")


def other_readings(call: Call) -> Iterator[ToolAct]:
    """Objects if a destructive rule could fit after all, given words that we may have misread or can't see."""
    rules = rules_in(COMMAND_FILES).get(call.program, [])
    if any(_might_fit(rule, call) for rule in rules if rule.kind.destructive):
        yield unchecked(f"run {command_words(call)}")


def _might_fit(rule: Rule, call: Call) -> bool:
    """In `npm --cache test install`, the word that looked like the subcommand is the value of an option."""
    readings = [arguments := call.arguments]
    if arguments.operands and (first := call.words.index(arguments.operands[0])):
        option = call.words[first - 1]
        if option.startswith("-") and "=" not in option and rule.pattern.words[:1] not in ((), ("$",)):
            readings.append(replace(arguments, operands=arguments.operands[1:]))
    return any(rule.pattern.rest(reading, at_worst=True) is not None for reading in readings)


def touched(act: ToolAct, operands: list[str], call: Call) -> Iterator[ToolAct]:
    """What is wrong with the places that an otherwise harmless act is pointed at."""
    if call.cwd.log:
        return
    arguments = call.arguments
    cwd = call.cwd.moved(*arguments.in_role("folder"))
    for output in arguments.in_role("output"):
        yield from (write for write in cwd.writing(output) if write.kind.destructive)
    if act.kind <= ActKind.LOOK:
        return
    values = [option.value for option in arguments.options if option.value and option.role in ("", "whole", "input")]
    paths = [path for word in (*operands, *values) for path in _paths_in(word)]
    recursive = arguments.has("-r", "-R", "--recursive")
    for word in (*operands, *values):
        yield from [act for path in _paths_in(word) for act in cwd.reading(path, recursive=recursive)][-1:]
    if act.kind is ActKind.READ:
        return
    attached = [found[0] for option in arguments.options if (found := re.search(r"(?<=^-\w)(/|\.\.).*", option.name))]
    attached = [path for path in attached if not any(path == option.value for option in arguments.options)]
    if act.kind is ActKind.EDIT:
        yield from (write for path in paths for write in cwd.writing(path, "change") if write.kind > ActKind.OUTSIDE)
    if any(_is_outside(path, cwd) for path in (".", *paths, *attached)):
        yield ToolAct(ActKind.OUTSIDE, act.doing, OUTSIDE)


def _is_outside(path: str, cwd: WorkingDir) -> bool:
    return UNKNOWN not in path and path != "/dev/null" and not cwd.is_inside(path)


def _paths_in(word: str) -> list[str]:
    """A path can follow a revision, a format or a name: `HEAD:.env`, `xml:/tmp/report`, `PREFIX=/usr`."""
    if _NOT_A_PATH.match(word):
        return []
    pieces = [] if word.startswith("/") else re.split(r"[:=,]|^@", word)
    return list(filter(None, dict.fromkeys([word, *pieces])))


def command_words(call: Call) -> str:
    """The program and its subcommand, as far as they can be said."""
    if UNKNOWN in call.program:
        return "a command chosen as it runs"
    words = [file_words(call.program)]
    not_secret = masked(" ".join([call.program, *call.words])[:2000]).split()
    for word in call.arguments.operands[:3]:
        if not _PLAIN_WORD.fullmatch(word) or is_hash(word) or word not in not_secret:
            break
        words.append(identifier_words(word))
    return " ".join(words)


def _filled(slot: str, rest: list[str], call: Call) -> str:
    if slot == "command":
        return command_words(call)
    if slot == "program":
        return call.program
    if slot in ("files", "file"):
        return call.cwd.names(rest if slot == "files" else rest[-1:], folder=call.arguments.has("-r", "-R"))
    if slot == "host":
        return next((host_words(word) for word in rest if "@" in word), host_words("".join(rest[:1])))
    names = [name for word in rest if UNKNOWN not in word and (name := _name(word))]
    if slot == "names":
        return short_listing(names)
    return " ".join({"phrase": names[:3], "first": names[:1], "last": names[-1:]}[slot])


def _name(word: str) -> str:
    """A package, branch or resource without its version or its address."""
    if re.fullmatch(r"v?\d+(?:\.\d+){1,3}", word):
        return word
    word = word.rstrip("/").rpartition("/")[2] if "://" in word or word.count("/") > 1 else word
    return " ".join(identifier_words(re.split(r"(?<=\w)[@=<>~\[]", word[:200])[0]).split()[:5])
