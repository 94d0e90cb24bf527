"""The relay's account API. Whatever goes wrong comes out as a `Failure` of one plain sentence."""

import ipaddress
import logging
from typing import Annotated, Any, TypeVar
from urllib.parse import quote, urlsplit

import httpx2
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from voice_agent.account.outbox import SharedItem
from voice_agent.domain.failure import Failure
from voice_agent.domain.relay import MAX_SENTENCE_CHARS, REFUSAL_HEADER
from voice_agent.english.sentences import about_storage
from voice_agent.storage.account import Token
from voice_agent.text.printable import printable

log = logging.getLogger(__name__)

TIMEOUT = httpx2.Timeout(30, connect=5)

Time = Annotated[int, Field(ge=0, le=10**11)]  # Unix seconds that a date can hold
PaymentState = Annotated[str, Field(pattern="^(open|processing|paid|failed)$")]
Reply = TypeVar("Reply")


class Machine(BaseModel):
    id: str
    name: str
    signed_in_at: Time
    this: bool = False


class Offer(BaseModel):
    name: str
    description: str


class Membership(BaseModel):
    title: str
    ends_at: Time
    renews: bool
    own_keys: bool  # it covers no calls
    questions: int
    questions_used: int


class SharingProgress(BaseModel):
    utterances: int
    days: int
    utterances_needed: int
    days_needed: int
    reward_nanos: int
    rewarded: bool


class AccountStatus(BaseModel):
    """Money is in billionths of a dollar."""

    email: str
    credit_nanos: int
    reserved_nanos: int
    plan: Membership | None
    plan_unpaid: bool
    machines: list[Machine]
    offers: list[Offer]
    sharing: SharingProgress

    @property
    def own_keys(self) -> bool:
        return bool(self.plan and self.plan.own_keys)


class Checkout(BaseModel):
    id: str
    url: str


class _RefusalBody(BaseModel):
    type: str
    message: str
    machines: list[Machine] = []


class RelayDown(Failure):
    """Nothing was wrong with the request, so it is worth trying again later."""


class RelayRefused(Failure):
    def __init__(self, error: _RefusalBody) -> None:
        super().__init__(printable(" ".join(error.message[:MAX_SENTENCE_CHARS].split())))
        self.code = error.type
        self.machines = error.machines


def secure_url(url: str) -> str:
    """`url`, provided that a token or a payment can safely go there."""
    try:
        parts = urlsplit(url)
        host = httpx2.URL(url).host
        usable = parts.scheme in ("http", "https") and host and parts.port != 0 and parts.username is None
    except (ValueError, httpx2.InvalidURL):
        usable = False
    if not usable or any(character.isspace() for character in url):
        raise Failure(f"{url!r} is not a web address like https://relay.example.com.")
    if parts.scheme == "http" and not _is_loopback(host):
        raise Failure(f"{url!r} is not encrypted, so use https:// for anything that is not on this machine.")
    return url


def relay_url(text: str) -> str:
    text = text.strip()
    url = secure_url(text if "://" in text else f"https://{text}").rstrip("/")
    if "?" in url or "#" in url:
        raise Failure(f"{url!r} is not a relay's address, which has no ? or # part.")
    return url


class RelayClient:
    def __init__(self, url: str, token: str = "") -> None:
        self._url = relay_url(url)
        self._http = httpx2.AsyncClient(
            base_url=self._url,
            headers={"authorization": f"Bearer {token}"} if token else {},
            timeout=TIMEOUT,
            # A proxy would read a plain http:// token, and cannot reach this machine anyway.
            trust_env=not _is_loopback(httpx2.URL(self._url).host),
        )

    async def __aenter__(self) -> "RelayClient":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.aclose()

    async def mail_code(self, email: str) -> str:
        """Returns the challenge that the mailed code belongs to."""
        return await self._ask("POST", "/v1/codes", str, {"email": email}, field="challenge")

    async def sign_in(self, email: str, challenge: str, code: str, machine: str, replace: str | None = None) -> str:
        """Returns a token. Any token that this client was made with gives up its place."""
        body = {"email": email, "challenge": challenge, "code": code, "machine": machine, "replace": replace}
        return await self._ask("POST", "/v1/machines", Token, body, field="token")

    async def sign_out(self) -> None:
        await self._ask("DELETE", "/v1/machines/this", dict)

    async def status(self) -> AccountStatus:
        return await self._ask("GET", "/v1/account", AccountStatus)

    async def checkout(self, offer: str) -> Checkout:
        return await self._ask("POST", "/v1/checkouts", Checkout, {"offer": offer})

    async def payment(self, checkout: Checkout) -> str:
        return await self._ask("GET", f"/v1/checkouts/{quote(checkout.id, safe='')}", PaymentState, field="state")

    async def portal(self) -> str:
        return await self._ask("POST", "/v1/portal", str, field="url")

    async def share(self, item: SharedItem) -> None:
        """Returns once there is no point in sending `item` again."""
        try:
            await self._ask("POST", "/v1/shares", dict, item.model_dump())
        except RelayRefused as refusal:
            if refusal.code not in ("too_large", "bad_request"):
                raise
            log.warning("The relay will never take a shared %s: %s", item.kind, refusal)

    async def _ask(self, method: str, path: str, shape: type[Reply], body: object = None, field: str = "") -> Reply:
        try:
            response = await self._http.request(method, path, json=body)
            if response.is_success:
                return _parse(response, shape, field)
            if REFUSAL_HEADER in response.headers:
                refusal = RelayRefused(_parse(response, _RefusalBody, "error"))
                raise RelayDown(str(refusal)) if response.is_server_error else refusal
        except httpx2.HTTPError as error:
            raise RelayDown(about_storage.RELAY_UNREACHABLE.format(url=self._url)) from error
        except ValidationError as error:
            raise RelayDown(about_storage.NOT_A_RELAY.format(url=self._url)) from error
        if response.status_code == httpx2.codes.REQUEST_ENTITY_TOO_LARGE:  # from a proxy in front of the relay
            raise RelayRefused(_RefusalBody(type="too_large", message=about_storage.RELAY_TOO_LARGE))
        sentence = about_storage.RELAY_OUT_OF_ORDER if response.is_server_error else about_storage.NOT_A_RELAY
        raise RelayDown(sentence.format(url=self._url))


def _parse(response: httpx2.Response, shape: type[Reply], field: str) -> Reply:
    """The JSON object in the response, or one field of it."""
    whole = TypeAdapter(dict[str, Any]).validate_json(response.content)
    return TypeAdapter(shape).validate_python(whole.get(field) if field else whole)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
