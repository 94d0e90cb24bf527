"""The HTTP interface. A caller is identified before their body is read."""

import logging
from typing import Annotated, Any

from email_validator import EmailNotValidError, validate_email
from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse, PlainTextResponse
from pydantic import AfterValidator, BaseModel, Field
from sqlalchemy import literal, select
from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from stripe import StripeError

from vybespk_relay import bodies, counters, mail, shares, signin
from vybespk_relay.account_status import account_status
from vybespk_relay.calls import inspect_call
from vybespk_relay.refusals import Refusal, quoted
from vybespk_relay.relay import Relay
from vybespk_relay.rules.addresses import network
from vybespk_relay.settings import Service
from vybespk_relay.signin import Attempt, Caller

log = logging.getLogger(__name__)

MAX_EVENT_BYTES = 1_000_000

router = APIRouter()


class _CodeRequest(BaseModel):
    email: Annotated[str, Field(max_length=254)]


class _SignIn(BaseModel):
    challenge: str
    code: str
    email: Annotated[str, Field(max_length=254)] = ""
    machine: Annotated[str, Field(min_length=1), AfterValidator(quoted)]
    replace: Annotated[str, AfterValidator(quoted)] | None = None


class _Order(BaseModel):
    offer: str


async def _relay(request: Request) -> Relay:
    relay: Relay = request.app.state.relay
    return relay


This = Annotated[Relay, Depends(_relay)]


async def _caller(request: Request, relay: This) -> Caller:
    return await relay.database.read(lambda tx: signin.identify(tx, _token(request)))


SignedIn = Annotated[Caller, Depends(_caller)]


async def _customer(relay: This, caller: SignedIn) -> Caller:
    """Stripe limits the operator's whole account, so no one person may use it all."""
    limit = relay.settings.limits.stripe_requests_per_minute
    await relay.database.run(counters.count, "payment requests", caller.account, limit, counters.MINUTE)
    return caller


Customer = Annotated[Caller, Depends(_customer)]


@router.get("/health")
async def health(relay: This) -> dict[str, bool]:
    return {"ok": bool(await relay.database.read(lambda tx: tx.number(select(literal(1)))))}


@router.post("/v1/codes")
async def mail_code(request: Request, relay: This) -> Response:
    email = _address((await bodies.read(request, _CodeRequest)).email)
    issued, within_limit = await relay.database.run(signin.issue_code, email, _client(request))
    if within_limit:
        await run_in_threadpool(mail.send_code, relay.settings, email, issued)
        return JSONResponse({"challenge": issued.challenge})
    response = Refusal("mails_used").response()
    # After the reply, whose delay would show that the address has an account.
    response.background = BackgroundTask(mail.send_code_quietly, relay.settings, email, issued)
    return response


@router.post("/v1/machines")
async def sign_in(request: Request, relay: This) -> dict[str, str]:
    body = await bodies.read(request, _SignIn)
    email = body.email and _address(body.email)
    attempt = Attempt(body.challenge, body.code, email, body.machine, _client(request), body.replace, _token(request))
    outcome = await relay.database.run(signin.redeem_code, attempt)
    if isinstance(outcome, Refusal):
        raise outcome
    return {"token": outcome}


@router.delete("/v1/machines/this")
async def sign_out(relay: This, caller: SignedIn) -> dict[str, str]:
    await relay.database.run(signin.sign_out, caller)
    return {}


@router.get("/v1/account")
async def account(relay: This, caller: SignedIn) -> dict[str, Any]:
    return await relay.database.run(account_status, caller)


@router.post("/v1/shares")
async def share(request: Request, relay: This, caller: SignedIn) -> dict[str, str]:
    item = await bodies.read(request, shares.Share, shares.MAX_SHARE_BYTES)
    await relay.database.run(shares.store, caller.account, item)
    return {}


@router.post("/v1/checkouts")
async def open_checkout(request: Request, relay: This, caller: Customer) -> dict[str, str | None]:
    order = await bodies.read(request, _Order)
    session = await run_in_threadpool(relay.payments.open_checkout, caller, order.offer, _return_url(request, relay))
    return {"id": session.id, "url": session.url}


@router.get("/v1/checkouts/{id}")
async def check_checkout(id: str, relay: This, caller: Customer) -> dict[str, str]:
    return {"state": await run_in_threadpool(relay.payments.check_checkout, caller, id)}


@router.post("/v1/portal")
async def open_portal(request: Request, relay: This, caller: Customer) -> dict[str, str]:
    return {"url": await run_in_threadpool(relay.payments.open_portal, caller, _return_url(request, relay))}


@router.get("/done", response_class=PlainTextResponse)
async def done() -> str:
    return "Thank you. You can close this page and go back to Vybespk."


@router.post("/stripe/webhook")
async def stripe_webhook(request: Request, relay: This) -> dict[str, str]:
    body = await bodies.read_bytes(request, MAX_EVENT_BYTES)
    await run_in_threadpool(relay.payments.take_event, body, request.headers.get("stripe-signature"))
    return {}


@router.post("/anthropic/v1/messages")
async def anthropic(request: Request, relay: This, caller: SignedIn) -> Response:
    return await _forward("anthropic", request, relay, caller)


@router.post("/jev/v1/systemone")
async def jev(request: Request, relay: This, caller: SignedIn) -> Response:
    return await _forward("jev", request, relay, caller)


@router.post("/openai/v1/decisions")
async def openai(request: Request, relay: This, caller: SignedIn) -> Response:
    return await _forward("openai", request, relay, caller)


def build_app(relay: Relay) -> FastAPI:
    app = FastAPI(lifespan=relay.running, openapi_url=None, redirect_slashes=False)
    app.state.relay = relay
    app.include_router(router)
    for problem in (Refusal, HTTPException, StripeError, Exception):
        app.add_exception_handler(problem, _refuse)
    return app


async def _forward(service: Service, request: Request, relay: Relay, caller: Caller) -> Response:
    body = await bodies.read_json(request, relay.settings.limits.call_bytes)
    return await relay.forwarder.forward(caller.account, inspect_call(relay.settings, service, body), request.headers)


async def _refuse(_request: Request, problem: Exception) -> Response:
    match problem:
        case Refusal():
            return problem.response()
        case HTTPException():
            return Refusal("not_found").response()
        case StripeError():
            log.error("Stripe failed: %s", problem)
            misconfigured = problem.http_status in (400, 401, 403, 404)  # such as a wrong key or price id
            return Refusal("stripe_refused" if misconfigured else "stripe_failed").response()
    return Refusal("broken").response()  # the server logs the traceback


def _address(typed: str) -> str:
    try:
        address = validate_email(typed.strip(), check_deliverability=False)
    except EmailNotValidError as error:
        raise Refusal("bad_email") from error
    return (address.ascii_email or address.normalized).lower()


def _token(request: Request) -> str:
    return request.headers.get("authorization", "").partition(" ")[2] or request.headers.get("x-api-key", "")


def _client(request: Request) -> str:
    return network(request.client.host if request.client else "")


def _return_url(request: Request, relay: Relay) -> str:
    return f"{(relay.settings.public_url or str(request.base_url)).rstrip('/')}/done"
