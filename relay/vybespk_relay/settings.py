"""The shape of the settings. Their defaults and explanations are in `default_config.toml`."""

import os
import re
import tomllib
from decimal import Decimal
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    model_validator,
)
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from vybespk_relay.rules.money import Usd
from vybespk_relay.rules.pricing import Price

DEFAULTS_TEXT = resources.files("vybespk_relay").joinpath("default_config.toml").read_text(encoding="utf-8")
ENVIRONMENT_PREFIX = "VYBESPK_RELAY_"

Service = Literal["anthropic", "jev", "openai"]
Port = Annotated[int, Field(ge=0, le=65535)]
Url = Annotated[str, Field(pattern=r"^https?://\S+$")]


def _sendable(key: SecretStr) -> SecretStr:
    """HTTP libraries quote a header that they refuse, which would put the key in the log."""
    text = key.get_secret_value().strip()
    if not re.fullmatch(r"[!-~]*", text):
        raise ValueError("a key has no spaces, and only ASCII characters")
    return SecretStr(text)


Key = Annotated[SecretStr, AfterValidator(_sendable)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)


class Mail(Section):
    host: str
    port: Port
    security: Literal["auto", "starttls", "tls", "none"]
    username: str
    password: SecretStr
    sender: str


class Upstream(Section):
    url: Url
    key: Key


class Model(Section):
    upstream: Service
    price: Price
    research: bool = False
    enabled: bool = True


class Credit(Section):
    trial_usd: Usd
    markup: Annotated[Decimal, Field(gt=0, le=100)]


class Stripe(Section):
    key: Key
    webhook_secret: Key
    url: Url

    @model_validator(mode="after")
    def _both_or_neither(self) -> Self:
        if bool(self.key) != bool(self.webhook_secret):
            raise ValueError("it needs both key and webhook_secret, or refunds would go unnoticed")
        return self


class Pack(Section):
    stripe_price: str
    usd: Usd
    credit_usd: Usd


class Plan(Section):
    title: str
    stripe_price: str
    usd: Usd
    questions: Annotated[int, Field(ge=0)] = 0
    question_cap_usd: Usd = Decimal(1)
    included_usd: Usd = Decimal(0)


class Sharing(Section):
    utterances: PositiveInt
    days: PositiveInt
    reward_usd: Usd


class Limits(Section):
    machines: PositiveInt
    code_life_s: PositiveInt
    wrong_tries_per_code: PositiveInt
    mails_per_address_per_hour: PositiveInt
    mails_per_client_per_hour: PositiveInt
    tries_per_address_per_day: PositiveInt
    tries_per_client_per_hour: PositiveInt
    calls_per_minute: PositiveInt
    stripe_requests_per_minute: PositiveInt
    shared_bytes_per_day: PositiveInt
    call_bytes: PositiveInt
    output_tokens: PositiveInt
    searches: PositiveInt
    question_life_s: PositiveInt
    call_s: PositiveFloat
    reservation_lease_s: PositiveInt


class Settings(Section):
    version: Literal[1]
    database_url: SecretStr
    host: Annotated[str, Field(min_length=1)]
    port: Port
    public_url: Annotated[str, Field(pattern=r"^(https?://\S+)?$")]
    trusted_proxies: list[str]
    tools: list[str]
    mail: Mail
    upstreams: dict[Service, Upstream]
    models: dict[str, Model]
    credit: Credit
    stripe: Stripe
    packs: dict[str, Pack]
    plans: dict[str, Plan]
    sharing: Sharing
    limits: Limits

    @model_validator(mode="after")
    def _offers_differ(self) -> Self:
        prices = [offer.stripe_price for offer in self.offers.values()]
        if len(set(prices)) < len(prices) or self.packs.keys() & self.plans.keys():
            raise ValueError("each pack and plan needs a name and a stripe_price of its own")
        return self

    @property
    def offers(self) -> dict[str, Pack | Plan]:
        everything: dict[str, Pack | Plan] = {**self.packs, **self.plans}
        return {name: offer for name, offer in everything.items() if offer.stripe_price and self.stripe.key}

    def offer_priced(self, stripe_price: str) -> str | None:
        return next((name for name, offer in self.offers.items() if offer.stripe_price == stripe_price), None)


class _Environment(BaseSettings, Settings):
    model_config = SettingsConfigDict(env_prefix=ENVIRONMENT_PREFIX, env_nested_delimiter="__", env_ignore_empty=True)


def settings_from(*layers: dict[str, Any]) -> Settings:
    """The defaults, with each layer over the one before."""
    values = tomllib.loads(DEFAULTS_TEXT)
    for layer in layers:
        values = _merged(values, layer)
    return Settings.model_validate(values)


def load_settings(file: Path | None, options: dict[str, Any]) -> Settings:
    own = tomllib.loads(file.read_text(encoding="utf-8-sig")) if file else {}
    return settings_from(own, EnvSettingsSource(_Environment)(), options)


def stray_variables() -> list[str]:
    """Those with our prefix that name no setting. They may be typing slips, or a container platform's own."""
    ours = (name for name in os.environ if name.startswith(ENVIRONMENT_PREFIX))
    known = {ENVIRONMENT_PREFIX + field.upper() for field in Settings.model_fields}
    return sorted(name for name in ours if name.upper().partition("__")[0] not in known)


def _merged(under: Any, over: Any) -> Any:
    if isinstance(under, dict) and isinstance(over, dict):
        return under | {key: _merged(under.get(key), value) for key, value in over.items()}
    return over
