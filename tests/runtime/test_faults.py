"""The listener when the clock is set, while muted, and when an agent's own program types into it."""

import sys

import pytest

from tests.support.running import RunningListener
from tests.support.sandbox import Sandbox
from tests.support.waiting import until

# Stands in for setting the system's clock, which a test may not do.
SHIFTED_CLOCK = """
import os, time
real = time.time
time.time = lambda: real() - 3600 * os.path.exists({flag!r})
"""


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox("terminal") as sandbox:
        sandbox.configure(agent={"command": "env PS1='ready> ' bash --norc"}, tts={"rate": 3.0})
        sandbox.configure(stt={"accurate_model": ""}, llm={"decisions": "none"})
        sandbox.vybespk("start")
        yield sandbox


@pytest.fixture(scope="module")
def listener(sandbox):
    (sandbox.root / "sitecustomize.py").write_text(SHIFTED_CLOCK.format(flag=str(sandbox.root / "set back")))
    with RunningListener(sandbox, environment={"PYTHONPATH": str(sandbox.root)}) as listener:
        yield listener


def test_a_yes_counts_after_the_clock_has_gone_back(sandbox, listener):
    listener.tell("echo hello")
    asked = listener.wait_for("asking", listener.tell("send it"), kind="send")
    (sandbox.root / "set back").touch()
    mark = listener.tell("yes")
    assert listener.wait_for("sent", mark, patience_s=20)["t"] < asked["t"]
    assert not listener.find("asking", mark, kind="send")


def test_tell_fails_while_muted(sandbox, listener):
    listener.wait_for("heard", listener.tell("mute"))
    refused = sandbox.vybespk("tell", "Add a retry.", check=False)
    sandbox.vybespk("tell", "unmute")
    assert refused.returncode == 1 and "muted" in refused.stderr


def test_an_agents_program_cannot_type_into_the_conversation(sandbox, listener):
    mark, status = listener.mark(), sandbox.project / "status"
    sandbox.vybespk("send", f"{sys.executable} -m voice_agent tell yes; echo $? >status")
    listener.wait_for("problem", mark, saying="tried to speak for you")
    assert until(lambda: status.exists() and status.read_text()) == "1\n"
    assert not listener.find("heard", mark)
