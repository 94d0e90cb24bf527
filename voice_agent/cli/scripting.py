"""Driving an agent from a script, with or without a listener."""

import asyncio
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from voice_agent.domain.agents import (
    MAX_PROMPT_BYTES,
    MODES,
    UNGUARDED_MODES,
    AgentState,
    Allow,
    Answer,
    Choice,
    Deny,
    Permission,
    Picks,
    Plan,
    Poll,
    Request,
    Trust,
)
from voice_agent.domain.failure import Failure
from voice_agent.storage.paths import Paths

if TYPE_CHECKING:
    from voice_agent.agents.client.handle import AgentHandle
    from voice_agent.agents.client.supervisor import AgentSupervisor

AgentName = Annotated[
    str | None, typer.Option("--agent", "-a", metavar="NAME", help="Which agent. Default: the one in this folder.")
]
Sure = Annotated[bool, typer.Option("--sure", help='Stands for "I\'m sure".')]

RETRY_S = 0.05
ANSWER_GRACE_S = 10
MODE_ALIASES = {"default": "manual", "bypasspermissions": "bypass"}


def send(
    text: Annotated[list[str], typer.Argument(help="The prompt, or - to read it from standard input.")],
    agent: AgentName = None,
    timeout: Annotated[float, typer.Option(min=0, help="Give up after waiting this many seconds.")] = 3600,
) -> None:
    """Give the agent a prompt, waiting first if it is starting or busy. Returns once it has taken the prompt."""
    from voice_agent.agents.prompts import plain_prompt
    from voice_agent.english.sentences.about_hosts import with_title

    prompt = plain_prompt(_standard_input() if text == ["-"] else " ".join(text))
    target = open_supervisor().find(agent, Path.cwd())
    if notice := asyncio.run(_deliver(target, prompt, timeout)):
        show(with_title(notice, target.info.name))


def answer(
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="yes|no|OPTION...",
            help="For each question of a choice: an option's number or name, several with commas, or other words.",
        ),
    ],
    sure: Sure = False,
    message: Annotated[str, typer.Option("--message", "-m", help="With no: what to do instead.")] = "",
    agent: AgentName = None,
) -> None:
    """Answer the agent's oldest open request. A yes to a destructive one, or to trusting a folder, needs --sure."""
    target = open_supervisor().find(agent, Path.cwd())
    requests = asyncio.run(target.requests())
    if not requests:
        if len(words) > 1 or words[0].lower() not in ("yes", "no"):
            raise typer.BadParameter("no choice is open, so the answer is yes or no.")
        raise Failure(f"{target.info.name} is not asking anything.")
    given = _read_answer(requests[0], words, message)
    if isinstance(given, Allow) and not sure and needs_sure(requests[0]):
        raise Failure(f"{target.info.name} {describe(requests[0])}. Add --sure if you are sure.")
    if not asyncio.run(target.answer(requests[0].id, given)):
        raise Failure("That request has been answered already.")
    verdict = {Allow: "Allowed", Deny: "Denied", Picks: "Answered"}[type(given)]
    show(f"{verdict}: {target.info.name} {describe(requests[0])}.")


def interrupt(agent: AgentName = None) -> None:
    """End the agent's turn, and name any background tasks that go on."""
    target = open_supervisor().find(agent, Path.cwd())
    outcome = asyncio.run(target.interrupt())
    if outcome.restart_cancelled:
        show(f"{target.info.name} will no longer continue by itself.")
    elif not outcome.stopped:
        print(f"{target.info.name} had no turn to stop.", file=sys.stderr)
    for task in outcome.tasks:
        show(f"Still running in the background: {task}")


def state(agent: AgentName = None) -> None:
    """Print starting, trust, ready, busy, dialog or stopped."""
    from voice_agent.agents.client.fast_state import read_state

    print(read_state(agent))


