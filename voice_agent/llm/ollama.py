"""Ollama silently drops what does not fit its context, often 4k tokens. Its compatible APIs can't ask for more."""

import json
import re

import httpx2

from voice_agent.english.sentences import about_models
from voice_agent.llm.errors import Cause, ProviderError
from voice_agent.llm.provider import CONNECT_TIMEOUT_S, Json, ModelTask
from voice_agent.llm.selection import ProviderConfig
from voice_agent.llm.tools import TOOLS

_BYTES_PER_TOKEN = 3.5  # between prose and code
_REPLY_TOKENS = 256  # the reply shares the context


class OllamaContext:
    def __init__(self, config: ProviderConfig, http: httpx2.AsyncClient) -> None:
        self._http, self._url = http, re.sub(r"(/v1)?/*$", "", config.url, count=1)
        self._headers = {"Authorization": f"Bearer {config.key}"}
        self._may_be_ollama = config.is_own_server

    async def check(self, task: ModelTask, history: list[Json]) -> None:
        """Raises ProviderError rather than let the model answer from a part of its prompt."""
        if not (self._may_be_ollama and (limit := await self._limit(task))):
            return
        tools = [tool.as_mcp() for tool in TOOLS if task.toolbox]
        prompt = json.dumps([task.instructions, tools, history], default=str, ensure_ascii=False)
        if len(prompt.encode(errors="replace")) / _BYTES_PER_TOKEN + _REPLY_TOKENS > limit:
            raise ProviderError(Cause.TOO_LONG, sentence=about_models.OLLAMA_CONTEXT.format(limit=limit))

    async def _limit(self, task: ModelTask) -> int | None:
        try:
            if (limit := await self._loaded_limit(task.model)) is None and self._may_be_ollama:
                # Only a loaded model has a context length, and a request with no prompt loads it.
                load = {"model": task.model, "stream": False}
                await self._http.post(
                    f"{self._url}/api/generate", json=load, headers=self._headers, timeout=task.patience_s
                )
                limit = await self._loaded_limit(task.model)
        except httpx2.HTTPError:
            return None  # the call itself will fail in the same way, and report it
        return limit

    async def _loaded_limit(self, model: str) -> int | None:
        response = await self._http.get(f"{self._url}/api/ps", headers=self._headers, timeout=CONNECT_TIMEOUT_S)
        try:
            limits = {each["name"].lower(): int(each.get("context_length", 0)) for each in response.json()["models"]}
        except (ValueError, LookupError, TypeError):
            self._may_be_ollama = response.is_server_error
            return None
        return limits.get(model.lower(), limits.get(f"{model.lower()}:latest"))
