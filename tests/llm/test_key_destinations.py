"""Each key reaches its own server and no other. `vendor` stands in for all three vendors."""

import json
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.support.llm_server import Fail, LlmServer
from voice_agent.domain.failure import Failure
from voice_agent.llm.assistant import Assistant
from voice_agent.routing.remote import connect
from voice_agent.storage.account import Account, save_account
from voice_agent.storage.keys import keys_file, load_key, save_key
from voice_agent.storage.settings import default_settings, save_setting

VENDORS = "vendors-secret"
both = pytest.mark.parametrize("service", ["anthropic", "openai"])


@pytest.fixture
def other():
    with LlmServer() as server:
        server.apis |= {"decisions", "systemone"}
        yield server


def url(server, service):
    return server.url + "/v1" * (service == "openai")


def seen(server):
    return json.dumps([request["headers"] for request in server.requests])


async def check(paths, **llm):
    assistant = Assistant(default_settings(llm=llm), paths, lambda _: None)
    try:
        await assistant.check()
    finally:
        await assistant.close()
    return assistant.label


@both
@pytest.mark.parametrize("provider", ["auto", "named"])
@pytest.mark.parametrize("source", ["environment", "file"])
async def test_base_url_gets_its_own_key_and_nothing_of_the_vendors(
    service, provider, source, other, paths, monkeypatch
):
    save_key(paths, service, VENDORS)
    if source == "environment":
        for name in ("API_KEY", "AUTH_TOKEN", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"{service.upper()}_{name}", VENDORS)
        monkeypatch.setenv(f"{service.upper()}_CUSTOM_HEADERS", f"x-api-key: {VENDORS}\nAuthorization: {VENDORS}")
    llm = {"provider": service if provider == "named" else "auto", "base_url": url(other, service)}
    await check(paths, **llm)
    assert VENDORS not in seen(other)
    monkeypatch.setenv("VYBESPK_LLM_API_KEY", "its-own")
    await check(paths, **llm)
    assert other.requests[1]["headers"]["authorization"] == "Bearer its-own" and VENDORS not in seen(other)


@pytest.mark.parametrize(
    ("service", "variable", "vendor"),
    [
        ("anthropic", "ANTHROPIC_BASE_URL", "https://api.anthropic.com"),
        ("openai", "OPENAI_BASE_URL", "https://api.openai.com/v1"),
        ("jev", "TYPESAFE_BASE_URL", "https://api.typesafe.ai"),
    ],
)
async def test_a_saved_key_ignores_a_gateway_in_the_environment(service, variable, vendor, other, paths, monkeypatch):
    save_key(paths, service, VENDORS)
    monkeypatch.setenv(variable, url(other, service))
    assert load_key(paths, service).url == vendor

    with LlmServer(otherwise=lambda body: Fail(401)) as stand_in:
        stand_in.apis = other.apis
        monkeypatch.setitem(sys.modules["voice_agent.storage.addresses"].VENDOR_URLS, service, url(stand_in, service))
        calls = [] if service == "jev" else [check(paths, provider=service)]
        calls += [] if service == "anthropic" else [connect(service, paths).ask("Add a test.")]
        for call in calls:
            with pytest.raises(Failure, match="key"):
                await call
    assert seen(stand_in).count(VENDORS) == len(calls) and not other.requests


@both
async def test_a_gateway_in_the_environment_gets_the_environments_key_and_is_named(service, other, paths, monkeypatch):
    monkeypatch.setenv(f"{service.upper()}_BASE_URL", url(other, service))
    monkeypatch.setenv(f"{service.upper()}_API_KEY", "for-the-gateway")
    monkeypatch.setenv(f"{service.upper()}_CUSTOM_HEADERS", "X-Team: shop")
    assert "through 127.0.0.1" in await check(paths, provider=service)
    assert "for-the-gateway" in seen(other) and "shop" in seen(other)


def test_which_addresses_may_have_a_vendors_key(paths, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", VENDORS)
    assert load_key(paths, "openai", "https://eu.api.openai.com/v1").value == VENDORS
    for address in ("http://api.openai.com", "https://api.openai.com.example", "https://api.openai.com@x.example"):
        assert load_key(paths, "openai", address) is None
    monkeypatch.setenv("OPENAI_BASE_URL", "http://gateway.example/v1")
    assert load_key(paths, "openai", "https://api.openai.com/v1") is None
    with pytest.raises(Failure, match="unencrypted"):
        load_key(paths, "openai")


@both
async def test_a_redirect_is_not_followed(service, other, paths, monkeypatch):
    moved = Fail(307, headers={"Location": f"{other.url}/v1/{'messages' if service == 'anthropic' else 'responses'}"})
    with LlmServer(otherwise=lambda body: moved) as first:
        first.apis = other.apis
        monkeypatch.setenv(f"{service.upper()}_BASE_URL", url(first, service))
        monkeypatch.setenv(f"{service.upper()}_API_KEY", VENDORS)
        monkeypatch.setenv(f"{service.upper()}_CUSTOM_HEADERS", f"x-api-key: {VENDORS}")
        with pytest.raises(Failure, match="redirects"):
            await check(paths, provider=service)
        if service == "openai":
            with pytest.raises(Failure, match="307"):
                await connect(service, paths).ask("Add a test.")
    assert not other.requests


async def test_decisions_through_a_relay_carry_only_its_token(other, paths, monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Gateway-Key: {VENDORS}")
    monkeypatch.setenv("OPENAI_ORG_ID", VENDORS)
    save_account(paths, Account(url=other.url, token="relay-token", email="a@example.com"))
    other.script(Fail(500))
    with suppress(Failure):
        await connect("openai", paths).ask("Add a test.")
    assert "relay-token" in seen(other) and VENDORS not in seen(other)


@pytest.mark.parametrize("provider", ["auto", "openai"])
async def test_setup_saves_a_key_for_that_server_alone(provider, other, paths, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", VENDORS)
    save_key(paths, "openai", VENDORS)
    save_setting(paths.settings_file, "llm", "base_url", url(other, "openai"))
    program = f"""
from voice_agent.cli.setup_steps import Setup
from voice_agent.storage.paths import Paths
setup = Setup(Paths.from_environment(), ask=True)
setup._use_provider("{provider}")
setup.show()
"""
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, input="its-own\n", capture_output=True, text=True, start_new_session=True)
    assert "its-own" in seen(other) and VENDORS not in seen(other)
    assert "127.0.0.1 API key" in done.stdout + done.stderr and "keys.json, for 127.0.0.1" in done.stdout
    assert json.loads(keys_file(paths).read_text())["keys"] == {"openai": VENDORS, url(other, "openai"): "its-own"}
    with LlmServer() as next_server:
        await check(paths, base_url=url(next_server, "openai"))
    assert "its-own" not in seen(next_server)
