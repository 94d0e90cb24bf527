"""The guard with the real Claude Code and Codex, in the modes that they start in by default."""

import json

import pytest

from tests.support.supervision import Supervised, supervisor_of
from voice_agent.domain.agents import AgentState, Allow, Deny
from voice_agent.domain.events import RequestOpened, TurnEnded

THEIRS = ("data/orders.csv", ".env", "notes.txt")


def shell(kind, command):
    """As the agent runs a command when it sees no need to ask."""
    tool, field = ("Bash", "command") if kind == "claude_code" else ("exec_command", "cmd")
    return f"MOCK_TOOL {tool} {json.dumps({field: command})}"


@pytest.mark.parametrize("kind", ["claude_code", "codex"])
async def test_the_default_modes_destroy_nothing_unasked(start, kind):
    # Claude Code asks about any `mv` unless the person has allowed it, and that must not get past the guard.
    flags = ["--allowedTools=Bash(mv *)"] if kind == "claude_code" else []
    run = await start(kind, *flags, listen=False, claude_code_mode="accept_edits", codex_mode="workspace")
    project = run.sandbox.project
    (project / "data").mkdir()
    for name in THEIRS:
        (project / name).write_text("mine")

    await run.send(shell(kind, "rm -r data .env"))
    await run.reaches(AgentState.DIALOG)
    assert all((project / name).exists() for name in THEIRS), "with no listener, the call waits"
    async with run.listening():
        request = (await run.next(RequestOpened)).request
        assert request.destructive and request.effect == "delete the data folder and dot env"
        await refuse(run, request)
        await other_ways_to_destroy_are_asked_about(run, kind)
        await ordinary_work_goes_ahead(run, kind)

    await supervisor_of(run.sandbox).restart(run.agent.info.id)
    async with Supervised(run.sandbox, supervisor_of(run.sandbox).agents()[0]).listening() as later:
        await later.turn(shell(kind, "rm -r scratch new.txt"))
        assert not (project / "scratch").exists() and not (project / "new.txt").exists()
        await refuse(later, await later.request(shell(kind, "rm -r box")))
        request = await later.request(shell(kind, "rm -r data"))
        assert await later.agent.answer(request.id, Allow())
        await later.next(TurnEnded)
        assert not (project / "data").exists() and len(later.seen(RequestOpened)) == 2
    assert (project / "box/notes.txt").read_text() == (project / ".env").read_text() == "mine"


async def refuse(run, request):
    assert request.destructive
    assert await run.agent.answer(request.id, Deny())
    await run.next(TurnEnded)


async def other_ways_to_destroy_are_asked_about(run, kind):
    commands = ("mv .env notes.txt", "echo x > notes.txt", "find . -name '*.csv' -delete")
    prompts = [shell(kind, command) for command in commands]
    if kind == "codex":
        prompts.append(f"MOCK_WRITE {run.sandbox.project / 'notes.txt'}")  # a patch that adds over it
    for prompt in prompts:
        await refuse(run, await run.request(prompt))
    assert [(run.sandbox.project / name).read_text() for name in THEIRS] == ["mine"] * len(THEIRS)


async def ordinary_work_goes_ahead(run, kind):
    asked = len(run.seen(RequestOpened))
    await run.turn(f"MOCK_WRITE {run.sandbox.project / 'new.txt'}")
    await run.turn(shell(kind, "mkdir scratch box && touch scratch/a"))
    await run.turn(shell(kind, "mv notes.txt box/notes.txt"))
    assert len(run.seen(RequestOpened)) == asked
    assert all((run.sandbox.project / name).exists() for name in ("new.txt", "scratch/a", "box/notes.txt"))
