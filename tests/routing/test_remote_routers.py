"""JEV and OpenAI Decisions, through their real SDKs, against a server on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.cache import MODELS
from voice_agent.domain.intents import Context, Route
from voice_agent.routing import load_classifier, remote
from voice_agent.storage.account import Account, save_account
from voice_agent.storage.models import ModelStore
from voice_agent.storage.settings import default_settings
from voice_agent.storage.usage import Usage

KEY = "dummy-key"
WORK = "Add a retry to the upload"  # dictation to the local router, and a question to the server


class Service(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.requests.append(
            (self.path, self.headers, json.loads(self.rfile.read(int(self.headers["content-length"]))))
        )
        if server.hangs:
            server.closing.wait()
            return
        body = server.body or json.dumps(self.decision(server.choice)).encode()
        self.send_response(server.status)
        for name, value in {"content-type": "application/json", "content-length": len(body), **server.extra}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def decision(self, choice):
        answer = {"type": "choice", "choice": choice, "confidence": 0.97}
        if self.path.endswith("systemone"):
            answers = {"route": answer | {"probabilities": {choice: 0.97}}}
        else:
            answers = [answer | {"name": "route", "probabilities": [{"value": choice, "probability": 0.97}]}]
        return {"model": "any", "answers": answers, "usage": {"input_tokens": 1000, "output_tokens": 0}}

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Service) as server:
        vars(server).update(requests=[], status=200, body=None, extra={}, choice="question", hangs=False)
        server.closing, server.url = threading.Event(), f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("TYPESAFE_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("JEV_API_KEY", KEY)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture(params=["jev", "openai"])
def service(request):
    return request.param


@pytest.fixture
def problems():
    return []


@pytest.fixture
def router(server, paths, local, problems, monkeypatch):
    monkeypatch.setattr("voice_agent.routing._load_local", lambda *_: local)  # loaded once for all tests
    monkeypatch.setattr(remote, "DEADLINE_S", 60)  # so that a busy machine is no outage

    def load(**llm):
        classifier = load_classifier(default_settings(llm=llm), paths, ModelStore(MODELS), problems.append)

        async def route(text=WORK, **context):
            return (await classifier.classify(text, Context(**context))).route

        return route

    return load


@pytest.fixture
def no_keys(server, monkeypatch):
    monkeypatch.delenv("JEV_API_KEY")
    monkeypatch.delenv("OPENAI_API_KEY")


async def test_the_service_decides_with_the_context_and_its_cost_is_recorded(router, service, server, paths, problems):
    assert await router(decisions=service)(draft="x" * 9000 + " the draft's end") is Route.QUESTION
    [(_, headers, body)] = server.requests
    shown = json.loads(body.get("state") or body["input"])
    assert (shown["utterance"], len(shown["draft"]), headers["authorization"]) == (WORK, 600, f"Bearer {KEY}")
    [call] = Usage(paths).calls(1)
    assert (call.purpose, call.cost_usd) == ("routing", pytest.approx({"jev": 0.000042, "openai": 0.0001}[service]))
    assert problems == []


async def test_by_default_an_aside_reaches_no_server_even_with_keys_and_a_relay(router, server, paths):
    save_account(paths, Account(url=server.url, token="relay-token", email="a@example.com"))
    assert await router()("Honey, did you call the dentist?") is Route.ASIDE
    assert server.requests == []


@pytest.mark.parametrize("choice", ["yes", "yes_sure", "stop", "mute", "nonsense"])
async def test_the_service_cannot_consent_stop_or_mute(router, service, server, choice):
    server.choice = choice
    assert await router(decisions=service)() is Route.DICTATION


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (401, json.dumps({"error": {"message": f"Bad key {KEY}"}}).encode(), "refused the key"),
        (429, b"{}", "limiting"),
        (429, b'{"error": {"code": "project_spend_limit_exceeded"}}', "spending limit"),
        (500, b"oops", "error 500"),
        (200, b'{"model": "any", "answ', "can't read"),
        (200, b'{"model": "any", "usage": {}, "answers": {}}', "can't read"),
    ],
)
async def test_a_failure_falls_back_to_local_and_is_said_once(
    router, service, server, problems, caplog, status, body, cause
):
    server.status, server.body, server.extra = status, body, {"retry-after": "3600"}
    route = router(decisions=service)
    assert [await route(), await route()] == [Route.DICTATION] * 2
    assert len(server.requests) == len(problems) == 1
    assert cause in problems[0].text
    assert KEY not in problems[0].text + caplog.text


async def test_a_hang_falls_back_to_local(router, service, server, problems, monkeypatch):
    monkeypatch.setattr(remote, "DEADLINE_S", 0.1)
    server.hangs = True
    assert await router(decisions=service)() is Route.DICTATION
    assert "too slow" in problems[0].text


async def test_each_outage_is_announced_once_and_the_service_is_used_again(
    router, service, server, problems, monkeypatch
):
    monkeypatch.setattr(remote, "REST_S", 0)
    route = router(decisions=service)
    seen = []
    for server.status in (503, 503, 200, 503):
        seen.append((await route(), len(problems)))
    assert seen == [(Route.DICTATION, 1), (Route.DICTATION, 1), (Route.QUESTION, 1), (Route.DICTATION, 2)]


async def test_a_refusal_of_one_utterance_is_no_outage(router, server, problems):
    server.body = b'{"model": "any", "answers": [{"type": "refusal"}], "usage": {"input_tokens": 9}}'
    assert await router(decisions="openai")() is Route.DICTATION
    assert problems == []


async def test_the_daily_cap_stops_paid_calls(router, service, server, problems):
    route = router(decisions=service, daily_cap_usd=0.00001)
    assert [await route(), await route(), await route()] == [Route.QUESTION, Route.DICTATION, Route.DICTATION]
    assert len(server.requests) == len(problems) == 1
    assert "cap" in problems[0].text


async def test_with_no_key_the_relay_is_used_and_its_refusal_is_spoken(
    router, service, server, paths, problems, no_keys
):
    save_account(paths, Account(url=server.url, token="relay-token", email="a@example.com"))
    server.status, server.extra = 402, {"x-vybespk-refusal": "credit"}
    server.body = b'{"error": {"message": "Your credit has run out."}}'
    assert await router(decisions=service)() is Route.DICTATION
    [(path, headers, _)] = server.requests
    assert path == {"jev": "/jev/v1/systemone", "openai": "/openai/v1/decisions"}[service]
    assert headers["authorization"] == "Bearer relay-token"
    assert [problem.text for problem in problems] == ["Your credit has run out."]


async def test_with_no_key_and_no_relay_it_says_so_and_routes_locally(router, service, server, problems, no_keys):
    assert await router(decisions=service)() is Route.DICTATION
    assert (server.requests, len(problems)) == ([], 1)
    assert "API_KEY" in problems[0].text
