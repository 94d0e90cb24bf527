"""Claude through Anthropic's Messages API."""

from functools import partial

import anthropic
import httpx2
from anthropic.types import Message, Usage

from voice_agent.llm.errors import Cause, ProviderError
from voice_agent.llm.http_api import HttpProvider, Round
from voice_agent.llm.provider import MAX_SEARCHES, SEARCHING, Json, ModelTask, Observer, use_tool
from voice_agent.llm.selection import ProviderConfig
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
_TOOLS = [{"name": tool.name, "description": tool.description, "input_schema": tool.schema} for tool in TOOLS]
_BAD_ENDINGS = {"refusal": Cause.DECLINED, "model_context_window_exceeded": Cause.TOO_LONG}


class AnthropicProvider(HttpProvider):
    def __init__(self, config: ProviderConfig) -> None:
        super().__init__(config, anthropic.DefaultAsyncHttpxClient(**http_options("anthropic", config.url, config.key)))
        sdk = anthropic.AsyncAnthropic(api_key=config.key, base_url=config.url, max_retries=0, http_client=self._http)
        self._messages = sdk.messages  # imported on first use, which must not be on the event loop
        self._may_search = self._paid

    async def answer(self, task: ModelTask, observer: Observer) -> None:
        """A question keeps its tools from first to last, since the model's signed thinking covers them."""
        may_search = self._may_search and task.toolbox is not None
        with self._translating_errors(anthropic):
            try:
                await self._converse(task, observer, partial(self._ask, may_search=may_search))
            except anthropic.BadRequestError as error:
                # An organisation can switch web search off, and its files are still worth reading.
                if not (may_search and "web search" in str(error).lower().replace("_", " ")):
                    raise
                self._may_search = False
                await self._converse(task, observer, partial(self._ask, may_search=False))

    async def _ask(self, this: Round, may_search: bool) -> bool:
        reply = await self._stream(_request(this, may_search), this.task, this.observer)
        if reply.stop_reason in ("end_turn", "stop_sequence"):
            return True
        if reply.stop_reason not in ("tool_use", "pause_turn"):
            raise ProviderError(_BAD_ENDINGS.get(reply.stop_reason or "", Cause.GARBLED), reply.stop_reason)
        this.history.append({"role": "assistant", "content": reply.content})  # unchanged, as its thinking is signed
        results = []
        for block in reply.content:
            if block.type == "tool_use":
                output = await use_tool(this.task, this.observer, block.name, block.input)
                results.append({"type": "tool_result", "tool_use_id": block.id, "content": output})
        if results:
            this.history.append({"role": "user", "content": results})
        return False

    async def _stream(self, request: Json, task: ModelTask, observer: Observer) -> Message:
        began = False
        async with self._messages.stream(**request) as stream:
            self._read_headers(stream.response.headers, observer)
            try:
                async for event in stream:
                    began = True
                    observer.began()
                    if event.type == "text":
                        observer.wrote(event.text)
                    elif event.type == "content_block_start" and event.content_block.type == "server_tool_use":
                        observer.stepped(SEARCHING)
            finally:
                if began:  # a reply that broke off is still charged for
                    observer.used(task.model, _tokens(stream.current_message_snapshot.usage), self._paid)
        if not began:
            raise ProviderError(Cause.GARBLED, "no events")
        return stream.current_message_snapshot

    def _read_headers(self, headers: httpx2.Headers, observer: Observer) -> None:
        """For a relay, which may put a notice there."""


def _request(this: Round, may_search: bool) -> Json:
    task = this.task
    request = this.options() | {"max_tokens": task.max_tokens, "messages": this.history}
    request["system"] = [{"type": "text", "text": task.instructions, "cache_control": _CACHED}]
    if "haiku" in task.model and task.effort == "none":
        request["thinking"] = {"type": "disabled"}  # the larger models refuse this
    elif task.model.startswith("claude"):
        request["output_config"] = {"effort": "low" if task.effort == "none" else task.effort}
    if task.toolbox:
        request["tools"] = [*_TOOLS, _WEB_SEARCH] if may_search else _TOOLS
        request["tool_choice"] = {"type": "auto" if this.may_use_tools else "none"}
        request["cache_control"] = _CACHED  # each round then pays only for what the one before added
    return request


def _tokens(usage: Usage) -> Tokens:
    return Tokens(
        input=usage.input_tokens or 0,
        output=usage.output_tokens or 0,
        cache_read=usage.cache_read_input_tokens or 0,
        cache_write=usage.cache_creation_input_tokens or 0,
        searches=usage.server_tool_use.web_search_requests or 0 if usage.server_tool_use else 0,
    )


connect = AnthropicProvider
