"""Scripted stand-in for the Anthropic Messages API and the OpenAI Responses API.

    python -m tests.support.mock_api [--port 8765] [--log requests.jsonl]

A keyword in the last user message picks the reply; its argument is the rest of that line.

    MOCK_SAY text        reply with text (without any keyword the reply is "OK.")
    MOCK_SLOW seconds    stream a reply for that long
    MOCK_WAIT seconds    say nothing for that long, then reply
    MOCK_ERROR status    fail with that HTTP status
    MOCK_LIMIT time      a subscription's usage limit, which resets at that Unix time
    MOCK_BASH command    one shell call (Codex: asks to leave its sandbox, so it needs approval)
    MOCK_TWO             two parallel shell calls that both need approval
    MOCK_WRITE path      create a file
    MOCK_ASK             a multiple-choice question
    MOCK_PLAN            a plan to approve (in plan mode)
    MOCK_BG [command]    background shell commands, separated by " | " (Claude Code)
    MOCK_READ paths      read these files at once (Claude Code)
    MOCK_AGENT prompt    a subagent with that prompt (Claude Code)
    MOCK_JS code         a script for the exec tool (Codex)
    MOCK_TOOL name json  any tool call (Codex: name may be namespace.name)
    MOCK_THEN text       on a later line: the reply once the tools have run (otherwise "Done.")

Every request appends one line to the
log: t (time.time() on arrival), path, model, text (last user text), results, tools, and
title (true for the CLI's own request to name the conversation, which ignores keywords).
"""

import argparse
import contextlib
import itertools
import json
import re
import threading
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Literal, Self

Json = dict[str, Any]
Call = tuple[str, Json | str]  # a tool's name and input; a str is a free-form call
Client = Literal["claude_code", "codex", "opencode"]

KEYWORD = re.compile(r"MOCK_([A-Z]+)[ ]*(.*)")
PLAN_FILE = re.compile(r"/[\w./-]+/plans/[\w-]+\.md")
PLAN = "# Plan\n\n1. Add a config loader.\n2. Test it."
QUESTION = {
    "question": "Which format should the config use?",
    "header": "Format",
    "options": [
        {"label": "TOML", "description": "Easy to edit by hand"},
        {"label": "JSON", "description": "No extra parser"},
    ],
}
ERROR_TYPES = {401: "authentication_error", 429: "rate_limit_error", 500: "api_error", 529: "overloaded_error"}


@dataclass
class Reply:
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    seconds: float = 0
    wait_s: float = 0
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    error: Json | None = None

    def chunks(self) -> Iterator[str]:
        for _ in range(int(self.seconds * 4)):
            yield "working "
            time.sleep(0.25)
        yield self.text


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:16]}"


def blocks(message: Json) -> list[Json]:
    content = message.get("content") or []
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def read_messages(body: Json) -> tuple[list[str], list[Any]]:
    """Return (user texts, tool results) since the last assistant message of a Messages request."""
    tail = itertools.takewhile(lambda m: m["role"] != "assistant", reversed(body.get("messages", [])))
    parts = [b for m in reversed(list(tail)) if m["role"] == "user" for b in blocks(m)]
    texts = [b["text"] for b in parts if b["type"] == "text"]
    own = [t for t in texts if not t.startswith("<system-reminder>")]
    return own or texts, [b.get("content") for b in parts if b["type"] == "tool_result"]


def read_responses(body: Json) -> tuple[list[str], list[Any]]:
    """The same for a Responses request."""
    texts: list[str] = []
    results: list[Any] = []
    for item in body.get("input", []):
        kind = item.get("type", "message")
        if item.get("role") == "assistant" or kind.endswith("_call"):
            texts, results = [], []
        elif kind.endswith("_call_output"):
            results.append(item.get("output"))
        elif kind == "agent_message" and "NEW_TASK" in json.dumps(item):  # a subagent's task
            texts += [b["encrypted_content"] for b in blocks(item) if "encrypted_content" in b]
        elif item.get("role") == "user":
            texts += [b["text"] for b in blocks(item) if "text" in b]
    return texts, results


def tool_names(body: Json) -> list[str]:
    """Codex lists its tools in an input item, grouped in namespaces."""
    tools = list(body.get("tools") or [])
    for item in body.get("input", []):
        tools += item.get("tools", [])
    return [t.get("name") or t.get("type") for group in tools for t in group.get("tools", [group])]


def wants_title(body: Json) -> bool:
    """Each CLI names the conversation with a side request that quotes the prompt."""
    if "You are a title generator" in json.dumps(body.get("system", "")):
        return True
    output = (body.get("output_config") or body.get("text") or {}).get("format") or {}
    return list(output.get("schema", {}).get("properties", {})) == ["title"]


