"""Claude through Anthropic's Messages API."""

from collections.abc import Iterator
from contextlib import contextmanager

import anthropic
import httpx2
from anthropic.lib.streaming import AsyncMessageStream
from anthropic.types import Message, Usage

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

_CACHED = {"type": "ephemeral"}
_WEB_SEARCH = {
    "type": "web_search_20260318",
    "name": "web_search",
    "max_uses": MAX_SEARCHES,
    "allowed_callers": ["direct"],  # and not from code that the model writes
}
_BAD_ENDINGS = {"refusal": Cause.DECLINED, "model_context_window_exceeded": Cause.TOO_LONG}


class AnthropicProvider:
    def __init__(self, choice: ProviderChoice) -> None:
        http = anthropic.DefaultAsyncHttpxClient(**http_options("anthropic", choice.url, choice.key))
        self._client = anthropic.AsyncAnthropic(
            api_key=choice.key, base_url=choice.url, max_retries=0, http_client=http
        )
        self._context = OllamaContext(choice, http)
        self._messages = self._client.messages  # imported on first use, which must not be on the event loop
        self._paid = not choice.is_free
        self._may_search = self._paid

    async def answer(self, task: ModelTask, observer: Observer) -> None:
        """A question keeps its tools from first to last, since the model's signed thinking covers them."""
        may_search = self._may_search and task.toolbox is not None
        with self._as_trouble():
            try:
                await self._converse(task, observer, may_search)
            except anthropic.BadRequestError as error:
                # An organisation can switch web search off, and its files are still worth reading.
                if not (may_search and "web search" in str(error).lower().replace("_", " ")):
                    raise
                self._may_search = False
                await self._converse(task, observer, may_search=False)

    async def _converse(self, task: ModelTask, observer: Observer, may_search: bool) -> None:
        history: list[Json] = [{"role": "user", "content": task.message}]
        for rounds_left in reversed(range(MAX_ROUNDS)):
            reply = await self._call(task, self._request(task, history, may_search, rounds_left > 0), observer)
            if reply.stop_reason in ("end_turn", "stop_sequence"):
                return
            if reply.stop_reason not in ("tool_use", "pause_turn"):
                raise ProviderError(_BAD_ENDINGS.get(reply.stop_reason or "", Cause.GARBLED), reply.stop_reason)
            history.append({"role": "assistant", "content": reply.content})  # unchanged, for its thinking is signed
            results = [
                {
                    "type": "tool_result",
                    "tool_use_id": block.id,
                    "content": await use_tool(task, observer, block.name, block.input),
                }
                for block in reply.content
                if block.type == "tool_use"
            ]
            if results:
                history.append({"role": "user", "content": results})
        raise ProviderError(Cause.GARBLED, "still asking for tools in the last round")

    async def close(self) -> None:
        await self._client.close()

    def refusal(self, error: anthropic.APIStatusError) -> ProviderError:
        return http_trouble(error.status_code, error.body)

    def notice(self, response: httpx2.Response) -> str:
        return ""

    async def _call(self, task: ModelTask, request: Json, observer: Observer) -> Message:
        if self._paid:
            observer.about_to_pay()
        await self._context.check(task, request["messages"])
        async with self._messages.stream(**request) as stream:
            if notice := self.notice(stream.response):
                observer.noticed(notice)
            return await self._follow(stream, task, observer)

    def _request(self, task: ModelTask, history: list[Json], may_search: bool, may_use_tools: bool) -> Json:
        request: Json = {
            "model": task.model,
            "max_tokens": task.max_tokens,
            "system": [{"type": "text", "text": task.instructions, "cache_control": _CACHED}],
            "messages": history,
            "timeout": httpx2.Timeout(task.patience_s, connect=CONNECT_TIMEOUT_S),
        }
        if "haiku" in task.model and task.effort == "none":
            request["thinking"] = {"type": "disabled"}  # the larger models refuse this
        elif task.model.startswith("claude"):
            request["output_config"] = {"effort": "low" if task.effort == "none" else task.effort}
        if task.toolbox:
            tools = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.schema} for tool in TOOLS
            ]
            request["tools"] = [*tools, _WEB_SEARCH] if may_search else tools
            request["tool_choice"] = {"type": "auto" if may_use_tools else "none"}
            request["cache_control"] = _CACHED  # each round then pays only for what the one before added
        return request

    async def _follow(self, stream: AsyncMessageStream, task: ModelTask, observer: Observer) -> Message:
        began = False
        try:
            async for event in stream:
                began = True
                observer.began()
                if event.type == "text":
                    observer.wrote(event.text)
                elif event.type == "content_block_start" and event.content_block.type == "server_tool_use":
                    observer.stepped(SEARCHING)
            if not began:
                raise ProviderError(Cause.GARBLED, "no events")
            return stream.current_message_snapshot
        finally:
            if began:  # a reply that broke off is still charged for
                observer.used(task.model, _tokens(stream.current_message_snapshot.usage), self._paid)

    @contextmanager
    def _as_trouble(self) -> Iterator[None]:
        try:
            yield
        except anthropic.APIStatusError as error:
            raise self.refusal(error) from None
        except (anthropic.APITimeoutError, httpx2.TimeoutException) as error:
            raise ProviderError(Cause.SLOW, repr(error)) from None
        except anthropic.APIConnectionError as error:
            raise ProviderError(Cause.UNREACHABLE, repr(error.__cause__)) from None


def _tokens(usage: Usage) -> Tokens:
    return Tokens(
        input=usage.input_tokens or 0,
        output=usage.output_tokens or 0,
        cache_read=usage.cache_read_input_tokens or 0,
        cache_write=usage.cache_creation_input_tokens or 0,
        searches=usage.server_tool_use.web_search_requests or 0 if usage.server_tool_use else 0,
    )


connect = AnthropicProvider
