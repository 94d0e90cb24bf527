"""Follows a shell command as bash would, without running it, and collects the acts of every program in it.

It keeps track of the folder and the variables. Where a branch may or may not have run, it goes on with both
folders and forgets the variables that differ. Syntax that it does not know, or that tree-sitter and bash are known to
read differently, is `Unreadable`.
"""

import os
import re
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, product
from pathlib import Path

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from voice_agent.domain.acts import ANY_NAME, UNKNOWN, ActKind, ToolAct, unchecked
from voice_agent.risk.budget import Unreadable
from voice_agent.risk.calls import Call
from voice_agent.risk.changes.log import ChangeKind
from voice_agent.risk.paths import WorkingDir
from voice_agent.risk.programs.dispatch import judge
from voice_agent.risk.programs.wrappers import SHOWING_ENVIRONMENT, setting_variable, using_variable
from voice_agent.risk.rulebook import is_listed
from voice_agent.risk.shell.expansion import Expander, source
from voice_agent.risk.shell.listings import printed_by

MAX_COMMAND_CHARS = 100_000
MAX_DEPTH = 60
MAX_OPERATORS = 4_000  # tree-sitter's error recovery is slow on long runs of them

_BASH = Language(tree_sitter_bash.language())
# Control and direction characters, and a word split over two lines, make a command read differently from how it runs.
_DISGUISE = re.compile("[\0-\x08\x0b-\x1f\x7f\u202a-\u202e\u2066-\u2069\ud800-\udfff]|[^\\s\\\\]\\\\\n\\S")
_BRANCHING = re.compile(r"\|\||\b(?:then|do|esac)\b")
_SEQUENCES = ("program", "compound_statement", "do_group", "negated_command", "variable_assignments")
_BRANCHES = ("if_statement", "elif_clause", "else_clause", "case_statement", "case_item")
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_Watcher = Callable[
    [str, list[str], WorkingDir, list[ToolAct]], None
]  # a command as written, its words, folder and acts


