"""API keys: from the environment, else from a keys.json that only its owner can read. No error here quotes a key."""

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from voice_agent.domain.failure import Failure
from voice_agent.storage.paths import Paths, write_private

Service = Literal["anthropic", "openai", "jev"]

VARIABLES: dict[Service, tuple[str, ...]] = {
    "anthropic": ("ANTHROPIC_API_KEY",),
    "openai": ("OPENAI_API_KEY",),
    "jev": ("JEV_API_KEY", "TYPESAFE_API_KEY"),
}
VERSION = 1
# Anything else cannot travel in a header, and HTTP libraries quote the header when they refuse it.
_SENDABLE = re.compile(r"[!-~]{1,4096}")


@dataclass(frozen=True, slots=True)
class Key:
    value: str = field(repr=False)
    source: str  # the name of a variable, or the path of the file


def keys_file(paths: Paths) -> Path:
    return paths.config / "keys.json"


def load_key(paths: Paths, service: Service) -> Key | None:
    for variable in VARIABLES[service]:
        if value := os.environ.get(variable, "").strip():
            return Key(_checked(value, f"The key in {variable}"), variable)
    path = keys_file(paths)
    if value := _saved_keys(path).get(service, "").strip():
        return Key(_checked(value, f"The {service} key in {path}"), str(path))
    return None


def save_key(paths: Paths, service: Service, value: str) -> None:
    path = keys_file(paths)
    keys = _saved_keys(path) | {service: _checked(value.strip(), "That key")}
    write_private(path, json.dumps({"version": VERSION, "keys": keys}, indent=2) + "\n")


def _checked(value: str, subject: str) -> str:
    if not _SENDABLE.fullmatch(value):
        raise Failure(f"{subject} is empty or has spaces or unusual characters in it, so copy it again.")
    return value


def _saved_keys(path: Path) -> dict[str, str]:
    try:
        document = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise Failure(f"I can't read {path} ({error.strerror}), so check its owner and permissions.") from None
    except (ValueError, RecursionError):
        document = None  # not chained, since a decoding error carries the file's content
    match document:
        case {"version": int(version)} if version > VERSION:
            raise Failure(f"{path} was written by a newer Vybespk, so upgrade this one.")
        case {"version": 1, "keys": dict(keys)} if all(isinstance(value, str) for value in keys.values()):
            if path.stat().st_mode & 0o077:
                path.chmod(0o600)
            return keys
    raise Failure(f"{path} is damaged, so delete it and run vybespk setup again.")
