"""Reading JSON into a model or dataclass. Each declares a literal `version`, so a newer format fails as damage does."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from voice_agent.domain.failure import Failure

Stored = TypeVar("Stored")
adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)  # each is built once, when it is first needed


def load_json(path: Path, shape: type[Stored], damaged: str) -> Stored | None:
    """None if there is no file. `damaged` is the sentence to fail with, and may name {path}."""
    try:
        stored: Stored = adapter(shape).validate_json(path.read_bytes())
        return stored
    except FileNotFoundError:
        return None
    except ValidationError:
        raise Failure(damaged.format(path=path)) from None  # not chained: the detail quotes the file, even a token


def parse_lines(lines: bytes, shape: type[Stored]) -> Iterator[Stored]:
    """Skips a line that is blank, torn by a crash, or from a newer version."""
    for line in lines.splitlines():
        with suppress(ValidationError):
            yield adapter(shape).validate_json(line)
