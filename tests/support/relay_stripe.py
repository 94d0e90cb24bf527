"""A small Stripe, enough for the official SDK: Checkout, subscriptions, refunds, disputes and signed events.

Changes only queue their events. A test delivers them, in any order and as often as it likes.
"""

import json
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qsl

import httpx2
import uvicorn
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from stripe import WebhookSignature

from tests.support.relay_upstream import Json, quiet_server

STRIPE_KEY = "sk_test_dummy"
WEBHOOK_SECRET = "whsec_dummy"
MONTH_S = 30 * 86_400
# In cents with tax, so they differ from the credit that they buy.
PRICES = {"price_10": 1200, "price_20": 2400, "price_pro": 1440, "price_own": 600}
KINDS = {
    "billing_portal/sessions": "billing_portal.session",
    "checkout/sessions": "checkout.session",
    **{f"{kind}s": kind for kind in ("customer", "dispute", "invoice", "invoice_payment", "payment_intent")},
    **{f"{kind}s": kind for kind in ("refund", "subscription")},
}
COPIED_FIELDS = ("mode", "customer", "client_reference_id")
CHECKOUT_FIELDS = {*COPIED_FIELDS, "managed_payments", "line_items", "metadata", "success_url"}


class FakeStripe:
    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self.objects: dict[str, Json] = {}
        self.events: list[str] = []
        self.down = False
        self._clock = clock

    def server(self) -> uvicorn.Server:
        return quiet_server(Route("/v1/{path:path}", self._answer, methods=["GET", "POST"]))

    def last(self, kind: str) -> Json:
        return self.all(kind)[-1]

    def all(self, kind: str) -> list[Json]:
        return [one for one in list(self.objects.values()) if one["object"] == kind]

    def pay(self, cleared: bool = True) -> None:
        """Complete the newest Checkout."""
        session = self.last("checkout.session")
        price = session["line_items"]["data"][0]["price"]
        if session["mode"] == "payment":
            session["payment_intent"] = self._new("payment_intent", amount=PRICES[price["id"]])["id"]
        else:
            items = _listed([{"object": "subscription_item", "price": price}])
            fields = {
                "status": "active",
                "cancel_at_period_end": False,
                "cancel_at": None,
                "customer": session["customer"],
            }
            subscription = self._new("subscription", items=items, metadata=session["for_subscription"], **fields)
            session["subscription"] = subscription["id"]
            self.renew("subscription_create", cleared)
        self.change(
            session, "checkout.session.completed", status="complete", payment_status="paid" if cleared else "unpaid"
        )

    def renew(self, reason: str = "subscription_cycle", cleared: bool = True) -> None:
        """Invoice the newest subscription, for a new period unless `reason` is a change of plan."""
        subscription, now = self.last("subscription"), int(self._clock())
        item, owner = subscription["items"]["data"][0], {"subscription": subscription["id"]}
        if reason != "subscription_update":
            item |= {"current_period_start": now, "current_period_end": now + MONTH_S}
        invoice = self._new("invoice", **owner, parent={"subscription_details": owner}, billing_reason=reason)
        intent = self._new("payment_intent", amount=PRICES[item["price"]["id"]])
        payment, status = {"type": "payment_intent", "payment_intent": intent["id"]}, "paid" if cleared else "open"
        self._new("invoice_payment", invoice=invoice["id"], status=status, payment=payment)
        self.change(invoice, "invoice.paid" if cleared else "invoice.finalized", status=status, created=now)
        self.change(subscription, "customer.subscription.updated")

    def refund(self, cents: int | None = None, payment: int = -1) -> Json:
        intent = self.all("payment_intent")[payment]
        self.change(self._new("charge", payment_intent=intent["id"]), "charge.refunded")
        return self._new("refund", payment_intent=intent["id"], amount=cents or intent["amount"], status="succeeded")

    def dispute(self) -> Json:
        dispute = self._new("dispute", payment_intent=self.last("payment_intent")["id"])
        self.change(dispute, "charge.dispute.created", status="needs_response")
        return dispute

    def change(self, subject: Json, event: str, **fields: object) -> None:
        subject |= fields
        body = {"id": f"evt_{len(self.events)}", "object": "event", "type": event, "data": {"object": subject}}
        self.events.append(json.dumps(body))

    def deliver(self, relay: str, events: list[str] | None = None) -> None:
        """By default every event so far, newest first, so that each delivery both repeats and reorders."""
        for event in reversed(self.events) if events is None else events:
            post_event(relay, event).raise_for_status()

    def _new(self, kind: str, **fields: object) -> Json:
        id = f"{kind.replace('.', '_')}_{len(self.objects)}"
        self.objects[id] = {"id": id, "object": kind, **fields}
        return self.objects[id]

    async def _answer(self, request: Request) -> Response:
        if self.down or request.headers["authorization"] != f"Bearer {STRIPE_KEY}":
            return _error(500 if self.down else 401)
        path = request.path_params["path"]
        if path.endswith("/expire"):
            session = self.objects[path.split("/")[-2]]
            self.change(session, "checkout.session.expired", status="expired")
            return JSONResponse(_shown(session, expanded=False))
        if request.method == "POST":
            return self._create(KINDS[path], dict(parse_qsl((await request.body()).decode())))
        query = dict(request.query_params)
        expanded = "line_items" in query.pop("expand[0]", "")
        if path in KINDS:
            found = [one for one in self.all(KINDS[path]) if all(_at(one, key) == query[key] for key in query)]
            return JSONResponse(_listed([_shown(one, expanded) for one in reversed(found)]))
        one = self.objects.get(path.rpartition("/")[2])
        return JSONResponse(_shown(one, expanded)) if one else _error(404)

    def _create(self, kind: str, form: dict[str, str]) -> Response:
        if kind != "customer" and form["customer"] not in self.objects:
            return _error(400)
        if kind != "checkout.session":
            return JSONResponse(self._new(kind, url="https://billing.stripe.test/portal"))
        names = {name.partition("[")[0] for name in form} - {"subscription_data"}
        if names != CHECKOUT_FIELDS or form["managed_payments[enabled]"].lower() != "true":
            return _error(400)
        if form["line_items[0][price]"] not in PRICES:
            return _error(400)
        session = self._new(
            kind,
            **{name: form[name] for name in COPIED_FIELDS},
            line_items=_listed([{"object": "item", "price": {"object": "price", "id": form["line_items[0][price]"]}}]),
            metadata=_nested(form, "metadata["),
            for_subscription=_nested(form, "subscription_data[metadata]["),
            url="https://checkout.stripe.test/pay",
            status="open",
            payment_status="unpaid",
            payment_intent=None,
            subscription=None,
        )
        return JSONResponse(_shown(session, expanded=False))


def post_event(relay: str, event: str, secret: str = WEBHOOK_SECRET, age_s: int = 0) -> httpx2.Response:
    signature = WebhookSignature.generate_signature_header(event, secret, int(time.time()) - age_s)  # type: ignore[no-untyped-call,unused-ignore]
    headers = {"stripe-signature": signature}
    return httpx2.post(f"{relay}/stripe/webhook", content=event, headers=headers, timeout=60, trust_env=False)


def _nested(form: dict[str, str], prefix: str) -> Json:
    return {name[len(prefix) : -1]: form[name] for name in form if name.startswith(prefix)}


def _at(value: Any, key: str) -> Any:
    for name in key.replace("]", "").split("["):
        value = value[name]
    return value


def _shown(one: Json, expanded: bool) -> Json:
    return {name: value for name, value in one.items() if expanded or name != "line_items"}


def _listed(data: list[Json]) -> Json:
    return {"object": "list", "data": data, "has_more": False}


def _error(status: int) -> Response:
    body = {"error": {"type": "api_error" if status == 500 else "invalid_request_error", "message": "No."}}
    return JSONResponse(body, status, {"stripe-should-retry": "false"})
