"""GPT through OpenAI's Responses API, and any server that copies that or the older Chat Completions."""

import json
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import openai
from openai.types.responses import ResponseUsage

from voice_agent.llm.errors import Cause, ProviderError, http_error
from voice_agent.llm.http_api import HttpProvider, Round
from voice_agent.llm.provider import MAX_SEARCHES, SEARCHING, Json, ModelTask, Observer, use_tool
from voice_agent.llm.selection import ProviderConfig
from voice_agent.llm.tools import TOOLS
from voice_agent.storage.addresses import http_options
from voice_agent.storage.usage import Tokens

_FUNCTIONS = [{"name": tool.name, "description": tool.description, "parameters": tool.schema} for tool in TOOLS]
_NO_SUCH_API = (404, 405, 501)
_CHARS_PER_TOKEN = 4


@dataclass
class _FunctionCall:
    id: str
    name: str
    arguments: str = ""


@dataclass
class _Reply:
    tokens: Tokens
    calls: list[_FunctionCall] = field(default_factory=list)


class _Responses:
    def __init__(self, client: openai.AsyncOpenAI) -> None:
        self.endpoint: Any = client.responses

    def request(self, this: Round) -> Json:
        task = this.task
        request: Json = {"instructions": task.instructions, "input": list(this.history)}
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

    async def read(self, stream: openai.AsyncStream[Any], this: Round, reply: _Reply) -> None:
        searches, finished = 0, False
        async for event in stream:
            this.observer.began()
            match event.type:
                case "response.output_text.delta":
                    this.observer.wrote(event.delta)
                case "response.output_item.added" if event.item.type == "web_search_call":
                    searches += 1
                    this.observer.stepped(SEARCHING)
                case "response.output_item.done":
                    item = event.item.model_dump(exclude_unset=True, warnings=False)
                    if any(part.get("type") == "refusal" for part in item.get("content") or []):
                        raise ProviderError(Cause.DECLINED)
                    if item["type"] == "function_call":
                        reply.calls.append(_FunctionCall(item["call_id"], item["name"], item["arguments"]))
                    this.history.append(item)
                case "response.completed" | "response.incomplete" | "response.failed":
                    if event.response.usage:
                        reply.tokens = replace(_tokens(event.response.usage), searches=searches)
                    _check_ending(event.response.model_dump(warnings=False))
                    finished = event.type == "response.completed"
                case "error":
                    raise http_error(500, event.model_dump(warnings=False))
        if not finished:
            raise ProviderError(Cause.GARBLED, "the response was not completed")

    def result(self, call: _FunctionCall, output: str) -> Json:
        return {"type": "function_call_output", "call_id": call.id, "output": output}


class _ChatCompletions:
    def __init__(self, client: openai.AsyncOpenAI) -> None:
        self.endpoint: Any = client.chat.completions

    def request(self, this: Round) -> Json:
        messages = [{"role": "system", "content": this.task.instructions}, *this.history]
        request = {"messages": messages, "max_tokens": this.task.max_tokens, "stream_options": {"include_usage": True}}
        if this.task.toolbox:
            request["tools"] = [{"type": "function", "function": function} for function in _FUNCTIONS]
        return request

    async def read(self, stream: openai.AsyncStream[Any], this: Round, reply: _Reply) -> None:
        calls: dict[int, _FunctionCall] = {}
        ending = None
        async for chunk in stream:
            this.observer.began()
            if chunk.usage:
                reply.tokens = Tokens(chunk.usage.prompt_tokens or 0, chunk.usage.completion_tokens or 0)
            for choice in chunk.choices or []:
                ending = "content_filter" if choice.delta.refusal else ending or choice.finish_reason
                this.observer.wrote(choice.delta.content or "")
                for piece in choice.delta.tool_calls or []:
                    call = calls.setdefault(piece.index, _FunctionCall(piece.id, piece.function.name))
                    call.arguments += piece.function.arguments or ""
        if ending not in ("stop", "tool_calls"):
            raise ProviderError(Cause.DECLINED if ending == "content_filter" else Cause.GARBLED, ending)
        reply.calls = list(calls.values())
        made = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in reply.calls
        ]
        this.history.append({"role": "assistant", "content": "", "tool_calls": made})

    def result(self, call: _FunctionCall, output: str) -> Json:
        return {"role": "tool", "tool_call_id": call.id, "content": output}


class OpenAIProvider(HttpProvider):
    def __init__(self, config: ProviderConfig) -> None:
        super().__init__(config, openai.DefaultAsyncHttpxClient(**http_options("openai", config.url, config.key)))
        sdk = openai.AsyncOpenAI(api_key=config.key, base_url=config.url, max_retries=0, http_client=self._http)
        self._api: _Responses | _ChatCompletions = _Responses(sdk)
        self._older_api = None if sdk.base_url.host == "api.openai.com" else _ChatCompletions(sdk)

    async def answer(self, task: ModelTask, observer: Observer) -> None:
        with self._translating_errors(openai):
            try:
                await self._converse(task, observer, partial(self._ask, self._api))
            except openai.APIStatusError as error:
                if error.status_code not in _NO_SUCH_API or self._older_api is None or self._older_api is self._api:
                    raise
                await self._converse(task, observer, partial(self._ask, self._older_api))
                self._api = self._older_api

    async def _ask(self, api: _Responses | _ChatCompletions, this: Round) -> bool:
        task, request = this.task, this.options() | api.request(this)
        if task.toolbox:
            request["tool_choice"] = "auto" if this.may_use_tools else "none"
        async with await api.endpoint.create(stream=True, **request) as stream:
            # Usage comes last, so a reply that breaks off is charged by this estimate.
            reply = _Reply(Tokens(input=len(task.instructions + json.dumps(this.history)) // _CHARS_PER_TOKEN))
            try:
                await api.read(stream, this, reply)
            except openai.APIConnectionError:
                raise
            except openai.APIError as error:  # sent inside the stream
                raise http_error(500, error.body) from None
            finally:
                this.observer.used(task.model, reply.tokens, self._paid)
        for call in reply.calls:
            this.history.append(api.result(call, await use_tool(task, this.observer, call.name, call.arguments)))
        return not reply.calls


def _check_ending(response: Json) -> None:
    if response.get("error"):
        raise http_error(500, response["error"])
    if (response.get("incomplete_details") or {}).get("reason") == "content_filter":
        raise ProviderError(Cause.DECLINED)


def _tokens(usage: ResponseUsage) -> Tokens:
    details = usage.input_tokens_details
    read, written = (details.cached_tokens or 0, details.cache_write_tokens or 0) if details else (0, 0)
    return Tokens(max(0, usage.input_tokens - read - written), usage.output_tokens, read, written)


connect = OpenAIProvider
