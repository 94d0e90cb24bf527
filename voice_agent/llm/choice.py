"""Which provider the settings lead to, and who pays. Choosing loads no SDK and starts nothing."""

import importlib
import ipaddress
import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from voice_agent.domain.failure import Failure
from voice_agent.domain.settings import Llm, Settings
from voice_agent.llm.provider import Provider, Tier
from voice_agent.storage.keys import VARIABLES, Key, Service, load_key
from voice_agent.storage.paths import Paths
from voice_agent.storage.usage import is_priced

CLAUDE_MODELS: dict[Tier, str] = {
    "fast": "claude-haiku-5-5",
    "research": "claude-sonnet-5-5",
    "deep": "claude-opus-5-5",
}
GPT_MODELS: dict[Tier, str] = {"fast": "gpt-6-luna", "research": "gpt-6.1-sol", "deep": "gpt-6-astra"}

# Provider: who runs it, what it is called, and its models.
_APIS = {"anthropic": ("Anthropic", "Claude", CLAUDE_MODELS), "openai": ("OpenAI", "GPT", GPT_MODELS)}
# Agent: its name, its program, whose account it uses, and its models.
_AGENTS = {
    "claude_code": ("Claude Code", "claude", "Claude", CLAUDE_MODELS),
    "codex": ("Codex", "codex", "OpenAI", GPT_MODELS),
}


@dataclass(frozen=True, slots=True)
class Choice:
    provider: str  # its module is llm/<provider>_provider.py
    service: str  # as it is named in a spoken sentence
    label: str
    models: dict[Tier, str]
    remedy: str = "run vybespk setup to enter another key"
    key: str = field(default="", repr=False)
    url: str | None = None
    program: str = ""
    folder: Path | None = None  # an empty one for the program to run in
    is_free: bool = False

    def load(self) -> Provider:
        """Blocking: the SDKs take a second or more to import."""
        provider: Provider = importlib.import_module(f"voice_agent.llm.{self.provider}_provider").connect(self)
        return provider


def choose(settings: Settings, paths: Paths, relay: tuple[str, str] | None) -> Choice | None:
    """None if there is to be no model. Raises Failure if the one that was asked for cannot be had."""
    match settings.llm.provider:
        case "none":
            return None
        case "relay":
            return _relay(settings.llm, relay)
        case "agent":
            return _agent(settings, paths)
        case "anthropic" | "openai" as service:
            return _api(service, settings.llm, load_key(paths, service))
        case "auto":
            return _relay(settings.llm, relay) if relay else _first_available(settings, paths)


def _first_available(settings: Settings, paths: Paths) -> Choice | None:
    llm = settings.llm
    if llm.base_url:
        service: Service = "openai" if llm.base_url.rstrip("/").endswith("/v1") else "anthropic"
        return _api(service, llm, load_key(paths, service))
    services: list[Service] = ["openai", "anthropic"] if settings.agent.name == "codex" else ["anthropic", "openai"]
    for service in services:
        if key := load_key(paths, service):
            return _api(service, llm, key)
    try:
        return _agent(settings, paths)
    except Failure:
        return None


def _api(service: Service, llm: Llm, key: Key | None) -> Choice:
    company, family, usual = _APIS[service]
    if llm.base_url:
        return _own_server(service, llm, key)
    if key is None:
        raise Failure(f"There is no {company} key, so run vybespk setup or set {VARIABLES[service][0]}.")
    return Choice(service, company, f"{family}, paid by your {company} key", _models(llm, usual), key=key.value)


def _own_server(service: Service, llm: Llm, key: Key | None) -> Choice:
    host = _host(llm.base_url, "[llm] base_url")
    named = llm.fast_model or llm.research_model or llm.deep_model
    usual = _APIS[service][2]
    models = _models(llm, usual if not named or is_priced(named) else dict.fromkeys(usual, named))
    is_free = _is_nearby(host) and not any(map(is_priced, models.values()))
    payer = "at no charge" if is_free else "paid by your key" if key else "with no key"
    label = f"{models['fast']} at {host}, {payer}"
    # The SDKs insist on a key, and a local server ignores it.
    secret = key.value if key else "no-key"
    return Choice(service, "the model server", label, models, key=secret, url=llm.base_url, is_free=is_free)


def _relay(llm: Llm, relay: tuple[str, str] | None) -> Choice:
    if relay is None:
        raise Failure("You aren't signed in to a relay, so run vybespk login or choose another provider.")
    url, token = relay
    label = f"Claude through {_host(url, 'The address of the relay')}, paid by your relay plan"
    address = f"{url.rstrip('/')}/anthropic"
    return Choice("relay", "the relay", label, _models(llm, CLAUDE_MODELS), "run vybespk login again", token, address)


def _agent(settings: Settings, paths: Paths) -> Choice:
    kind = settings.agent.name
    if kind not in _AGENTS:
        raise Failure("Only Claude Code or Codex can serve as the language model, so choose another provider.")
    name, command, account, usual = _AGENTS[kind]
    program = shutil.which(command)
    if program is None:
        raise Failure(f"{name} isn't installed, so run vybespk setup or choose another provider.")
    uses_key = kind == "claude_code" and os.environ.get("ANTHROPIC_API_KEY")
    label = f"{name}, paid by your {'Anthropic key' if uses_key else f'own {account} account'}"
    remedy = f"open {name} and sign in again"
    return Choice(kind, name, label, _models(settings.llm, usual), remedy, program=program, folder=paths.state / "llm")


def _models(llm: Llm, usual: dict[Tier, str]) -> dict[Tier, str]:
    return {tier: getattr(llm, f"{tier}_model") or model for tier, model in usual.items()}


def _host(url: str, subject: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts.hostname
    except ValueError:
        pass
    raise Failure(f"{subject} is not a web address, so write it in full, starting with http or https.")


def _is_nearby(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_private
    except ValueError:
        return "." not in host or host.endswith(".local")
