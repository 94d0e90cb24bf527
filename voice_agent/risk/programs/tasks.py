"""The project's own scripts and build targets, known by their names and, where it can be read, by their text."""

import json
import re
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from itertools import takewhile
from pathlib import PurePath

from voice_agent.domain.acts import UNKNOWN, ActKind, ToolAct, unchecked
from voice_agent.risk.budget import Unreadable
from voice_agent.risk.calls import Call
from voice_agent.risk.changes.by_code import note_script
from voice_agent.risk.paths import WorkingDir
from voice_agent.risk.programs.matching import by_rules, command_words, other_readings, risky_options, touched
from voice_agent.risk.rulebook import is_listed, name_words, table
from voice_agent.text.spoken import file_words, identifier_words

_MAKE_RULE = re.compile(r"^(\w[\w/.-]*+) *:(?!=)(.*)((?:\n\t.*)*)", re.MULTILINE)
_WORDING = {ActKind.TEST: "run the tests", ActKind.LINT: "run the checks", ActKind.BUILD: "build the project"}


def task(name: str, noun: str = "task") -> ToolAct:
    """`test:unit` is a test and `build-and-deploy` a deployment. One risky word outweighs the others."""
    words = name_words(name[:200])
    kind = max((kind for word in words for kind in _kinds(word)), default=ActKind.UNKNOWN)
    doing = f"run the {' '.join(identifier_words(name).split()[:5])} {noun}"
    # "test" says what `test-payments` is for. "dev" and "generate" say nothing about `dev-certs` or `generate-keys`.
    vouched = any(is_listed(word, "programs.telling_words") for word in words) and "and" not in words
    familiar = all(_kinds(word) or is_listed(word, "programs.qualifiers") for word in words)
    if kind is ActKind.UNKNOWN or UNKNOWN in name or not (kind.destructive or vouched or familiar):
        return unchecked(doing)
    if kind is ActKind.TEST and (level := {"unit", "integration"}.intersection(words)):
        return ToolAct(kind, f"run the {min(level)} tests")
    return ToolAct(kind, _WORDING.get(kind, doing) if len(words) == 1 or kind is ActKind.TEST else doing)


def _kinds(word: str) -> list[ActKind]:
    return [ActKind[kind.upper()] for kind in table("words")["tasks"] if is_listed(word, f"tasks.{kind}")]


def script_file(call: Call) -> Iterator[ToolAct]:
    """Any script could do anything. Only one in the project that is named as a test, check or build passes."""
    if UNKNOWN in call.program:
        call.cwd.note_unread()
        yield unchecked("run a command chosen as it runs")
        return
    note_script(call)
    path = PurePath(call.program)
    act = task(path.stem, "script")
    everyday = act.kind in _WORDING and all(is_listed(word, "programs.script_words") for word in name_words(path.stem))
    is_test_file = is_listed(path.name, "programs.test_files")
    if not call.cwd.is_inside(call.program) or not (everyday or is_test_file):
        yield act if act.kind > ActKind.UNKNOWN else unchecked(f"run the {file_words(path.stem)} script")
        return
    yield ToolAct(ActKind.TEST, _WORDING[ActKind.TEST]) if is_test_file else act
    yield from risky_options(call)
    yield from (step for word in call.words if word.isalpha() and (step := task(word, "step")).kind >= ActKind.SEND)
    yield from touched(ToolAct(ActKind.RUN, act.doing), call.arguments.operands, call)
    text = call.cwd.text_of(call.program) or ""
    if not call.cwd.log and (path.suffix == ".sh" or text.partition("\n")[0].endswith("sh")):
        yield from _evident_harm(text, call, call.cwd)


def _evident_harm(script: str, call: Call, cwd: WorkingDir) -> list[ToolAct]:
    """What a script certainly does wrong. Steps that can't be checked, or that clear old output, pass on its name."""
    try:
        with cwd.log.within(cwd.project) if cwd.log else nullcontext():
            acts = call.judge_script(script, cwd, ())
    except Unreadable:
        cwd.budget.spend()
        return []
    return [act for act in acts if act.kind > ActKind.CLEAN]


