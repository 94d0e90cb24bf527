"""Rules about the source that import-linter and mypy cannot state."""

import ast
from collections import Counter
from pathlib import Path

import pytest

import voice_agent

PACKAGE = Path(voice_agent.__file__).parent
TREES = {file.relative_to(PACKAGE): ast.parse(file.read_text()) for file in PACKAGE.rglob("*.py")}
CORE = sorted(file for file in TREES if file.parts[0] in ("core", "commands"))
MUTATORS = {"append", "extend", "insert", "pop", "sort", "discard", "update", "setdefault"}
# The queue fills an utterance in, and nothing changes it once it has been handed on.
ALSO_WRITES = {Path("core/input/utterance_queue.py"): Path("core/input/utterance.py")}


def nodes(tree, kind):
    return [node for node in ast.walk(tree) if isinstance(node, kind)]


def is_self(node):
    return isinstance(node, ast.Name) and node.id == "self"


def fields(file):
    """The attributes of the classes that this file defines."""
    declared = [row for each in nodes(TREES[file], ast.ClassDef) for row in each.body if isinstance(row, ast.AnnAssign)]
    return {row.target.id for row in declared} | {each.attr for each in written(TREES[file]) if is_self(each.value)}


def written(tree):
    attributes = nodes(tree, ast.Attribute)
    items = [each.value for each in nodes(tree, ast.Subscript) if not isinstance(each.ctx, ast.Load)]
    mutated = [each.value for each in attributes if each.attr in MUTATORS]
    assigned = [each for each in attributes if not isinstance(each.ctx, ast.Load)]
    return assigned + [each for each in items + mutated if isinstance(each, ast.Attribute)]


def test_no_class_name_is_defined_twice():
    names = Counter(node.name for tree in TREES.values() for node in nodes(tree, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.parametrize("file", CORE, ids=str)
def test_core_state_is_written_only_by_the_module_that_defines_it(file):
    own = fields(file) | fields(ALSO_WRITES.get(file, file))
    assert [ast.unparse(each) for each in written(TREES[file]) if each.attr not in own] == []


@pytest.mark.parametrize("file", CORE, ids=str)
def test_reading_a_property_changes_nothing(file):
    for function in nodes(TREES[file], ast.FunctionDef):
        if "property" in map(ast.unparse, function.decorator_list):
            called = {each.attr for each in nodes(function, ast.Attribute)}
            assert not written(function) and not called & {"wait_until", "emit", "publish", "next_id"}, function.name
