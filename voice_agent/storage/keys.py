"""API keys: from the environment, else from a keys.json that only its owner can read.

Each key belongs to one server, and is handed out only with that server's address. No error here quotes a key.
"""

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_models
from voice_agent.storage.addresses import VENDOR_URLS, Service, environment_url, host_of, is_nearby, is_vendor
from voice_agent.storage.paths import Paths, write_private

VARIABLES: dict[Service, tuple[str, ...]] = {
    "anthropic": ("ANTHROPIC_API_KEY",),
    "openai": ("OPENAI_API_KEY",),
    "jev": ("JEV_API_KEY", "TYPESAFE_API_KEY"),
}
SERVER_VARIABLE = "VYBESPK_LLM_API_KEY"  # for [llm] base_url
VERSION = 1
# Anything else cannot travel in a header, and HTTP libraries quote the header when they refuse it.
_SENDABLE = re.compile(r"[!-~]{1,4096}")


@dataclass(frozen=True, slots=True)
class Key:
    value: str = field(repr=False)
    source: str  # the name of a variable, or the path of the file
    url: str  # the only server that may be sent it


def keys_file(paths: Paths) -> Path:
    return paths.config / "keys.json"


def load_key(paths: Paths, service: Service, base_url: str = "") -> Key | None:
    """The key for `base_url`, or else for the service.

    The SDK's variables go together, so a key in the environment is for the gateway that is named there.
    """
    url = key_url(service, base_url)
    if base_url and not is_vendor(service, url):
        return _from_environment((SERVER_VARIABLE,), url) or _from_file(paths, url, url)
    if base_url and not is_vendor(service, environment_url(service)):
        return _from_file(paths, service, url)
    if key := _from_environment(VARIABLES[service], url):
        if url.startswith("http://") and not is_nearby(host := host_of(url)):
            raise Failure(about_models.KEY_UNENCRYPTED.format(source=key.source, host=host))
        return key
    if is_vendor(service, url):
        return _from_file(paths, service, url)
    return _from_file(paths, url, url) or _from_file(paths, service, VENDOR_URLS[service])


def save_key(paths: Paths, service: Service, value: str, base_url: str = "") -> None:
    """A vendor's key is kept under its name, and any other server's under its address."""
    path, url = keys_file(paths), key_url(service, base_url)
    keys = _saved_keys(path) | {service if is_vendor(service, url) else url: _checked(value.strip(), "That key")}
    write_private(path, json.dumps({"version": VERSION, "keys": keys}, indent=2) + "\n")


def key_url(service: Service, base_url: str = "") -> str:
    """The server that a newly entered key is for."""
    return base_url.rstrip("/") or environment_url(service)


def _from_environment(variables: tuple[str, ...], url: str) -> Key | None:
    for variable in variables:
        if value := os.environ.get(variable, "").strip():
            return Key(_checked(value, f"The key in {variable}"), variable, url)
    return None


def _from_file(paths: Paths, name: str, url: str) -> Key | None:
    path = keys_file(paths)
    value = _saved_keys(path).get(name, "").strip()
    return Key(_checked(value, f"The {name} key in {path}"), str(path), url) if value else None


def _checked(value: str, subject: str) -> str:
    if not _SENDABLE.fullmatch(value):
        raise Failure(about_models.KEY_MALFORMED.format(subject=subject))
    return value


def _saved_keys(path: Path) -> dict[str, str]:
    try:
        document = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise Failure(about_models.KEYS_UNREADABLE.format(path=path, reason=error.strerror)) from None
    except (ValueError, RecursionError):
        document = None  # not chained, since a decoding error carries the file's content
    match document:
        case {"version": int(version)} if version > VERSION:
            raise Failure(about_models.KEYS_NEWER.format(path=path))
        case {"version": 1, "keys": dict(keys)} if all(isinstance(value, str) for value in keys.values()):
            if path.stat().st_mode & 0o077:
                path.chmod(0o600)
            return keys
    raise Failure(about_models.KEYS_DAMAGED.format(path=path))
