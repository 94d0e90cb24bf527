"""Checking a model call before any money moves.

Only what the relay can price gets through. That rules out anything that would make the provider fetch or keep
things (images, files, MCP servers) or charge at another rate (speed, region, betas).
"""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag
from pydantic_core import to_json

from vybespk_relay.bodies import checked
from vybespk_relay.refusals import Refusal, quoted
from vybespk_relay.rules.pricing import Size
from vybespk_relay.rules.questions import Question, blocks_of, question_in
from vybespk_relay.settings import Model, Service, Settings

BYTES_PER_TOKEN = 2  # English and code take three or four
HIDDEN_PROMPT_TOKENS = 1000  # what providers add around a prompt
TOKENS_PER_DECISION = 200
SEARCH_TOOL = "web_search"

# The search tool sifts its results with code, whose blocks come back in the next request.
CONTENT_TYPES = frozenset(
    {
        *("text", "thinking", "redacted_thinking", "tool_use", "tool_result"),
        *("server_tool_use", "web_search_tool_result", "code_execution_tool_result"),
        *("bash_code_execution_tool_result", "text_editor_code_execution_tool_result"),
    }
)


class _Closed(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _Part(BaseModel):
    model_config = ConfigDict(strict=True)
    type: str


_Content = Annotated[
    Annotated[str, Tag("text")] | Annotated[list[_Part], Tag("blocks"), Field(fail_fast=True)],
    Discriminator(lambda content: "text" if isinstance(content, str) else "blocks"),
]


class _ToolResult(BaseModel):
    content: _Content = ""


class _Message(_Closed):
    role: Literal["user", "assistant", "system"]
    content: _Content


class _Tool(BaseModel):
    model_config = ConfigDict(strict=True)
    name: str
    type: str | None = None
    max_uses: Annotated[int, Field(ge=1)] | None = None


class _Output(_Closed):
    effort: str | None = None
    format: dict[str, Any] | None = None


class _Messages(_Closed):
    model: str
    max_tokens: Annotated[int, Field(ge=1)]
    messages: Annotated[list[_Message], Field(min_length=1, max_length=2000, fail_fast=True)]
    system: _Content = ""
    stream: bool = False
    tools: Annotated[list[_Tool], Field(max_length=100, fail_fast=True)] = []
    output_config: _Output | None = None
    tool_choice: dict[str, Any] | None = None
    thinking: dict[str, Any] | None = None
    cache_control: dict[str, Any] | None = None
    stop_sequences: list[Any] = []


class _Jev(_Closed):
    model: str
    state: Any
    questions: dict[str, Any]


class _Decisions(_Closed):
    model: str
    input: str
    questions: list[Any]


@dataclass(frozen=True, slots=True)
class Call:
    model: Model
    body: dict[str, Any]
    size: Size
    question: Question

    def encoded(self, size: Size) -> bytes:
        """The body to pass on, held to what was reserved. Its tools never depend on the balance."""
        if self.model.upstream != "anthropic":
            return to_json(self.body)
        body: dict[str, Any] = {**self.body, "max_tokens": size.output}
        if size.searches:
            body["tools"] = [tool | {"max_uses": size.searches} if _searches(tool) else tool for tool in body["tools"]]
        return to_json(body)


def inspect_call(settings: Settings, service: Service, body: dict[str, Any]) -> Call:
    model = _offered_model(settings, service, body.get("model"))
    encoded = to_json(body)
    prompt = len(encoded) // BYTES_PER_TOKEN + HIDDEN_PROMPT_TOKENS
    if service != "anthropic":
        checked(_Jev if service == "jev" else _Decisions, body)
        size = Size(prompt + TOKENS_PER_DECISION * len(body["questions"]))
        return Call(model, body, size, Question("", continued=False))
    request = checked(_Messages, body)
    _check_content([{"content": body.get("system", "")}, *body["messages"]])
    output = min(request.max_tokens, settings.limits.output_tokens)
    size = Size(prompt, output, _allowed_searches(settings, request.tools), hour_cache=b'"ttl":"1h"' in encoded)
    return Call(model, body, size, question_in(body["messages"]))


def _offered_model(settings: Settings, service: Service, name: object) -> Model:
    if not isinstance(name, str):
        raise Refusal("bad_request", problem="it names no model")
    model = settings.models.get(name)
    if model and model.enabled and model.upstream == service and settings.upstreams[service].key:
        return model
    raise Refusal("unknown_model", name=quoted(name))


def _check_content(messages: list[dict[str, Any]]) -> None:
    for block in (block for message in messages for block in blocks_of(message)):
        if block["type"] not in CONTENT_TYPES:
            raise Refusal("unknown_content", name=quoted(block["type"]))
        if block["type"] == "tool_result" and isinstance(parts := checked(_ToolResult, block).content, list):
            for part in parts:
                if part.type != "text":
                    raise Refusal("unknown_content", name=quoted(part.type))


def _allowed_searches(settings: Settings, tools: list[_Tool]) -> int:
    searches = 0
    for tool in tools:
        own = tool.type in (None, "custom")
        name = tool.name if own else tool.type or ""
        # Search is the one server tool whose cost is known, and a second one would double its limit.
        if name not in settings.tools or not (own or (name.startswith(SEARCH_TOOL) and not searches)):
            raise Refusal("unknown_tool", name=quoted(name))
        if not own:
            searches = min(tool.max_uses or settings.limits.searches, settings.limits.searches)
    return searches


def _searches(tool: dict[str, Any]) -> bool:
    return tool.get("type") not in (None, "custom")
