import webbrowser

import pytest
from vybespk_relay import purchases, tables
from vybespk_relay.purchases import PackState

from evals.harness.relay_stripe import MONTH_S, post_event
from evals.harness.relay_upstream import ANSWER
from voice_agent.storage.account import llm_relay

USD = 10**9
HAIKU = "claude-haiku-5-5"
TOOLS = [{"name": "read_file", "input_schema": {"type": "object"}}]


def with_tool_results(reply, words="Where is it?"):
    result = {"type": "tool_result", "tool_use_id": reply.content[-1].id, "content": "Here."}
    return [
        {"role": "user", "content": [{"type": "text", "text": words, "cache_control": {"type": "ephemeral"}}]},
        {"role": "assistant", "content": reply.content},
        {"role": "user", "content": [result]},
    ]


def test_sign_in_use_up_the_trial_buy_go_on_and_refund(relay, vybespk, monkeypatch):
    vybespk("login", "--relay", relay.url, typing=["someone@example.com", relay.inbox.last_code])
    # Twice (20,000 x $2 + 16,000 x $10) a million is 40 cents.
    relay.upstream.usage = {"input_tokens": 20_000, "output_tokens": 16_000}
    question = {"words": "Why? " * 8000, "max_tokens": 16_000}
    for _ in range(4):
        assert relay.ask(**question).content[0].text == ANSWER
    assert relay.credit() == 400_000_000
    assert relay.ask(**question).usage.output_tokens < 16_000  # held to what was left
    code, sentence = relay.refusal(**question)
    assert (code, sentence) == (
        "trial_used",
        'Your trial credit has run too low for that, so run "vybespk buy" to add credit.',
    )
    left = relay.credit()
    assert 0 <= left < USD // 10

    monkeypatch.setattr(webbrowser, "open", lambda url: relay.stripe.pay())
    output = vybespk("buy", typing=["$10"])
    assert "https://checkout.stripe.test/pay" in output
    assert "Credit: $10.0" in output  # before any event has arrived
    relay.stripe.deliver(relay.url)
    relay.ask(**question)
    assert relay.credit() == left + 9_600_000_000
    assert "https://billing.stripe.test/portal" in vybespk("billing", "--no-browser")

    relay.stripe.refund()
    relay.stripe.deliver(relay.url)
    assert relay.credit() == left - 400_000_000
    assert "Credit: -$0." in vybespk("plan")
    assert relay.refusal(model=HAIKU)[0] == "credit_used"


def test_pros_61st_question_takes_credit_and_then_is_refused_while_quick_calls_go_on(relay, vybespk):
    relay.sign_in().buy("pro")
    with relay.claude() as claude:
        for _ in range(59):  # the same words again are another question
            claude.messages.create(
                model="claude-opus-5-5", max_tokens=100, messages=[{"role": "user", "content": "Why?"}]
            )
    relay.upstream.tool_rounds = 1
    sixtieth = relay.ask(tools=TOOLS)
    relay.ask(tools=TOOLS, messages=with_tool_results(sixtieth))
    relay.ask(model=HAIKU)
    assert "Research questions: 0 of 60 left" in vybespk("plan")
    assert relay.credit() == 2 * USD

    relay.ask()
    assert relay.credit() == 2 * USD - 6_000_000
    relay.ask(tools=TOOLS, messages=with_tool_results(sixtieth, "A new question in disguise"))
    assert relay.credit() == 2 * USD - 12_000_000

    relay.upstream.usage = {"input_tokens": 900_000, "output_tokens": 1}
    relay.ask()
    assert relay.credit() == 0
    code, sentence = relay.refusal()
    assert code == "questions_used"
    assert sentence.startswith("This month's 60 research questions are used up")
    assert relay.ask(model=HAIKU).content[0].text == ANSWER

    relay.clock.now += MONTH_S
    relay.stripe.renew()
    relay.stripe.deliver(relay.url)
    relay.ask()
    assert relay.standing()["plan"]["questions_used"] == 1


def test_a_plans_caps_are_named_and_a_failed_question_is_not_counted(start_relay):
    relay = start_relay(credit={"trial_usd": 0}, plans={"pro": {"included_usd": 0.1}}).sign_in()
    relay.buy("pro")
    relay.upstream.status = 529
    assert relay.refusal()[0] == "upstream_busy"
    assert relay.standing()["plan"]["questions_used"] == 0

    relay.upstream.status, relay.upstream.tool_rounds = 200, 1
    relay.upstream.usage = {"input_tokens": 499_000, "output_tokens": 1}
    first = relay.ask(tools=TOOLS)
    assert relay.refusal(tools=TOOLS, messages=with_tool_results(first))[0] == "question_capped"
    relay.ask(model=HAIKU)
    assert relay.refusal(model=HAIKU)[0] == "fair_use_reached"


