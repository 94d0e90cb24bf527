"""Which research question a request belongs to, judged from its messages alone.

A question is everything up to the person's last words. The requests that carry its tool results repeat those
messages, and so have the same fingerprint. A client that disguises new words as a tool result gains nothing,
because all the calls of one question spend from one cap.
"""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

Message = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Question:
    fingerprint: str
    continued: bool  # this request carries on with it, rather than asks it


def question_in(messages: list[Message]) -> Question:
    turns = [(message["role"], blocks_of(message)) for message in messages if message["role"] != "system"]
    asked = max((index for index, turn in enumerate(turns) if _asks(*turn)), default=-1) + 1
    # Clients move their cache marks as a conversation grows, so only the words count.
    words = [(role, [block.get("text") for block in blocks]) for role, blocks in turns[:asked]]
    return Question(hashlib.sha256(json.dumps(words).encode()).hexdigest(), continued=0 < asked < len(turns))


def blocks_of(message: Message) -> list[dict[str, Any]]:
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _asks(role: str, blocks: list[dict[str, Any]]) -> bool:
    return role == "user" and all(block["type"] != "tool_result" for block in blocks)
