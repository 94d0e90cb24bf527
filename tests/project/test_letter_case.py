"""Undo on a disk that ignores case: a Mac's own, or on Linux a second test run with `ignore_case.c` preloaded."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from voice_agent.domain.failure import Failure

IGNORES_CASE = sys.platform == "darwin" or "ignore_case" in os.environ.get("LD_PRELOAD", "")


async def renames_are_undone(project):
    project.sh("""git config core.ignorecase true; mkdir buttons; echo one > button.js; echo two > buttons/a.js
        git add -A; git commit -qm buttons""")
    assert (project.folder / "BUTTON.JS").exists()
    before = project.files()
    for script in (
        "git mv button.js Button.js",
        "mv button.js x; mv x Button.js; echo more >> Button.js",
        "mv buttons x; mv x Buttons",
    ):
        await project.turn(script)
        after = project.files()
        assert after != before
        await project.undo()
        assert project.files() == before
        await project.snapshots.redo(project.agent)
        assert project.files() == after
        await project.undo()
        project.sh("git reset -q")


async def a_later_file_in_another_case_is_not_overwritten(project):
    await project.turn("rm button.js; echo theirs >> poem.txt")
    project.sh("echo mine > BUTTON.js; echo BUTTON.js >> .git/info/exclude")
    files = project.files()
    with pytest.raises(Failure, match="I changed nothing"):
        await project.undo()
    assert project.files() == files


async def test_a_change_of_case_is_undone(project, tmp_path):
    if IGNORES_CASE:
        await renames_are_undone(project)
        await a_later_file_in_another_case_is_not_overwritten(project)
        return
    library = tmp_path / "ignore_case.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, Path(__file__).with_name("ignore_case.c")], check=True)
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", f"--basetemp={tmp_path}/inner", __file__]
    inner = subprocess.run(command, env=os.environ | {"LD_PRELOAD": str(library)}, capture_output=True, text=True)
    assert inner.returncode == 0, inner.stdout