def shell_call(client: Client, command: str) -> Call:
    if client == "codex":
        escalation = {"sandbox_permissions": "require_escalated", "justification": "Run the command?"}
        return "exec_command", {"cmd": command, **escalation}
    return "bash" if client == "opencode" else "Bash", {"command": command, "description": "Run the command"}


def script(body: Json, text: str, results: list[Any], client: Client) -> Reply:
    if wants_title(body):
        return Reply('{"title": "Mock title"}')
    if keyword := KEYWORD.search(text):
        return scripted(keyword[1], keyword[2].strip(), body, client)
    if not results:
        return Reply("OK.")
    history = body.get("messages") or body["input"]
    prompts = [b["text"] for m in history if m.get("role") == "user" for b in blocks(m) if "MOCK_" in b.get("text", "")]
    closing = re.search(r"MOCK_THEN (.*)", prompts[-1]) if prompts else None
    return Reply(closing[1].strip() if closing else "Done.")


def scripted(word: str, argument: str, body: Json, client: Client) -> Reply:
    match word, client:
        case "SAY", _:
            return Reply(argument)
        case "SLOW", _:
            return Reply("finished.", seconds=float(argument or 5))
        case "WAIT", _:
            return Reply("finished.", wait_s=float(argument or 5))
        case "ERROR", _:
            return Reply(status=int(argument or 500))
        case "LIMIT", "codex":
            limit = {"used-percent": "100", "window-minutes": "300", "reset-at": argument}
            error = {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": int(argument)}
            return Reply(status=429, headers={f"x-codex-primary-{k}": v for k, v in limit.items()}, error=error)
        case "LIMIT", _:
            limit = {"status": "rejected", "representative-claim": "five_hour", "overage-status": "rejected"}
            limit["reset"] = argument
            return Reply(status=429, headers={f"anthropic-ratelimit-unified-{k}": v for k, v in limit.items()})
        case "PLAN", "codex":
            return Reply(f"<proposed_plan>\n{PLAN}\n</proposed_plan>")
    calls = tool_calls(word, argument, body, client)
    return Reply(calls=calls) if calls else Reply(f"Unknown keyword {word}.")


def tool_calls(word: str, argument: str, body: Json, client: Client) -> list[Call]:
    match word, client:
        case "BASH", _:
            return [shell_call(client, argument)]
        case "TWO", _:
            return [shell_call(client, "touch one.txt"), shell_call(client, "touch two.txt")]
        case "WRITE", "codex":
            return [("apply_patch", f"*** Begin Patch\n*** Add File: {argument}\n+hello\n*** End Patch")]
        case "WRITE", "opencode":
            return [("write", {"filePath": argument, "content": "hello\n"})]
        case "WRITE", _:
            return [("Write", {"file_path": argument, "content": "hello\n"})]
        case "READ", _:
            return [("Read", {"file_path": path}) for path in argument.split()]
        case "ASK", "codex":
            return [("request_user_input", {"questions": [{"id": "format", **QUESTION}]})]
        case "ASK", _:
            return [("AskUserQuestion", {"questions": [{**QUESTION, "multiSelect": False}]})]
        case "PLAN", _:
            paths = PLAN_FILE.findall(json.dumps(body["messages"]))  # named once plan mode is on
            return [*(("Write", {"file_path": path, "content": PLAN}) for path in paths[-1:]), ("ExitPlanMode", {})]
        case "BG", _:
            commands = argument.split(" | ") if argument else ["sleep 3"]
            return [
                ("Bash", {"command": c, "description": c if argument else "Wait", "run_in_background": True})
                for c in commands
            ]
        case "AGENT", _:
            prompt = argument or "Look around."
            return [("Agent", {"description": "Look around", "prompt": prompt, "subagent_type": "general-purpose"})]
        case "JS", _:
            return [("exec", argument)]
        case "TOOL", _:
            name, _, data = argument.partition(" ")
            return [(name, json.loads(data or "{}"))]
    return []


def empty_message(model: str) -> Json:
    return {
        "id": new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [],
        "stop_reason": None,
        "stop_sequence": None,
        "usage": {"input_tokens": 10, "output_tokens": 1},
    }


def messages_events(reply: Reply, model: str) -> Iterator[Json]:
    yield {"type": "message_start", "message": empty_message(model)}
    if not reply.calls:
        yield {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}
        for chunk in reply.chunks():
            yield {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": chunk}}
        yield {"type": "content_block_stop", "index": 0}
    for index, (name, data) in enumerate(reply.calls):
        block = {"type": "tool_use", "id": new_id("toolu"), "name": name, "input": {}}
        yield {"type": "content_block_start", "index": index, "content_block": block}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(data)}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": "tool_use" if reply.calls else "end_turn", "stop_sequence": None}
    yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 5}}
    yield {"type": "message_stop"}