def _targets(call: Call) -> Iterator[ToolAct]:
    arguments = call.arguments
    names = [word for word in arguments.operands if "=" not in word and not word.isdigit()]
    if call.program in ("just", "task", "rake", "mix", "composer", "rails"):
        names = [name for name in names if name == names[0] or not ("/" in name or "." in name)]
    if call.program in ("mvn", "mvnw", "gradle", "gradlew", "sbt") and len(names) > 1:
        names = [name for name in names if name != "clean"]
    if call.program in ("turbo", "nx", "composer") and names[:1] in (["run"], ["run-script"]):
        names = names[1:]
    if call.program == "nx":
        several = names[:1] in (["affected"], ["run-many"])
        names = [*(names[1:] if several else names[:1]), *arguments.values("--target", "--targets")] or names
    if call.fitting():
        yield from by_rules(call)
        return
    acts = [task(name) for name in names] or [ToolAct(ActKind.BUILD, _WORDING[ActKind.BUILD])]
    yield from acts
    yield from risky_options(call)
    yield from touched(ToolAct(ActKind.RUN, acts[0].doing), arguments.operands, call)
    if call.program in ("make", "gmake"):
        yield from _recipes(call, names)
    for name, equals, _ in (word.partition("=") for word in arguments.operands):
        if equals and is_listed(name, "variables.steering"):
            yield unchecked(f"run {command_words(call)} with {identifier_words(name)} changed")


def _sessions(call: Call) -> Iterator[ToolAct]:
    """Most are named for a version of Python, so only a name that promises harm counts against one."""
    yield from by_rules(call)
    names = takewhile(lambda word: word != "--", call.words)
    yield from (act for name in names if (act := task(name.removeprefix("-e"), "session")).kind > ActKind.UNKNOWN)


def _recipes(call: Call, targets: list[str]) -> Iterator[ToolAct]:
    """The evident harm in these targets of the makefile, or else its first, and in those that they depend on."""
    cwd = call.cwd.moved("".join(call.arguments.in_role("folder")[-1:]) or ".")
    makefile = cwd.text_of("".join(call.arguments.in_role("input")[-1:]) or "Makefile") or ""
    rules = {rule[1]: rule for rule in _MAKE_RULE.finditer(makefile.replace("\\\n", " "))}
    pending = list(targets or rules)[: len(targets) or 1]
    for target in pending:
        if rule := rules.pop(target, None):
            pending += rule[2].split()
            for line in rule[3].splitlines():
                yield from _evident_harm(line.lstrip("\t@+-").replace("$$", "$"), call, cwd)


def _package_script(call: Call) -> Iterator[ToolAct]:
    arguments = call.arguments
    operands = arguments.operands[2:] if arguments.operands[:1] == ["workspace"] else arguments.operands
    explicit = operands[:1] in (["run"], ["run-script"], ["task"])
    # npm has dozens of commands of its own, and runs only these scripts without `run`.
    is_built_in = call.program == "npm" and not explicit and operands[:1] not in (["test"], ["t"], ["start"])
    if call.fitting() or is_built_in or not operands[explicit:]:
        yield from by_rules(call)
        return
    name, *rest = operands[explicit:]
    cwd = call.cwd.moved(*arguments.in_role("folder"))
    scripts = _scripts(cwd)
    after = call.words[call.words.index(name) + 1 :]
    if name not in scripts and call.program != "npm" and (name == "exec" or is_listed(name, "programs.node_tools")):
        yield from call.running(after if name == "exec" else [name, *after], cwd)
    elif "/" in name or name.endswith((".js", ".ts")):
        yield from script_file(replace(call, program=name, words=after))
    else:
        yield (act := task("test" if name == "t" else name, "script"))
        yield from other_readings(call)
        yield from risky_options(call)
        yield from touched(ToolAct(ActKind.RUN, act.doing), rest, call)
        for stage in (f"pre{name}", name, f"post{name}"):
            if stage in scripts:
                yield from _evident_harm(scripts[stage], call, cwd)


def _scripts(cwd: WorkingDir) -> dict[str, str]:
    try:
        return {name: str(text) for name, text in json.loads(cwd.text_of("package.json") or "")["scripts"].items()}
    except (ValueError, LookupError, TypeError, AttributeError):
        return {}


READERS = {
    "make gmake just task rake rails mvn mvnw gradle gradlew sbt ninja mix composer lein ant poe invoke mage": _targets,
    "turbo nx rebar3": _targets,
    "tox nox": _sessions,
    "npm pnpm yarn bun deno lerna": _package_script,
}
