"""The person's own Claude Code in print mode, one short-lived process a task.

It runs in an empty folder, without their hooks, instructions or servers, and with none of its own tools but web search.
Ours are offered as an MCP server whose messages travel over the same pipes.
"""

import json
import os
from collections import Counter

from voice_agent.llm.child import Child, running
from voice_agent.llm.choice import Choice
from voice_agent.llm.provider import MAX_ROUNDS, SEARCHING, Json, Observer, Task, use_tool
from voice_agent.llm.tools import TOOLS
from voice_agent.llm.trouble import Cause, Trouble, http_trouble
from voice_agent.storage.paths import private_folder
from voice_agent.storage.usage import Tokens

_FLAGS = (
    "--print --input-format=stream-json --output-format=stream-json --verbose --include-partial-messages "
    "--no-session-persistence --safe-mode --strict-mcp-config --disable-slash-commands --permission-mode=dontAsk"
)
_SERVER = "project"
_TOOL_FLAGS = [
    "--tools=WebSearch",
    f"--allowedTools=WebSearch,mcp__{_SERVER}",
    f"--max-turns={2 * MAX_ROUNDS}",
    "--mcp-config=" + json.dumps({"mcpServers": {_SERVER: {"type": "sdk", "name": _SERVER}}}),
]
_ENVIRONMENT = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or "@.env" in a question would attach that file
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "ENABLE_TOOL_SEARCH": "false",
}
_CAUSES = {
    "authentication_failed": Cause.KEY,
    "billing_error": Cause.CREDIT,
    "rate_limit": Cause.RATE_LIMIT,
    "max_output_tokens": Cause.GARBLED,
}
_USAGE_FIELDS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_TOTAL_FIELDS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "webSearchRequests")


class ClaudeCodeProvider:
    def __init__(self, choice: Choice) -> None:
        assert choice.folder
        self._program, self._folder = choice.program, choice.folder
        self._paid = bool(os.environ.get("ANTHROPIC_API_KEY"))  # until it tells us how it is signed in

    async def answer(self, task: Task, observer: Observer) -> None:
        if self._paid:
            observer.about_to_pay()
        command = [self._program, *_FLAGS.split(), *(_TOOL_FLAGS if task.toolbox else ["--tools="])]
        command += [f"--model={task.model}", f"--system-prompt={task.instructions}"]
        command += [f"--effort={'low' if task.effort == 'none' else task.effort}"]
        thinking = {"MAX_THINKING_TOKENS": "0"} if task.effort == "none" and "haiku" in task.model else {}
        async with running(command, private_folder(self._folder), {**os.environ, **_ENVIRONMENT, **thinking}) as child:
            child.send({"type": "user", "message": {"role": "user", "content": task.message}})
            await self._follow(child, task, observer)

    async def close(self) -> None:
        pass

    async def _follow(self, child: Child, task: Task, observer: Observer) -> None:
        counted = Counter[str]()  # in case the totals never come
        totals: Json = {}
        error = ""
        try:
            while True:
                match await child.receive(task.patience_s):
                    case {"type": "system", "subtype": "init", "apiKeySource": source}:
                        self._paid = source != "none"
                    case {"type": "control_request", "request_id": request_id, "request": request}:
                        child.send(
                            {"type": "control_response", "response": await _serve(request_id, request, task, observer)}
                        )
                    case {"type": "stream_event", "event": event}:
                        _watch(event, observer, counted)
                    case {"type": "assistant", "error": str(error)}:
                        pass
                    case {"type": "result", **result}:
                        totals = result.get("modelUsage") or {}
                        return _check_result(result, error)
        finally:
            for model, total in totals.items():
                observer.used(model, Tokens(*(total.get(name, 0) for name in _TOTAL_FIELDS)), self._paid)
            if counted and not totals:
                observer.used(task.model, Tokens(*(counted[name] for name in _USAGE_FIELDS)), self._paid)


def _watch(event: Json, observer: Observer, counted: Counter[str]) -> None:
    match event:
        case {"type": "content_block_delta", "delta": {"type": "text_delta", "text": text}}:
            observer.wrote(text)
        case {"type": "content_block_start", "content_block": {"type": "tool_use", "name": "WebSearch"}}:
            observer.stepped(SEARCHING)
        case {"type": "message_start", "message": {"usage": usage}}:
            counted.update({name: usage.get(name) or 0 for name in _USAGE_FIELDS})
        case {"type": "message_delta", "delta": {"stop_reason": ending}, "usage": usage}:
            counted["output_tokens"] += usage.get("output_tokens") or 0
            if ending in ("refusal", "max_tokens"):
                raise Trouble(Cause.DECLINED if ending == "refusal" else Cause.GARBLED, ending)


def _check_result(result: Json, error: str) -> None:
    if not result.get("is_error"):
        return
    detail = result.get("result") or result.get("subtype")
    if error in _CAUSES:
        raise Trouble(_CAUSES[error], detail)
    if status := result.get("api_error_status"):
        raise http_trouble(status, detail)
    raise Trouble(Cause.UNREACHABLE if "connect" in str(detail).lower() else Cause.GARBLED, detail)


async def _serve(request_id: str, request: Json, task: Task, observer: Observer) -> Json:
    if request.get("subtype") != "mcp_message":
        return {"subtype": "error", "request_id": request_id, "error": "Not allowed."}
    result: Json = {}
    match message := request["message"]:
        case {"method": "initialize", "params": {"protocolVersion": version}}:
            server = {"name": _SERVER, "version": "1"}
            result = {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": server}
        case {"method": "tools/list"}:
            result = {"tools": [tool.as_mcp() for tool in TOOLS]}
        case {"method": "tools/call", "params": {"name": name, **call}}:
            result = {
                "content": [{"type": "text", "text": await use_tool(task, observer, name, call.get("arguments"))}]
            }
    response = {"mcp_response": {"jsonrpc": "2.0", "id": message.get("id"), "result": result}}
    return {"subtype": "success", "request_id": request_id, "response": response}


connect = ClaudeCodeProvider
