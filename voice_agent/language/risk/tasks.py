"""The project's own scripts and build targets, known by their names and, where it can be read, by their text."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath

from voice_agent.language.risk.acts import UNKNOWN, Act, Kind, Unreadable, unchecked
from voice_agent.language.risk.calls import Call
from voice_agent.language.risk.matching import by_rules, command_words, touched
from voice_agent.language.risk.places import Place
from voice_agent.language.risk.rulebook import command_rules, is_listed, name_words, table
from voice_agent.language.spoken_code import file_words, identifier_words

_WORDING = {Kind.TEST: "run the tests", Kind.LINT: "run the checks", Kind.BUILD: "build the project"}


def task(name: str, noun: str = "task") -> Act:
    """`test:unit` is a test and `build-and-deploy` a deployment. One risky word outweighs the others."""
    words = name_words(name[:200])
    kinds = [
        Kind[kind.upper()] for kind in table("words")["tasks"] if any(is_listed(w, f"tasks.{kind}") for w in words)
    ]
    kind = max(kinds, default=Kind.UNKNOWN)
    doing = f"run the {' '.join(identifier_words(name).split()[:5])} {noun}"
    if kind is Kind.UNKNOWN or UNKNOWN in name:
        return unchecked(doing)
    if kind is Kind.TEST and (level := {"unit", "integration"}.intersection(words)):
        return Act(kind, f"run the {min(level)} tests")
    return Act(kind, _WORDING.get(kind, doing) if len(words) == 1 or kind is Kind.TEST else doing)


def script_file(call: Call) -> Iterator[Act]:
    """Any script could do anything. Only one in the project that is named as a test, check or build passes."""
    if UNKNOWN in call.program:
        yield unchecked("run a command chosen as it runs")
        return
    path = PurePath(call.program)
    act = task(path.stem, "script")
    everyday = act.kind in _WORDING and all(is_listed(word, "programs.script_words") for word in name_words(path.stem))
    is_test_file = is_listed(path.name, "programs.test_files")
    if not call.place.is_inside(call.program) or not (everyday or is_test_file):
        yield act if act.kind > Kind.UNKNOWN else unchecked(f"run the {file_words(path.stem)} script")
        return
    yield Act(Kind.TEST, _WORDING[Kind.TEST]) if is_test_file else act
    yield from _passed_on(call.words)
    yield from touched(Act(Kind.RUN, act.doing), call.arguments.operands, call.arguments, call.place)
    text = call.place.text_of(call.program) or ""
    if path.suffix == ".sh" or text.partition("\n")[0].endswith("sh"):
        yield from _plain_harm(text, call, call.place)


def _passed_on(words: Sequence[str]) -> Iterator[Act]:
    """A script told to `--deploy` is not just a build."""
    for word in words:
        if (word.startswith("--") or word.isalpha()) and (
            act := task(word.partition("=")[0], "step")
        ).kind >= Kind.SEND:
            yield act


def _plain_harm(script: str, call: Call, place: Place) -> list[Act]:
    """What a script certainly does wrong. Its name vouches for what can't be checked, and for clearing old output."""
    try:
        acts = call.judge_script(script, place, ())
    except Unreadable:
        place.budget.spend()
        return []
    return [act for act in acts if act.kind > Kind.CLEAN]


def _targets(call: Call) -> Iterator[Act]:
    arguments = call.arguments
    names = [word for word in arguments.operands if "=" not in word and not word.isdigit()]
    if call.program in ("just", "task", "rake", "mix", "composer", "rails"):
        names = [name for name in names if name == names[0] or not ("/" in name or "." in name)]
    if call.program in ("mvn", "mvnw", "gradle", "gradlew", "sbt") and len(names) > 1:
        names = [name for name in names if name != "clean"]
    if _has_rule(call):
        yield from by_rules(call)
        return
    acts = [task(name) for name in names] or [Act(Kind.BUILD, _WORDING[Kind.BUILD])]
    yield from acts
    yield from touched(Act(Kind.RUN, acts[0].doing), arguments.operands, arguments, call.place)
    for name, equals, _ in (word.partition("=") for word in arguments.operands):
        if equals and is_listed(name, "variables.steering"):
            yield unchecked(f"run {command_words(call)} with {identifier_words(name)} changed")


def _has_rule(call: Call) -> bool:
    arguments = call.arguments
    return any(rule.pattern.rest(arguments) is not None for rule in command_rules().get(call.program, ()))


def _package_script(call: Call) -> Iterator[Act]:
    arguments, place = call.arguments, call.place
    operands = arguments.operands[2:] if arguments.operands[:1] == ["workspace"] else arguments.operands
    explicit = operands[:1] in (["run"], ["run-script"], ["task"])
    if _has_rule(call) or not operands[explicit:]:
        yield from by_rules(call)
        return
    name, *rest = operands[explicit:]
    for folder in arguments.in_role("folder"):
        place = place.moved(folder)
    scripts = _scripts(place)
    after = call.words[call.words.index(name) + 1 :]
    if name not in scripts and call.program != "npm" and (name == "exec" or is_listed(name, "programs.node_tools")):
        yield from call.running(after if name == "exec" else [name, *after], place)
    elif "/" in name or name.endswith((".js", ".ts")):
        yield from script_file(replace(call, program=name, words=after))
    else:
        yield (act := task("test" if name == "t" else name, "script"))
        yield from _passed_on([word for word in after if word.startswith("--")])
        yield from touched(Act(Kind.RUN, act.doing), rest, arguments, call.place)
        for stage in (f"pre{name}", name, f"post{name}"):
            if stage in scripts:
                yield from _plain_harm(scripts[stage], call, place)


def _scripts(place: Place) -> dict[str, str]:
    try:
        return {name: str(text) for name, text in json.loads(place.text_of("package.json") or "")["scripts"].items()}
    except (ValueError, LookupError, TypeError, AttributeError):
        return {}


READERS = {
    "make gmake just task rake rails mvn mvnw gradle gradlew sbt ninja mix composer lein ant poe invoke mage": _targets,
    "npm pnpm yarn bun deno turbo nx lerna": _package_script,
}
