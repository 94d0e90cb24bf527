"""Requests, answers and agent events as JSON, for the socket and the outbox."""

import dataclasses
from pathlib import Path
from typing import Any, get_args

from voice_agent.domain.acts import ToolAct
from voice_agent.domain.agents import AgentState, Answer, Interruption, Option, Poll, Request, ToolRun
from voice_agent.domain.events import AgentEvent

SCALARS = {"Path": Path, "AgentState": AgentState}
MESSAGES = AgentEvent | Request | Answer | ToolRun | Poll | Option | Interruption | ToolAct
CLASSES = {kind.__name__: kind for kind in get_args(MESSAGES)}


def encode(value: object) -> object:
    if isinstance(value, Path | AgentState):
        return {"type": "Path" if isinstance(value, Path) else "AgentState", "text": str(value)}
    if isinstance(value, tuple | list):
        return [encode(item) for item in value]
    if dataclasses.is_dataclass(value):
        fields = {field.name: encode(getattr(value, field.name)) for field in dataclasses.fields(value)}
        return {"type": type(value).__name__, **fields}
    return value


def decode(data: Any) -> Any:
    match data:
        case list():
            return tuple(decode(item) for item in data)
        case {"type": name, "text": text} if name in SCALARS:
            return SCALARS[name](text)
        case {"type": name, **fields}:
            return CLASSES[name](**{str(key): decode(value) for key, value in fields.items()})
    return data
