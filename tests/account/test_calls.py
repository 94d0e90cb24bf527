import logging
from contextlib import suppress

import anthropic
import openai
import pytest
import typesafe_sdk
from vybespk_relay import tables

from tests.support.relay_upstream import ANSWER, UPSTREAM_KEY
from tests.support.waiting import until
from voice_agent.domain.effects import Background, Research, Rewrite, Summarise
from voice_agent.domain.failure import Failure
from voice_agent.domain.intents import Context
from voice_agent.llm.assistant import Assistant
from voice_agent.routing import rubric
from voice_agent.routing.remote import connect
from voice_agent.storage.settings import default_settings

TRIAL = 2 * 10**9
MESSAGES = "/anthropic/v1/messages"
REQUEST = {"model": "claude-sonnet-5-5", "max_tokens": 1000, "messages": [{"role": "user", "content": "Where is it?"}]}
SEARCH = {"type": "web_search_20260318", "name": "web_search"}
IMAGE = {"type": "image", "source": {"type": "file", "file_id": "file_1"}}


def saying(*blocks):
    return {"messages": [{"role": "user", "content": list(blocks)}]}


@pytest.fixture
async def assistant_for(paths):
    made = []

    def make(relay):
        made.append(Assistant(default_settings(), paths, lambda event: None, (relay.url, relay.token)))
        return made[-1]

    yield make
    for assistant in made:
        await assistant.close()


async def test_everything_that_the_assistant_asks_is_allowed_and_priced(relay, assistant_for, tmp_path):
    assistant = assistant_for(relay.sign_in())
    (tmp_path / "README.md").write_text("Here.")
    relay.upstream.tool_rounds = 1
    relay.upstream.usage = {
        "input_tokens": 100,
        "output_tokens": 200,
        "cache_read_input_tokens": 3000,
        "cache_creation_input_tokens": 400,
        "server_tool_use": {"web_search_requests": 1, "web_fetch_requests": 0},
    }
    assert await assistant.rewrite(Rewrite(1, "tidy", "add a retry")) == ANSWER
    assert await assistant.summarise(Summarise(2, "add a retry", "Done.")) == ANSWER
    for question in ("Quick question, what is it?", "Where is the retry?", "Dig into the retry."):
        assert await assistant.research(Research(3, "a", question, Background()), tmp_path) == ANSWER

    haiku, sonnet, opus = 10_190_000, 13_500_000, 17_000_000
    charges = [-entry.amount for entry in sorted(relay.entries("charge"))]
    assert charges == [2 * cost for cost in [haiku] * 4 + [sonnet] * 2 + [opus] * 2]
    assert all(request["max_tokens"] == 16_000 for request in relay.upstream.requests[-2:])


async def test_the_assistants_tool_calls_make_one_question_and_a_refusal_is_its_sentence(
    start_relay, assistant_for, tmp_path
):
    relay = start_relay(credit={"trial_usd": 0}, plans={"pro": {"questions": 2}}).sign_in()
    checkout = relay.request("POST", "/v1/checkouts", relay.token, json={"offer": "pro"})
    checkout.raise_for_status()
    relay.stripe.pay()
    relay.stripe.deliver(relay.url)
    relay.upstream.tool_rounds = 3
    assistant, order = assistant_for(relay), Research(1, "a", "Dig into the retry.", Background())
    for _ in range(2):
        await assistant.research(order, tmp_path)
    assert len(relay.upstream.requests) == 8
    with pytest.raises(Failure, match="This month's 2 research questions are used up"):
        await assistant.research(order, tmp_path)
    assert await assistant.rewrite(Rewrite(2, "tidy", "add a retry")) == ANSWER


