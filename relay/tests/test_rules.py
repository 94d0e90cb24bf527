import json
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st
from vybespk_relay.rules.addresses import mailbox, network
from vybespk_relay.rules.meter import Meter
from vybespk_relay.rules.money import charge, dollars, kept
from vybespk_relay.rules.pricing import LEAST_USEFUL_OUTPUT, Size, Tariff, Usage
from vybespk_relay.rules.questions import question_in
from vybespk_relay.settings import settings_from

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)

MODELS = settings_from().models
tokens = st.integers(0, 300_000)
amounts = st.integers(0, 10**11)
tariffs = st.builds(
    Tariff, st.sampled_from([model.price for model in MODELS.values()]), st.sampled_from([1, 2]).map(Decimal)
)
sizes = st.builds(Size, tokens, st.integers(0, 32_000), st.integers(0, 8), st.booleans())
usages = st.builds(Usage, tokens, tokens, tokens, tokens, tokens, st.integers(0, 8))


def test_prices_worked_out_by_hand():
    haiku, opus = (Tariff(MODELS[name].price) for name in ("claude-haiku-5-5", "claude-opus-5-5"))
    assert haiku.cost(Usage(input=100_000)) == 10_000_000
    assert haiku.cost(Usage(input=1, cache_read=100_000, output=2)) == 5 * (100 + 1_000_000 + 1000)
    assert opus.cost(Usage(1, 10, 100, 1000, 10_000, 1)) == 4000 + 200_000 + 20_000 + 5_000_000 + 80_000_000 + 10**7
    assert Tariff(MODELS["jev-1.14.0"].price, Decimal("1.01")).cost(Usage(input=1)) == 43


@seeded
@given(tariffs, usages)
def test_a_markup_of_two_is_exactly_twice(tariff, usage):
    assert Tariff(tariff.price, Decimal(2)).cost(usage) == 2 * Tariff(tariff.price).cost(usage)


@seeded
@given(tariffs, sizes, st.data())
def test_a_call_that_keeps_to_its_size_never_costs_more_than_was_reserved(tariff, size, data):
    fresh, cached = sorted(data.draw(st.integers(0, size.prompt)) for _ in range(2))
    written = {"hour_cache_write" if size.hour_cache else "cache_write": size.prompt - cached}
    usage = Usage(fresh, data.draw(st.integers(0, size.output)), cached - fresh, searches=size.searches, **written)
    assert tariff.cost(usage) <= tariff.reservation(size)


@seeded
@given(tariffs, sizes, st.floats(-0.1, 1.1))
def test_a_fitted_call_is_affordable_useful_and_no_smaller_than_it_must_be(tariff, size, share):
    balance = int(tariff.reservation(size) * share)
    least = replace(size, output=min(size.output, LEAST_USEFUL_OUTPUT))
    fitted = tariff.fit(size, balance)
    assert (fitted is None) == (tariff.reservation(least) > balance)
    if fitted:
        assert tariff.reservation(fitted) <= balance
        assert least.output <= fitted.output <= size.output
        assert fitted.searches == size.searches
        assert fitted.output == size.output or tariff.reservation(replace(fitted, output=fitted.output + 1)) > balance


@seeded
@given(amounts, amounts, st.integers(-(10**11), 10**11))
def test_a_charge_is_exact_when_it_can_be_and_never_overdraws(cost, reserved, free):
    taken = charge(cost, reserved, free)
    assert free + reserved - taken >= min(free, 0)
    assert taken == cost or (cost > taken >= max(reserved, reserved + free))


@seeded
@given(amounts, st.integers(1, 10**6), st.integers(0, 2 * 10**6), st.integers(0, 10**6))
def test_returning_more_never_keeps_more(value, paid, returned, more):
    assert kept(value, paid, 0) == value >= kept(value, paid, returned) >= kept(value, paid, returned + more) >= 0
    assert kept(value, paid, paid) == 0


@seeded
@given(st.lists(st.integers(0, 800)), st.sampled_from(["\n", "\r\n"]))
def test_usage_is_read_however_the_stream_is_cut(cuts, newline):
    start = {"input_tokens": 5, "output_tokens": 1, "cache_creation_input_tokens": 30}
    start["cache_creation"] = {"ephemeral_1h_input_tokens": 10}
    end = {"input_tokens": 50, "output_tokens": 7, "cache_creation_input_tokens": None}
    end["server_tool_use"] = {"web_search_requests": 2}
    events = [
        {"type": "message_start", "message": {"usage": start}},
        {"type": "content_block_delta", "delta": {"text": '\n\ndata: {"type": "message_stop"} é'}, "usage": start},
        {"type": "message_delta", "usage": end},
        {"type": "message_stop"},
    ]
    text = "".join(f"event: {one['type']}\ndata: {json.dumps(one, ensure_ascii=False)}\n\n" for one in events)
    stream, meter, edges = text.replace("\n", newline).encode(), Meter(), [0, *sorted(cuts), None]
    passed = b"".join(meter.read_stream(stream[begin:end]) for begin, end in pairwise(edges))
    assert passed == text.encode()
    assert meter.ended
    assert meter.usage == Usage(input=50, output=7, cache_write=20, hour_cache_write=10, searches=2)


@seeded
@given(st.text(), st.integers(0, 5))
def test_tool_calls_continue_a_question_and_new_words_ask_another(words, rounds):
    asked = [{"role": "user", "content": words}]
    result = {"role": "user", "content": [{"type": "tool_result"}, {"type": "text", "text": "Answer now."}]}
    history = asked + [{"role": "assistant", "content": "Looking."}, result] * rounds
    paused = [*history, {"role": "assistant", "content": "Searching."}]
    assert question_in(history) == replace(question_in(asked), continued=rounds > 0)
    assert question_in(paused) == replace(question_in(asked), continued=True)
    follow_up = question_in(paused + asked)
    assert not follow_up.continued
    assert follow_up.fingerprint != question_in(asked).fingerprint


def test_spellings_of_one_mailbox_or_network_count_as_one():
    assert mailbox("A.B+x@GoogleMail.com") == mailbox("ab@gmail.com")
    assert mailbox("a.b@example.com") != mailbox("ab@example.com")
    assert network("2001:db8::1") == network("2001:db8::ffff") != network("2001:db8:0:1::1")
    assert network("::ffff:192.0.2.1") == network("192.0.2.1") != network("::ffff:192.0.2.2")


def test_dollars_round_down():
    assert [dollars(amount) for amount in (1_999_999_999, 0, -1)] == ["$1.99", "$0.00", "-$0.01"]
