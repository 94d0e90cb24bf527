"""Loads the rules, and matches their patterns against a command's words. `docs/risk.md` explains the notation."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase, translate
from functools import cache
from pathlib import Path
from typing import Any

from voice_agent.domain.acts import UNKNOWN, ActKind

RULES = Path(__file__).with_name("rules")
COMMAND_FILES = ("system", "git", "toolchains", "services")


@cache
def table(name: str) -> dict[str, Any]:
    return tomllib.loads((RULES / f"{name}.toml").read_text(encoding="utf-8"))


def is_listed(word: str, list_name: str) -> bool:
    """Whether `word` fits an entry of that list in `words.toml`."""
    return _word_list(list_name).match(word) is not None


def entries(list_name: str) -> list[str]:
    section, name = list_name.split(".")
    return str(table("words")[section][name]).split()


@cache
def _word_list(list_name: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, entries(list_name))), re.IGNORECASE)


def name_words(name: str) -> list[str]:
    """The words of `testDebugUnitTest`, `build:prod` or `create_issue`."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+(?:\d+[a-z]*)?|[A-Z]+(?![a-z])", name)]


@dataclass(frozen=True, slots=True)
class CommandOption:
    name: str
    value: str | None = None
    role: str = ""  # a section of `options.toml`

    def is_one_of(self, *names: str) -> bool:
        """Git and the GNU tools take any abbreviation of a long option, unless it is an option itself."""
        abbreviated = self.name.startswith("--") and self.name not in ("--", "--prune")
        return any(fnmatchcase(self.name, name) or (abbreviated and name.startswith(self.name)) for name in names)


@dataclass(slots=True)
class Arguments:
    operands: list[str] = field(default_factory=list)
    options: list[CommandOption] = field(default_factory=list)

    def has(self, *names: str) -> bool:
        return any(option.is_one_of(*names) for option in self.options)

    def values(self, *names: str) -> list[str]:
        return [option.value for option in self.options if option.name in names and option.value is not None]

    def in_role(self, role: str) -> list[str]:
        return [option.value for option in self.options if option.role == role and option.value is not None]


def parse_arguments(program: str, words: Sequence[str]) -> Arguments:
    rough = Arguments([word for word in words if not word.startswith("-")])
    roles = {
        name: role
        for pattern, role, names in (*_option_roles()["*"], *_option_roles().get(program, ()))
        if pattern.rest(rough) is not None
        for name in names
    }
    arguments, remaining = Arguments(), iter(words)
    for word in remaining:
        if word == "--":
            arguments.options.append(CommandOption(word))
            arguments.operands.extend(remaining)
        elif word.startswith("-") and word != "-":
            arguments.options.extend(_options(word, remaining, roles, not is_listed(program, "programs.one_dash")))
        else:
            arguments.operands.append(word)
    return arguments


def _options(word: str, remaining: Iterator[str], roles: Mapping[str, str], bundles: bool) -> Iterator[CommandOption]:
    name, equals, value = word.partition("=")
    if name in roles:
        yield CommandOption(name, value if equals else next(remaining, None), roles[name])
    elif word.startswith("--") or not bundles:
        yield CommandOption(name, value if equals else None)
    else:
        # `-rf` may be two switches and `-run` one, so it is recorded both ways.
        if len(name) > 2 or equals:
            yield CommandOption(name, value if equals else None, "whole")
        for index, letter in enumerate(name[1:40], start=2):
            if f"-{letter}" in roles:
                yield CommandOption(f"-{letter}", word[index:] or next(remaining, None), roles[f"-{letter}"])
                return
            yield CommandOption(f"-{letter}")


@dataclass(frozen=True, slots=True)
class Pattern:
    words: tuple[str, ...]
    required: tuple[str, ...]
    forbidden: tuple[str, ...]

    @property
    def detail(self) -> int:
        return len(self.words) + len(self.required)

    def rest(self, arguments: Arguments, *, at_worst: bool = False) -> list[str] | None:
        """The operands after those that the pattern names, or None if it does not fit.

        With `at_worst`, a word that is not known yet fits anything.
        """
        rest = _after(self.words, arguments.operands, at_worst)
        if rest is None or any(_is_in_force(names, arguments) for names in self.forbidden):
            return None
        if at_worst and any(word.startswith(UNKNOWN) for word in rest):
            return rest
        return rest if all(_is_given(names, arguments) for names in self.required) else None


def _after(words: Sequence[str], operands: list[str], at_worst: bool) -> list[str] | None:
    position, skipping = 0, False
    for word in words:
        if word == "$":
            return [] if position == len(operands) else None
        if word == "...":
            skipping = True
            continue
        candidates = range(position, len(operands) if skipping else min(position + 1, len(operands)))
        fitting = (at for at in candidates if _fits(operands[at], word) or (at_worst and UNKNOWN in operands[at]))
        if (found := next(fitting, None)) is None:
            return None
        position, skipping = found + 1, False
    return operands[position:]


def _fits(word: str, alternatives: str) -> bool:
    return any(
        fnmatchcase(word, choice) if "*" in choice or "[" in choice else word == choice
        for choice in alternatives.split("|")
    )


def _is_given(alternatives: str, arguments: Arguments) -> bool:
    return any(
        option.is_one_of(name) and (not value or fnmatchcase(option.value or "", value))
        for name, _, value in (choice.partition("=") for choice in alternatives.split("|"))
        for option in arguments.options
    )


def _is_in_force(alternatives: str, arguments: Arguments) -> bool:
    """Stricter than `_is_given`, because it excuses: `--dry-run=none` and `--no-dry-run` are no dry runs."""
    names = alternatives.split("|")
    given = [option for option in arguments.options if option.name in names]
    undone = any(option.name.replace("--no-", "--", 1) in names for option in arguments.options if option not in given)
    return bool(given) and not undone and all(option.value not in ("false", "none", "0") for option in given)


@dataclass(frozen=True, slots=True)
class Rule:
    pattern: Pattern
    section: str
    key: str

    @property
    def kind(self) -> ActKind:
        return ActKind[self.section.upper()]


def _patterns(text: str) -> list[tuple[str, Pattern]]:
    """Each program that the patterns in `text` name, with what must follow it."""
    found = []
    for line in filter(str.strip, re.split(r"[,\n]", text)):
        programs, *tokens = line.split()
        pattern = Pattern(
            words=tuple(token for token in tokens if token[0] not in "-!"),
            required=tuple(token for token in tokens if token[0] == "-"),
            forbidden=tuple(token[1:] for token in tokens if token[0] == "!"),
        )
        found += [(program, pattern) for program in programs.split("|")]
    return found


@cache
def rules_in(files: tuple[str, ...]) -> Mapping[str, list[Rule]]:
    """By program, in the order written."""
    rules = defaultdict(list)
    for section, keys in (item for file in files for item in table(file).items()):
        for key, text in keys.items():
            for program, pattern in _patterns(text):
                rules[program].append(Rule(pattern, section, key))
    return dict(rules)


@cache
def _option_roles() -> Mapping[str, list[tuple[Pattern, str, list[str]]]]:
    roles = defaultdict(list)
    for role, commands in table("options").items():
        for text, names in commands.items():
            for program, pattern in _patterns(text):
                roles[program].append((pattern, role, names.split()))
    return dict(roles)
