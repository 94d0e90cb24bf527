"""A language model service on loopback that says what it is told to, and fails in the ways that real ones do.

    with LlmServer() as server:
        server.script(Say(calls=[("read_file", {"path": "a.py"})]), Say("It parses dates."), Fail(429), Hang())
        settings = default_settings(llm={"provider": "openai", "base_url": f"{server.url}/v1"})

It speaks Anthropic's Messages, OpenAI's Responses and Chat Completions. Once the script runs out, `otherwise` decides.
"""

import contextlib
import json
import re
import threading
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from tests.support import mock_api
from tests.support.mock_api import Call, Json, MockApi, Reply, messages_events, responses_events


@dataclass
class Say(Reply):
    ending: Literal["whole", "refusal", "too_long", "dropped", "stalled"] = "whole"
    gate: threading.Event | None = None  # the last word waits for this
    input_tokens: int = 10
    headers: dict[str, str] = field(default_factory=dict)

    def chunks(self) -> Iterator[str]:
        *words, last = re.findall(r"\s*\S+|\s+", self.text) or [""]
        yield from words
        if self.gate:
            self.gate.wait()
        yield last


@dataclass
class Fail:
    status: int
    message: str = "Scripted failure"
    headers: dict[str, str] = field(default_factory=dict)
    fields: Json = field(default_factory=dict)  # more of the error, such as its code


@dataclass
class Garble:
    body: bytes = b'event: message_start\ndata: {"type": "message_start", <html>\n\n'
    content_type: str = "text/event-stream"


class Hang:
    """Accept the request, and never answer."""


Step = Say | Fail | Garble | Hang


def echo_draft(body: Json) -> Step:
    """Hand a draft back unchanged, and give anything else a short answer."""
    texts, _ = (mock_api.read_messages if "messages" in body else mock_api.read_responses)(body)
    text = "\n".join(texts)
    draft = re.search(r"<draft>\n(.*)\n</draft>", text, re.DOTALL)
    return Say(draft[1] if draft and "<question>" not in text else "That is all there is to it.")


class _Handler(mock_api.Handler):
    server: "LlmServer"

    def do_GET(self) -> None:
        if self.path == "/api/ps" and (length := self.server.ollama_context):
            self.send_json(200, {"models": [{"name": name, "context_length": length} for name in self.server.loaded]})
        elif self.path.endswith("/wham/accounts/check"):  # Codex asks where a ChatGPT account is served
            route = {"workspace_backend_origin": self.server.url.replace("http:", "https:")}
            route |= {"id": self.headers["ChatGPT-Account-Id"], "account_routing_override": "NO_CONSTRAINT"}
            self.send_json(200, {"accounts": [route]})
        else:
            super().do_GET()

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        api = self.path.partition("?")[0].rpartition("/")[2]
        if self.path == "/api/generate" and self.server.ollama_context:
            self.server.loaded.add(body["model"] if ":" in body["model"] else f"{body['model']}:latest")
            self.send_json(200, {"model": body["model"], "response": "", "done": True})
            return
        if api not in self.server.apis:
            self.send_json(404, {})
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.record({"path": self.path, "headers": headers}, body)
        with contextlib.suppress(ConnectionError):  # the client gave up
            match step := self.server.next_step(body):
                case Say():
                    self._say(step, api, body["model"])
                case Fail(status, message, extra, fields):
                    error = {"type": mock_api.ERROR_TYPES.get(status, "invalid_request_error"), "message": message}
                    self._begin(status, {"Content-Type": "application/json", **extra})
                    self.wfile.write(json.dumps({"type": "error", "error": error | fields}).encode())
                case Garble(content, content_type):
                    self._begin(200, {"Content-Type": content_type})
                    self.wfile.write(content)
                case Hang():
                    self.server.closing.wait()

    def _begin(self, status: int, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _say(self, say: Say, api: str, model: str) -> None:
        self._begin(200, {"Content-Type": "text/event-stream", **say.headers})
        for event in _STREAMS[api](say, model):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        if say.ending == "stalled":
            self.server.closing.wait()


def _messages(say: Say, model: str) -> Iterator[Json]:
    for event in messages_events(say, model):
        if event["type"] == "message_start":
            event["message"]["usage"]["input_tokens"] = say.input_tokens
        elif event["type"] == "content_block_stop" and say.ending in ("dropped", "stalled"):
            return
        elif event["type"] == "message_delta" and say.ending != "whole":
            event["delta"]["stop_reason"] = "refusal" if say.ending == "refusal" else "max_tokens"
        yield event


def _responses(say: Say, model: str) -> Iterator[Json]:
    for event in responses_events(say, model):
        if event["type"] == "response.output_item.done" and say.ending in ("dropped", "stalled"):
            return
        if event["type"] == "response.completed":
            event["response"]["usage"]["input_tokens"] = say.input_tokens
            if say.ending != "whole":
                reason = "content_filter" if say.ending == "refusal" else "max_output_tokens"
                event["response"]["incomplete_details"] = {"reason": reason}
                event["type"] = "response.incomplete"
        yield event


def _chat_completions(say: Say, model: str) -> Iterator[Json]:
    for chunk in say.chunks():
        yield {"model": model, "choices": [{"index": 0, "delta": {"content": chunk}}]}
    for index, call in enumerate(say.calls):
        yield {"model": model, "choices": [{"index": 0, "delta": {"tool_calls": [_chat_call(index, call)]}}]}
    endings = {"whole": "tool_calls" if say.calls else "stop", "refusal": "content_filter", "too_long": "length"}
    if say.ending in endings:
        yield {"model": model, "choices": [{"index": 0, "delta": {}, "finish_reason": endings[say.ending]}]}
        yield {"model": model, "choices": [], "usage": {"prompt_tokens": say.input_tokens, "completion_tokens": 5}}


def _chat_call(index: int, call: Call) -> Json:
    return {"index": index, "id": f"call_{index}", "function": {"name": call[0], "arguments": json.dumps(call[1])}}


_STREAMS = {"messages": _messages, "responses": _responses, "completions": _chat_completions}


class LlmServer(MockApi):
    def __init__(self, port: int = 0, otherwise: Callable[[Json], Step] = echo_draft) -> None:
        super().__init__(port)
        self.RequestHandlerClass = _Handler
        self.otherwise = otherwise
        self.apis = set(_STREAMS)  # the rest answer 404
        self.ollama_context = 0  # if set, it loads models and reports this context length as Ollama does
        self.loaded: set[str] = set()
        self.closing = threading.Event()
        self._steps: deque[Step] = deque()

    def __exit__(self, *error: object) -> None:
        self.closing.set()
        super().__exit__(*error)

    def script(self, *steps: Step) -> None:
        self._steps.extend(steps)

    def next_step(self, body: Json) -> Step:
        try:
            return self._steps.popleft()
        except IndexError:
            return self.otherwise(body)
