"""`auto` with no key, from outside: the real listener, and the real Claude Code as the model."""

import pytest

from tests.support.running import RunningListener
from tests.support.sandbox import Sandbox
from voice_agent.storage.settings import load_settings

QUESTION = "What is a mutex?"


@pytest.fixture
def sandbox():
    with Sandbox("claude_code") as sandbox:
        sandbox.env["ANTHROPIC_AUTH_TOKEN"] = sandbox.env.pop("ANTHROPIC_API_KEY")
        sandbox.configure(llm={"provider": "auto"}, stt={"accurate_model": ""}, tts={"rate": 2.0})
        yield sandbox


def test_the_listener_asks_before_it_uses_the_agent_and_then_answers(sandbox):
    with RunningListener(sandbox) as listener:
        listener.wait_for("asking", listener.tell(QUESTION), kind="confirm")
        assert not sandbox.api.requests
        listener.wait_for("say", listener.tell("yes"), saying="OK")
    assert QUESTION in sandbox.api.prompts()[0]
    assert load_settings(sandbox.paths.settings_file).llm.use_agent == "yes"


def test_setup_asks_again_and_enter_keeps_the_last_answer(sandbox):
    def agreed_after(answer):
        sandbox.vybespk("setup", stdin=f"\n\n{answer}\n\n" + "n\n" * 3)
        return load_settings(sandbox.paths.settings_file).llm.use_agent

    sandbox.configure(llm={"use_agent": "no"})
    assert [agreed_after("y"), agreed_after("")] == ["yes", "yes"]
    assert not sandbox.api.requests
