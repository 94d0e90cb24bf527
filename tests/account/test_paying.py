import asyncio
import webbrowser
from concurrent.futures import ThreadPoolExecutor

import pytest
from vybespk_relay import purchases, tables
from vybespk_relay.purchases import PackState

from tests.support.relay_stripe import MONTH_S, post_event
from tests.support.relay_upstream import ANSWER
from voice_agent.account import plan
from voice_agent.storage.account import llm_relay, load_account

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

    with relay.claude() as claude:
        asked = {"max_tokens": 1000, "messages": [{"role": "user", "content": "Why?"}]}
        covered = claude.messages.with_raw_response.create(model=HAIKU, **asked)
        with claude.messages.stream(model="claude-sonnet-5-5", **asked) as stream:
            stream.until_done()
    assert "x-vybespk-notice" not in covered.headers
    assert stream.response.headers["x-vybespk-notice"] == (
        "This month's 60 research questions are used up, so I'm using your credit."
    )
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
    assert relay.account_status()["plan"]["questions_used"] == 1


def test_a_plans_caps_are_named_and_a_failed_question_is_not_counted(start_relay):
    relay = start_relay(credit={"trial_usd": 0}, plans={"pro": {"included_usd": 0.1}}).sign_in()
    relay.buy("pro")
    relay.upstream.status = 529
    assert relay.refusal()[0] == "upstream_busy"
    assert relay.account_status()["plan"]["questions_used"] == 0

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


def test_events_that_reach_two_copies_at_once_count_once(start_relay, postgres, vybespk):
    url = postgres.new_database()
    copies = [start_relay(database_url=url).sign_in(), start_relay(database_url=url)]
    relay, stripe = copies[0], copies[0].stripe
    vybespk("buy", "20", "--no-browser", "--wait", "0")
    stripe.pay()
    with ThreadPoolExecutor(8) as pool:
        deliveries = [pool.submit(stripe.deliver, copy.url, stripe.events[:1]) for copy in copies * 4]
        deliveries[0].result()
        stripe.refund(600)  # while the rest are still being looked up
        deliveries += [pool.submit(stripe.deliver, copy.url, stripe.events[1:]) for copy in copies * 2]
    for delivery in deliveries:
        delivery.result()
    assert [entry.amount for entry in relay.entries("purchase") + relay.entries("reversal")] == [20 * USD, -5 * USD]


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
        return relay.account_status()["plan"]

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


def test_a_plan_paid_by_bank_waits_for_the_money_and_stops_if_a_renewal_bounces(start_relay, vybespk):
    relay = start_relay(credit={"trial_usd": 0}).sign_in()
    stripe = relay.stripe

    def plan_once(event, **invoice):
        stripe.change(stripe.last("invoice"), event, **invoice)
        stripe.deliver(relay.url, stripe.events[-1:])
        return vybespk("plan").splitlines()[1]

    relay.buy("pro", cleared=False)
    assert relay.refusal()[0] == "plan_unpaid"
    assert plan_once("invoice.paid", status="paid").startswith("Plan: Pro")
    relay.clock.now += MONTH_S
    stripe.renew(cleared=False)
    assert plan_once("invoice.finalized").startswith("Plan: Pro")
    assert plan_once("invoice.voided", status="void").startswith("Plan: not paid for this month")


def test_a_months_refund_counts_after_a_change_of_plan_and_not_in_the_next_month(signed_in):
    stripe = signed_in.stripe
    signed_in.buy("pro")
    signed_in.clock.now += 1000
    stripe.renew("subscription_update")
    stripe.refund(payment=0)
    stripe.deliver(signed_in.url, stripe.events[-1:])
    assert signed_in.account_status()["plan"] is None
    signed_in.clock.now += MONTH_S
    stripe.renew()
    stripe.deliver(signed_in.url)
    assert signed_in.account_status()["plan"]["title"] == "Pro"


def test_nobody_can_pay_for_two_plans(signed_in, vybespk, failure):
    for offer in ("10", "pro", "own-keys"):
        vybespk("buy", offer, "--no-browser", "--wait", "0")
    assert [one["status"] for one in signed_in.stripe.all("checkout.session")] == ["open", "expired", "open"]
    signed_in.stripe.pay()  # and no event has arrived
    assert "already have a subscription" in failure("buy", "pro", "--no-browser", "--wait", "0")


def test_a_purchase_counts_though_its_price_was_replaced_meanwhile(signed_in, start_relay, vybespk):
    for offer in ("10", "pro"):
        vybespk("buy", offer, "--no-browser", "--wait", "0")
        signed_in.stripe.pay()
    repriced = start_relay(packs={"10": {"stripe_price": "price_a"}}, plans={"pro": {"stripe_price": "price_b"}})
    signed_in.stripe.deliver(repriced.url)
    assert signed_in.credit() == 12 * USD
    assert signed_in.account_status()["plan"]["title"] == "Pro"


def test_what_only_the_operator_can_mend_is_said_to_be_so(start_relay, failure):
    start_relay(packs={"10": {"stripe_price": "price_mistyped"}}).sign_in()
    assert "tell whoever runs the relay" in failure("buy", "10")
    no_shop = start_relay(credit={"trial_usd": 0}, stripe={"key": "", "webhook_secret": ""}).sign_in("a@example.com")
    assert no_shop.refusal()[1].endswith("so ask whoever runs the relay, which sells no credit.")


def test_erasing_a_customer_ends_the_plan_and_keeps_the_credit(signed_in):
    stripe = signed_in.stripe
    signed_in.buy("10")
    signed_in.buy("pro")
    stripe.change(stripe.last("customer"), "customer.deleted")
    stripe.objects = {id: {"object": "erased"} for id in map(str, range(100))}
    stripe.deliver(signed_in.url)
    assert signed_in.account_status()["plan"] is None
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


async def test_a_change_of_plan_is_noticed_without_a_command(signed_in, paths, monkeypatch):
    monkeypatch.setattr(plan, "CHECK_S", 0.05)
    changed = asyncio.create_task(plan.until_plan_changes(paths))
    signed_in.request("POST", "/v1/checkouts", signed_in.token, json={"offer": "own-keys"}).raise_for_status()
    signed_in.stripe.pay()
    signed_in.stripe.deliver(signed_in.url)
    await asyncio.wait_for(changed, 60)
    assert load_account(paths).own_keys