def responses_events(reply: Reply, model: str) -> Iterator[Json]:
    response = {"id": new_id("resp"), "model": model}
    yield {"type": "response.created", "response": response}
    if not reply.calls:
        item: Json = {"type": "message", "id": new_id("msg"), "role": "assistant", "content": []}
        yield {"type": "response.output_item.added", "output_index": 0, "item": item}
        text = ""
        for chunk in reply.chunks():
            text += chunk
            yield {"type": "response.output_text.delta", "item_id": item["id"], "delta": chunk}
        item = {**item, "content": [{"type": "output_text", "text": text}]}
        yield {"type": "response.output_item.done", "output_index": 0, "item": item}
    for index, (name, data) in enumerate(reply.calls):
        namespace, _, name = name.rpartition(".")
        item = {"name": name, "call_id": new_id("call"), **({"namespace": namespace} if namespace else {})}
        if isinstance(data, str):
            item.update(type="custom_tool_call", input=data)
        else:
            item.update(type="function_call", arguments=json.dumps(data))
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
    yield {"type": "response.completed", "response": {**response, "usage": usage}}


class Handler(BaseHTTPRequestHandler):
    server: "MockApi"
    disable_nagle_algorithm = True

    def log_message(self, *args: object) -> None:
        pass

    def do_GET(self) -> None:
        self.send_json(404, {})

    def do_POST(self) -> None:
        arrived = time.time()
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or b"{}")
        path = self.path.partition("?")[0]
        if path.endswith("/count_tokens"):
            self.send_json(200, {"input_tokens": 10})
        elif path.endswith(("/messages", "/responses")):
            with contextlib.suppress(ConnectionError):  # the turn was interrupted
                self.converse(arrived, path, body)
        else:
            self.send_json(404, {})

    def converse(self, arrived: float, path: str, body: Json) -> None:
        codex, tools = path.endswith("/responses"), tool_names(body)
        texts, results = (read_responses if codex else read_messages)(body)
        text, model = texts[-1] if texts else "", body.get("model", "")
        entry = {"t": arrived, "path": path, "model": model, "text": text, "results": results, "tools": tools}
        self.server.record(entry | {"title": wants_title(body)}, body)
        client: Client = "codex" if codex else "opencode" if "bash" in tools else "claude_code"
        reply = self.server.outage or script(body, text, results, client)
        time.sleep(reply.wait_s)
        if reply.status != 200:
            error = {"type": ERROR_TYPES.get(reply.status, "invalid_request_error"), "message": "Scripted failure"}
            self.send_json(reply.status, {"type": "error", "error": reply.error or error}, reply.headers)
        elif codex or body.get("stream"):
            self.send_events((responses_events if codex else messages_events)(reply, model))
        else:
            content = [{"type": "text", "text": reply.text or "OK."}]
            self.send_json(200, {**empty_message(model), "content": content, "stop_reason": "end_turn"})

    def send_json(self, status: int, data: Json, headers: dict[str, str] | None = None) -> None:
        payload = json.dumps(data).encode()
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    def send_events(self, events: Iterator[Json]) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())


class MockApi(ThreadingHTTPServer):
    """Serves on loopback, in a thread, for the length of a `with` block."""

    def __init__(self, port: int = 0, log: Path | None = None) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[Json] = []  # the log's entries, each with its whole `body`
        self.outage: Reply | None = None  # while set, every request gets this
        self._log = log
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self.shutdown()
        self.server_close()

    def record(self, entry: Json, body: Json) -> None:
        with self._lock:
            self.requests.append(entry | {"body": body})
            if self._log:
                with self._log.open("a") as file:
                    file.write(json.dumps({"n": len(self.requests), **entry}) + "\n")

    @property
    def last_request(self) -> Json:
        """Leaving out titles, which the CLIs ask for at any moment."""
        return [entry for entry in self.requests if not entry["title"]][-1]

    def prompts(self) -> list[str]:
        """What the model has been asked, leaving out titles and tool results."""
        return [entry["text"] for entry in self.requests if entry["text"] and not entry["title"]]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--port", type=int, default=8765)
    parser.add_argument("--log", type=Path, default="requests.jsonl")
    options = parser.parse_args()
    MockApi(options.port, options.log).serve_forever()
