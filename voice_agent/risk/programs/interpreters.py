"""Python, Node and their kin. Inline code passes only if every name in it is known to be harmless."""

import ast
import builtins
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath

from voice_agent.domain.acts import UNKNOWN, ActKind, ToolAct, unchecked
from voice_agent.risk.calls import Call
from voice_agent.risk.changes.by_code import note_python, python_nodes
from voice_agent.risk.programs.matching import by_rules
from voice_agent.risk.programs.tasks import script_file, task
from voice_agent.risk.rulebook import entries, is_listed

_JS_STRING = re.compile(r"""'(?:[^'\\\n]|\\n)*'|"(?:[^"\\\n]|\\n)*\"""")
_JS_REQUIRE = re.compile(r"""require\(['"](\.[\w./@-]+\.json)['"]\)""")


def _python(call: Call) -> Iterator[ToolAct]:
    words = list(call.words)
    while words and re.fullmatch(r"-[uBIEsSOq]+|-[WX].*", words[0]):
        del words[: 2 if words[0] in ("-W", "-X") else 1]
    match words:
        case ["-m", module, *rest] if "/" not in module:
            yield from call.running([module, *rest])
        case ["-c", code, *_]:
            yield from _python_code(code, call)
        case [] | ["-", *_] if call.document is not None:
            yield from _python_code(call.document, call)
        case _:
            yield from _file(replace(call, words=words))


def _file(call: Call) -> Iterator[ToolAct]:
    if not call.words or call.words[0].startswith("-"):
        if call.program == "python":
            call.cwd.note_unread()
        yield from by_rules(call)
    elif is_listed(name := PurePath(call.words[0]).name, "programs.framework_scripts"):
        yield from call.running([name if call.cwd.is_inside(call.words[0]) else call.words[0], *call.words[1:]])
    else:
        yield from script_file(replace(call, program=call.words[0], words=call.words[1:]))


def _python_code(code: str, call: Call) -> Iterator[ToolAct]:
    doing, cwd = "run some Python", call.cwd
    if cwd.log:
        note_python(code, call)
        return
    if not (nodes := python_nodes(code)):
        yield unchecked(doing)
        return
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    opened = {each.func: path for each in calls if (path := _opened_to_read(each)) is not None}
    names = {name for node in nodes if node not in opened for name in _python_names(node)}
    modules = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    modules |= {node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)}
    # Importing anything to see that it loads, or to print its version, is as harmless as running the tests.
    if all(isinstance(each.func, ast.Name) and each.func.id == "print" for each in calls) and _only_imports(nodes):
        modules = {module for module in modules if task(module).kind > ActKind.UNKNOWN}
        names = {name for node in nodes if not isinstance(node, ast.ImportFrom) for name in _python_names(node)}
        for name in (node.name for node in nodes if isinstance(node, ast.alias)):
            if re.search("environ|settings|config", name) or is_listed(name, "variables.secret"):
                names.add(name)
    if names & set(entries("python.deleting")):
        yield ToolAct(ActKind.DELETE, "run Python that deletes files")
    elif names <= set(entries("python.names")) and modules <= set(entries("python.modules")):
        yield ToolAct(ActKind.READ, doing)
    else:
        yield unchecked(doing)
    yield from (act for path in opened.values() for act in cwd.reading(path))


def _only_imports(nodes: list[ast.AST]) -> bool:
    """No statement but imports and expressions, and no import that takes a built-in's name."""
    statements = all(
        isinstance(node, ast.Import | ast.ImportFrom | ast.Expr) for node in nodes if isinstance(node, ast.stmt)
    )
    imported = [node.asname or node.name for node in nodes if isinstance(node, ast.alias)]
    rebinding = any(isinstance(node, ast.NamedExpr | ast.comprehension | ast.Lambda) for node in nodes)
    return statements and not rebinding and not any(name in ("print", "*") for name in imported)


def _opened_to_read(call: ast.Call) -> str | None:
    match call:
        case ast.Call(
            func=ast.Name(id="open"),
            args=[ast.Constant(value=str(path))] | [ast.Constant(value=str(path)), ast.Constant(value="r" | "rb")],
        ) if all(keyword.arg in ("encoding", "newline") for keyword in call.keywords):
            return path
        case (
            ast.Call(
                func=ast.Attribute(
                    attr="read_text" | "read_bytes", value=ast.Call(args=[ast.Constant(value=str(path))], keywords=[])
                )
            )
            | ast.Call(func=ast.Attribute(attr="read_csv" | "read_parquet"), args=[ast.Constant(value=str(path))])
        ):
            return path
    return None


def _python_names(node: ast.AST) -> list[str]:
    """Everything through which code can reach outside itself. Its own variables hold only what came from these."""
    match node:
        case ast.Name(id=name) if hasattr(builtins, name) or name.startswith("__"):
            return [name]
        case ast.Attribute(attr=name):
            return [name]
        case ast.ImportFrom(names=aliases):
            return [alias.name for alias in aliases]
        case ast.MatchClass(kwd_attrs=names):
            return names
    return []


def _node(call: Call) -> Iterator[ToolAct]:
    match call.words:
        case ["-e" | "-p" | "--eval" | "--print", code]:
            bare = _JS_STRING.sub("", _JS_REQUIRE.sub("json", code))
            if loaded := re.match(r"\s*const (\w+) *= *json *;", bare):
                bare = re.sub(rf"\b{loaded[1]}\b", "json", bare[loaded.end() :])
            # Keys of a loaded JSON file are data. Nothing else may be called, or reached by a computed name.
            names = re.findall(r"[A-Za-z_$][\w$]*", re.sub(r"\bjson(?:\.\w++(?!\s*\())+", "", bare))
            plain = set(names) <= set(entries("node.names")) and not re.search(rf"[`\\/=]|\[\D|{UNKNOWN}", bare)
            if not set(names).isdisjoint(entries("node.deleting")):
                yield ToolAct(ActKind.DELETE, "run JavaScript that deletes files")
                return
            yield ToolAct(ActKind.READ, "run some JavaScript") if plain else unchecked("run some JavaScript")
            yield from (act for file in _JS_REQUIRE.findall(code) for act in call.cwd.reading(file))
        case _:
            yield from _file(call)


def _ruby(call: Call) -> Iterator[ToolAct]:
    return _file(replace(call, words=[word for word in call.words if word not in ("-Itest", "-Ilib")]))


READERS = {"python": _python, "node": _node, "ruby": _ruby, "php tsx ts-node": _file}
