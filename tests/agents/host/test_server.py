"""What the host guarantees for every kind of agent: who may call it, and that it outlasts a full disk."""

import asyncio
import json
import os
import shlex
import shutil
import sys
from pathlib import Path

import psutil
import pytest

from tests.support.supervision import Supervised, supervisor_of
from voice_agent.agents.conversations import open_conversations
from voice_agent.domain.agents import AgentState, Allow, Trust
from voice_agent.domain.events import AgentNotice, TurnEnded
from voice_agent.domain.failure import Failure
from voice_agent.storage.settings import default_settings
from voice_agent.system.programs import agent_command

SHELL = "env PS1='ready> ' bash --norc"
ORDERS = ["answer yes --sure", "mode bypass --sure", "send hello", "interrupt", "restart", "start --agent more"]
# It leaves its session, its parents and its environment behind before it acts.
DETACHED = """
import json, os, subprocess, sys, time
if os.fork() or (os.setsid(), os.fork())[1]:
    os._exit(0)
os.closerange(0, 3)
clean = {name: os.environ[name] for name in ("PATH", "HOME", "VYBESPK_HOME", "TMUX_TMPDIR")}
os.execve(sys.executable, [sys.executable, "orders.py"], clean)
"""
GIVE_ORDERS = f"""
import json, os, subprocess, sys, time
while not os.path.exists("go"):
    time.sleep(0.05)
def run(order):
    done = subprocess.run([sys.executable, "-m", "voice_agent", *order.split()], capture_output=True, text=True)
    return done.returncode, done.stderr
json.dump([run(order) for order in {ORDERS}], open("results.tmp", "w"))
os.rename("results.tmp", "results.json")
"""


async def test_what_an_agent_started_is_refused_and_the_persons_scripts_are_announced(start):
    run = await start("claude_code")
    project = run.sandbox.project
    (project / "test_it.py").write_text(DETACHED)
    (project / "orders.py").write_text(GIVE_ORDERS)
    assert await run.agent.answer((await run.request(f"MOCK_BASH {sys.executable} test_it.py")).id, Allow())
    await run.next(TurnEnded)
    assert run.seen(AgentNotice) == []  # the listener's own answer is no news to it

    request = await run.request("MOCK_BASH touch approved.txt")
    (project / "go").touch()
    await run.until((project / "results.json").exists)
    for status, error in json.loads((project / "results.json").read_text()):
        assert status == 1 and "A program that an agent started may not" in error
    assert await run.agent.requests() == [request] and len(supervisor_of(run.sandbox).agents()) == 1
    assert "I refused it" in (await run.next(AgentNotice)).text

    await asyncio.to_thread(run.sandbox.vybespk, "answer", "yes")
    assert (await run.next(AgentNotice)).text == f"{{agent}} was allowed, from the command line, to {request.effect}."
    await run.next(TurnEnded)
    await asyncio.to_thread(run.sandbox.vybespk, "mode", "plan")
    assert (await run.next(AgentNotice)).text == "{agent} was switched to plan mode from the command line."


async def test_a_command_that_an_agent_has_tmux_run_is_refused(start):
    run = await start("terminal", command=SHELL)
    order = f"{sys.executable} -m voice_agent send hello 2>refusal.tmp; mv refusal.tmp refusal.txt"
    await run.send(f"tmux new-session -d {shlex.quote(order)}")
    await run.until((run.sandbox.project / "refusal.txt").exists)
    assert "A program that an agent started may not" in (run.sandbox.project / "refusal.txt").read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
async def test_a_full_disk_leaves_reports_true_and_the_screen_clean(start):
    run = await start("claude_code")
    limits = run.host().rlimit(psutil.RLIMIT_FSIZE)
    run.host().rlimit(psutil.RLIMIT_FSIZE, (0, limits[1]))
    assert (await run.turn("MOCK_SAY First.")).reply == "First."
    assert await run.agent.took("MOCK_SAY First.", since=0)
    run.host().rlimit(psutil.RLIMIT_FSIZE, limits)
    assert (await run.turn("MOCK_SAY Second.")).reply == "Second."
    assert run.sandbox.api.prompts() == ["MOCK_SAY First.", "MOCK_SAY Second."]
    assert run.agent.files.resume_point().conversation
    assert "Traceback" not in run.screen()


async def test_the_home_folder_needs_a_sure_yes_before_anything_runs(open_sandbox):
    sandbox = open_sandbox("terminal", command="sh -c 'touch started; exec cat'")
    assert "whole home folder" in sandbox.vybespk("start", cwd=sandbox.home).stdout
    assert "--sure" in sandbox.vybespk("answer", "yes", check=False).stderr
    run = Supervised(sandbox, supervisor_of(sandbox).agents()[0])
    sandbox.vybespk("answer", "no")
    await run.reaches(AgentState.STOPPED)

    await supervisor_of(sandbox).start(sandbox.home)
    await run.reaches(AgentState.TRUST)
    (request,) = await run.agent.requests()
    assert request == Trust(request.id, sandbox.home, holds_home=True) and not (sandbox.home / "started").exists()
    await run.agent.answer(request.id, Allow())
    await run.until((sandbox.home / "started").exists)


@pytest.mark.parametrize("kind", ["claude_code", "codex"])
async def test_resuming_makes_no_second_copy_and_stops_no_other_agent(start, stack, kind):
    shop = await start(kind)
    sandbox, supervisor = shop.sandbox, supervisor_of(shop.sandbox)
    await shop.turn("MOCK_SAY Hello.")
    conversation = shop.agent.files.resume_point().conversation
    await supervisor.close(shop.agent.info.id)
    billing = await supervisor.start(sandbox.add_project("billing"))
    await Supervised(sandbox, billing).reaches(AgentState.READY)

    codex = "codex -c check_for_update_on_startup=false resume"  # a person would skip the notice at the keyboard
    by_hand = f"{codex if kind == 'codex' else 'claude --resume'} {conversation}"
    shop.outer_tmux("new-session", "-d", "-x", "120", "-y", "40", "-c", str(sandbox.project), by_hand)
    stack.callback(shop.outer_tmux, "kill-server")
    await shop.until(lambda: conversation in open_conversations())
    with pytest.raises(Failure, match="open in another terminal"):
        await supervisor.resume(conversation, billing.info.folder, focus=billing.info.id)

    shop.outer_tmux("kill-server")
    await shop.until(lambda: conversation not in open_conversations())
    resumed = await supervisor.resume(conversation, billing.info.folder, focus=billing.info.id)
    assert [agent.info.name for agent in supervisor.agents()] == ["billing", "project"]
    assert resumed.info.folder == sandbox.project and await billing.state() == AgentState.READY


@pytest.mark.parametrize("place", ["folder", "alias", "setting"])
def test_claude_is_found_where_people_keep_it(open_sandbox, place):
    sandbox = open_sandbox("claude_code")
    real = Path(shutil.which("claude"))
    os.environ["PATH"] = os.environ["PATH"].partition(os.pathsep)[2]
    assert agent_command("claude_code", default_settings().agent) is None
    link = sandbox.home / {"folder": ".local/bin/claude"}.get(place, "tools/cc")
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(real)
    if place == "alias":
        (sandbox.home / ".bash_profile").write_text(
            "echo Hi\nalias claude='~/tools/cc --dangerously-skip-permissions'\n"
        )
    command = "~/tools/cc" if place == "setting" else "cat"  # one for the terminal agent is not mistaken for it
    assert agent_command("claude_code", default_settings(agent={"command": command}).agent) == [str(link)]
