"""What the providers that call an HTTP API share: the loop of requests, and the meaning of the SDKs' errors."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import httpx2

from voice_agent.llm.errors import Cause, ProviderError, http_error
from voice_agent.llm.ollama import OllamaContext
from voice_agent.llm.provider import CONNECT_TIMEOUT_S, MAX_ROUNDS, Json, ModelTask, Observer
from voice_agent.llm.selection import ProviderConfig


@dataclass(frozen=True, slots=True)
class Round:
    """One request to the model."""

    task: ModelTask
    history: list[Json]
    observer: Observer
    may_use_tools: bool

    def options(self) -> Json:
        return {"model": self.task.model, "timeout": httpx2.Timeout(self.task.patience_s, connect=CONNECT_TIMEOUT_S)}


class HttpProvider:
    def __init__(self, config: ProviderConfig, http: httpx2.AsyncClient) -> None:
        self._http, self._context, self._paid = http, OllamaContext(config, http), not config.is_free

    async def close(self) -> None:
        await self._http.aclose()

    async def _converse(self, task: ModelTask, observer: Observer, ask: Callable[[Round], Awaitable[bool]]) -> None:
        """`ask` adds a reply and its tools' results to the history, and returns whether the answer is complete."""
        history: list[Json] = [{"role": "user", "content": task.message}]
        for rounds_left in reversed(range(MAX_ROUNDS)):
            if self._paid:
                observer.about_to_pay()
            await self._context.check(task, history)
            if await ask(Round(task, history, observer, may_use_tools=rounds_left > 0)):
                return
        raise ProviderError(Cause.GARBLED, "still asking for tools in the last round")

    def _refusal(self, error: Any) -> ProviderError:
        return http_error(error.status_code, error.body)

    @contextmanager
    def _translating_errors(self, sdk: ModuleType) -> Iterator[None]:
        """Anthropic's and OpenAI's SDKs give their exceptions the same names and fields."""
        try:
            yield
        except sdk.APIStatusError as error:
            raise self._refusal(error) from None
        except (sdk.APITimeoutError, httpx2.TimeoutException) as error:
            raise ProviderError(Cause.SLOW, repr(error)) from None
        except sdk.APIConnectionError as error:
            raise ProviderError(Cause.UNREACHABLE, repr(error.__cause__)) from None