def mode(
    name: Annotated[
        list[str] | None,
        typer.Argument(help=f"Claude Code: {', '.join(MODES['claude_code'])}. Codex: {', '.join(MODES['codex'])}."),
    ] = None,
    sure: Sure = False,
    agent: AgentName = None,
) -> None:
    """Print the permission mode, or switch it and make it the default. Unguarded ones need --sure, and don't last."""
    from voice_agent.runtime.control import request

    wanted = _mode_named(" ".join(name)) if name else None
    supervisor = open_supervisor()
    target = supervisor.find(agent, Path.cwd())
    if wanted:
        if wanted in UNGUARDED_MODES and wanted in MODES[target.info.kind] and not sure:
            raise Failure(f"In {wanted} mode the agent can do anything without asking. Add --sure if you are sure.")
        asyncio.run(supervisor.switch_mode(target.info.id, wanted))
        request(Paths.from_environment(), {"do": "reload"})
    print(wanted or asyncio.run(target.mode()))


def open_supervisor() -> "AgentSupervisor":
    from voice_agent.agents.client.supervisor import AgentSupervisor
    from voice_agent.storage.settings import load_settings

    paths = Paths.from_environment()
    return AgentSupervisor(paths, load_settings(paths.settings_file))


def show(text: str) -> None:
    from voice_agent.text.printable import printable

    print(printable(text))


def describe(request: Request) -> str:
    """Completes "Claude ..."."""
    match request:
        case Permission():
            return f"wants to {request.effect}"
        case Trust(holds_home=True):
            return f"asks whether you mean it to work in all of {request.folder}, which holds your whole home folder"
        case Trust():
            return f"asks whether you trust {request.folder}"
        case Plan():
            return "asks you to approve its plan"
        case Choice():
            polls = (f"{poll.text} ({' / '.join(option.label for option in poll.options)})" for poll in request.polls)
            return f"asks: {'; '.join(polls)}"


def _standard_input() -> str:
    return sys.stdin.buffer.read(MAX_PROMPT_BYTES + 1).decode(errors="replace")


async def _deliver(target: "AgentHandle", prompt: str, timeout_s: float) -> str:
    from voice_agent.domain.ports import AgentBusy

    began, only_asking = time.monotonic(), True
    while True:
        try:
            return await target.deliver(prompt)
        except AgentBusy as busy:
            # An agent that has been waiting for an answer all along will not come free by itself.
            only_asking = only_asking and await target.state() != AgentState.BUSY
            stuck = only_asking and await target.state() in (AgentState.DIALOG, AgentState.TRUST)
            if time.monotonic() - began > (min(ANSWER_GRACE_S, timeout_s) if stuck else timeout_s):
                raise Failure(f"{busy} Nothing was sent.") from busy
        await asyncio.sleep(RETRY_S)


def needs_sure(request: Request) -> bool:
    return isinstance(request, Trust) or (isinstance(request, Permission) and request.destructive)


def _read_answer(request: Request, words: list[str], message: str) -> Answer:
    word = " ".join(words).lower()
    if isinstance(request, Choice):
        labels = {option.label.lower() for poll in request.polls for option in poll.options}
        if word in labels or word not in ("yes", "no"):
            texts = [" ".join(words)] if len(request.polls) == 1 else words
            if len(texts) != len(request.polls):
                raise typer.BadParameter(f"give one answer for each of the {len(request.polls)} questions.")
            return Picks(tuple(map(_picks, request.polls, texts)))
    if word == "no":
        return Deny(message)
    if word != "yes":
        raise typer.BadParameter("the open request takes yes or no.")
    if message:
        raise typer.BadParameter("--message goes with no.")
    return Allow()


def _picks(poll: Poll, text: str) -> tuple[str, ...]:
    known = {str(number): option.label for number, option in enumerate(poll.options, 1)}
    known |= {option.label.lower(): option.label for option in poll.options}
    parts = [
        part.strip().lower() for part in (text.split(",") if poll.multiple and text.lower() not in known else [text])
    ]
    if all(part in known for part in parts):
        return tuple(known[part] for part in parts)
    if not text.strip() or (poll.options and all(part.isdigit() for part in parts)):
        raise Failure(f"The options are numbered 1 to {len(poll.options)}.")
    return (text,)


def _mode_named(name: str) -> str:
    known = {each.replace("_", ""): each for modes in MODES.values() for each in modes}
    if found := (known | MODE_ALIASES).get("".join(filter(str.isalpha, name.lower()))):
        return found
    raise typer.BadParameter(f"{name!r} is not a mode. The modes are {', '.join(known.values())}.")
