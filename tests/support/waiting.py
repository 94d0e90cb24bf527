"""Polling until something is so, with a deadline generous enough for a busy machine."""

import asyncio
import inspect
import time
from collections.abc import Callable
from typing import Any, TypeVar

Found = TypeVar("Found")
PATIENCE_S = 90


def until(look: Callable[[], Found | None], patience_s: float = PATIENCE_S, what: Callable[[], object] = str) -> Found:
    deadline = time.monotonic() + patience_s
    while not (found := look()):
        if time.monotonic() > deadline:
            raise TimeoutError(what())
        time.sleep(0.01)
    return found


async def eventually(condition: Callable[[], Any], explain: Callable[[], str] = str) -> Any:
    """The first true value of `condition`, which may be async."""
    deadline = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline:
        value = condition()
        if value := await value if inspect.isawaitable(value) else value:
            return value
        await asyncio.sleep(0.03)
    raise AssertionError(f"It never happened.\n{explain()}")
