"""Making a prompt safe to put in a terminal."""

import re

from voice_agent.domain.agents import MAX_PROMPT_BYTES
from voice_agent.domain.failure import Failure
from voice_agent.text.printable import printable

COMMAND_LIKE = re.compile(r"/[^/\s]*(\s|$)|(exit|quit|:w?q!?)$", re.IGNORECASE)


def plain_prompt(text: str) -> str:
    """Without control characters, any of which could end a paste or act as a key."""
    if len(text) > MAX_PROMPT_BYTES or len(text.encode(errors="replace")) > MAX_PROMPT_BYTES:
        raise Failure(f"That prompt is over {MAX_PROMPT_BYTES // 10**6} MB. Put it in a file, and name the file.")
    if plain := printable(text).strip():
        return plain
    raise Failure("The prompt is empty, so nothing was sent.")


def not_a_command(prompt: str) -> str:
    """So that the agent takes no part of it for a slash command, a shell command or an order to exit."""
    if COMMAND_LIKE.match(prompt):
        return f"Prompt: {prompt}"
    return f" {prompt}" if prompt.startswith("!") else prompt


def slash_command(command: str) -> str:
    words = plain_prompt(command).lstrip("/ ").split()
    if not words or not re.fullmatch(r"\w[\w:.-]*", words[0]):
        raise Failure("That is not the name of a slash command.")
    if words[0].lower() == "model":
        raise Failure("Slash model would change your default model, so set the model in Vybespk's settings instead.")
    return "/" + " ".join(words)
