"""Reading a request's body within limits, and refusing one that is malformed."""

import asyncio
from typing import Any, TypeVar

from fastapi import Request
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json
from starlette.requests import ClientDisconnect

from vybespk_relay.refusals import Refusal, quoted

SMALL_BYTES = 10_000
ARRIVAL_S = 120

Shape = TypeVar("Shape", bound=BaseModel)


async def read_bytes(request: Request, limit: int) -> bytes:
    if int(request.headers.get("content-length", 0)) > limit:
        raise Refusal("too_large", limit=limit)
    if request.headers.get("content-encoding", "identity") != "identity":
        raise Refusal("bad_request", problem="compressed bodies are not accepted")
    body = bytearray()
    try:
        async with asyncio.timeout(ARRIVAL_S):
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    raise Refusal("too_large", limit=limit)
    except (TimeoutError, ClientDisconnect) as error:
        raise Refusal("too_slow") from error
    return bytes(body)


async def read_json(request: Request, limit: int) -> dict[str, Any]:
    try:
        body = from_json(await read_bytes(request, limit), allow_inf_nan=False)
    except ValueError as error:
        raise Refusal("bad_request", problem="its body is not valid JSON") from error
    if not isinstance(body, dict):
        raise Refusal("bad_request", problem="its body is not a JSON object")
    return body


async def read(request: Request, shape: type[Shape], limit: int = SMALL_BYTES) -> Shape:
    return checked(shape, await read_json(request, limit))


def checked(shape: type[Shape], body: dict[str, Any]) -> Shape:
    try:
        return shape.model_validate(body)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = quoted(".".join(map(str, first["loc"]))) or "its body"
        reason = first["msg"].removeprefix("Value error, ")
        problem = "is not allowed" if first["type"] == "extra_forbidden" else f"is wrong ({quoted(reason, 120)})"
        raise Refusal("bad_request", problem=f"{place} {problem}") from None
