"""Looking through past prompts, answers and results."""

import json
import textwrap
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from typing import Annotated

import typer

from voice_agent.domain.failure import Failure
from voice_agent.runtime import control
from voice_agent.storage.paths import Paths
from voice_agent.text.printable import printable

SHOWN_CHARACTERS = 300


def history(
    query: Annotated[list[str] | None, typer.Argument(help="Words to look for.", show_default=False)] = None,
    limit: Annotated[int, typer.Option(min=1, max=1_000_000, help="How many to show.")] = 20,
    agent: Annotated[str, typer.Option(metavar="NAME", help="Only this agent's.", show_default=False)] = "",
    clear: Annotated[bool, typer.Option("--clear", help="Delete the whole history, and empty the logs.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with the whole of each text.")] = False,
) -> None:
    """Show or search past prompts, answers and results."""
    from voice_agent.storage.history import History
    from voice_agent.storage.session import load_session, save_session, session_file
    from voice_agent.storage.settings import load_settings

    paths = Paths.from_environment()
    past = History(paths, load_settings(paths.settings_file).history.keep_days)
    if clear and (query or agent):
        raise typer.BadParameter("it deletes everything, so it takes no query or agent", param_hint="--clear")
    if clear:
        if not control.request(paths, {"do": "forget_history"}) and session_file(paths).exists():
            with suppress(Failure):  # a damaged session is set aside, and may hold a draft
                save_session(paths, load_session(paths).without_history())
        past.clear()
        print("The history is cleared.")
        return
    words = printable(" ".join(query or [])).split()
    found = past.search(words, limit, agent=agent) if words else past.recent(limit, agent=agent)
    records = sorted(found, key=lambda record: record.t)
    if as_json:
        print(json.dumps([asdict(record) for record in records]))
        return
    for record in records:
        text = textwrap.shorten(printable(record.text[: 4 * SHOWN_CHARACTERS]), SHOWN_CHARACTERS, placeholder=" …")
        print(f"{datetime.fromtimestamp(record.t):%Y-%m-%d %H:%M}  {printable(record.agent)}  {record.kind}: {text}")
    if not records:
        print("Nothing matches." if words else "The history is empty.")
