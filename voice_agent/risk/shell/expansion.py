"""Turns the shell's words into a program's arguments: quotes, variables, braces and `~`."""

import codecs
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from voice_agent.domain.acts import UNKNOWN
from voice_agent.risk.budget import Budget, Unreadable

SUBSTITUTIONS = ("command_substitution", "process_substitution")

# Unquoted characters that still have work to do are swapped for control characters, which no command may hold.
_OPEN, _COMMA, _CLOSE, _TILDE, _BREAK = "\1\2\3\4\5"
_ACTIVE = str.maketrans("{,}~", _OPEN + _COMMA + _CLOSE + _TILDE)
_INERT = str.maketrans(_OPEN + _COMMA + _CLOSE + _TILDE + _BREAK, "{,}~ ")
_BRACES = re.compile(f"{_OPEN}([^{_OPEN}{_CLOSE}]*){_CLOSE}")
_ESCAPED = re.compile(r"\\.", re.DOTALL)
_VARIABLE = re.compile(r"\$(\w+|[@*?$#!-])|\$\{(\w+|[@*])(?:(:?-|%%?|##?)([\w./*:-]*))?\}")
# `${!name}`, `${name@P}` and `${name:=value}` look up, run or assign something else.
_INDIRECT = re.compile(r"\$\{(?:[!(]|\w+(?:\[[^]]*\])?(?:@|:?=))")
# Wherever the shell does arithmetic on such text, it runs the subscript.
_LIVE_SUBSCRIPT = re.compile(r"\w\[[^][]{0,200}(?:\$\(|`)")


def source(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def hides_command(text: str) -> bool:
    """For text that the parser took as literal, though the shell would not."""
    return re.search(r"`|\$[(\[]", _ESCAPED.sub("", text)) is not None


@dataclass(frozen=True, slots=True)
class Expander:
    variables: Mapping[str, str]
    substitute: Callable[[Node], str]  # judges the commands in `$(...)`, and returns what they might print
    note_variable: Callable[[str], None]
    budget: Budget
    number: str  # stands for the result of arithmetic, and for each of `{1..9}`

    def arguments(self, nodes: Sequence[Node]) -> list[str]:
        words: list[str] = []
        for index, node in enumerate(nodes):
            if index and nodes[index - 1].end_byte == node.start_byte:
                words[-1] += self._marked(node)
            else:
                words.append(self._marked(node))
        fields = (field for word in words for choice in self._alternatives(word) for field in _fields(choice))
        return [self._finished(field) for field in fields]

    def value(self, node: Node) -> str:
        """As in an assignment, where nothing is split."""
        return self._finished(self._marked(node))

    def _finished(self, word: str) -> str:
        self.budget.spend(1 + len(word) // 100)
        if _LIVE_SUBSCRIPT.search(word):
            raise Unreadable
        return re.sub(f"(?:^|(?<==)){_TILDE}([^/]*)", _home, word).translate(_INERT)

    def _alternatives(self, word: str) -> Iterator[str]:
        pending = [word]
        while pending:
            word = pending.pop()
            self.budget.spend(1 + len(word) // 100)
            if (braces := _BRACES.search(word)) is None:
                yield word
                continue
            if _COMMA in braces[1]:
                choices = braces[1].split(_COMMA)
            else:
                choices = [UNKNOWN if re.fullmatch(r"\w+\.\.[\w.]+", braces[1]) else f"{{{braces[1]}}}"]
            pending += [word[: braces.start()] + choice + word[braces.end() :] for choice in reversed(choices)]

    def _marked(self, node: Node, *, quoted: bool = False) -> str:
        text = source(node)
        match node.type:
            case "word" | "number" | "variable_name" | "$" | "==" | "=~" | "test_operator":
                return _unquoted(text)
            case "raw_string":
                return text[1:-1]
            case "ansi_c_string":
                return _ansi_c(text[2:-1])
            case "string":
                return self.interpolated(node, 1, -1)
            case "concatenation" | "command_name":
                return "".join(map(self._marked, node.children))
            case "brace_expression":
                return self.number
            case "process_substitution":
                self.substitute(node)
                return "/dev/fd/63"
            case "simple_expansion" | "expansion" | "command_substitution" | "arithmetic_expansion":
                value = self._expanded(node)
                return value if quoted and text != "$@" else re.sub(r"\s+", _BREAK, value or " ")
        raise Unreadable

    def interpolated(self, node: Node, start: int = 0, end: int | None = None) -> str:
        """The text of a double-quoted string or a here-document."""
        raw, parts = node.text or b"", []
        for child in node.named_children:
            if not child.type.endswith("_content"):
                # The parser counts the space before an expansion as part of it.
                begins = child.end_byte - len((child.text or b"").lstrip()) - node.start_byte
                parts += [_double_quoted(raw[start:begins]), self._marked(child, quoted=True)]
                start = child.end_byte - node.start_byte
        return "".join([*parts, _double_quoted(raw[start:end])])

    def _expanded(self, node: Node) -> str:
        if node.type == "command_substitution":
            return self.substitute(node)
        text = source(node).strip()
        if _INDIRECT.match(text):
            raise Unreadable
        if (variable := _VARIABLE.fullmatch(text)) is None:
            self.search(node)
            return self.number if node.type == "arithmetic_expansion" else UNKNOWN
        name = variable[1] or variable[2]
        if name not in self.variables:
            self.note_variable(name)
        return _trimmed(self.variables.get(name, UNKNOWN), variable[3], variable[4])

    def search(self, node: Node) -> None:
        """Judge the commands and variables inside an expression whose own value does not matter."""
        for child in node.named_children:
            self.budget.spend()
            if child.type in SUBSTITUTIONS:
                self.substitute(child)
            elif child.type == "variable_name" and node.type.endswith("expansion"):
                self.note_variable(source(child))
            elif _INDIRECT.match(source(child)) or (not child.children and hides_command(source(child))):
                raise Unreadable
            else:
                self.search(child)


def _fields(word: str) -> list[str]:
    return [field for field in word.split(_BREAK) if field] if _BREAK in word else [word]


def _home(tilde: re.Match[str]) -> str:
    folder = os.path.expanduser(f"~{tilde[1]}") if UNKNOWN not in tilde[1] else "~"  # noqa: PTH111
    return UNKNOWN if folder.startswith("~") else folder


def _unquoted(text: str) -> str:
    if hides_command(text) or re.search(r"[\s;&|<>]|\$\w", _ESCAPED.sub("", text)):
        raise Unreadable
    pieces = re.split(r"\\(.)", text, flags=re.DOTALL)
    marked = "".join(piece if index % 2 else piece.translate(_ACTIVE) for index, piece in enumerate(pieces))
    return UNKNOWN if text == "$" else marked


def _double_quoted(raw: bytes) -> str:
    text = raw.decode(errors="replace")
    if hides_command(text):
        raise Unreadable
    return re.sub(r'\\([$`"\\])|\\\n|(\$[\w{])', lambda found: UNKNOWN if found[2] else found[1] or "", text)


def _ansi_c(text: str) -> str:
    if not text.isascii() or re.search(r"\\(?![nt\\'\"]|x[2-7][\da-fA-F]|1[0-7]{2})", text):
        return UNKNOWN
    return codecs.decode(text, "unicode_escape")


def _trimmed(value: str, operator: str | None, operand: str) -> str:
    if operator is None or UNKNOWN in value:
        return value
    if operator.endswith("-"):
        return value or operand
    if "*" in operand:
        return UNKNOWN
    return value.removesuffix(operand) if operator.startswith("%") else value.removeprefix(operand)
