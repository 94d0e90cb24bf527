"""Where each model service is, and keeping what the environment holds for one server away from every other."""

import ipaddress
import os
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import urlsplit

from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_models

if TYPE_CHECKING:
    import httpx2

Service = Literal["anthropic", "openai", "jev"]

VENDOR_URLS: dict[Service, str] = {
    "anthropic": "https://api.anthropic.com",
    "openai": "https://api.openai.com/v1",
    "jev": "https://api.typesafe.ai",
}
_URL_VARIABLES = {"anthropic": "ANTHROPIC_BASE_URL", "openai": "OPENAI_BASE_URL", "jev": "TYPESAFE_BASE_URL"}


def environment_url(service: Service) -> str:
    """The server that the SDK's variables are meant for: the vendor's, unless they name a gateway."""
    return os.environ.get(_URL_VARIABLES[service], "").strip().rstrip("/") or VENDOR_URLS[service]


def is_vendor(service: Service, url: str) -> bool:
    """Regional hosts, such as eu.api.openai.com, are the vendor's too."""
    return url.startswith("https://") and f".{host_of(url)}".endswith(f".{host_of(VENDOR_URLS[service])}")


def host_of(url: str, subject: str = "The address of the model server") -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts.hostname
    except ValueError:
        pass
    raise Failure(about_models.BAD_ADDRESS.format(subject=subject))


def is_nearby(host: str) -> bool:
    """On this machine or its network."""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".local", ".lan", ".internal", ".home.arpa", ".ts.net"))


def http_options(service: Literal["anthropic", "openai"], url: str, key: str) -> dict[str, Any]:
    """For an SDK's HTTP client. Left alone, it follows redirects, and sends the environment's headers to any server."""
    custom = os.environ.get(f"{service.upper()}_CUSTOM_HEADERS", "").splitlines()
    names = [line.partition(":")[0].strip() for line in custom] + ["OpenAI-Organization", "OpenAI-Project"]

    async def withhold(request: "httpx2.Request") -> None:
        for name in names:
            request.headers.pop(name, None)
        request.headers["Authorization"] = f"Bearer {key}"

    meant = environment_url(service)
    is_meant = url.rstrip("/") == meant or (is_vendor(service, url) and is_vendor(service, meant))
    return {"follow_redirects": False, "event_hooks": {"request": [] if is_meant else [withhold]}}
