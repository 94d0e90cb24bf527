"""The person works beside a real agent, and asks a real listener to undo its turn."""

import subprocess

import pytest

from tests.support.running import RunningListener
from tests.support.sandbox import Sandbox
from tests.support.waiting import until

BUILD = "touch ../building; while [ ! -e ../saved ]; do sleep 0.1; done; rm -r data\n"


@pytest.mark.parametrize("kind", ["claude_code", "codex"])
def test_what_the_person_does_during_a_request_and_a_build_is_named_and_left(kind):
    with Sandbox(kind) as sandbox:
        sandbox.configure(agent={"claude_code_mode": "manual", "codex_mode": "read_only"}, tts={"rate": 2.5})
        sandbox.configure(stt={"accurate_model": ""}, llm={"decisions": "none"})
        project = sandbox.project
        subprocess.run(["git", "init", "-q"], cwd=project, check=True)
        (project / "data").mkdir()
        before = {"build.sh": BUILD, ".gitignore": "data/\n", "saved.txt": "old", "deleted.txt": "unwanted"}
        for name, text in (before | {"data/orders.csv": "1"}).items():
            (project / name).write_text(text)

        def files():
            return {path.name: path.read_text() for path in project.iterdir() if path.is_file()}

        sandbox.vybespk("start")
        with RunningListener(sandbox) as listener:
            mark = listener.mark()
            sandbox.vybespk("send", "MOCK_BASH sh build.sh; echo theirs > theirs.txt")
            listener.wait_for("asking", mark)
            (project / "deleted.txt").unlink()
            listener.tell("yes, I'm sure")
            until((project.parent / "building").exists)
            (project / "saved.txt").write_text("mine")
            (project / "created.txt").write_text("also mine")
            mine = files()
            (project.parent / "saved").touch()
            listener.wait_for("say", mark, saying="finished")

            review = listener.wait_for("say", listener.tell("what changed?"), saying="That turn changed 1 file")["text"]
            assert all(words in review for words in ("created", "deleted dot", "saved", "the data folder was deleted"))
            question = listener.wait_for("asking", listener.tell("undo that turn"), kind="confirm")["text"]
            assert "I'll leave created" in question and "changes to theirs" in question
            listener.wait_for("say", listener.tell("yes, I'm sure"), saying="I undid")
            assert files() == mine
            listener.wait_for("say", listener.confirm("undo the rest", "confirm", "yes, I'm sure"), saying="I undid")
            assert files() == before
