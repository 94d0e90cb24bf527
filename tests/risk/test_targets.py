"""Undo takes a change for the agent's only if a command named the file."""

import pytest

from voice_agent.risk.changes.targets import targets


@pytest.mark.parametrize(
    ("command", "written", "removed"),
    [
        ("cd src && mv a.py b.py", ["src/b.py", "src/b.py/*"], ["src/a.py", "src/a.py/*"]),
        ("cd ../../lib && rm a", [], ["../../lib/a", "../../lib/a/*"]),
        ("pytest a.py > out.txt", ["out.txt"], []),
        ("for d in logs; do rm -r $d; done", [], ["logs", "logs/*"]),
        ('for f in *; do [ -s "$f" ] || rm "$f"; done', [], []),
        ('cd "$SOMEWHERE" && rm -r "$WHAT" *', [], []),
        ("mkdir src; find . -name '*.tmp' -delete", [], []),
        ("rm a; for ((;;)); do rm b; done", [], ["a", "a/*"]),
        ("rm 'a", [], []),
    ],
)
def test_only_what_a_command_names_is_a_target(command, written, removed):
    assert targets(command) == (written, removed)


def test_an_install_writes_the_manifests():
    assert "package.json" in targets("npm install left-pad")[0]
