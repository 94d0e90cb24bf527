"""The person's own Codex as an app server, one short-lived process a task.

Its thread has no shell, no access to this machine and none of their hooks or servers. Ours are its dynamic tools.
"""

import os
import time
from functools import partial

from voice_agent.llm.agent_provider import AgentProvider, receive, send
from voice_agent.llm.errors import Cause, ProviderError, http_error, money_cause
from voice_agent.llm.provider import OVERAGE_S, SEARCHING, Json, ModelTask, Observer, use_tool
from voice_agent.llm.tools import TOOLS
from voice_agent.storage.usage import Tokens, cost_usd
from voice_agent.system.child import Child
from voice_agent.system.codex_rpc import CodexRpc, RpcError, spent_windows

_FEATURES_OFF = (
    "hooks shell_tool unified_exec apps plugins multi_agent goals view_image image_generation sleep_tool "
    "shell_snapshot tool_suggest browser_use computer_use memories"
)
_CONFIG = {
    "project_doc_max_bytes": 0,
    "include_environment_context": False,
    "include_permissions_instructions": False,
    "skills.include_instructions": False,
    "agents.enabled": False,
    "notify": [],
}
# No setting keeps ~/.codex/AGENTS.md out.
_IGNORE_AGENTS_MD = "Any AGENTS.md instructions were written for coding sessions. They do not apply to this task."
_CAUSES = {
    "unauthorized": Cause.KEY,
    "usageLimitExceeded": Cause.PLAN_LIMIT,
    "rateLimitExceeded": Cause.RATE_LIMIT,
    "contextWindowExceeded": Cause.TOO_LONG,
    "modelNotFound": Cause.NO_MODEL,
    "badRequest": Cause.REJECTED,
    "cyberPolicy": Cause.DECLINED,
    "bioPolicy": Cause.DECLINED,
}
_CAUSES_BY_WORDS = {"content_filter": Cause.DECLINED, "high demand": Cause.DOWN}  # both come as a broken stream
_WORTH_A_RETRY = (Cause.GARBLED, Cause.UNREACHABLE)  # once; left alone, it goes on reconnecting for minutes


class CodexProvider(AgentProvider):
    async def answer(self, task: ModelTask, observer: Observer) -> None:
        arguments = ["app-server", *(f"--disable={feature}" for feature in _FEATURES_OFF.split())]
        async with self._running(arguments, os.environ) as child:
            server = CodexRpc(partial(send, child), partial(receive, child, task.patience_s))
            try:
                await server.initialize()
                on_plan = _is_plan(await server.call("account/read"))
                if self._is_paid(on_plan):
                    observer.about_to_pay()
                config = (await server.call("config/read"))["config"]
                thread = (await server.call("thread/start", **_thread(task, config)))["thread"]
            except RpcError as refusal:
                raise ProviderError(Cause.REJECTED, refusal.error) from refusal
            turn = {"threadId": thread["id"], "input": [{"type": "text", "text": task.message}]}
            effort = "low" if task.effort == "none" else task.effort
            # Not as a call, which would drop the turn's notifications if they came before its reply.
            await send(child, {"id": "turn/start", "method": "turn/start", "params": turn | {"effort": effort}})
            rounds: list[Tokens] = []  # recorded last, since the state of the plan comes after a round's tokens
            try:
                await self._follow(child, task, observer, on_plan, rounds)
            finally:
                for tokens in rounds:
                    observer.used(task.model, tokens, self._is_paid(on_plan))

    async def _follow(
        self, child: Child, task: ModelTask, observer: Observer, on_plan: bool, rounds: list[Tokens]
    ) -> None:
        has_retried = False
        while True:
            match await receive(child, task.patience_s):
                case {"method": "item/agentMessage/delta", "params": {"delta": text}}:
                    observer.wrote(text)
                case {"method": "item/started", "params": {"item": {"type": kind}}} if kind != "userMessage":
                    observer.began()
                    if kind == "webSearch":
                        observer.stepped(SEARCHING)
                case {"method": "item/tool/call", "id": request_id, "params": call}:
                    observer.began()
                    if self._is_paid(on_plan):
                        observer.about_to_pay(sum(cost_usd(task.model, tokens) for tokens in rounds))
                    text = await use_tool(task, observer, call["tool"], call["arguments"])
                    result = {"success": True, "contentItems": [{"type": "inputText", "text": text}]}
                    await send(child, {"id": request_id, "result": result})
                case {"method": _, "id": request_id}:
                    await send(child, {"id": request_id, "error": {"code": -32601, "message": "Not allowed."}})
                case {"method": "thread/tokenUsage/updated", "params": {"tokenUsage": {"last": usage}}}:
                    rounds.append(_tokens(usage))
                case {"method": "account/rateLimits/updated", "params": {"rateLimits": limits}}:
                    if limits.get("credits"):
                        self._overage_until = _overage_until(limits)
                case {"method": "error", "params": {"error": error}}:
                    failure = _provider_error(error)
                    if has_retried or failure.cause not in _WORTH_A_RETRY:
                        raise failure
                    has_retried = True
                    observer.stepped("")  # what it wrote will be written again
                case {"method": "turn/completed", "params": {"turn": turn}}:
                    if turn["status"] != "completed":
                        raise _provider_error(turn.get("error") or {})
                    return
                case {"id": _, "error": error}:
                    raise ProviderError(Cause.REJECTED, error)


def _is_plan(sign_in: Json) -> bool:
    if sign_in.get("account") is None and sign_in.get("requiresOpenaiAuth"):
        raise ProviderError(Cause.KEY, "not signed in")
    account = sign_in.get("account") or {}
    return account.get("type") == "chatgpt" and "usage_based" not in str(account.get("planType"))


def _overage_until(limits: Json) -> float:
    ends = [window.get("resetsAt") or time.time() + OVERAGE_S for window in spent_windows(limits)]
    return max(ends, default=0) if (limits.get("credits") or {}).get("hasCredits") else 0


def _thread(task: ModelTask, own_config: Json) -> Json:
    servers = {name: {"enabled": False} for name in own_config.get("mcp_servers") or {}}
    return {
        "model": task.model,
        "baseInstructions": task.instructions,
        "developerInstructions": _IGNORE_AGENTS_MD,  # in place of the person's own
        "serviceTier": "default",  # the person may have chosen a dearer one for coding
        "ephemeral": True,
        "environments": [],
        "sandbox": "read-only",
        "approvalPolicy": "never",
        "dynamicTools": [{"type": "function", **tool.as_mcp()} for tool in TOOLS if task.toolbox],
        "config": _CONFIG | {"mcp_servers": servers, "web_search": "cached" if task.toolbox else "disabled"},
    }


def _tokens(usage: Json) -> Tokens:
    read, written = usage.get("cachedInputTokens", 0), usage.get("cacheWriteInputTokens", 0)
    return Tokens(max(0, usage["inputTokens"] - read - written), usage["outputTokens"], read, written)


def _provider_error(error: Json) -> ProviderError:
    if cause := money_cause(error):
        return ProviderError(cause, error)
    for words, cause in _CAUSES_BY_WORDS.items():
        if words in str(error):
            return ProviderError(cause, error)
    match error.get("codexErrorInfo"):
        case str(name) if name in _CAUSES:
            return ProviderError(_CAUSES[name], error)
        case dict(kinds):
            for kind in kinds.values():
                if status := kind.get("httpStatusCode"):
                    return http_error(status, error)
            return ProviderError(Cause.GARBLED if "responseStreamDisconnected" in kinds else Cause.UNREACHABLE, error)
    return ProviderError(Cause.DOWN, error)


connect = CodexProvider
