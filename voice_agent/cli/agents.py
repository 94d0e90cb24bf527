"""Starting, stopping and looking at agents, apart from the listener."""

import asyncio
import json
import os
import sys
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from voice_agent.cli.scripting import AgentName, describe, needs_sure, open_supervisor, show
from voice_agent.domain.agents import AgentKind, AgentState, Choice
from voice_agent.domain.failure import Failure

if TYPE_CHECKING:
    from voice_agent.agents.client.handle import AgentHandle
    from voice_agent.agents.client.supervisor import AgentSupervisor

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
FolderAndFlags = Annotated[
    list[str] | None,
    typer.Argument(metavar="[DIR] [-- FLAGS]", help="The project's folder, and flags for the agent's own program."),
]

START_WAIT_S = 120


def start(
    words: FolderAndFlags = None,
    agent: Annotated[
        str | None,
        typer.Option("--agent", "-a", metavar="NAME", help="Its name. Needed for a second agent in one folder."),
    ] = None,
    kind: Annotated[AgentKind | None, typer.Option(help="Default: the one in the settings.")] = None,
) -> None:
    """Start an agent in DIR (default: this folder), and wait until it is up. It keeps running until you stop it."""
    folder, flags = _folder_and_flags(words or [])
    asyncio.run(_start(open_supervisor(), (folder or Path.cwd()).resolve(), kind, flags, agent))


def stop(
    agent: AgentName = None, every: Annotated[bool, typer.Option("--all", help="Stop every agent.")] = False
) -> None:
    """Stop an agent. Its conversation can be resumed."""
    supervisor = open_supervisor()
    if not supervisor.agents():
        print("No agent is running.")
        return
    for target in supervisor.agents() if every else [supervisor.find(agent, Path.cwd())]:
        asyncio.run(supervisor.close(target.info.id))
        show(f"Stopped {target.info.name}.")


def restart(words: FolderAndFlags = None, agent: AgentName = None) -> None:
    """Restart an agent on the same conversation, or move it to DIR on a new one."""
    folder, flags = _folder_and_flags(words or [])
    supervisor = open_supervisor()
    if not supervisor.agents():
        asyncio.run(_start(supervisor, (folder or Path.cwd()).resolve(), None, flags, agent))
        return
    has_agent = folder and any(each.info.folder == folder.resolve() for each in supervisor.agents())
    here = folder if folder and has_agent else Path.cwd()
    target = asyncio.run(supervisor.restart(supervisor.find(agent, here).info.id, folder, flags))
    asyncio.run(_report_start(supervisor, target))


def attach(agent: AgentName = None) -> None:
    """Show the agent's own screen, to type in. Ctrl+Q leaves it running."""
    _attach(agent)


def watch(agent: AgentName = None) -> None:
    """Show the agent's own screen, read-only. Ctrl+Q leaves."""
    _attach(agent, "-r")


def sessions(as_json: AsJson = False) -> None:
    """List the agents, with the state and folder of each."""
    rows = [
        asdict(each.info) | {"folder": str(each.info.folder), "state": asyncio.run(each.state())}
        for each in open_supervisor().agents()
    ]
    if as_json:
        print(json.dumps(rows))
    else:
        _show_table([[row[key] for key in ("name", "kind", "state", "folder")] for row in rows], "No agent is running.")


def resume(
    query: Annotated[list[str] | None, typer.Argument(metavar="[ID|NAME]", help="Default: the last one.")] = None,
    listing: Annotated[bool, typer.Option("--list", help="List earlier conversations instead.")] = False,
    as_json: AsJson = False,
    agent: AgentName = None,
) -> None:
    """Reopen an earlier conversation, in its own folder. Refused while the agent is busy."""
    supervisor = open_supervisor()
    if as_json:
        print(json.dumps([asdict(each) | {"folder": str(each.folder)} for each in supervisor.conversations()]))
    elif listing:
        rows = [
            [each.id, f"{datetime.fromtimestamp(each.updated):%Y-%m-%d %H:%M}", each.kind, each.name, str(each.folder)]
            for each in supervisor.conversations()
        ]
        _show_table(rows, "There are no earlier conversations.")
    else:
        asyncio.run(_report_start(supervisor, asyncio.run(supervisor.resume(" ".join(query or []), Path.cwd(), agent))))


def _folder_and_flags(words: list[str]) -> tuple[Path | None, list[str]]:
    # The parser drops the "--", so only the raw arguments show where the flags begin.
    flags = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
    folders = words[: len(words) - len(flags)]
    if len(folders) > 1:
        raise typer.BadParameter("give one folder, and put the agent's flags after --.")
    return Path(folders[0]).expanduser() if folders else None, flags


async def _start(
    supervisor: "AgentSupervisor", folder: Path, kind: AgentKind | None, flags: list[str], name: str | None
) -> None:
    target, is_new = await supervisor.start_once(folder, kind, flags, name)
    if not is_new and flags:
        raise Failure(f"{target.info.name} is already running here. Use `vybespk restart -- FLAGS`, or --agent NAME.")
    await _report_start(supervisor, target)


async def _report_start(supervisor: "AgentSupervisor", target: "AgentHandle") -> None:
    from voice_agent.agents.client.launcher import start_failure
    from voice_agent.agents.kinds import KINDS
    from voice_agent.english.sentences.about_hosts import with_title

    for _ in range(START_WAIT_S * 20):
        if (state := await target.state()) != AgentState.STARTING:
            break
        await asyncio.sleep(0.05)
    info = target.info
    if state == AgentState.STOPPED:
        failure = start_failure(target.files, info.kind)
        await supervisor.close(info.id)
        raise failure
    title = f"{KINDS[info.kind].title} ({info.name})"
    if requests := await target.requests():
        reply = "NUMBER" if isinstance(requests[0], Choice) else "yes --sure" if needs_sure(requests[0]) else "yes"
        show(f"{title} {describe(requests[0])}. To go on, run `vybespk answer {reply}`.")
    elif obstacle := await target.obstacle():
        show(with_title(obstacle, title))
    else:
        show(f"{title} is {'waiting for an answer' if state == AgentState.DIALOG else state} in {info.folder}.")


def _attach(name: str | None, *options: str) -> None:
    from voice_agent.agents import tmux
    from voice_agent.agents.client.connection import HostGone

    target = open_supervisor().find(name, Path.cwd())
    if asyncio.run(target.state()) == AgentState.STOPPED:
        raise HostGone
    if not sys.stdin.isatty():
        raise Failure("Showing the agent's screen needs a terminal.")
    os.execvpe("tmux", [*tmux.COMMAND, "attach-session", *options, "-t", f"={target.info.id}"], tmux.outside_tmux())


def _show_table(rows: list[list[str]], if_empty: str) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    show("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows) or if_empty)
