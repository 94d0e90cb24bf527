"""Finding out what is wrong."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from voice_agent.domain.failure import Failure
from voice_agent.storage.paths import Paths
from voice_agent.text.printable import printable

STYLES = {"ok": "green", "note": "yellow", "failed": "bold red"}


def doctor(as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")] = False) -> None:
    """Check the settings, microphone, models, tmux, agents, keys and relay, and give the fix for each failure."""
    from rich.console import Console
    from rich.text import Text

    from voice_agent.cli.checks import examine

    console, findings = Console(soft_wrap=True), []
    for finding in examine(Paths.from_environment()):
        findings.append(finding)
        if not as_json:
            status = (f"{finding.status:8}", STYLES[finding.status])
            console.print(Text.assemble(status, f"{finding.name:16}", printable(finding.detail)))
    if as_json:
        print(json.dumps([asdict(finding) for finding in findings]))
    if failed := [finding.name for finding in findings if finding.status == "failed"]:
        raise Failure(f"These need fixing: {', '.join(failed)}.")
