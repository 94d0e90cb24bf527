"""What every agent promises, against the real CLIs. Starting one takes seconds, so a test covers a whole topic."""

import asyncio
import json
import time

import pytest

from tests.support.supervision import Supervised, supervisor_of
from voice_agent.domain.agents import MAX_PROMPT_BYTES, AgentState, Allow, CommandRun, Deny, FileEdit, Interruption
from voice_agent.domain.events import (
    AgentChanged,
    RequestClosed,
    RequestOpened,
    StepTaken,
    TurnEnded,
    TurnFailed,
    TurnStarted,
)
from voice_agent.domain.failure import Failure
from voice_agent.domain.ports import AgentBusy

pytestmark = pytest.mark.parametrize("kind", ["claude_code", "codex", "acp"])

AWKWARD_PROMPTS = {
    "one\ntwo\n\n  three\nfour\nfive": None,
    "naïve 日本語 🙂 $(touch ran) `touch ran` #{pane_id};": None,
    "!touch ran": None,
    "/clear the table": None,
    "exit": None,
    "look at @notes.txt": None,
    "a path ends in \\": None,
    "".join(f"Sentence {number} of a long prompt.{' ' if number % 40 else chr(10)}" for number in range(650))
    + "End": None,
    "a\x1b[201~b\x03c\x00d\r\n!touch ran": "abcd\n!touch ran",
}


async def test_prompts_and_interruptions(start, kind):
    run = await start(kind, awkward=True)
    await any_prompt_reaches_the_model_once_as_plain_text(run)
    await interrupting_ends_the_turn_without_a_result(run)


async def test_requests_with_and_without_a_listener(start, kind):
    run = await start(kind, listen=False)
    await requests_and_results_wait_for_a_listener(run)
    async with Supervised(run.sandbox, run.agent).listening() as afresh:
        await requests_are_answered_once_and_runs_are_recorded(afresh)


async def any_prompt_reaches_the_model_once_as_plain_text(run):
    (run.sandbox.project / "notes.txt").write_text("notes")
    for prompt, cleaned in AWKWARD_PROMPTS.items():
        began = time.time()
        result = await run.turn(prompt)
        assert (result.prompt, result.reply) == (cleaned or prompt, "OK.")
        assert (await run.next(TurnStarted)).prompt == result.prompt
        assert await run.agent.took(prompt, began)
        assert not await run.agent.took(prompt, time.time())
    received = [text.strip().removeprefix("Prompt: ") for text in run.sandbox.api.prompts()]
    assert received == [cleaned or prompt for prompt, cleaned in AWKWARD_PROMPTS.items()]
    assert [file.name for file in run.sandbox.project.iterdir()] == ["notes.txt"]
    for refused in ("x" * (MAX_PROMPT_BYTES + 1), " \x07\n"):
        with pytest.raises(Failure, match=r"over 1 MB|empty"):
            await run.agent.send(refused)


async def requests_are_answered_once_and_runs_are_recorded(run):
    project, began = run.sandbox.project, time.time()
    (project / "build").mkdir()

    request = await run.request("MOCK_BASH rm -rf build")
    assert request.destructive and "build" in request.effect and "rm -rf build" in request.exact
    assert await run.agent.state() == AgentState.DIALOG
    with pytest.raises(AgentBusy):
        await run.agent.send("a prompt is not an answer")
    other = supervisor_of(run.sandbox).agents()[0]
    assert await asyncio.gather(run.agent.answer(request.id, Deny("use pnpm")), other.answer(request.id, Allow())) == [
        True,
        False,
    ]
    assert (await run.next(RequestClosed)).request == request.id
    assert (await run.next(TurnEnded)).runs == ()
    assert "use pnpm" in json.dumps(run.sandbox.api.last_request["body"])
    assert (project / "build").exists()

    command = "touch made; echo 7 failed; exit 3"
    second = await run.request(f"MOCK_BASH {command}\nMOCK_THEN All pass.")
    assert not await run.agent.answer(request.id, Allow()), "an old yes must not reach the new request"
    assert await run.agent.answer(second.id, Allow())
    result = await run.next(TurnEnded)
    assert (result.reply, result.runs) == ("All pass.", (CommandRun(command, 3, "7 failed"),))
    assert run.seen(StepTaken)

    write = await run.request(f"MOCK_WRITE {project / 'new.txt'}")
    assert not write.destructive and "new.txt" in write.exact and "hello" in write.exact
    assert await run.agent.answer(write.id, Allow())
    assert (await run.next(TurnEnded)).runs == (FileEdit(project / "new.txt"),)

    await run.send("MOCK_TWO")
    for _ in range(2):
        assert await run.agent.answer((await run.next(RequestOpened)).request.id, Allow())
    assert {each.command for each in (await run.next(TurnEnded)).runs} == {"touch one.txt", "touch two.txt"}
    assert len(run.seen(RequestOpened)) == len(run.seen(RequestClosed)) == 5
    # Undo goes by these: the commands that ran, but not the one that was refused, and the edit.
    intervals = [edited for _, ended, edited, *_ in run.agent.files.write_intervals() if ended > began]
    assert intervals == ["", str(project / "new.txt"), "", ""]


