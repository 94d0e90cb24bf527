"""Commands that talk to the running listener."""

import os
import sys
from typing import Annotated

import typer

from voice_agent.domain.agents import MAX_PROMPT_BYTES
from voice_agent.domain.failure import Failure
from voice_agent.runtime import control
from voice_agent.storage.paths import Paths

NO_LISTENER = "No listener is running. Start one with `vybespk` or `vybespk listen`."


def tell(
    words: Annotated[list[str], typer.Argument(metavar="TEXT", help="What to say; - reads it from stdin.")],
) -> None:
    """Type into the conversation, as if you had said it."""
    given = sys.stdin.buffer.read(MAX_PROMPT_BYTES + 1) if words == ["-"] else os.fsencode(" ".join(words))
    if len(given) > MAX_PROMPT_BYTES:
        raise Failure("That is more than 1 MB of text. Put it in a file, and name the file instead.")
    try:
        text = given.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Failure(f"That is not UTF-8 text, from byte {error.start + 1}. Convert it, and try again.") from error
    if not text.strip():
        raise Failure("There is no text to tell.")
    if not control.request(Paths.from_environment(), {"do": "tell", "text": text}):
        raise Failure(NO_LISTENER)


def events() -> None:
    """Follow the listener's events, one JSON object a line."""
    lines = control.replies(Paths.from_environment(), {"do": "follow"})
    if next(lines, None) is None:
        raise Failure(NO_LISTENER)
    for line in lines:
        print(line, end="", flush=True)


def reset() -> None:
    """Clear the drafts and the discussion. Agents, settings and history stay."""
    from voice_agent.storage.session import discard_session

    paths = Paths.from_environment()
    if not control.request(paths, {"do": "reset"}):
        discard_session(paths)
    print("The conversation is cleared.")
