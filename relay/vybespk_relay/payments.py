"""Everything said to Stripe: Checkout, the portal, and finding out what an event was about."""

import logging
import re
from contextlib import suppress
from typing import Any, Literal

import stripe
from stripe.checkout import Session
from stripe.params.checkout import SessionCreateParams

from vybespk_relay import purchases
from vybespk_relay.database import Database
from vybespk_relay.purchases import PackState, SubscriptionState
from vybespk_relay.refusals import Refusal
from vybespk_relay.settings import Plan, Settings
from vybespk_relay.signin import Caller

log = logging.getLogger(__name__)

ACCOUNT_KEY = "vybespk_account"
OFFER_KEY = "vybespk_offer"  # for when a price is replaced between opening a Checkout and paying it
PAID_SUBSCRIPTIONS = {"active", "trialing"}
ENDED_SUBSCRIPTIONS = {"canceled", "incomplete", "incomplete_expired"}
WRITTEN_OFF_INVOICES = {"void", "uncollectible"}
VOID_REFUNDS = {"failed", "canceled"}
# An inquiry withdraws no money.
HARMLESS_DISPUTES = {"won", "warning_closed", "warning_needs_response", "warning_under_review"}

CheckoutState = Literal["open", "processing", "paid", "failed"]


class Payments:
    """Every method blocks, and raises StripeError if Stripe fails."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings = settings
        self._run = database.run_blocking
        self._stripe = stripe.StripeClient(
            settings.stripe.key.get_secret_value(),
            base_addresses={"api": settings.stripe.url},
            http_client=stripe.RequestsClient(timeout=10),
            max_network_retries=1,
        ).v1

    def open_checkout(self, caller: Caller, name: str, return_url: str) -> Session:
        offer = self._settings.offers.get(name)
        if offer is None:
            raise Refusal("not_on_sale")
        customer = caller.customer or self._new_customer(caller)
        metadata = {ACCOUNT_KEY: caller.account, OFFER_KEY: name}
        params: SessionCreateParams = {
            "managed_payments": {"enabled": True},
            "mode": "payment",
            "line_items": [{"price": offer.stripe_price, "quantity": 1}],
            "customer": customer,
            "client_reference_id": caller.account,
            "metadata": metadata,
            "success_url": return_url,
        }
        if isinstance(offer, Plan):
            params["mode"] = "subscription"
            params["subscription_data"] = {"metadata": metadata}
        session = self._stripe.checkout.sessions.create(params)
        if isinstance(offer, Plan):
            self._rule_out_second_plan(caller.account, customer, session.id)
        return session

    def check_checkout(self, caller: Caller, id: str) -> CheckoutState:
        """Also records a payment, so that the buyer need not wait for its event."""
        if not (self._settings.stripe.key and re.fullmatch(r"\w{1,200}", id)):
            raise Refusal("not_found")
        ticket = self._run(purchases.draw_ticket)
        session = self._checkout(id)
        if session is None or session.client_reference_id != caller.account:
            raise Refusal("not_found")
        self._record_checkout(session, ticket)
        if session.status != "complete":
            return "open" if session.status == "open" else "failed"
        return "processing" if session.payment_status == "unpaid" else "paid"

    def open_portal(self, caller: Caller, return_url: str) -> str:
        if not (caller.customer and self._settings.stripe.key):
            raise Refusal("nothing_bought")
        return self._stripe.billing_portal.sessions.create({"customer": caller.customer, "return_url": return_url}).url

    def take_event(self, body: bytes, signature: str | None) -> None:
        try:
            event = stripe.Webhook.construct_event(
                body, signature, self._settings.stripe.webhook_secret.get_secret_value()
            )
        except (stripe.SignatureVerificationError, ValueError, TypeError) as error:  # TypeError: a non-ASCII signature
            raise Refusal("bad_signature") from error
        try:
            self._look_up(event.type, event.to_dict()["data"]["object"], self._run(purchases.draw_ticket))
        except stripe.InvalidRequestError as error:
            if error.http_status != 404:
                raise
            log.warning("Stripe no longer has what event %s was about.", event.id)

    def _look_up(self, event: str, subject: dict[str, Any], ticket: int) -> None:
        match subject.get("object"):
            case "checkout.session" if session := self._checkout(subject["id"]):
                self._record_checkout(session, ticket)
            case "subscription":
                self._record_subscription(subject["id"], ticket)
            case "invoice":
                self._record_invoice(subject["id"], ticket)
            case "charge" | "refund" | "dispute" if subject.get("payment_intent"):
                self._record_payment(subject["payment_intent"], ticket)
            case "customer" if event == "customer.deleted":
                self._run(purchases.forget_customer, subject["id"], ticket)

    def _rule_out_second_plan(self, account: str, customer: str, newest: str) -> None:
        """Another payment page may be open, or paid with its event still on the way.

        This runs once `newest` exists, so that of two requests at the same moment at least one sees the other.
        """
        sessions = self._stripe.checkout.sessions
        for session in sessions.list({"customer": customer, "status": "open"}).auto_paging_iter():
            if session.mode == "subscription" and session.id != newest:
                with suppress(stripe.InvalidRequestError):  # it was paid or expired just now
                    sessions.expire(session.id)
        ticket = self._run(purchases.draw_ticket)
        for subscription in self._stripe.subscriptions.list({"customer": customer}).data:
            self._record_subscription(subscription.id, ticket)
        if self._run(purchases.is_subscribed, account):
            raise Refusal("already_subscribed")

    def _new_customer(self, caller: Caller) -> str:
        customer = self._stripe.customers.create({"email": caller.email, "metadata": {ACCOUNT_KEY: caller.account}})
        return self._run(purchases.adopt_customer, caller.account, customer.id)

    def _checkout(self, id: str) -> Session | None:
        try:
            return self._stripe.checkout.sessions.retrieve(id, {"expand": ["line_items"]})
        except stripe.InvalidRequestError as error:
            if error.http_status == 404:
                return None
            raise

    def _record_checkout(self, session: Session, ticket: int) -> None:
        if session.status != "complete" or not session.client_reference_id:
            return
        if session.subscription:
            self._record_subscription(str(session.subscription), ticket)
        elif session.payment_status != "unpaid" and session.line_items and (price := session.line_items.data[0].price):
            # By price, because tax and currency change the amount paid.
            pack = self._settings.offer_priced(price.id) or _noted(session, OFFER_KEY)
            paid, returned = self._paid_and_returned(str(session.payment_intent)) if session.payment_intent else (0, 0)
            state = PackState(session.id, session.client_reference_id, pack, paid, returned)
            self._run(purchases.record_pack, state, ticket)

    def _record_payment(self, intent: str, ticket: int) -> None:
        sessions = self._stripe.checkout.sessions.list({"payment_intent": intent, "expand": ["data.line_items"]})
        for session in sessions.data:
            self._record_checkout(session, ticket)
        if not sessions.data:
            paying = self._stripe.invoice_payments.list(
                {"payment": {"type": "payment_intent", "payment_intent": intent}}
            )
            for payment in paying.data:
                self._record_invoice(str(payment.invoice), ticket)

    def _record_invoice(self, id: str, ticket: int) -> None:
        parent = self._stripe.invoices.retrieve(id).parent
        if parent and parent.subscription_details:
            self._record_subscription(str(parent.subscription_details.subscription), ticket)

    def _record_subscription(self, id: str, ticket: int) -> None:
        subscription = self._stripe.subscriptions.retrieve(id)
        item = subscription["items"].data[0]
        ending = (
            subscription.cancel_at_period_end or (subscription.cancel_at or float("inf")) <= item.current_period_end
        )
        state = SubscriptionState(
            id=id,
            account=_noted(subscription, ACCOUNT_KEY),
            plan=self._settings.offer_priced(item.price.id) or "",
            paid=subscription.status in PAID_SUBSCRIPTIONS and self._period_stands(id, item.current_period_start),
            renews=subscription.status not in ENDED_SUBSCRIPTIONS and not ending,
            period_start=item.current_period_start,
            period_end=item.current_period_end,
        )
        self._run(purchases.record_subscription, state, _noted(subscription, OFFER_KEY), ticket)

    def _period_stands(self, subscription: str, began_at: int) -> bool:
        """Stripe calls a subscription active even if its money went back, or a bank debit is pending or failed."""
        for invoice in self._stripe.invoices.list({"subscription": subscription}).auto_paging_iter():  # newest first
            if self._was_returned(invoice.id):
                return False
            if invoice.billing_reason == "subscription_create":
                return invoice.status == "paid"
            # A renewal counts while it is being collected. Later invoices are for changes of plan.
            if invoice.billing_reason == "subscription_cycle" or invoice.created <= began_at:
                return invoice.status not in WRITTEN_OFF_INVOICES
        return True

    def _was_returned(self, invoice: str) -> bool:
        """In full. A partial refund does not cancel the month."""
        payments = self._stripe.invoice_payments.list({"invoice": invoice, "status": "paid"}).data
        intents = [str(intent) for one in payments if (intent := one.payment.to_dict().get("payment_intent"))]
        return bool(intents) and all(returned >= paid for paid, returned in map(self._paid_and_returned, intents))

    def _paid_and_returned(self, intent: str) -> tuple[int, int]:
        paid = self._stripe.payment_intents.retrieve(intent).amount
        disputes = self._stripe.disputes.list({"payment_intent": intent}).auto_paging_iter()
        if any(dispute.status not in HARMLESS_DISPUTES for dispute in disputes):
            return paid, paid
        refunds = self._stripe.refunds.list({"payment_intent": intent}).auto_paging_iter()
        return paid, sum(refund.amount for refund in refunds if refund.status not in VOID_REFUNDS)


def _noted(sale: Session | stripe.Subscription, key: str) -> str:
    return str(sale.metadata.to_dict().get(key, "")) if sale.metadata else ""
