"""Reads the example files.

A line is `route: one utterance | another`. The lines `draft:`, `previous:`, `answer:` and `asking:` set the context
of those below them, up to the next blank line. A line that starts with `#` is a comment.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from voice_agent.domain.intents import Asking, Context, Route

FOLDER = Path(__file__).parent
HELD_OUT = FOLDER / "held_out.txt"
_CONTEXT_FIELDS = {"draft": "draft", "previous": "previous", "answer": "last_answer"}


@dataclass(frozen=True, slots=True)
class Example:
    text: str
    route: Route
    context: Context


def training_examples() -> list[Example]:
    return [example for path in sorted((FOLDER / "examples").glob("*.txt")) for example in read_examples(path)]


def read_examples(path: Path) -> Iterator[Example]:
    context = Context()
    for line in path.read_text(encoding="utf-8").splitlines():
        key, _, value = (part.strip() for part in line.partition(":"))
        if not key:
            context = Context()
        elif key == "asking":
            context = replace(context, asking=Asking(value) if value else None)
        elif key in _CONTEXT_FIELDS:
            context = replace(context, **{_CONTEXT_FIELDS[key]: value})  # type: ignore[arg-type]
        elif not key.startswith("#"):
            yield from (Example(text, Route(key), context) for text in value.split(" | "))
