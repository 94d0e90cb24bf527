"""Which provider the settings lead to, and who pays. Selecting one loads no SDK and starts no agent."""

import importlib
import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from voice_agent.domain.failure import Failure
from voice_agent.domain.settings import LlmSettings, Settings
from voice_agent.english.sentences import about_models
from voice_agent.llm.provider import Provider, Tier
from voice_agent.storage.addresses import Service, host_of, is_nearby, is_vendor
from voice_agent.storage.keys import VARIABLES, Key, load_key
from voice_agent.storage.paths import Paths
from voice_agent.storage.usage import is_priced
from voice_agent.system.programs import agent_command

CLAUDE_MODELS: dict[Tier, str] = {
    "fast": "claude-haiku-5-5",
    "research": "claude-sonnet-5-5",
    "deep": "claude-opus-5-5",
}
GPT_MODELS: dict[Tier, str] = {"fast": "gpt-6-luna", "research": "gpt-6.1-sol", "deep": "gpt-6-astra"}

# Provider: who runs it, what it is called, and its models.
_APIS = {"anthropic": ("Anthropic", "Claude", CLAUDE_MODELS), "openai": ("OpenAI", "GPT", GPT_MODELS)}
# Agent: its name, whose account it uses, and its models.
_AGENTS = {
    "claude_code": ("Claude Code", "Claude", CLAUDE_MODELS),
    "codex": ("Codex", "OpenAI", GPT_MODELS),
}
# What Claude Code prefers to its sign-in.
_CLAUDE_PAYERS = {
    **{f"CLAUDE_CODE_USE_{cloud}": "cloud account" for cloud in ("BEDROCK", "VERTEX", "FOUNDRY")},
    "ANTHROPIC_AUTH_TOKEN": "gateway token",
    "ANTHROPIC_API_KEY": "Anthropic key",
}


@dataclass(frozen=True, slots=True)
class ProviderConfig:
    provider: str  # its module is llm/<provider>_provider.py
    service: str  # as it is named in a spoken sentence
    label: str
    models: dict[Tier, str]
    key_rejected: str = about_models.Cause.KEY.value
    key: str = field(default="", repr=False)
    url: str = ""
    command: tuple[str, ...] = ()
    folder: Path | None = None  # an empty one for the program to run in
    is_own_server: bool = False
    is_free: bool = False
    needs_consent: bool = False  # `auto` fell back on the agent, whose plan the person did not offer

    def load(self) -> Provider:
        """Blocking: the SDKs take a second or more to import."""
        provider: Provider = importlib.import_module(f"voice_agent.llm.{self.provider}_provider").connect(self)
        return provider


def select_provider(settings: Settings, paths: Paths, relay: tuple[str, str] | None) -> ProviderConfig | None:
    """None if there is to be no model. Raises Failure if the one that was asked for cannot be had."""
    match settings.llm.provider:
        case "none":
            return None
        case "relay":
            return _relay(settings.llm, relay)
        case "agent":
            return _agent(settings, paths)
        case "anthropic" | "openai" as service:
            return _api(service, settings.llm, paths)
        case "auto":
            return _relay(settings.llm, relay) if relay else _first_available(settings, paths)


def server_api(base_url: str) -> Service:
    """Which API `auto` speaks to a server."""
    return "openai" if base_url.rstrip("/").endswith("/v1") else "anthropic"


def _first_available(settings: Settings, paths: Paths) -> ProviderConfig | None:
    llm = settings.llm
    if llm.base_url:
        return _api(server_api(llm.base_url), llm, paths)
    services: list[Service] = ["openai", "anthropic"] if settings.agent.name == "codex" else ["anthropic", "openai"]
    for service in services:
        if load_key(paths, service):
            return _api(service, llm, paths)
    try:
        return replace(_agent(settings, paths), needs_consent=True)
    except Failure:
        return None


def _api(service: Service, llm: LlmSettings, paths: Paths) -> ProviderConfig:
    company, family, usual = _APIS[service]
    host = llm.base_url and host_of(llm.base_url, "[llm] base_url")
    key = load_key(paths, service, llm.base_url)
    if host and not is_vendor(service, llm.base_url):
        return _own_server(service, llm, host, key)
    if key is None:
        raise Failure(about_models.NO_KEY.format(company=company, variable=VARIABLES[service][0]))
    route = "" if is_vendor(service, key.url) else f" through {host_of(key.url)}"
    label = f"{family}{route}, paid by your {company} key"
    return ProviderConfig(service, company, label, _models(llm, usual), key=key.value, url=key.url)


def _own_server(service: Service, llm: LlmSettings, host: str, key: Key | None) -> ProviderConfig:
    named = llm.fast_model or llm.research_model or llm.deep_model
    usual = _APIS[service][2]
    models = _models(llm, usual if not named or named in usual.values() else dict.fromkeys(usual, named))
    is_free = is_nearby(host) and not any(map(is_priced, models.values()))
    payer = "at no charge" if is_free else "paid by your key" if key else "with no key"
    label = f"{models['fast']} at {host}, {payer}"
    secret = key.value if key else "no-key"  # the SDKs insist on a key, and a local server ignores it
    config = ProviderConfig(service, "the model server", label, models, about_models.SERVER_KEY_REJECTED, secret)
    return replace(config, url=llm.base_url, is_own_server=True, is_free=is_free)


def _relay(llm: LlmSettings, relay: tuple[str, str] | None) -> ProviderConfig:
    if relay is None:
        raise Failure(about_models.NO_RELAY)
    url, token = relay
    label = f"Claude through {host_of(url, 'The address of the relay')}, paid by your relay plan"
    models, address = _models(llm, CLAUDE_MODELS), f"{url.rstrip('/')}/anthropic"
    return ProviderConfig("relay", "the relay", label, models, about_models.RELAY_TOKEN_REJECTED, token, address)


def _agent(settings: Settings, paths: Paths) -> ProviderConfig:
    kind = settings.agent.name
    if kind not in _AGENTS:
        raise Failure(about_models.AGENT_CANNOT_SERVE)
    name, account, usual = _AGENTS[kind]
    command = agent_command(kind, settings.agent)
    if command is None:
        raise Failure(about_models.AGENT_NOT_INSTALLED.format(name=name))
    payers = (payer for variable, payer in _CLAUDE_PAYERS.items() if kind == "claude_code" and os.environ.get(variable))
    label = f"{name}, paid by your {next(payers, f'own {account} account')}"
    config = ProviderConfig(kind, name, label, _models(settings.llm, usual), about_models.AGENT_SIGNED_OUT)
    return replace(config, command=tuple(command), folder=paths.state / "llm")


def _models(llm: LlmSettings, usual: dict[Tier, str]) -> dict[Tier, str]:
    return {tier: getattr(llm, f"{tier}_model") or model for tier, model in usual.items()}
