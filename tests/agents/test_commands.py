import asyncio
import json
import subprocess
import sys

from tests.support.supervision import Supervised, supervisor_of
from voice_agent.domain.agents import AgentState

SHELL = "env PS1='ready> ' bash --norc"


def outcome(done):
    return done.returncode, (done.stdout + done.stderr).strip()


async def test_a_script_runs_claude_code_with_no_listener(open_sandbox):
    sandbox = open_sandbox("claude_code")
    folder = sandbox.add_project("new one", trusted=False)
    (folder / "build").mkdir()

    def vybespk(*arguments, stdin=""):
        return outcome(sandbox.vybespk(*arguments, stdin=stdin, check=False))

    assert vybespk("state") == (0, "stopped")
    assert vybespk("send", "hello")[0] == 1
    assert f"trust {folder}" in vybespk("start", str(folder), "--", "--model", "claude-opus-5-5")[1]
    assert vybespk("state") == (0, "trust")
    assert vybespk("answer", "yes")[0] == 1
    assert vybespk("answer", "yes", "--sure")[0] == 0

    run = Supervised(sandbox, supervisor_of(sandbox).agents()[0])
    prompts = [f"MOCK_SLOW 1\n{name * 2000}" for name in "abc"]
    sent = await asyncio.gather(*(asyncio.to_thread(vybespk, "send", "-", stdin=prompt) for prompt in prompts))
    assert sent == [(0, "")] * 3
    assert vybespk("send", "MOCK_BASH rm -rf build") == (0, "")
    await run.reaches(AgentState.DIALOG)
    assert sorted(sandbox.api.prompts()[:3]) == prompts
    assert sandbox.api.last_request["model"] == "claude-opus-5-5"

    status, refusal = vybespk("answer", "yes")
    assert status == 1 and "--sure" in refusal and "build" in refusal
    assert vybespk("answer", "maybe")[0] == 2
    assert vybespk("send", "not now", "--timeout", "0")[0] == 1
    assert vybespk("answer", "no", "--message", "keep it")[0] == 0
    vybespk("send", "MOCK_ASK")
    await run.reaches(AgentState.DIALOG)
    assert vybespk("answer", "3")[0] == 1
    assert vybespk("answer", "2")[0] == 0
    await run.reaches(AgentState.READY)
    assert "JSON" in json.dumps(sandbox.api.last_request["results"])
    assert (folder / "build").exists()

    assert vybespk("mode", "bypass")[0] == 1
    assert vybespk("mode", "reckless")[0] == 2
    assert vybespk("mode", "acceptEdits") == vybespk("mode") == (0, "accept_edits")
    (past,) = json.loads(vybespk("resume", "--list", "--json")[1])
    assert vybespk("stop")[0] == 0
    assert vybespk("state") == (0, "stopped")
    assert vybespk("resume", past["id"]) == (0, f"Claude Code (new one) is ready in {folder}.")


def test_start_is_idempotent_and_names_pick_an_agent(open_sandbox):
    sandbox = open_sandbox("terminal", command=SHELL)
    for arguments in ([], [], ["--agent", "second"]):
        sandbox.vybespk("start", *arguments)
    listed = json.loads(sandbox.vybespk("sessions", "--json").stdout)
    assert [(row["name"], row["state"]) for row in listed] == [("project", "ready"), ("second", "ready")]
    assert "--agent" in sandbox.vybespk("interrupt", check=False).stderr
    assert "over 1 MB" in sandbox.vybespk("send", "-", stdin="x" * 2_000_000, check=False).stderr
    sandbox.vybespk("stop", "--agent", "project")
    other = sandbox.add_project("other")
    assert f"(second) is ready in {other}" in sandbox.vybespk("restart", str(other)).stdout


def test_an_agent_that_exits_at_once_says_why(open_sandbox):
    sandbox = open_sandbox("claude_code")
    status, problem = outcome(sandbox.vybespk("start", "--", "--no-such-flag", check=False))
    assert status == 1 and "--no-such-flag" in problem
    assert supervisor_of(sandbox).agents() == []


async def test_attach_and_watch_work_inside_the_persons_own_tmux(start):
    run = await start("terminal", command=SHELL)
    for command, types in (("watch", False), ("attach", True)):
        with run.attached(command):
            await run.until(lambda: "ready>" in run.outer_tmux("capture-pane", "-p"))
            run.outer_tmux("send-keys", f"touch {command}", "Enter")
            await asyncio.sleep(0.5)
            run.outer_tmux("send-keys", "C-q")
            await run.until(lambda: not run.sandbox.tmux("list-clients"))
        await run.turn("true")
        assert (run.sandbox.project / command).exists() == types


def test_reading_the_state_loads_no_heavy_library():
    script = (
        "import sys; from voice_agent.agents.client.fast_state import read_state; print(read_state(), *sys.modules)"
    )
    state, *loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert state == "stopped"
    assert not {"asyncio", "pydantic", "psutil", "tree_sitter", "websockets"} & set(loaded)
