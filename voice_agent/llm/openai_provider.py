"""GPT through OpenAI's Responses API, and any server that copies that or the older Chat Completions."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import httpx2
import openai
from openai.types.responses import ResponseUsage

from voice_agent.llm.choice import ProviderChoice
from voice_agent.llm.errors import Cause, ProviderError, http_trouble
from voice_agent.llm.ollama import OllamaContext
from voice_agent.llm.provider import (
    CONNECT_TIMEOUT_S,
    MAX_ROUNDS,
    MAX_SEARCHES,
    SEARCHING,
    Json,
    ModelTask,
    Observer,
    use_tool,
)
from voice_agent.llm.tools import TOOLS
from voice_agent.storage.addresses import http_options
from voice_agent.storage.usage import Tokens

_FUNCTIONS = [{"name": tool.name, "description": tool.description, "parameters": tool.schema} for tool in TOOLS]
_NO_SUCH_API = (404, 405, 501)
_CHARS_PER_TOKEN = 4


@dataclass
class _Call:
    id: str = ""
    name: str = ""
    arguments: str = ""


@dataclass
class _Round:
    """One request and what came back."""

    task: ModelTask
    history: list[Json]
    observer: Observer
    may_use_tools: bool
    calls: list[_Call] = field(default_factory=list)
    tokens: Tokens | None = None

    def began(self) -> None:
        """Usage comes last, so a reply that breaks off is charged by this estimate."""
        self.tokens = Tokens(input=len(self.task.instructions + json.dumps(self.history)) // _CHARS_PER_TOKEN)

    def options(self) -> Json:
        timeout = httpx2.Timeout(self.task.patience_s, connect=CONNECT_TIMEOUT_S)
        choice = {"tool_choice": "auto" if self.may_use_tools else "none"} if self.task.toolbox else {}
        return {"model": self.task.model, "timeout": timeout, **choice}


class _Responses:
    def __init__(self, client: openai.AsyncOpenAI) -> None:
        self._responses = client.responses

    async def call(self, this: _Round) -> None:
        searches, finished = 0, False
        stream: openai.AsyncStream[Any] = await self._responses.create(stream=True, **self._request(this))
        async with stream:
            this.began()
            async for event in stream:
                this.observer.began()
                match event.type:
                    case "response.output_text.delta":
                        this.observer.wrote(event.delta)
                    case "response.output_item.added" if event.item.type == "web_search_call":
                        searches += 1
                        this.observer.stepped(SEARCHING)
                    case "response.output_item.done":
                        self._keep(event.item.model_dump(exclude_unset=True, warnings=False), this)
                    case "response.completed" | "response.incomplete" | "response.failed":
                        if event.response.usage:
                            this.tokens = replace(_tokens(event.response.usage), searches=searches)
                        _check_ending(event.response.model_dump(warnings=False))
                        finished = event.type == "response.completed"
                    case "error":
                        raise http_trouble(500, event.model_dump(warnings=False))
        if not finished:
            raise ProviderError(Cause.GARBLED, "the response was not completed")

    def result(self, call: _Call, output: str) -> Json:
        return {"type": "function_call_output", "call_id": call.id, "output": output}

    def _request(self, this: _Round) -> Json:
        task = this.task
        request: Json = this.options() | {"instructions": task.instructions, "input": list(this.history)}
        request |= {"max_output_tokens": task.max_tokens, "store": False}
        if task.toolbox:
            request["tools"] = [{"type": "function", "strict": False, **function} for function in _FUNCTIONS]
        if task.model.startswith("gpt-") and "oss" not in task.model:  # other servers refuse what they don't know
            effort = "low" if task.effort == "none" and "luna" not in task.model else task.effort
            request |= {"reasoning": {"effort": effort}, "prompt_cache_key": "vybespk"}
            if task.toolbox:
                request["tools"].append({"type": "web_search"})
                request |= {"max_tool_calls": MAX_SEARCHES, "include": ["reasoning.encrypted_content"]}
        return request

    def _keep(self, item: Json, this: _Round) -> None:
        if any(part.get("type") == "refusal" for part in item.get("content") or []):
            raise ProviderError(Cause.DECLINED)
        if item["type"] == "function_call":
            this.calls.append(_Call(item["call_id"], item["name"], item["arguments"]))
        this.history.append(item)


class _ChatCompletions:
    def __init__(self, client: openai.AsyncOpenAI) -> None:
        self._completions = client.chat.completions

    async def call(self, this: _Round) -> None:
        calls: dict[int, _Call] = {}
        ending = None
        stream: openai.AsyncStream[Any] = await self._completions.create(stream=True, **self._request(this))
        async with stream:
            this.began()
            async for chunk in stream:
                this.observer.began()
                if chunk.usage:
                    this.tokens = Tokens(chunk.usage.prompt_tokens or 0, chunk.usage.completion_tokens or 0)
                for choice in chunk.choices or []:
                    ending = "content_filter" if choice.delta.refusal else ending or choice.finish_reason
                    this.observer.wrote(choice.delta.content or "")
                    for piece in choice.delta.tool_calls or []:
                        call = calls.setdefault(piece.index, _Call(piece.id, piece.function.name))
                        call.arguments += piece.function.arguments or ""
        if ending not in ("stop", "tool_calls"):
            raise ProviderError(Cause.DECLINED if ending == "content_filter" else Cause.GARBLED, ending)
        this.calls = list(calls.values())
        made = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in this.calls
        ]
        this.history.append({"role": "assistant", "content": "", "tool_calls": made})

    def result(self, call: _Call, output: str) -> Json:
        return {"role": "tool", "tool_call_id": call.id, "content": output}

    def _request(self, this: _Round) -> Json:
        messages = [{"role": "system", "content": this.task.instructions}, *this.history]
        request = this.options() | {"messages": messages, "max_tokens": this.task.max_tokens}
        if this.task.toolbox:
            request["tools"] = [{"type": "function", "function": function} for function in _FUNCTIONS]
        return request | {"stream_options": {"include_usage": True}}


class OpenAIProvider:
    def __init__(self, choice: ProviderChoice) -> None:
        http = openai.DefaultAsyncHttpxClient(**http_options("openai", choice.url, choice.key))
        self._client = openai.AsyncOpenAI(api_key=choice.key, base_url=choice.url, max_retries=0, http_client=http)
        self._context = OllamaContext(choice, http)
        self._api: _Responses | _ChatCompletions = _Responses(self._client)
        self._older_api = None if self._client.base_url.host == "api.openai.com" else _ChatCompletions(self._client)
        self._paid = not choice.is_free

    async def answer(self, task: ModelTask, observer: Observer) -> None:
        with _as_trouble():
            try:
                await self._converse(self._api, task, observer)
            except openai.APIStatusError as error:
                if error.status_code not in _NO_SUCH_API or self._older_api is None or self._older_api is self._api:
                    raise
                await self._converse(self._older_api, task, observer)
                self._api = self._older_api

    async def close(self) -> None:
        await self._client.close()

    async def _converse(self, api: _Responses | _ChatCompletions, task: ModelTask, observer: Observer) -> None:
        history: list[Json] = [{"role": "user", "content": task.message}]
        for rounds_left in reversed(range(MAX_ROUNDS)):
            if self._paid:
                observer.about_to_pay()
            await self._context.check(task, history)
            this = _Round(task, history, observer, may_use_tools=rounds_left > 0)
            try:
                await api.call(this)
            finally:
                if this.tokens:
                    observer.used(task.model, this.tokens, self._paid)
            if not this.calls:
                return
            for call in this.calls:
                history.append(api.result(call, await use_tool(task, observer, call.name, call.arguments)))
        raise ProviderError(Cause.GARBLED, "still asking for tools in the last round")


def _check_ending(response: Json) -> None:
    if response.get("error"):
        raise http_trouble(500, response["error"])
    if (response.get("incomplete_details") or {}).get("reason") == "content_filter":
        raise ProviderError(Cause.DECLINED)


def _tokens(usage: ResponseUsage) -> Tokens:
    details = usage.input_tokens_details
    read, written = (details.cached_tokens or 0, details.cache_write_tokens or 0) if details else (0, 0)
    return Tokens(max(0, usage.input_tokens - read - written), usage.output_tokens, read, written)


@contextmanager
def _as_trouble() -> Iterator[None]:
    try:
        yield
    except openai.APIStatusError as error:
        raise http_trouble(error.status_code, error.body) from None
    except (openai.APITimeoutError, httpx2.TimeoutException) as error:
        raise ProviderError(Cause.SLOW, repr(error)) from None
    except openai.APIConnectionError as error:
        raise ProviderError(Cause.UNREACHABLE, repr(error.__cause__)) from None
    except openai.APIError as error:  # sent inside the stream
        raise http_trouble(500, error.body) from None


connect = OpenAIProvider
