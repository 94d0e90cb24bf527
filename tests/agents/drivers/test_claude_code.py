"""What only Claude Code does: background tasks, subagents, and being typed into."""

import asyncio
import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support.supervision import Supervised, supervisor_of
from voice_agent.agents.drivers import forward_hook
from voice_agent.domain.agents import AgentState, Allow, Deny, Interruption
from voice_agent.domain.events import AgentNotice, RequestClosed, RequestOpened, TurnEnded, TurnStarted
from voice_agent.domain.ports import AgentBusy


def waits_for(name):
    return f"until test -e {name}; do sleep 0.1; done"


def transcript(run):
    return next(run.sandbox.home.glob(".claude/projects/*/*.jsonl")).read_text()


async def test_the_result_comes_once_after_the_background_tasks(start):
    run = await start("claude_code", "--allowedTools", "Bash")
    prompt = "MOCK_BG " + " | ".join(map(waits_for, "abc"))
    await run.send(prompt)
    for count, name in enumerate("abc"):
        await run.until(lambda: len(run.sandbox.api.prompts()) == count + 1)  # noqa: B023
        await run.reaches(AgentState.READY)
        assert not run.seen(TurnEnded)
        (run.sandbox.project / name).touch()
    assert (await run.next(TurnEnded)).prompt == prompt
    assert len(run.seen(TurnStarted)) == 1

    await run.send(f"MOCK_BG {waits_for('d')} | {waits_for('e')}")
    await run.reaches(AgentState.READY)
    assert (await run.turn("MOCK_SAY Not held up.")).reply == "Not held up."
    await run.send("MOCK_SLOW 60")
    assert sorted((await run.agent.interrupt()).tasks) == [waits_for("d"), waits_for("e")]
    assert not await run.agent.is_at_rest()
    assert len(run.seen(TurnEnded)) == 2


async def test_a_subagents_request_is_asked_and_its_work_is_named(start):
    run = await start("claude_code")
    request = await run.request("MOCK_AGENT MOCK_BASH touch made")
    assert not run.seen(TurnEnded)
    assert await run.agent.answer(request.id, Allow())
    assert [each.command for each in (await run.next(TurnEnded)).runs] == ["touch made"]

    await run.send("MOCK_AGENT MOCK_SLOW 60")
    await run.until(lambda: "MOCK_SLOW 60" in run.sandbox.api.prompts())
    await run.shows("Waiting for 1 background agent")
    await run.until(lambda: "turn_duration" in transcript(run).partition("MOCK_SLOW 60")[2])
    assert await run.agent.interrupt() == Interruption(stopped=False, tasks=("Look around",))
    run.press("-l", "MOCK_SLOW 50")
    await run.shows("MOCK_SLOW 50")
    run.press("Enter")
    await run.until(lambda: "MOCK_SLOW 50" in run.sandbox.api.prompts())
    assert await run.agent.interrupt() == Interruption(stopped=True, tasks=("Look around",))
    await run.shows("Interrupted")


async def test_a_subagents_request_reaches_a_person_at_the_keyboard(start):
    run = await start("claude_code")
    with run.attached():
        request = await run.request("MOCK_AGENT MOCK_BASH touch made")
        await run.shows("Do you want to proceed?")
        assert await run.agent.requests() == [request]
        assert await run.agent.answer(request.id, Allow())
        await run.next(TurnEnded)
    assert (run.sandbox.project / "made").exists()


async def test_two_requests_at_once_each_get_their_own_answer(start):
    run = await start("claude_code")
    files = {name: run.sandbox.home / f"{name}.txt" for name in ("first", "second")}
    for name, file in files.items():
        file.write_text(f"the {name} secret")
    for allowed, denied in (("first", "second"), ("second", "first")):
        await run.send(f"MOCK_READ {files['first']} {files['second']}")
        requests = [(await run.next(RequestOpened)).request for _ in files]
        for name, answer in ((allowed, Allow()), (denied, Deny())):
            assert await run.agent.answer(next(each.id for each in requests if name in each.exact), answer)
        await run.next(TurnEnded)
        results = json.dumps(run.sandbox.api.last_request["results"])
        assert f"the {allowed} secret" in results and f"the {denied} secret" not in results


