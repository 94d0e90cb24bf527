"""Logs the files that a piece of Python, JavaScript, Ruby, Perl or PHP plainly deletes or replaces."""

import ast
import re
import shlex
import warnings
from contextlib import suppress

from voice_agent.domain.acts import UNKNOWN
from voice_agent.risk.budget import Unreadable
from voice_agent.risk.calls import Call
from voice_agent.risk.changes.log import ChangeKind
from voice_agent.risk.rulebook import is_listed
from voice_agent.risk.shell.listings import SCRATCH

MAX_SCRIPT_BYTES = 30_000

_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
# A string, to be skipped, or a function's name with up to two literal arguments.
_CALL = re.compile(
    rf"{_STRING}|(?P<name>[A-Za-z_][\w.]*+)(?=\s*+(?:\(|(?<=Sync)\)|[\"'$@<]|for\b|glob\b))"
    rf"(?=\s*\(?\s*(?P<first>{_STRING})\s*(?:,\s*(?P<second>{_STRING})\s*)?(?:[);]|,\s*[{{a-z]|$)|)"
)


def note_script(call: Call) -> None:
    """The file that `call.program` names."""
    cwd = call.cwd
    if cwd.log is None or is_listed(call.program.rpartition("/")[2], "programs.test_files"):
        return
    if not (text := cwd.text_of(call.program, MAX_SCRIPT_BYTES)):
        return
    first_line = text.partition("\n")[0] if text.startswith("#!") else ""
    with cwd.log.within(cwd.paths(call.program)[0]), suppress(Unreadable):
        if call.program.endswith(".py") or "python" in first_line:
            note_python(text, call)
        elif re.search(r"\.(?:[cm]?js|ts|rb|pl|php)$|node|ruby|perl", first_line or call.program[-4:]):
            note_code(text, call)
        elif UNKNOWN not in text:
            call.judge_script(text, cwd, [call.program, *call.words])


def note_code(code: str, call: Call) -> None:
    for found in _CALL.finditer(code):
        if found["name"]:
            texts = [text[1:-1] if text and "$" not in text else UNKNOWN for text in found.group("first", "second")]
            _note_call(found["name"], texts, call, edits="read" in code.lower())


def python_nodes(code: str) -> list[ast.AST] | None:
    """None if it does not parse."""
    with suppress(SyntaxError, ValueError, MemoryError), warnings.catch_warnings(action="ignore"):
        return list(ast.walk(ast.parse(code)))
    return None


def note_python(code: str, call: Call) -> None:
    if not (nodes := python_nodes(code.replace(UNKNOWN, "$"))):
        call.cwd.note_unread()
        return
    scope = _Scope(nodes)
    calls = [(scope.name(node.func), node) for node in nodes if isinstance(node, ast.Call)]
    edits = any(re.search(r"\.(?:read\w*|load|safe_load)$", name) for name, _ in calls)
    for name, node in sorted(calls, key=lambda pair: pair[1].lineno):
        operands = list(node.args)
        if isinstance(node.func, ast.Attribute) and not name.startswith(("os.", "shutil.", "subprocess.")):
            operands.insert(0, node.func.value)  # a method of a path
        texts = [*map(scope.text, operands[:2]), UNKNOWN, UNKNOWN][:2]
        if len(node.args) == 1 and (name.endswith(".rename") or (name.endswith(".replace") and texts[0] != UNKNOWN)):
            name = "os.replace"  # a string's `replace` takes two
        if name == "open" or name.endswith(".open"):
            modes = [texts[1], *(scope.text(each.value) for each in node.keywords if each.arg == "mode")]
            name = "write_text" if any(mode.startswith("w") for mode in modes) else name
        if name == "map" and node.args:
            name, texts = scope.name(node.args[0]), [UNKNOWN, UNKNOWN]
        _note_call(name, texts, call, edits=edits)


def _note_call(name: str, texts: list[str], call: Call, *, edits: bool) -> None:
    """Code that reads and then writes is how agents edit, so its writing destroys nothing."""
    cwd, (first, second) = call.cwd, texts
    name = f".{name}"
    if is_listed(name, "guard.removing"):
        cwd.note(ChangeKind.REMOVE, first)
    elif is_listed(name, "guard.moving"):
        call.running(["mv", "--", first, second])
    elif is_listed(name, "guard.copying"):
        call.running(["cp", "--", first, second])
    elif is_listed(name, "guard.writing") and UNKNOWN not in first:
        cwd.note(ChangeKind.NAME if edits else ChangeKind.OVERWRITE, first)
    elif is_listed(name, "guard.running"):
        cwd.note_unread()
        if first != UNKNOWN:
            call.judge_script(first.replace(UNKNOWN, "${unknown}"), cwd, ())
    elif name.endswith(".chdir"):
        raise Unreadable
    elif UNKNOWN not in first:
        cwd.note(ChangeKind.NAME, first)


class _Scope:
    """The imports of a piece of Python, and the variables that it sets only once."""

    def __init__(self, nodes: list[ast.AST]) -> None:
        self._imports: dict[str, str] = {}
        self._values: dict[str, ast.expr] = {}
        stored = [node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
        stored += [node.arg for node in nodes if isinstance(node, ast.arg)]
        for node in nodes:
            match node:
                case ast.Import(names=names):
                    self._imports |= {each.asname: each.name for each in names if each.asname}
                case ast.ImportFrom(module=module, names=names):
                    self._imports |= {each.asname or each.name: f"{module}.{each.name}" for each in names}
                case (
                    ast.Assign(targets=[ast.Name(id=name)], value=value)
                    | ast.withitem(optional_vars=ast.Name(id=name), context_expr=value)
                ) if stored.count(name) == 1:
                    self._values[name] = value

    def name(self, node: ast.expr) -> str:
        match node:
            case ast.Name(id=name):
                return self._imports.get(name, name)
            case ast.Attribute(value=value, attr=attribute):
                return f"{self.name(value)}.{attribute}"
            case ast.Call(func=ast.Name(id="__import__"), args=[ast.Constant(value=str(module))]):
                return module
        return ""

    def text(self, node: ast.expr) -> str:
        """The path or command line that an expression stands for."""
        match node:
            case ast.Constant(value=str(text)):
                return UNKNOWN if "$" in text else text
            case ast.Name(id=name) if name in self._values:
                return self.text(self._values[name])
            case ast.BinOp(left=left, op=ast.Div(), right=right):
                return f"{self.text(left)}/{self.text(right)}"
            case ast.List(elts=words):
                return shlex.join(map(self.text, words)).replace(f"'{UNKNOWN}'", UNKNOWN)
            case ast.Call(func=function) if re.match(r"tempfile\.(?:mk|Temp)", self.name(function)):
                return SCRATCH
            case ast.Call(func=function, args=parts) if self.name(function).endswith(("Path", "path.join")):
                return "/".join(map(self.text, parts)) or "."
        return UNKNOWN
