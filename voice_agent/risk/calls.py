"""One program about to be run, with its words as the shell would hand them over."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from voice_agent.risk.acts import UNKNOWN, ToolAct
from voice_agent.risk.places import Place
from voice_agent.risk.rulebook import Arguments, parse_arguments

Script = Callable[[str, Place, Sequence[str]], list[ToolAct]]


@dataclass(frozen=True, slots=True)
class Call:
    program: str
    words: Sequence[str]
    place: Place
    judge: Callable[["Call"], Iterable[ToolAct]]
    judge_script: Script  # shell text, where it runs, and its `$0`, `$1` and so on
    document: str | None = None  # a here-document on its standard input
    piped: str = UNKNOWN  # names like those that its standard input lists

    @property
    def arguments(self) -> Arguments:
        return parse_arguments(self.program, self.words)

    def running(self, words: Sequence[str], place: Place | None = None) -> list[ToolAct]:
        """The acts of a command that this one starts."""
        if not words:
            return []
        # Dear enough that a tower of wrappers runs out of budget before it runs out of stack.
        self.place.budget.spend(20 + len(words))
        return list(self.judge(replace(self, program=words[0], words=words[1:], place=place or self.place)))
