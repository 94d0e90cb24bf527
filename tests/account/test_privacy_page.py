"""docs/privacy-and-safety.md, held against a real listener: what servers are sent, and what is left on disk."""

import json
import re
import tomllib
from pathlib import Path

import pytest
from vybespk_relay import tables

from tests.support.llm_server import LlmServer
from tests.support.running import RunningListener
from tests.support.sandbox import Sandbox
from tests.support.waiting import until
from voice_agent.runtime.control import request
from voice_agent.storage.account import load_account, save_account

PAGE = Path(__file__).parents[2] / "docs" / "privacy-and-safety.md"


@pytest.fixture
def sandbox():
    with Sandbox("claude_code") as sandbox:
        sandbox.configure(stt={"accurate_model": ""}, tts={"rate": 2.5})
        sandbox.vybespk("start")
        yield sandbox


def send(listener, prompt, until_event="sent", saying=""):
    listener.wait_for("draft", listener.tell(prompt), settled=True)
    listener.wait_for(until_event, listener.confirm("send it"), saying)


def test_each_server_is_sent_only_what_the_page_says(sandbox, start_relay, paths):
    relay = start_relay().sign_in(sharing=True)
    save_account(sandbox.paths, load_account(paths))

    def talk(name):
        """Who got which of an aside, a question and a prompt, each of which has `name` in it."""
        said = {
            "aside": f"Sweetie, please go and put your {name} shoes on.",
            "question": f"What is a {name} mutex?",
            "prompt": f"Add a retry to the {name} client.",
        }
        with RunningListener(sandbox) as listener:
            listener.wait_for("heard", listener.tell(said["aside"]), route="aside")
            listener.wait_for("heard", listener.tell(said["question"]), route="question")
            send(listener, said["prompt"])
            if load_account(sandbox.paths):
                until(lambda: said["prompt"] in [row.text for row in relay.rows(tables.shares)])
        seen = {
            "agent": sandbox.api.requests,
            "model": model.requests,
            "router": relay.upstream.requests,
            "sharing": [row.text for row in relay.rows(tables.shares)],
        }
        return {who: {kind for kind, text in said.items() if text in json.dumps(got)} for who, got in seen.items()}

    nothing = {"agent": {"prompt"}, "model": set(), "router": set(), "sharing": set()}
    with LlmServer() as model:
        sandbox.configure(llm={"provider": "anthropic", "base_url": model.url})
        assert talk("red") == nothing | {"model": {"question"}, "sharing": {"prompt"}}

        sandbox.configure(llm={"provider": "none", "decisions": "jev"})
        got = talk("green")
        assert "aside" in got.pop("router")
        assert got == {"agent": {"prompt"}, "model": set(), "sharing": {"prompt"}}

        command, settings = re.search(
            r"run `vybespk (\w+)` and set:\s+```toml(.*?)```", PAGE.read_text(), re.S
        ).groups()
        sandbox.configure(llm={"provider": "anthropic"})
        sandbox.configure(**tomllib.loads(settings))
        sandbox.vybespk(command)
        requests = len(model.requests), len(relay.upstream.requests)
        assert talk("blue") == nothing
        assert (len(model.requests), len(relay.upstream.requests)) == requests


def test_no_secret_is_stored_and_clearing_clears_under_a_running_listener(sandbox):
    def holding(word):
        files = (file for file in sandbox.paths.state.rglob("*") if file.is_file())
        return {file.name for file in files if word.encode() in file.read_bytes().lower()}

    with RunningListener(sandbox) as listener:
        prompt = "Add a walrus test. MOCK_SAY I set DB_PASSWORD=swordfish for it."
        send(listener, prompt, "say", "finished")
        assert sandbox.api.prompts() == [prompt]
        until(lambda: "result: I set DB_PASSWORD=[hidden]" in sandbox.vybespk("history").stdout)
        assert "swordfish" not in json.dumps(listener.find("say"))
        assert holding("swordfish") == set()
        assert holding("walrus") >= {"history.db", "spoken.log", "session.json"}

        sandbox.vybespk("history", "--clear")
        assert holding("walrus") == set()
        send(listener, "Add a zebra test.")
        until(lambda: holding("zebra") >= {"history.db", "spoken.log"})

        sandbox.configure(history={"keep_days": 0})
        request(sandbox.paths, {"do": "reload"})
        until(lambda: not holding("zebra"))
        send(listener, "Add a penguin test.", "say", "finished")
    assert holding("penguin") == set()