def judge_script(
    script: str, cwd: WorkingDir, parameters: Sequence[str] = (), watch: _Watcher = lambda *_: None
) -> list[ToolAct]:
    """`watch` is given each of the script's own commands, and each file that it redirects to as `[">", file]`."""
    if len(script) > MAX_COMMAND_CHARS or _DISGUISE.search(script):
        raise Unreadable
    if sum(map(script.count, "|&(`")) > MAX_OPERATORS:
        raise Unreadable
    cwd.budget.spend(50 + len(script) // 100)
    text = script.encode()
    root = Parser(_BASH).parse(text).root_node
    if root.has_error:
        raise Unreadable
    variables = {"HOME": str(Path.home()), "USER": Path.home().name, "?": "0", "$": "1", "RANDOM": "1"}
    if cwd.log:
        variables["TMPDIR"] = tempfile.gettempdir()
        cwd.log.branches |= bool(_BRANCHING.search(script) or ("&&" in script and re.search("[;\n]", script)))
    variables |= {str(index): value for index, value in enumerate(parameters)}
    variables |= dict.fromkeys("@*", " ".join(parameters[1:])) if parameters else {}
    walk = _Walk(text, cwd, watch)
    walk.statement(root, _State([cwd], variables))
    return walk.acts


@dataclass(slots=True)
class _State:
    cwds: list[WorkingDir]
    variables: dict[str, str]
    piped: str = UNKNOWN  # what standard input lists
    printed: str = UNKNOWN  # what the last command listed

    def copy(self) -> "_State":
        return replace(self, cwds=list(self.cwds), variables=dict(self.variables))

    def allow_for(self, other: "_State") -> None:
        self.cwds = list(dict.fromkeys([*self.cwds, *other.cwds]))
        for name in self.variables.keys() | other.variables.keys():
            if self.variables.get(name) != other.variables.get(name):
                self.variables[name] = UNKNOWN


@dataclass(slots=True)
class _Redirection:
    words: list[Node] = field(default_factory=list)  # arguments that came after a redirect
    document: str | None = None
    replaced: list[str] = field(default_factory=list)  # files that the output overwrites


class _Walk:
    def __init__(self, text: bytes, cwd: WorkingDir, watch: _Watcher) -> None:
        self.acts: list[ToolAct] = []
        self._text, self._watch = text, watch
        self._budget = cwd.budget
        self._depth = 0

    def statement(self, node: Node, state: _State, redirects: Sequence[Node] = ()) -> None:
        self._budget.spend(4 + len(state.variables) // 10)
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise Unreadable
        match node.type:
            case "command":
                self._command(node, state, redirects)
            case "redirected_statement":
                self._redirected(node, state, redirects)
            case "list":
                self._list(node, state, redirects)
            case "pipeline":
                self._pipeline(node, state, redirects)
            case _:
                if self._redirect(redirects, state).words:
                    raise Unreadable
                self._compound(node, state)
                state.printed = UNKNOWN
        self._depth -= 1

    def _compound(self, node: Node, state: _State) -> None:
        match node.type:
            case "comment":
                if not re.search(rb"(?:^|(?<!\\)[\s;])\Z", self._text[max(0, node.start_byte - 2) : node.start_byte]):
                    raise Unreadable
            case "test_command":
                self._expander(state).search(node)
                self._check_one_line(node)
            case "compound_statement" if source(node).startswith("(("):
                self._expander(state).search(node)
            case "subshell":
                self._sequence(node, state.copy())
            case "variable_assignment":
                self._assign(node, state)
            case "declaration_command" | "unset_command":
                self._declare(node, state)
            case "for_statement":
                self._for(node, state)
            case "function_definition":
                # It could be called from any folder, with any arguments, and under the name of any program.
                self.acts.append(unchecked("define a shell function"))
                self._maybe(node.named_children[1:], _State([state.cwds[0].moved(UNKNOWN)], {}))
            case "while_statement":
                # The second round sees what the first one changed.
                for _ in range(2):
                    self._maybe(node.named_children, state)
            case kind if kind in _BRANCHES:
                self._branches(node, state)
            case kind if kind in _SEQUENCES:
                self._sequence(node, state)
            case _:
                raise Unreadable

    def _sequence(self, node: Node, state: _State) -> None:
        for child in node.named_children:
            if child.next_sibling is not None and child.next_sibling.type == "&":
                self.statement(child, state.copy())
            else:
                self.statement(child, state)

    def _maybe(self, nodes: Sequence[Node], state: _State) -> None:
        branch = state.copy()
        for node in nodes:
            self.statement(node, branch)
            state.allow_for(branch)

    def _branches(self, node: Node, state: _State) -> None:
        values = node.children_by_field_name("value")
        for value in values:
            if value.type != "extglob_pattern" or re.search(r"[$`]", source(value)):
                self._expander(state).value(value)
        for child in node.named_children:
            if child not in values:
                self._maybe([child], state)

    def _for(self, node: Node, state: _State) -> None:
        name = source(node.children_by_field_name("variable")[0])
        for value in self._expander(state).arguments(node.children_by_field_name("value")) or [UNKNOWN]:
            self._set(name, value, state)
            self._maybe(node.children_by_field_name("body"), state)
        state.variables[name] = UNKNOWN

    def _list(self, node: Node, state: _State, redirects: Sequence[Node]) -> None:
        parts: list[Node] = []
        while node.type == "list":
            parts += reversed(node.children[1:])
            node = node.children[0]
        before = state.copy()
        self.statement(node, state)
        stopped_early = state.copy()
        for part in reversed(parts):
            if part.type == "||":
                state.allow_for(stopped_early)
                state.cwds = list(dict.fromkeys([*state.cwds, *before.cwds]))
            elif part.is_named:
                self.statement(part, state, redirects if part == parts[0] else ())
                stopped_early.allow_for(state)
        state.allow_for(stopped_early)
        state.printed = UNKNOWN

    def _pipeline(self, node: Node, state: _State, redirects: Sequence[Node]) -> None:
        stages, piped = node.named_children, state.piped
        for stage in stages:
            inner = replace(state.copy(), piped=piped)
            self.statement(stage, inner, redirects if stage == stages[-1] else ())
            piped = inner.printed
        # zsh runs the last stage in the shell itself.
        state.allow_for(inner)
        state.printed = piped

    def _redirected(self, node: Node, state: _State, outer: Sequence[Node]) -> None:
        """tree-sitter hangs the redirects of `a && b > f` on the whole list, so they are handed down to `b`."""
        body = node.child_by_field_name("body")
        redirects = [*(child for child in node.named_children if child != body), *outer]
        self._check_one_line(node, since=body)
        if body is None:
            self._empty(self._redirect(redirects, state).replaced, state)
        else:
            self.statement(body, state, redirects)
        # It also puts the rest of a here-document's line inside the redirect.
        for redirect in redirects:
            if redirect.type == "heredoc_redirect":
                rest = [child for child in redirect.named_children if child.type == "pipeline"]
                self._maybe([*rest, *redirect.children_by_field_name("right")], state)

    def _redirect(self, redirects: Sequence[Node], state: _State) -> _Redirection:
        result, pending = _Redirection(), list(redirects)
        for node in pending:
            if node.type == "file_redirect":
                self._redirect_file(node, state, result)
            elif node.type == "herestring_redirect":
                result.document = self._expander(state).value(node.named_children[-1])
            elif node.type == "heredoc_redirect":
                result.document = self._document(node, state)
                result.words += node.children_by_field_name("argument")
                pending += node.children_by_field_name("redirect")
            else:
                raise Unreadable
        if result.document is not None:
            state.piped = UNKNOWN
        return result

    def _redirect_file(self, node: Node, state: _State, result: _Redirection) -> None:
        self._check_one_line(node)
        operator = next(child.type for child in node.children if not child.is_named)
        destinations = node.children_by_field_name("destination")
        if operator.endswith("-"):
            result.words += destinations
            return
        forced = operator != "<" and self._text[destinations[0].start_byte - 1 :].startswith((b">!", b"&!"))
        if forced and source(destinations[0]) == "!" and destinations[1:]:
            destinations, forced = destinations[1:], False  # zsh's `>! file`
        if len(destinations) > 1 and destinations[0].end_byte == destinations[1].start_byte:
            raise Unreadable
        result.words += destinations[1:]
        if operator == "<" and destinations[0].type == "process_substitution":
            state.piped, result.document = self._substitute(destinations[0], state), None
            return
        for word in self._expander(state).arguments(destinations[:1]):
            target = os.path.expanduser(word[1:]) if forced else word  # noqa: PTH111
            if operator.endswith("&") and target.isdigit():
                continue
            if "<" not in operator:
                self._watch(source(node), [">", target], state.cwds[0], [])
            for cwd in state.cwds:
                self.acts += cwd.reading(target) if operator == "<" else cwd.writing(target)
                cwd.note(ChangeKind.NAME if "<" in operator or ">>" in operator else ChangeKind.OVERWRITE, target)
            if operator == "<":
                state.piped, result.document = UNKNOWN, cwd.text_of(target) if cwd.log else None
            elif operator in (">", ">|") and not node.child_by_field_name("descriptor"):
                result.replaced.append(target)

    def _document(self, node: Node, state: _State) -> str:
        parts = {child.type: child for child in node.children}
        start, body, end = parts["heredoc_start"], parts["heredoc_body"], parts["heredoc_end"]
        delimiter = re.fullmatch(r"""(['"]?)\\?([\w.-]+)\1""", source(start))
        # bash ends the document at the first line that is exactly the delimiter. tree-sitter is less strict.
        lines = self._text[start.end_byte : end.end_byte + 1].decode(errors="replace").removesuffix("\n").split("\n")
        lines = [line.lstrip("\t") if "<<-" in parts else line for line in lines[1:]]
        if delimiter is None or delimiter[2] not in lines or lines.index(delimiter[2]) != len(lines) - 1:
            raise Unreadable
        if delimiter[0] != delimiter[2]:
            return "\n".join(lines[:-1])
        if source(body).split() != "\n".join(lines[:-1]).split():
            raise Unreadable
        return self._expander(state).interpolated(body)

    def _command(self, node: Node, state: _State, redirects: Sequence[Node]) -> None:
        self._check_one_line(node)
        piped = state.piped
        redirection = self._redirect([*(n for n in node.children if n.type in _REDIRECTS), *redirects], state)
        nodes = [child for child in node.children if child.type not in (*_REDIRECTS, "variable_assignment")]
        words = self._expander(state).arguments([*nodes, *redirection.words])
        for child in node.children:
            if child.type == "variable_assignment" and not (words[:1] == ["read"] and source(child).startswith("IFS=")):
                self._assign(child, state.copy())
        if _prints_nothing(words):
            self._empty(redirection.replaced, state)
        elif redirection.document is None:
            self._overwrite(redirection.replaced, words, state)
        elif words == ["cat"] and (log := state.cwds[0].log):
            files = (path for file in redirection.replaced for path in state.cwds[0].paths(file))
            log.texts |= dict.fromkeys(files, redirection.document)
        state.printed = UNKNOWN
        if words and not self._change_state(words, state):
            for cwd in state.cwds:
                call = Call(words[0], words[1:], cwd, judge, judge_script, redirection.document, state.piped)
                self.acts += (acts := list(judge(call)))
                if cwd is state.cwds[0]:
                    self._watch(source(node), words, cwd, acts)
                state.printed = printed_by(call) if len(state.cwds) == 1 else UNKNOWN
        state.piped = piped

    def _empty(self, files: list[str], state: _State) -> None:
        for file in files:
            if not is_listed(file, "files.streams"):
                self.acts.append(ToolAct(ActKind.DELETE, f"empty {state.cwds[0].name(file)}"))

    def _overwrite(self, files: list[str], words: list[str], state: _State) -> None:
        """A here-document is how agents write a file. A command's output landing on code or on its own input is not."""
        for file, cwd in product(files, state.cwds):
            self.acts += cwd.overwriting(file)
            if os.path.normpath(file) in map(os.path.normpath, words[1:]):
                self.acts.append(ToolAct(ActKind.DELETE, f"overwrite {cwd.name(file)}", file=file))

    def _change_state(self, words: list[str], state: _State) -> bool:
        """Carry out a built-in that changes the shell itself, if this is one."""
        operands = [word for word in words[1:] if word == "-" or not word.startswith("-")]
        if words[0] == "read":
            for name in filter(str.isidentifier, operands):
                self._set(name, state.piped if operands[-1:] == [name] == operands[:1] else UNKNOWN, state)
        elif words[0] in ("cd", "pushd", "popd"):
            if words[0] == "cd" and not operands:
                operands = [state.variables["HOME"]]
            target = operands[0] if len(operands) == 1 and operands[0][:1] not in ("-", "+") else UNKNOWN
            if operands == ["-"] or words == ["popd"]:
                target = state.variables.pop("OLDPWD" if operands else "DIRSTACK", UNKNOWN)
            previous = str(state.cwds[0].folder or UNKNOWN) if len(state.cwds) == 1 else UNKNOWN
            state.variables |= dict.fromkeys(("OLDPWD", "DIRSTACK") if words[0] == "pushd" else ("OLDPWD",), previous)
            state.cwds = list(dict.fromkeys(new for cwd in state.cwds for new in _after_cd(cwd, target)))
        else:
            return False
        return True

    def _declare(self, node: Node, state: _State) -> None:
        self._check_one_line(node)
        if all(source(child).startswith("-") for child in node.named_children):
            self.acts.append(SHOWING_ENVIRONMENT)
        for child in node.named_children:
            if child.type == "variable_assignment":
                self._assign(child, state)
            elif child.type != "variable_name":
                raise Unreadable
            elif node.type == "unset_command":
                self._set(source(child), "", state)

    def _assign(self, node: Node, state: _State) -> None:
        name, value = node.children[0], node.child_by_field_name("value")
        if name.type != "variable_name":
            raise Unreadable
        if value is not None and value.type == "array":
            self._expander(state).search(value)
            text = UNKNOWN
        else:
            text = self._expander(state).value(value) if value else ""
        self._set(source(name), UNKNOWN if node.children[1].type == "+=" else text, state)

    def _set(self, name: str, value: str, state: _State) -> None:
        state.variables[name] = value
        for cwd in state.cwds:
            self.acts += setting_variable(name, value, cwd)

    def _expander(self, state: _State) -> Expander:
        folder = state.cwds[0].folder if len(state.cwds) == 1 else None
        return Expander(
            {"PWD": str(folder or UNKNOWN), "PATH": "/usr/bin", **state.variables},
            lambda node: self._substitute(node, state),
            lambda name: self.acts.extend(using_variable(name)),
            self._budget,
            ANY_NAME if state.cwds[0].log else "1",
        )

    def _substitute(self, node: Node, state: _State) -> str:
        # Between backticks, a backslash can hide another pair.
        if source(node).lstrip().startswith("`") and "\\" in source(node):
            raise Unreadable
        inner = state.copy()
        self._sequence(node, inner)
        return inner.printed if node.named_child_count == 1 else UNKNOWN

    def _check_one_line(self, node: Node, since: Node | None = None) -> None:
        """tree-sitter sometimes reads the next line as more arguments, and skips an escaped space."""
        for left, right in pairwise(node.children):
            gap = self._text[left.end_byte : right.start_byte].replace(b"\\\n", b"")
            if gap.strip(b" \t") and left != since:
                raise Unreadable


def _after_cd(cwd: WorkingDir, target: str) -> list[WorkingDir]:
    """A `cd` to a folder that is not there fails, and the rest runs where it was."""
    moved = cwd.moved(target)
    cwds = [moved, cwd] if cwd.is_folder(".") and not moved.is_folder(".") else [moved]
    # `cd link/..` comes back to where the link is, not to the parent of its target.
    return [*cwds, cwd.moved(os.path.normpath(target))] if ".." in target else cwds


def _prints_nothing(words: list[str]) -> bool:
    if words[:1] in (["echo"], ["printf"]):
        return all(word in ("", "-n") for word in words[1:])
    return words in ([], [":"], ["true"], ["false"], ["cat", "/dev/null"])
