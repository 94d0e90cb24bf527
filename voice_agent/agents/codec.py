"""Requests, answers and agent events as JSON, for the socket and the outbox.

Each object carries its class name as "type", and so do paths and enums. Running hosts and stored results use that
format and the domain's classes have no such field, so the tags are added and removed here. pydantic does the rest.
"""

import dataclasses
from collections.abc import Callable
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Union, get_args, get_type_hints

from voice_agent.domain.acts import ActKind
from voice_agent.domain.agents import Answer
from voice_agent.domain.events import AgentEvent


def encode(value: object) -> object:
    match value:
        case Path():
            return {"type": "Path", "text": str(value)}
        case Enum():  # by name, since the numbers of `ActKind` shift when a kind is added
            return {"type": type(value).__name__, "text": value.value if isinstance(value, str) else value.name}
        case tuple() | list():
            return [encode(item) for item in value]
        case _ if dataclasses.is_dataclass(value):
            fields = {field.name: encode(getattr(value, field.name)) for field in dataclasses.fields(value)}
            return {"type": type(value).__name__, **fields}
    return value


def decode_event(data: object) -> AgentEvent:
    event: AgentEvent = _validator(AgentEvent)(_unwrapped(data))
    return event


def decode_for(call: Callable[..., object], name: str, data: object) -> Any:
    """The argument of this name, or for "return" the result, as the type that `call` declares."""
    return _validator(get_type_hints(call)[name])(_unwrapped(data))


@cache
def _validator(kind: Any) -> Callable[[object], Any]:
    from pydantic import Discriminator, Tag, TypeAdapter  # slow to import, and a host does not need it to start

    if kind in (Answer, AgentEvent):  # their fields do not tell them apart: any object would pass for `Allow`
        members = tuple(Annotated[member, Tag(member.__name__)] for member in get_args(kind))
        kind = Annotated[Union[members], Discriminator(lambda data: data["type"])]  # noqa: UP007
    return TypeAdapter(kind).validate_python


def _unwrapped(data: object) -> object:
    match data:
        case {"type": "Path" | "AgentState", "text": text}:
            return text
        case {"type": "ActKind", "text": name}:
            return ActKind[name]
        case dict():  # a tool's arguments are the agent's own JSON, in which "type" is no tag
            return {key: value if key == "arguments" else _unwrapped(value) for key, value in data.items()}
        case list():
            return [_unwrapped(item) for item in data]
    return data
