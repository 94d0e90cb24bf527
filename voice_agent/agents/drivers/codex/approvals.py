"""The app server's requests as ours, each with the way to word its answer."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from voice_agent.agents.drivers.codex import items
from voice_agent.agents.drivers.requests import choice, new_id, permission
from voice_agent.agents.protocol import Json
from voice_agent.domain.agents import Allow, Answer, Choice, Option, Permission, Picks, Poll, Request


@dataclass(frozen=True)
class Approval:
    request: Request
    result: Callable[[Answer], Json]


def approval(method: str, params: Json, item: Json | None, project: Path) -> Approval | None:
    """`item` is the step that it is about. None for a request that only the keyboard can answer."""
    match method:
        case "item/commandExecution/requestApproval":
            return Approval(_command(params, project), _decision)
        case "item/fileChange/requestApproval":
            return Approval(_file_change(params, item, project), _decision)
        case "item/permissions/requestApproval":
            wanted = {key: value for key, value in params["permissions"].items() if value}
            return Approval(
                _unclassified("get access beyond its sandbox for this turn", wanted),
                lambda answer: {"permissions": wanted if isinstance(answer, Allow) else {}, "scope": "turn"},
            )
        case "item/tool/requestUserInput" if not any(each.get("isSecret") for each in params["questions"]):
            return _questions(params["questions"])
        case "mcpServer/elicitation/request" if params.get("requestedSchema", {}).get("properties") == {}:
            return Approval(
                _unclassified(f"use a tool of {params['serverName']}", params["message"]),
                lambda answer: {"action": _decision(answer)["decision"], "content": {}},
            )
    return None


def asks_only_to_run(method: str, params: Json) -> bool:
    """Whether a yes to the call itself answers this request: it is about no host, extra access or typed input."""
    extras = ("networkApprovalContext", "additionalPermissions", "grantRoot")
    is_call = method in ("item/commandExecution/requestApproval", "item/fileChange/requestApproval")
    return is_call and params.get("kind", "command") == "command" and not any(map(params.get, extras))


def inline_choice(questions: list[Json]) -> Choice:
    """Questions in a message, which open no dialog. The answer goes back as a message too."""
    polls = (Poll(each["title"], tuple(map(Option, each.get("options") or ()))) for each in questions)
    return Choice(new_id(), tuple(polls))


def _decision(answer: Answer) -> Json:
    return {"decision": "accept" if isinstance(answer, Allow) else "decline"}


def _command(params: Json, project: Path) -> Permission:
    if network := params.get("networkApprovalContext"):
        return _unclassified(f"connect to {network['host']}", params.get("command") or network)
    if params.get("kind", "command") != "command" or not params.get("command"):
        return _unclassified("type into a running command", params.get("command") or params)
    asked = permission([("Bash", {"command": items.unwrapped(params["command"])})], project, params.get("cwd"))
    return _widened(asked, params.get("additionalPermissions"))


def _file_change(params: Json, item: Json | None, project: Path) -> Permission:
    if item and (call := items.tool_call(item)):
        return _widened(permission([call], project), params.get("grantRoot"))
    return _unclassified("change files that I can't see", params)


def _widened(asked: Permission, access: object) -> Permission:
    if not access:
        return asked
    exact = f"{asked.exact}\nwith access to {json.dumps(access)}"
    return replace(asked, effect=f"{asked.effect}, with access beyond its sandbox", exact=exact, destructive=True)


def _unclassified(effect: str, detail: object) -> Permission:
    return Permission(new_id(), effect, detail if isinstance(detail, str) else json.dumps(detail), destructive=True)


def _questions(questions: list[Json]) -> Approval:
    def result(answer: Answer) -> Json:
        picks = answer.answers if isinstance(answer, Picks) else [()] * len(questions)
        return {"answers": {asked["id"]: {"answers": each} for asked, each in zip(questions, picks, strict=True)}}

    return Approval(choice(questions), result)