async def requests_and_results_wait_for_a_listener(run):
    await run.send("MOCK_SAY Nobody was listening.")
    await run.send("MOCK_BASH touch made")
    await run.reaches(AgentState.DIALOG)
    async with run.listening():
        assert (await run.next(TurnEnded)).reply == "Nobody was listening."
        request = (await run.next(RequestOpened)).request
    async with Supervised(run.sandbox, supervisor_of(run.sandbox).agents()[0]).listening() as later:
        assert (await later.next(RequestOpened)).request == request
        assert not (run.sandbox.project / "made").exists()
        assert await later.agent.answer(request.id, Allow())
        assert (await later.next(TurnEnded)).prompt == "MOCK_BASH touch made"
        assert len(later.seen(TurnEnded)) == 1
    assert (run.sandbox.project / "made").exists()


async def interrupting_ends_the_turn_without_a_result(run):
    assert await run.agent.interrupt() == Interruption(stopped=False)
    for prompt in ("MOCK_SLOW 60", "MOCK_WAIT 60"):
        await run.send(prompt)
        await run.until(lambda: prompt in "".join(run.sandbox.api.prompts()))  # noqa: B023
        with pytest.raises(AgentBusy):
            await run.agent.send("too soon")
        assert await run.agent.interrupt() == Interruption(stopped=True)
        assert await run.agent.state() == AgentState.READY
    request = await run.request("MOCK_BASH touch made")
    await run.agent.interrupt()
    assert not await run.agent.answer(request.id, Allow())

    await run.reaches(AgentState.READY)
    outcomes = await asyncio.gather(*(run.agent.send(f"MOCK_SLOW 1\n{n}") for n in "ab"), return_exceptions=True)
    assert outcomes[0] is None and isinstance(outcomes[1], AgentBusy)
    assert (await run.next(TurnEnded)).prompt == "MOCK_SLOW 1\na"
    assert not (run.sandbox.project / "made").exists()
    assert not run.seen(TurnFailed)


async def test_failures_are_announced_and_a_restart_keeps_the_conversation(start, kind):
    run = await start(kind)
    await run.turn("Remember the word marmalade.")
    await run.send("MOCK_ERROR 400")
    assert "API" in (await run.next(TurnFailed)).problem
    await run.turn("MOCK_SAY Back again.")

    request = await run.request("MOCK_BASH touch made")
    for process in run.host().children(recursive=True):
        process.kill()
    assert (await run.next(TurnFailed)).problem == "{agent} stopped unexpectedly."
    await run.until(lambda: run.seen(AgentChanged)[-1].state == AgentState.STOPPED and run.seen(RequestClosed))
    assert not await run.agent.answer(request.id, Allow())
    with pytest.raises(Failure, match="not running"):
        await run.agent.send("anyone there?")

    await supervisor_of(run.sandbox).ensure_here(run.sandbox.project)
    await run.turn("MOCK_SAY Revived.")
    assert "marmalade" in json.dumps([each for each in run.sandbox.api.requests if not each["title"]][-1]["body"])
    assert len(run.seen(TurnFailed)) == 2

    family = run.host().children(recursive=True)
    run.host().kill()
    assert (await run.next(TurnFailed)).problem == "{agent} stopped unexpectedly."
    await run.until(lambda: not any(each.is_running() and each.status() != "zombie" for each in family))
    assert not (run.sandbox.project / "made").exists()