def test_own_keys_sends_calls_straight_to_the_provider(signed_in, vybespk, failure, paths, monkeypatch):
    monkeypatch.setattr(webbrowser, "open", lambda url: signed_in.stripe.pay())
    assert "Plan: Own Keys" in vybespk("buy", "Own Keys")
    assert llm_relay(paths, "auto") is None
    assert llm_relay(paths, "relay") == (signed_in.url, signed_in.token)
    signed_in.ask(model=HAIKU)
    assert signed_in.credit() == 2 * USD - 300_000
    assert "vybespk billing" in failure("buy", "pro")

    subscription = signed_in.stripe.last("subscription")
    subscription["items"]["data"][0]["price"] = {"id": "price_pro"}
    signed_in.stripe.change(subscription, "customer.subscription.updated")
    signed_in.stripe.deliver(signed_in.url)
    assert "Plan: Pro" in vybespk("plan")
    assert llm_relay(paths, "auto") == (signed_in.url, signed_in.token)


def test_refunds_and_disputes_reverse_a_pack_and_their_failure_restores_it(relay):
    relay.sign_in().buy("20", cleared=False)
    stripe = relay.stripe

    def bought():
        stripe.deliver(relay.url, stripe.events[:-3:-1] + stripe.events[:1])
        return relay.credit() - 2 * USD

    assert bought() == 0
    stripe.change(stripe.last("checkout.session"), "checkout.session.async_payment_succeeded", payment_status="paid")
    assert bought() == 20 * USD
    refund = stripe.refund(600)
    assert bought() == 15 * USD
    dispute = stripe.dispute()
    assert bought() == 0
    stripe.change(dispute, "charge.dispute.closed", status="won")
    assert bought() == 15 * USD
    stripe.change(refund, "refund.failed", status="failed")
    assert bought() == 20 * USD


def test_a_refund_that_arrives_before_its_purchase_grants_nothing(signed_in, vybespk):
    vybespk("buy", "10", "--no-browser", "--wait", "0")
    signed_in.stripe.pay()
    signed_in.stripe.refund()
    signed_in.stripe.deliver(signed_in.url)
    assert signed_in.credit() == 2 * USD
    assert not signed_in.entries("purchase")


def test_a_slow_look_up_cannot_undo_a_later_one(signed_in):
    account = signed_in.rows(tables.accounts)[0].id
    for ticket, returned in [(2, 1200), (1, 0)]:
        signed_in.database.run_blocking(purchases.record_pack, PackState("cs", account, "10", 1200, returned), ticket)
    assert signed_in.credit() == 2 * USD


def test_a_plan_follows_its_subscription(relay):
    relay.sign_in().buy("pro")
    stripe, subscription = relay.stripe, relay.stripe.last("subscription")

    def plan():
        stripe.deliver(relay.url, stripe.events[-1:])
        return relay.standing()["plan"]

    stripe.refund(100)
    assert plan()["renews"]
    stripe.refund(1340)
    assert plan() is None
    stripe.renew()
    assert plan()
    stripe.change(subscription, "customer.subscription.updated", status="past_due")
    assert plan() is None
    stripe.change(subscription, "customer.subscription.updated", status="active", cancel_at_period_end=True)
    assert not plan()["renews"]
    relay.clock.now += MONTH_S
    assert plan() is None


def test_erasing_a_customer_ends_the_plan_and_keeps_the_credit(signed_in):
    stripe = signed_in.stripe
    signed_in.buy("10")
    signed_in.buy("pro")
    stripe.change(stripe.last("customer"), "customer.deleted")
    stripe.objects = {id: {"object": "erased"} for id in map(str, range(100))}
    stripe.deliver(signed_in.url)
    assert signed_in.standing()["plan"] is None
    stripe.events.clear()
    signed_in.buy("10")
    assert signed_in.credit() == 22 * USD


@pytest.mark.parametrize("signing", [{"secret": "whsec_other"}, {"age_s": 400}])
def test_an_event_with_a_bad_signature_changes_nothing(signed_in, vybespk, signing):
    vybespk("buy", "10", "--no-browser", "--wait", "0")
    signed_in.stripe.pay()
    event = signed_in.stripe.events[0]
    for response in (
        post_event(signed_in.url, event, **signing),
        signed_in.request("POST", "/stripe/webhook", content=event),
        signed_in.request("POST", "/stripe/webhook", headers={"stripe-signature": b"t=1,v1=\xff"}, content=b"{}"),
    ):
        assert (response.status_code, response.headers["x-vybespk-refusal"]) == (400, "bad_signature")
    assert signed_in.credit() == 2 * USD


def test_trouble_with_a_purchase_is_one_sentence_and_stripe_is_asked_to_retry(signed_in, failure):
    assert "no billing page yet" in failure("billing")
    assert "only 10, 20, pro, own-keys" in failure("buy", "gold")
    assert "No payment has arrived yet" in failure("buy", "10", "--no-browser", "--wait", "0.1")
    signed_in.stripe.pay()
    stranger = signed_in.around.sign_in(signed_in.url, "stranger@example.com")
    checkout = signed_in.stripe.last("checkout.session")["id"]
    assert signed_in.request("GET", f"/v1/checkouts/{checkout}", stranger).status_code == 404

    signed_in.stripe.down = True
    assert "payment service did not answer" in failure("buy", "10")
    assert post_event(signed_in.url, signed_in.stripe.events[0]).status_code == 503
    signed_in.stripe.down = False
    signed_in.stripe.deliver(signed_in.url)
    assert signed_in.credit() == 12 * USD
