"""The person's own Codex as an app server, one short-lived process a task.

Its thread has no shell, no access to this machine and none of their hooks or servers. Ours are its dynamic tools.
"""

import os
import time

from voice_agent.llm.child import AgentProcesses, Child
from voice_agent.llm.choice import ProviderChoice
from voice_agent.llm.errors import Cause, ProviderError, http_trouble, money_cause
from voice_agent.llm.provider import OVERAGE_S, SEARCHING, Json, ModelTask, Observer, use_tool
from voice_agent.llm.tools import TOOLS
from voice_agent.storage.usage import Tokens, cost_usd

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
_SAID = {"content_filter": Cause.DECLINED, "high demand": Cause.DOWN}  # it reports both as a broken stream
_WORTH_A_RETRY = (Cause.GARBLED, Cause.UNREACHABLE)  # once; left alone, it goes on reconnecting for minutes


class CodexProvider:
    def __init__(self, choice: ProviderChoice) -> None:
        assert choice.folder
        self._command, self._processes = choice.command, AgentProcesses(choice.folder)
        self._overage_until = 0.0  # a plan that is past its limit spends credits

    async def answer(self, task: ModelTask, observer: Observer) -> None:
        command = [*self._command, "app-server", *(f"--disable={feature}" for feature in _FEATURES_OFF.split())]
        async with self._processes.running(command, os.environ) as child:
            client = {"name": "vybespk", "version": "1"}
            await _ask(child, task, "initialize", {"clientInfo": client, "capabilities": {"experimentalApi": True}})
            child.send({"method": "initialized"})
            on_plan = _is_plan(await _ask(child, task, "account/read", {}))
            if self._is_paid(on_plan):
                observer.about_to_pay()
            config = (await _ask(child, task, "config/read", {}))["config"]
            thread = (await _ask(child, task, "thread/start", _thread(task, config)))["thread"]
            turn = {"threadId": thread["id"], "input": [{"type": "text", "text": task.message}]}
            effort = "low" if task.effort == "none" else task.effort
            child.send({"id": "turn/start", "method": "turn/start", "params": turn | {"effort": effort}})
            rounds: list[Tokens] = []  # recorded last, since the state of the plan comes after a round's tokens
            try:
                await self._follow(child, task, observer, on_plan, rounds)
            finally:
                for tokens in rounds:
                    observer.used(task.model, tokens, self._is_paid(on_plan))

    async def close(self) -> None:
        await self._processes.close()

    def _is_paid(self, on_plan: bool) -> bool:
        return not on_plan or time.time() < self._overage_until

    async def _follow(
        self, child: Child, task: ModelTask, observer: Observer, on_plan: bool, rounds: list[Tokens]
    ) -> None:
        has_retried = False
        while True:
            match await child.receive(task.patience_s):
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
                    output = {
                        "type": "inputText",
                        "text": await use_tool(task, observer, call["tool"], call["arguments"]),
                    }
                    child.send({"id": request_id, "result": {"success": True, "contentItems": [output]}})
                case {"method": _, "id": request_id}:
                    child.send({"id": request_id, "error": {"code": -32601, "message": "Not allowed."}})
                case {"method": "thread/tokenUsage/updated", "params": {"tokenUsage": {"last": usage}}}:
                    rounds.append(_tokens(usage))
                case {"method": "account/rateLimits/updated", "params": {"rateLimits": limits}} if limits.get(
                    "credits"
                ):
                    self._overage_until = _overage_until(limits)
                case {"method": "error", "params": {"error": error}}:
                    trouble = _trouble(error)
                    if has_retried or trouble.cause not in _WORTH_A_RETRY:
                        raise trouble
                    has_retried = True
                    observer.stepped("")  # what it wrote will be written again
                case {"method": "turn/completed", "params": {"turn": turn}}:
                    if turn["status"] != "completed":
                        raise _trouble(turn.get("error") or {})
                    return
                case {"id": _, "error": error}:
                    raise ProviderError(Cause.REJECTED, error)


async def _ask(child: Child, task: ModelTask, method: str, params: Json) -> Json:
    child.send({"id": method, "method": method, "params": params})
    while (reply := await child.receive(task.patience_s)).get("id") != method:
        pass
    if "error" in reply:
        raise ProviderError(Cause.REJECTED, reply["error"])
    return dict(reply["result"])


def _is_plan(sign_in: Json) -> bool:
    if sign_in.get("account") is None and sign_in.get("requiresOpenaiAuth"):
        raise ProviderError(Cause.KEY, "not signed in")
    account = sign_in.get("account") or {}
    return account.get("type") == "chatgpt" and "usage_based" not in str(account.get("planType"))


def _overage_until(limits: Json) -> float:
    windows = [window for name in ("primary", "secondary") if (window := limits.get(name))]
    ends = [window.get("resetsAt") or time.time() + OVERAGE_S for window in windows if window["usedPercent"] >= 100]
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


def _trouble(error: Json) -> ProviderError:
    if cause := money_cause(error):
        return ProviderError(cause, error)
    for words, cause in _SAID.items():
        if words in str(error):
            return ProviderError(cause, error)
    match error.get("codexErrorInfo"):
        case str(name) if name in _CAUSES:
            return ProviderError(_CAUSES[name], error)
        case dict(kinds):
            for kind in kinds.values():
                if status := kind.get("httpStatusCode"):
                    return http_trouble(status, error)
            return ProviderError(Cause.GARBLED if "responseStreamDisconnected" in kinds else Cause.UNREACHABLE, error)
    return ProviderError(Cause.DOWN, error)


connect = CodexProvider
