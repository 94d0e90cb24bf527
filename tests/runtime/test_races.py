"""The listener against the keyboard, scripts and the person's own edits, with the real agents."""

import subprocess

import pytest

from tests.support.mock_api import Reply
from tests.support.running import RunningListener
from tests.support.sandbox import Sandbox
from tests.support.waiting import until


@pytest.fixture
def sandbox(kind):
    with Sandbox(kind) as sandbox:
        sandbox.configure(agent={"claude_code_mode": "manual", "codex_mode": "read_only"}, tts={"rate": 2.5})
        sandbox.configure(stt={"accurate_model": ""}, llm={"decisions": "none"})
        subprocess.run(["git", "init", "-q"], cwd=sandbox.project, check=True)
        sandbox.vybespk("start")
        yield sandbox


def files(sandbox):
    return {file.name for file in sandbox.project.glob("*.txt")}


def asked(sandbox, listener, prompt):
    mark = listener.mark()
    sandbox.vybespk("send", prompt)
    listener.wait_for("asking", mark, kind="permission")
    return mark


@pytest.mark.parametrize("kind", ["claude_code", "codex"])
def test_only_the_first_answer_counts_and_undo_takes_only_the_agents_work(sandbox):
    with RunningListener(sandbox) as listener:
        mark = asked(sandbox, listener, "MOCK_BASH touch refused.txt")
        sandbox.tmux("send-keys", "Escape")
        listener.wait_for("say", mark, saying="no longer being asked")
        listener.wait_for("heard", listener.tell("allow it"))

        asked(sandbox, listener, "MOCK_BASH touch theirs.txt; sleep 60")
        (sandbox.project / "mine.txt").touch()
        sandbox.vybespk("answer", "yes")
        listener.tell("no")
        until(lambda: "theirs.txt" in files(sandbox))
        listener.wait_for("agent", listener.tell("stop"), state="ready")
        listener.wait_for("say", listener.confirm("undo that turn", "confirm", "yes, I'm sure"), saying="I left mine")
        assert not listener.find("answered")
    assert files(sandbox) == {"mine.txt"}


@pytest.mark.parametrize("kind", ["claude_code"])
def test_a_follow_up_outlasts_a_rate_limit_that_passes(sandbox):
    with RunningListener(sandbox) as listener:
        sandbox.api.outage = Reply(status=429)
        sandbox.vybespk("send", "MOCK_SAY Recovered.")
        listener.confirm("when it finishes, run the tests")
        listener.wait_for("say", saying="hit a rate limit and is trying again")
        sandbox.api.outage = None
        listener.wait_for("sent", text="run the tests")
        listener.wait_for("say", saying="Claude finished. Recovered.")
