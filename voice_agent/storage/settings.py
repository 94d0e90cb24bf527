"""Reading the person's config.toml over the defaults, and saving one value without losing their comments."""

import tomllib
from importlib import resources
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from voice_agent.domain.failure import Failure
from voice_agent.domain.settings import Settings
from voice_agent.english.sentences import about_storage
from voice_agent.storage.paths import write_private

DEFAULTS_TEXT = resources.files("voice_agent").joinpath("default_config.toml").read_text(encoding="utf-8")


def default_settings(**sections: dict[str, Any]) -> Settings:
    """The defaults, with any given values over them: `default_settings(llm={"provider": "none"})`."""
    return Settings.model_validate(_over_defaults(sections))


def load_settings(path: Path) -> Settings:
    return _parse(path, _read(path))


def is_chosen(path: Path, section: str, key: str) -> bool:
    """Whether the person's own file sets this. Call it after `load_settings`, which checks the file."""
    return key in tomllib.loads(_read(path)).get(section, {})


def save_setting(path: Path, section: str, key: str, value: object) -> Settings:
    import tomlkit  # slow to import, and few commands write

    text = _read(path)
    _parse(path, text)
    document = tomlkit.parse(text or "version = 1\n")
    document.setdefault(section, tomlkit.table())[key] = value
    text = tomlkit.dumps(document)
    settings = _parse(path, text)
    write_private(path, text)
    return settings


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError as error:
        raise Failure(about_storage.SETTINGS_NOT_UTF8.format(path=path)) from error


def _parse(path: Path, text: str) -> Settings:
    try:
        return Settings.model_validate(_over_defaults(tomllib.loads(text)))
    except tomllib.TOMLDecodeError as error:
        raise Failure(about_storage.SETTINGS_NOT_TOML.format(path=path, reason=error)) from error
    except ValidationError as error:
        raise Failure(_explain(path, error.errors()[0])) from error


def _over_defaults(own: dict[str, Any]) -> dict[str, Any]:
    values = tomllib.loads(DEFAULTS_TEXT)
    for name, value in own.items():
        both_sections = isinstance(value, dict) and isinstance(values.get(name), dict)
        values[name] = values[name] | value if both_sections else value
    return values


def _explain(path: Path, error: ErrorDetails) -> str:
    *sections, key = map(str, error["loc"][:2])
    place = f"[{sections[0]}] {key}" if sections else key
    if error["type"] == "model_type":
        return about_storage.SETTING_IS_A_SECTION.format(path=path, key=key)
    if error["type"] != "extra_forbidden":
        reason = error["msg"].replace("Input", "it", 1)
        return about_storage.SETTING_INVALID.format(path=path, place=place, value=error["input"], reason=reason)
    defaults = tomllib.loads(DEFAULTS_TEXT)
    home = next((name for name, section in defaults.items() if isinstance(section, dict) and key in section), "")
    allowed = ", ".join(defaults[sections[0]] if sections else defaults)
    sentence = about_storage.SETTING_MISPLACED if home else about_storage.SETTING_UNKNOWN
    return sentence.format(path=path, place=place, section=home, allowed=allowed)
