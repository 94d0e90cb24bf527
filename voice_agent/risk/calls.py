"""One program about to be run, with its words as the shell would hand them over."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from voice_agent.domain.acts import UNKNOWN, ToolAct
from voice_agent.risk.paths import WorkingDir
from voice_agent.risk.rulebook import COMMAND_FILES, Arguments, Rule, parse_arguments, rules_in


@dataclass(frozen=True)
class Call:
    program: str
    words: Sequence[str]
    cwd: WorkingDir
    judge: Callable[["Call"], Iterable[ToolAct]]
    judge_script: Callable[[str, WorkingDir, Sequence[str]], list[ToolAct]]  # shell text, where it runs, `$0`, `$1`...
    document: str | None = None  # a here-document on its standard input
    piped: str = UNKNOWN  # names like those that its standard input lists

    @cached_property
    def arguments(self) -> Arguments:
        return parse_arguments(self.program, self.words)

    def fitting(self, files: tuple[str, ...] = COMMAND_FILES) -> list[tuple[Rule, list[str]]]:
        """The rules that fit, each with the operands after those that its pattern names."""
        rules = rules_in(files).get(self.program, ())
        return [(rule, rest) for rule in rules if (rest := rule.pattern.rest(self.arguments)) is not None]

    def running(self, words: Sequence[str], cwd: WorkingDir | None = None) -> list[ToolAct]:
        """The acts of a command that this one starts."""
        if not words:
            return []
        # Costly, so that deeply nested wrappers run out of budget before they run out of stack.
        self.cwd.budget.spend(20 + len(words))
        return list(self.judge(replace(self, program=words[0], words=words[1:], cwd=cwd or self.cwd)))