def test_decision_models_work_through_their_own_sdks(signed_in):
    url, token = signed_in.url, signed_in.token
    with typesafe_sdk.TypeSafeClient(api_key=token, base_url=f"{url}/jev", compression=False) as jev:
        asked = {"state": "Add a retry.", "questions": {"work": {"type": "noul", "instructions": "Is it work?"}}}
        assert jev.system_one(model="jev-1.14.0", **asked).answers["work"].noul == 0.9
        with pytest.raises(typesafe_sdk.TypeSafeAPIError, match="does not offer the model jev-latest"):
            jev.system_one(model="jev-latest", **asked)
    with openai.OpenAI(api_key=token, base_url=f"{url}/openai/v1") as gpt:
        questions = [{"type": "predicate", "name": "work", "instructions": "Is it work?"}]
        assert (
            gpt.decisions.create(model="gpt-6-luna", input="Add it.", questions=questions).answers[0].probability == 0.9
        )
    assert signed_in.credit() == TRIAL - 2 * (42_000 + 100_000)


@pytest.mark.parametrize("service", ["jev", "openai"])
async def test_the_routers_own_decision_requests_are_allowed(signed_in, paths, service):
    # The stand-in's answers are not ones that the router can use.
    with suppress(Failure):
        await connect(service, paths).ask(rubric.situation("Add a retry.", Context()))
    assert len(signed_in.entries("charge")) == 1


def test_bad_requests_get_a_specific_refusal_and_cost_nothing(signed_in):
    result = {"type": "tool_result", "tool_use_id": "a"}
    changes = [
        ({"model": "claude-fable-5-1"}, "unknown_model"),
        ({"model": "gpt-6-luna"}, "unknown_model"),
        ({"model": ["claude-sonnet-5-5"]}, "bad_request"),
        ({"max_tokens": -1}, "bad_request"),
        ({"max_tokens": "5"}, "bad_request"),
        ({"messages": []}, "bad_request"),
        ({"speed": "fast"}, "bad_request"),
        ({"mcp_servers": []}, "bad_request"),
        ({"tools": [{"name": "shell"}]}, "unknown_tool"),
        ({"tools": [{"name": "read_file", "type": "code_execution_20260521"}]}, "unknown_tool"),
        ({"tools": [{"name": "web_search", "type": "git"}]}, "unknown_tool"),
        ({"tools": [SEARCH, SEARCH]}, "unknown_tool"),
        ({"system": [IMAGE]}, "unknown_content"),
        (saying(IMAGE), "unknown_content"),
        (saying(result | {"content": [IMAGE]}), "unknown_content"),
        (saying(result | {"content": 5}), "bad_request"),
        (saying("text"), "bad_request"),
        (saying({"type": "text", "text": "a" * 2_000_000}), "too_large"),
    ]
    requests = [({"json": REQUEST | change}, code) for change, code in changes]
    requests += [({"content": body}, "bad_request") for body in (b"", b"[]", b"\xff", b"[" * 100_000, b'{"a": NaN}')]
    requests += [({"content": iter([b" " * 1_000_000] * 3)}, "too_large")]
    responses = [signed_in.request("POST", MESSAGES, signed_in.token, **request) for request, _ in requests]
    assert [one.headers.get("x-vybespk-refusal") for one in responses] == [code for _, code in requests]
    assert {one.status_code for one in responses} == {400, 413}

    for token in (None, "vyb_made_up"):
        assert signed_in.request("POST", MESSAGES, token, json=REQUEST).status_code == 401
    assert signed_in.request("POST", "/anthropic/v1/files", signed_in.token).status_code == 404
    assert not signed_in.upstream.requests
    assert not signed_in.entries("reserve")


def test_output_and_searches_are_held_to_the_limits(start_relay):
    relay = start_relay(limits={"output_tokens": 500, "searches": 2, "calls_per_minute": 1}).sign_in()
    relay.ask(tools=[SEARCH])
    assert relay.upstream.requests == [
        REQUEST | {"max_tokens": 500, "stream": True, "tools": [SEARCH | {"max_uses": 2}]}
    ]
    assert relay.refusal()[0] == "rate_limited"


