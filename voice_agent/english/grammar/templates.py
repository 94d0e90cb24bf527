"""The notation that phrases are written in, and its matcher.

    (send|submit) [it|that]    one of these; one of these or nothing. A new line also separates alternatives
    <please>                   the rule of that name
    {agent}                    the same, and remember which words it took
    _                          any word
    no+                        once or more

Alternatives are indexed by their first word, so a match looks at few of them, however many there are.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from voice_agent.english.grammar.wording import plain_words

ANY = "_"
Slots = tuple[tuple[str, int, int], ...]  # name, first word, end
Reach = list[tuple[int, Slots]]  # each place where a match can end, with what it captured

_TOKEN = re.compile(r"[()\[\]|+\n]|<\w+>|\{\w+\}|[^\s()\[\]|+<{]+")


class FixedWord:
    optional = False

    def __init__(self, word: str) -> None:
        self.word = word
        self.openers = frozenset([word])

    def reach(self, words: Sequence[str], at: int) -> Reach:
        return [(at + 1, ())] if at < len(words) and self.word in (ANY, words[at]) else []


class Row:
    def __init__(self, parts: list["Template"]) -> None:
        self.parts = parts
        self.optional: bool = all(part.optional for part in parts)
        needed = next((index for index, part in enumerate(parts) if not part.optional), len(parts))
        self.openers: frozenset[str] = frozenset().union(*(part.openers for part in parts[: needed + 1]))

    def reach(self, words: Sequence[str], at: int) -> Reach:
        reached: Reach = [(at, ())]
        for part in self.parts:
            reached = [(end, slots + more) for start, slots in reached for end, more in part.reach(words, start)]
            if len(reached) > 1:
                reached = list(dict.fromkeys(reached))
            elif not reached:
                break
        return reached


class Either:
    def __init__(self, options: list["Template"]) -> None:
        self.options = options
        self.optional: bool = any(option.optional for option in options)
        self.openers: frozenset[str] = frozenset().union(*(option.openers for option in options))

    @cached_property
    def _by_opener(self) -> dict[str, list["Template"]]:
        index = defaultdict(list)
        for option in self.options:
            for opener in [ANY] if option.optional else option.openers:
                index[opener].append(option)
        return dict(index)

    def reach(self, words: Sequence[str], at: int) -> Reach:
        options = self._by_opener.get(ANY, [])
        if at < len(words):
            options = self._by_opener.get(words[at], []) + options
        reached = [found for option in options for found in option.reach(words, at)]
        return list(dict.fromkeys(reached)) if len(reached) > 1 else reached


class Repeated:
    """Its part may not hold a slot."""

    def __init__(self, part: "Template") -> None:
        self.part = part
        self.optional: bool = part.optional
        self.openers: frozenset[str] = part.openers

    def reach(self, words: Sequence[str], at: int) -> Reach:
        ends: set[int] = set()
        fresh = {at}
        while fresh:
            fresh = {end for start in fresh for end, _ in self.part.reach(words, start)} - ends
            ends |= fresh
        return [(end, ()) for end in sorted(ends)]


class Slot:
    def __init__(self, name: str, part: "Template") -> None:
        self.name = name
        self.part = part
        self.optional: bool = part.optional
        self.openers: frozenset[str] = part.openers

    def reach(self, words: Sequence[str], at: int) -> Reach:
        return [(end, ((self.name, at, end),)) for end, _ in self.part.reach(words, at)]


Template = FixedWord | Row | Either | Repeated | Slot


def fits(template: Template, words: Sequence[str]) -> bool:
    return any(end == len(words) for end, _ in template.reach(words, 0))


class Grammar:
    """Turns notation into templates, each only once and only when first needed."""

    def __init__(self, rules: Mapping[str, str]) -> None:
        self._rules = rules
        self._parsed: dict[str, Template] = {}

    def __getitem__(self, notation: str) -> Template:
        if notation not in self._parsed:
            self._parsed[notation] = self._either(iter(_TOKEN.findall(notation)), closer=None)
        return self._parsed[notation]

    def _either(self, tokens: Iterator[str], closer: str | None) -> Template:
        rows: list[list[Template]] = [[]]
        while (token := next(tokens, None)) != closer:
            if token is None or token in ")]":
                raise ValueError(f"A template has {token!r} where {closer!r} belongs.")
            if token in "|\n":
                rows.append([])
            elif token == "+":
                rows[-1].append(Repeated(rows[-1].pop()))
            else:
                rows[-1].append(self._part(token, tokens))
        options = [_in_a_row(row) for row in rows if row] + ([Row([])] if closer == "]" else [])
        return options[0] if len(options) == 1 else Either(options)

    def _part(self, token: str, tokens: Iterator[str]) -> Template:
        match token[0]:
            case "(":
                return self._either(tokens, ")")
            case "[":
                return self._either(tokens, "]")
            case "<":
                return self[self._rules[token[1:-1]]]
            case "{":
                return Slot(token[1:-1], self[self._rules[token[1:-1]]])
        if token not in self._parsed:
            self._parsed[token] = _in_a_row([FixedWord(word) for word in plain_words(token)])
        return self._parsed[token]


def _in_a_row(parts: list[Template]) -> Template:
    return parts[0] if len(parts) == 1 else Row(parts)
