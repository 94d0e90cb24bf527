"""Making a prompt safe to put in a terminal."""

import re

from voice_agent.domain.agents import MAX_PROMPT_BYTES
from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_hosts
from voice_agent.text.printable import printable

COMMAND_LIKE = re.compile(r"/[^/\s]*(\s|$)|(exit|quit|:w?q!?)$", re.IGNORECASE)


def plain_prompt(text: str) -> str:
    """Without control characters, any of which could end a paste or act as a key."""
    if len(text) > MAX_PROMPT_BYTES or len(text.encode(errors="replace")) > MAX_PROMPT_BYTES:
        raise Failure(about_hosts.PROMPT_TOO_LONG.format(megabytes=MAX_PROMPT_BYTES // 10**6))
    if plain := printable(text).strip():
        return plain
    raise Failure(about_hosts.PROMPT_EMPTY)


def not_a_command(prompt: str) -> str:
    """So that the agent takes no part of it for a slash command, a shell command or an order to exit."""
    if COMMAND_LIKE.match(prompt):
        return f"Prompt: {prompt}"
    return f" {prompt}" if prompt.startswith("!") else prompt


def slash_command(command: str) -> str:
    words = plain_prompt(command).lstrip("/ ").split()
    if not words or not re.fullmatch(r"\w[\w:.-]*", words[0]):
        raise Failure(about_hosts.NOT_A_SLASH_COMMAND)
    if words[0].lower() == "model":
        raise Failure(about_hosts.SLASH_MODEL)
    return "/" + " ".join(words)