async def test_a_dialog_that_opens_between_paste_and_enter_stays_unanswered(open_sandbox, tmp_path):
    sandbox = open_sandbox("claude_code")
    # The host finds this tmux first. It pauses after our paste, while the dialog opens.
    pause = f"touch {tmp_path}/pasted; {waits_for(tmp_path / 'go')}"
    slow_tmux = tmp_path / "tmux"
    slow_tmux.write_text(
        f'#!/bin/sh\n{shutil.which("tmux")} "$@" || exit\ncase "$*" in *source-file*) {pause};; esac\n'
    )
    slow_tmux.chmod(0o755)
    os.environ["PATH"] = f"{tmp_path}:{os.environ['PATH']}"
    agent = await supervisor_of(sandbox).start(sandbox.project, flags=["--allowedTools", "Bash(sh wait.sh*)"])
    async with Supervised(sandbox, agent).listening() as run:
        # The model reads this task's description when it ends, and so asks to run a command.
        (sandbox.project / "wait.sh").write_text(waits_for(tmp_path / "pasted"))
        task = {"command": "sh wait.sh", "description": "MOCK_BASH touch made\n", "run_in_background": True}
        await run.reaches(AgentState.READY)
        run.press("-l", f"MOCK_TOOL Bash {json.dumps(task)}")
        await run.shows("run_in_background")
        run.press("Enter")
        await run.next(TurnStarted)

        sending = asyncio.create_task(run.send("my own\nprompt"))
        request = (await run.next(RequestOpened)).request
        (tmp_path / "go").touch()
        with pytest.raises(AgentBusy):
            await sending
        assert await run.agent.requests() == [request]
        assert "my own" not in run.screen()
        assert not run.seen(RequestClosed) and not (sandbox.project / "made").exists()


async def test_the_reply_comes_from_the_hook_even_if_the_transcript_lags(start):
    run = await start("claude_code")
    await run.turn("MOCK_SAY Answer A.")
    stop = {"hook_event_name": "Stop", "last_assistant_message": "Answer B.", "background_tasks": []}
    stop["transcript_path"] = str(next(run.sandbox.home.glob(".claude/projects/*/*.jsonl")))
    next_prompt = stop | {"hook_event_name": "UserPromptSubmit", "prompt": "Next.", "session_id": "s"}
    for payload in ("not JSON", '{"hook_event_name": "PreToolUse"}', json.dumps(stop), json.dumps(next_prompt)):
        command = [sys.executable, forward_hook.__file__, run.agent.files.program_socket]
        subprocess.run(command, input=payload, text=True, check=True)
    assert (await run.next(TurnEnded)).reply == "Answer B."


async def test_an_unknown_screen_is_announced_and_gets_no_keys(open_sandbox):
    sandbox = open_sandbox("claude_code")
    sandbox.configure_claude(permissions={"defaultMode": ["not", "a", "mode"]})
    async with Supervised(sandbox, await supervisor_of(sandbox).start(sandbox.project)).listening() as run:
        assert "vybespk attach" in (await run.next(AgentNotice)).text
        with pytest.raises(AgentBusy, match="attach"):
            await run.agent.send("hello")
        await run.agent.interrupt()
        assert "Settings" in run.screen()


def test_with_no_host_only_the_guards_hook_blocks(tmp_path):
    command = [sys.executable, "-I", "-S", forward_hook.__file__, tmp_path / "gone.sock"]
    assert subprocess.run([*command, "guard"], input=b"{}", capture_output=True, timeout=30).returncode == 2
    done = subprocess.run(command, input=b"{}", capture_output=True, timeout=30)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
