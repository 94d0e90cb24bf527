"""The person's own Claude Code in print mode, one short-lived process a task.

It runs in an empty folder, without their hooks, instructions or servers, and with none of its own tools but web search.
Ours are offered as an MCP server whose messages travel over the same pipes.
"""

import json
import os
import time
from collections import Counter

from voice_agent.llm.agent_provider import AgentProvider, receive, send
from voice_agent.llm.errors import Cause, ProviderError, http_error, money_cause
from voice_agent.llm.provider import MAX_ROUNDS, OVERAGE_S, SEARCHING, Json, ModelTask, Observer, use_tool
from voice_agent.llm.tools import TOOLS
from voice_agent.storage.usage import Tokens, cost_usd
from voice_agent.system.child import Child

_FLAGS = (
    "--print --input-format=stream-json --output-format=stream-json --verbose --include-partial-messages "
    "--no-session-persistence --safe-mode --strict-mcp-config --disable-slash-commands --permission-mode=dontAsk"
)
# Safe mode keeps these, though the person chose them for coding.
_SETTINGS = {"language": "", "outputStyle": "default", "fastMode": False}
_INTERRUPT = {"type": "control_request", "request_id": "end", "request": {"subtype": "interrupt"}}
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
_PLAN_TOKENS = ("claude.ai", "CLAUDE_CODE_OAUTH_TOKEN")
_USAGE_FIELDS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_TOTAL_FIELDS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "webSearchRequests")


class ClaudeCodeProvider(AgentProvider):
    _interrupt = _INTERRUPT

    async def answer(self, task: ModelTask, observer: Observer) -> None:
        arguments = [*_FLAGS.split(), *(_TOOL_FLAGS if task.toolbox else ["--tools="])]
        arguments += [f"--model={task.model}", f"--system-prompt={task.instructions}"]
        arguments += [f"--settings={json.dumps(_SETTINGS)}"]
        effort = {"CLAUDE_CODE_EFFORT_LEVEL": "low" if task.effort == "none" else task.effort}  # outranks --effort
        thinking = {"MAX_THINKING_TOKENS": "0"} if task.effort == "none" and "haiku" in task.model else {}
        async with self._running(arguments, {**os.environ, **_ENVIRONMENT, **effort, **thinking}) as child:
            on_plan = _is_plan(await _account(child, task, observer))
            if self._is_paid(on_plan):
                observer.about_to_pay()
            await send(child, {"type": "user", "message": {"role": "user", "content": task.message}})
            await self._follow(child, task, observer, on_plan)

    async def _follow(self, child: Child, task: ModelTask, observer: Observer, on_plan: bool) -> None:
        counted = Counter[str]()  # in case the totals never come
        totals: Json = {}
        error = ""
        try:
            while True:
                match await receive(child, task.patience_s):
                    case {"type": "rate_limit_event", "rate_limit_info": limit}:
                        resets_at = limit.get("resetsAt") or time.time() + OVERAGE_S
                        self._overage_until = resets_at if limit.get("isUsingOverage") else 0
                    case {"type": "control_request", "request_id": request_id, "request": request}:
                        if counted and self._is_paid(on_plan):
                            observer.about_to_pay(cost_usd(task.model, _tokens(counted)))
                        await send(child, await _serve(request_id, request, task, observer))
                    case {"type": "stream_event", "event": event}:
                        _watch(event, observer, counted)
                    case {"type": "assistant", "error": str(error)}:
                        pass
                    case {"type": "result", **result}:
                        totals = result.get("modelUsage") or {}
                        return _check_result(result, error)
        finally:
            paid = self._is_paid(on_plan)
            for model, total in totals.items():
                observer.used(model, Tokens(*(total.get(name, 0) for name in _TOTAL_FIELDS)), paid)
            if counted and not totals:
                observer.used(task.model, _tokens(counted), paid)


async def _account(child: Child, task: ModelTask, observer: Observer) -> Json:
    """How it is signed in, which it reports before it calls any model."""
    await send(child, {"type": "control_request", "request_id": "account", "request": {"subtype": "initialize"}})
    while True:
        match await receive(child, task.patience_s):
            case {"type": "control_response", "response": response}:
                return dict(response.get("response", {}).get("account") or {})
            case {"type": "control_request", "request_id": request_id, "request": request}:
                await send(child, await _serve(request_id, request, task, observer))


def _is_plan(account: Json) -> bool:
    """Keys, gateway tokens, cloud providers and whatever else there may be are billed by the call."""
    if account.get("apiProvider") != "firstParty" or account.get("apiKeySource", "none") != "none":
        return False
    source = account.get("tokenSource", "")
    return source.startswith(_PLAN_TOKENS) if source else bool(account.get("subscriptionType"))


def _tokens(counted: Counter[str]) -> Tokens:
    return Tokens(*(counted[name] for name in _USAGE_FIELDS))


def _watch(event: Json, observer: Observer, counted: Counter[str]) -> None:
    match event:
        case {"type": "content_block_delta", "delta": {"type": "text_delta", "text": text}}:
            observer.wrote(text)
        case {"type": "content_block_start", "content_block": {"type": "tool_use", "name": "WebSearch"}}:
            observer.stepped(SEARCHING)
        case {"type": "message_start", "message": {"usage": usage}}:
            observer.began()
            counted.update({name: usage.get(name) or 0 for name in _USAGE_FIELDS})
        case {"type": "message_delta", "delta": {"stop_reason": ending}, "usage": usage}:
            counted["output_tokens"] += usage.get("output_tokens") or 0
            if ending in ("refusal", "max_tokens"):
                raise ProviderError(Cause.DECLINED if ending == "refusal" else Cause.GARBLED, ending)


def _check_result(result: Json, error: str) -> None:
    if not result.get("is_error"):
        return
    detail = result.get("result") or result.get("subtype")
    if cause := money_cause(detail) or _CAUSES.get(error):
        is_plan_limit = cause is Cause.RATE_LIMIT and "hit your" in str(detail)
        raise ProviderError(Cause.PLAN_LIMIT if is_plan_limit else cause, detail)
    if status := result.get("api_error_status"):
        raise http_error(status, detail)
    raise ProviderError(Cause.UNREACHABLE if "connect" in str(detail).lower() else Cause.GARBLED, detail)


async def _serve(request_id: str, request: Json, task: ModelTask, observer: Observer) -> Json:
    if request.get("subtype") != "mcp_message":
        refusal = {"subtype": "error", "request_id": request_id, "error": "Not allowed."}
        return {"type": "control_response", "response": refusal}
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
    success = {"subtype": "success", "request_id": request_id, "response": response}
    return {"type": "control_response", "response": success}


connect = ClaudeCodeProvider
