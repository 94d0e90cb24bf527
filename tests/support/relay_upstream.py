"""Stand-ins for the model providers and the mail server that a relay talks to, on loopback."""

import asyncio
import email
import email.policy
import json
import re
import socket
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import uvicorn
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import Envelope
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

Json = dict[str, Any]

UPSTREAM_KEY = "dummy-upstream-key"
ANSWER = "It is in the readme."


@contextmanager
def serving(server: uvicorn.Server, wait_for_exit: bool = False) -> Iterator[str]:
    """Runs `server` in a thread on a free port, and yields its address."""
    listener = socket.create_server(("127.0.0.1", 0), backlog=2048)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        server.should_exit = True
        if wait_for_exit:
            thread.join()


def quiet_server(*routes: Route) -> uvicorn.Server:
    options: Json = {"log_config": None, "access_log": False, "ws": "none", "timeout_keep_alive": 75}
    return uvicorn.Server(uvicorn.Config(Starlette(routes=routes), timeout_graceful_shutdown=1, **options))


@dataclass
class Upstream:
    """Anthropic, JEV and OpenAI Decisions. Set its fields to script the next replies."""

    usage: Json = field(default_factory=lambda: {"input_tokens": 1000, "output_tokens": 100})
    status: int = 200
    error: Json | None = None  # with status 200, it ends a stream
    breaks_off: bool = False
    tool_rounds: int = 0  # how often a request that offers tools is asked to read a file
    requests: list[Json] = field(default_factory=list)
    open_streams: int = 0
    _gate: asyncio.Event | None = None
    _loop: asyncio.AbstractEventLoop | None = None

    def server(self) -> uvicorn.Server:
        return quiet_server(Route("/{service}", self._answer, methods=["POST"]))

    def hold(self) -> None:
        """Streams stop after their first words until `let_go`."""
        self._gate = asyncio.Event()

    def let_go(self) -> None:
        gate, self._gate = self._gate, None
        if gate and self._loop:
            self._loop.call_soon_threadsafe(gate.set)

    async def _answer(self, request: Request) -> Response:
        self._loop = asyncio.get_running_loop()
        body = await request.json()
        self.requests.append(body)
        status = self.status if request.headers["authorization"] == f"Bearer {UPSTREAM_KEY}" else 401
        if status != 200:
            error = self.error or {"message": f"No luck with {request.headers['authorization']}."}
            return JSONResponse({"error": error}, status)
        if request.path_params["service"] != "anthropic":
            return JSONResponse(self._decision(body))
        if "anthropic-version" not in request.headers:
            return JSONResponse({"error": {"message": "anthropic-version is required."}}, 400)
        message = self._message(body)
        if body.get("stream"):
            return StreamingResponse(self._stream(message), media_type="text/event-stream")
        return JSONResponse(message)

    def _decision(self, body: Json) -> Json:
        questions = body["questions"]
        answers: Json | list[Json] = (
            {name: {"type": "noul", "noul": 0.9} for name in questions}
            if isinstance(questions, dict)
            else [{"type": "predicate", "name": question["name"], "probability": 0.9} for question in questions]
        )
        return {"model": body["model"], "answers": answers, "usage": self.usage}

    def _message(self, body: Json) -> Json:
        rounds = len(body["messages"]) // 2
        reads = bool(body.get("tools")) and rounds < self.tool_rounds
        reading = [
            {"type": "thinking", "thinking": "I should look.", "signature": "signed"},
            {"type": "server_tool_use", "id": f"srvtoolu_{rounds}", "name": "web_search", "input": {"query": "it"}},
            {"type": "web_search_tool_result", "tool_use_id": f"srvtoolu_{rounds}", "content": []},
            {"type": "tool_use", "id": f"toolu_{rounds}", "name": "read_file", "input": {"path": "README.md"}},
        ]
        return {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": reading if reads else [{"type": "text", "text": ANSWER}],
            "stop_reason": "tool_use" if reads else "end_turn",
            "usage": self.usage | {"output_tokens": min(self.usage["output_tokens"], body["max_tokens"])},
        }

    async def _stream(self, message: Json) -> AsyncIterator[str]:
        usage = message["usage"]
        opening: Json = message | {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
        self.open_streams += 1
        try:
            blocks = (_block(index, block) for index, block in enumerate(message["content"]))
            yield _event("message_start", message=opening) + "".join(blocks)
            if self._gate:
                await self._gate.wait()
            if self.error:
                yield _event("error", error=self.error)
            elif not self.breaks_off:
                totals = {"input_tokens": None, "output_tokens": usage["output_tokens"]}
                yield _event("message_delta", delta={"stop_reason": message["stop_reason"]}, usage=totals)
                yield _event("message_stop")
        finally:
            self.open_streams -= 1


def _block(index: int, block: Json) -> str:
    middle = ""
    if block["type"] == "text":
        middle = _event("content_block_delta", index=index, delta={"type": "text_delta", "text": block["text"]})
        block = block | {"text": ""}
    start = _event("content_block_start", index=index, content_block=block)
    return start + middle + _event("content_block_stop", index=index)


def _event(kind: str, **fields: object) -> str:
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


class Inbox:
    """A real SMTP server that keeps what it is sent."""

    def __init__(self) -> None:
        self.mails: list[tuple[str, str]] = []
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port: int = probe.getsockname()[1]
        self._controller = Controller(self, "127.0.0.1", self.port, server_hostname="localhost", ready_timeout=60)

    def __enter__(self) -> "Inbox":
        self._controller.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._controller.stop()

    async def handle_DATA(self, _server: object, _session: object, envelope: Envelope) -> str:
        message = email.message_from_bytes(envelope.original_content or b"", policy=email.policy.default)
        self.mails.append((envelope.rcpt_tos[0], message.get_content()))
        return "250 OK"

    def last_code(self) -> str:
        return str(re.findall(r"\b\d{6}\b", self.mails[-1][1])[0])

    def last_long_code(self, to: str) -> str:
        mail = next(text for address, text in reversed(self.mails) if address == to)
        return str(re.findall(r"(?:\d{4}-){5}\d{4}", mail)[0])