def test_a_providers_failure_is_free_and_shows_neither_the_key_nor_the_prompt(signed_in, caplog):
    caplog.set_level(logging.DEBUG, "vybespk_relay")
    for status, expected in {400: "upstream_refused", 401: "upstream_denied", 429: "upstream_busy"}.items():
        signed_in.upstream.status = status
        code, sentence = signed_in.refusal(words="a private thought")
        assert code == expected
        assert UPSTREAM_KEY not in sentence
    assert signed_in.credit() == TRIAL
    assert "answered 401" in caplog.text
    assert not any(private in caplog.text for private in ("a private thought", UPSTREAM_KEY, signed_in.token))


def test_a_stream_that_breaks_off_is_an_error_and_costs_what_was_reported(signed_in):
    signed_in.upstream.breaks_off = True
    with pytest.raises(anthropic.APIStatusError, match="busy or out of reach"):
        signed_in.ask()
    assert signed_in.credit() == TRIAL - 2 * (1000 * 2000 + 10_000)


def test_words_arrive_before_the_reply_ends_and_a_dropped_client_pays_exactly(start_relay):
    relay = start_relay(credit={"trial_usd": 0.03}).sign_in()
    relay.upstream.hold()
    with relay.claude() as claude, claude.messages.stream(**REQUEST) as stream:
        assert next(stream.text_stream) == ANSWER
    assert relay.account_status()["reserved_nanos"] > 0
    assert relay.refusal()[0] == "credit_reserved"
    relay.upstream.let_go()
    until(lambda: not relay.rows(tables.reservations))
    assert relay.credit() == 30_000_000 - 6_000_000


def test_a_call_that_never_ends_is_given_up(start_relay):
    relay = start_relay(limits={"call_s": 0.3}).sign_in()
    relay.upstream.hold()
    with pytest.raises(anthropic.APIStatusError, match="busy or out of reach"):
        relay.ask()
    assert relay.account_status()["reserved_nanos"] == 0


@pytest.mark.parametrize(
    ("status", "kind", "message", "code"),
    [
        (400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API.", "denied"),
        (400, "invalid_request_error", "You have reached your specified workspace API usage limits.", "denied"),
        (429, "insufficient_quota", "You exceeded your current quota.", "denied"),
        (400, "invalid_request_error", "This organization has been disabled.", "denied"),
        (400, "invalid_request_error", "Something new about Example Inc.", "refused"),
        (200, "billing_error", "Your card was declined.", "denied"),
        (200, "overloaded_error", "Overloaded for Example Inc.", "busy"),
    ],
)
def test_trouble_with_the_operators_account_is_not_read_to_a_customer(signed_in, status, kind, message, code):
    signed_in.upstream.status, signed_in.upstream.error = status, {"type": kind, "message": message}
    with pytest.raises(anthropic.APIStatusError) as caught:
        signed_in.ask()
    assert caught.value.body["error"]["type"] == f"upstream_{code}"
    assert message not in caught.value.body["error"]["message"]


def test_a_complaint_about_the_request_is_passed_on(signed_in):
    signed_in.upstream.status = 400
    for message in ("prompt is too long: 9 tokens > 8 maximum", "messages.1.content.0: Invalid `signature`"):
        signed_in.upstream.error = {"type": "invalid_request_error", "message": message}
        assert signed_in.refusal()[1].endswith(message)


async def test_the_tools_stay_the_same_while_a_question_uses_up_the_credit(start_relay, assistant_for, tmp_path):
    relay = start_relay(credit={"trial_usd": 0.6}).sign_in()
    relay.upstream.tool_rounds, relay.upstream.usage = 20, {"input_tokens": 20_000, "output_tokens": 100}
    with pytest.raises(Failure, match="credit has run too low"):
        await assistant_for(relay).research(Research(1, "a", "Where is the retry?", Background()), tmp_path)
    first, *later = relay.upstream.requests
    assert len(later) >= 2
    assert [request["tools"] for request in later] == [first["tools"]] * len(later)
