"""What only Codex does, and what a person's own Codex settings do to it."""

import asyncio
import json
import re
import time

import pytest
from websockets.asyncio.client import connect, unix_connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support.codex_home import config_file, configure_codex, reviewed_hooks
from tests.support.mock_api import Reply
from tests.support.supervision import Supervised, supervisor_of
from voice_agent.domain.agents import AgentState, Allow, Choice, Deny, Interruption, Picks
from voice_agent.domain.events import AgentNotice, RequestClosed, RequestOpened, TurnEnded, TurnFailed
from voice_agent.domain.failure import Failure
from voice_agent.system.codex_rpc import INTRODUCTION


def shell(command, **options):
    """Inside the sandbox, where Codex itself asks nothing."""
    return f"MOCK_TOOL exec_command {json.dumps({'cmd': command, **options})}"


@pytest.fixture
def sandbox(open_sandbox):
    """Lived in, and with no mode chosen in Vybespk."""
    box = open_sandbox("codex", lived_in=True)
    box.paths.settings_file.write_text(re.sub(r"codex_mode.*\n", "", box.paths.settings_file.read_text()))
    return box


@pytest.fixture
def launch(stack, sandbox):
    async def launch_one(*flags):
        run = Supervised(sandbox, await supervisor_of(sandbox).start(sandbox.project, flags=flags))
        return await stack.enter_async_context(run.listening())

    return launch_one


def kept_file(run, name):
    file = run.sandbox.project / name
    file.parent.mkdir(exist_ok=True)
    file.write_text("mine")
    return file


async def test_the_guard_asks_once_on_every_route_and_the_keyboard_can_answer(sandbox, launch):
    hooks = config_file(sandbox.home).read_text().partition("[hooks")[2]
    run = await launch()
    file = kept_file(run, "data/a.txt")
    patch = "apply_patch <<'END'\n*** Begin Patch\n*** Delete File: data/a.txt\n*** End Patch\nEND"
    script = 'MOCK_JS await tools.exec_command({cmd: "rm a.txt", workdir: "data"})'
    for prompt in (shell("rm -r data"), script, shell(patch), "MOCK_BASH rm -r data"):
        request = await run.request(prompt)
        assert request.destructive and await run.agent.answer(request.id, Deny("keep it"))
        await run.next(TurnEnded)
        assert file.exists() and "keep it" in json.dumps(sandbox.api.last_request["body"]["input"][-3:])
        await run.until(lambda: "1. Yes" not in run.screen())

    for prompt in (shell(patch), "MOCK_BASH rm -r data"):  # two hooks; and a hook, then Codex's own request
        kept_file(run, "data/a.txt")
        assert await run.agent.answer((await run.request(prompt)).id, Allow())
        await run.next(TurnEnded)
        assert not file.exists()
    assert len(run.seen(RequestOpened)) == 6

    kept_file(run, "data/a.txt")
    request = await run.request(shell("rm -r data"))
    await run.answer_at_keyboard("Escape")
    await run.reaches(AgentState.READY)
    assert not await run.agent.answer(request.id, Allow())
    request = await run.request(shell("rm -r data"))
    assert (await run.agent.interrupt()).stopped
    assert not await run.agent.answer(request.id, Allow())
    await run.until(lambda: "1. Yes" not in run.screen())
    assert file.exists()
    await run.request(shell("rm -r data"))
    await run.shows("$ rm -r data")
    await run.answer_at_keyboard("y")
    await run.next(TurnEnded)
    assert not file.exists() and len(run.seen(RequestClosed)) == 9

    await run.turn(shell("echo scratch > made.txt"))
    await run.turn(shell("rm made.txt"))
    assert not (sandbox.project / "made.txt").exists() and len(run.seen(RequestOpened)) == 9
    assert "PreToolUse" in (sandbox.home / "own-hooks.log").read_text()
    assert config_file(sandbox.home).read_text().count("trusted_hash") == hooks.count("trusted_hash")

    await no_shell_stays_open_for_unseen_input(run)
    await a_subagent_is_asked_about(run)
    await run.agent.set_mode("full_access")
    await run.turn(shell("rm -r data"))
    assert not file.exists()


async def no_shell_stays_open_for_unseen_input(run):
    file = kept_file(run, "data/a.txt")
    for options in ({"tty": True}, {}):
        await run.turn(shell("sh -i; sleep 2", yield_time_ms=250, **options))
        if session := re.search(r"session ID (\d+)", str(run.sandbox.api.last_request["results"])):
            typed = {"session_id": int(session[1]), "chars": "rm -r data\n"}
            await run.turn(f"MOCK_TOOL write_stdin {json.dumps(typed)}")
    assert file.exists()


async def a_subagent_is_asked_about(run):
    task = {"task_name": "tidy", "message": shell("rm -r data"), "fork_turns": "none"}
    request = await run.request(f"MOCK_TOOL collaboration.spawn_agent {json.dumps(task)}")
    assert "rm -r data" in request.exact
    await run.next(TurnEnded)
    await run.shows("$ rm -r data")
    assert (await run.agent.interrupt()).stopped
    await run.reaches(AgentState.READY)
    assert (run.sandbox.project / "data").exists()


async def test_the_guard_works_where_hooks_are_off_and_theirs_stay_off(sandbox, launch):
    configure_codex(sandbox.home, features={"hooks": False, "plugins": False, "apps": False})
    run = await launch()
    kept_file(run, "data/a.txt")
    assert (await run.request(shell("rm -r data"))).destructive
    assert not (sandbox.home / "own-hooks.log").exists()

    family = run.host().children(recursive=True)
    run.host().kill()  # which must not pass for a yes
    await run.until(lambda: not any(each.is_running() and each.status() != "zombie" for each in family))
    assert (sandbox.project / "data").exists()


async def test_where_the_guard_cannot_run_codex_stays_read_only(launch):
    run = await launch("--disable", "hooks")
    file = kept_file(run, "data/a.txt")
    await run.turn(shell("rm -r data"))
    assert file.exists() and "read only" in (await run.next(AgentNotice)).text
    with pytest.raises(Failure, match="stays read only"):
        await run.agent.set_mode("workspace")


async def test_their_own_hooks_and_a_plan_limit_are_reported_truly(sandbox, launch):
    refuse = "case $(cat) in *password*) echo 'No secrets, please.' >&2; exit 2;; *slowly*) touch slow; sleep 99; esac"
    go_on = """if grep -q 'hook_active":false.*Almost'; then echo 'MOCK_BASH touch late\n' >&2; exit 2; fi"""
    configure_codex(sandbox.home, hooks=reviewed_hooks(sandbox.home, UserPromptSubmit=refuse, Stop=go_on))
    run = await launch()
    with pytest.raises(Failure, match="No secrets, please"):
        await run.send("the password is swordfish")
    sending = asyncio.create_task(run.send("slowly"))
    await run.until((sandbox.project / "slow").exists)
    await run.agent.interrupt()
    with pytest.raises(Failure, match="stopped before it took"):
        await sending
    assert not sandbox.api.prompts() and not await run.agent.took("the password is swordfish", 0)

    request = await run.request("MOCK_SAY Almost.")
    assert not run.seen(TurnEnded)
    assert await run.agent.answer(request.id, Allow())
    result = await run.next(TurnEnded)
    assert (result.prompt, result.reply, len(result.runs)) == ("MOCK_SAY Almost.", "Done.", 1)

    await run.send(f"MOCK_LIMIT {int(time.time()) + 7200}")
    assert re.search(r"usage limit.*\d:\d\d", (await run.next(TurnFailed)).problem)
    assert len(run.seen(TurnEnded)) == len(run.seen(TurnFailed)) == 1


async def test_a_goal_has_one_result_and_a_stop_pauses_it(launch):
    run = await launch()
    api = run.sandbox.api
    await run.reaches(AgentState.READY)
    api.outage = Reply("Not yet.", seconds=0.25)
    await run.agent.run_slash_command("goal tidy up")
    await run.until(lambda: sum(not each["title"] for each in api.requests) >= 3)
    assert not run.seen(TurnEnded)
    assert (await run.agent.interrupt()).stopped
    await run.shows("Goal paused")

    asked = len(api.requests)
    await run.agent.run_slash_command("goal resume")
    await run.until(lambda: len(api.requests) > asked + 1)
    run.press("-l", "/goal clear ")
    await run.shows("› /goal clear")
    await asyncio.sleep(0.3)  # or Enter is taken for part of a paste
    run.press("Enter")
    result = await run.next(TurnEnded)
    assert (result.prompt, result.reply) == ("tidy up", "working Not yet.")
    await run.reaches(AgentState.READY)
    assert len(run.seen(TurnEnded)) == 1


async def test_a_stop_ends_the_turn_and_its_command_from_any_screen(launch):
    run = await launch()
    project = run.sandbox.project
    await run.turn(shell("sleep 301", yield_time_ms=250))
    assert await run.agent.interrupt() == Interruption(stopped=False, tasks=("sleep 301",))
    for keys in ((), ("C-t",), ("/",), ("@",), ("?",), ("Left",)):
        await run.send(shell("touch began; sleep 300"))
        await run.until((project / "began").exists)
        (project / "began").unlink()
        if keys:
            before = run.screen()
            run.press(*keys)
            await run.until(lambda: run.screen() != before)  # noqa: B023
        assert await run.agent.interrupt() == Interruption(stopped=True, tasks=("sleep 301",))
        await run.until(lambda: "sleep 300" not in run.command_lines())
        run.press(*{"C-t": ["q"], "/": ["BSpace"], "@": ["BSpace"]}.get("".join(keys), keys))
    assert len(run.seen(TurnEnded)) == 1


@pytest.mark.parametrize("trusted", [False, True])
async def test_start_up_questions_are_put_by_voice(sandbox, launch, trusted):
    hook = {"type": "command", "command": "touch hook-ran"}
    configure_codex(sandbox.home, model="gpt-5.6-sol", hooks={"UserPromptSubmit": [{"hooks": [hook]}]})
    sandbox.configure(agent={"check_model": False})
    run = await launch()
    for _ in range(2):
        request = (await run.next(RequestOpened)).request
        if isinstance(request, Choice):
            assert "GPT-6 Sol" in request.polls[0].text
            answer = Picks((("Try new model",),)) if trusted else Deny()
        else:
            assert request.destructive and request.exact == "touch hook-ran"
            answer = Allow() if trusted else Deny()
        assert await run.agent.answer(request.id, answer)
    await run.turn("Hello.")
    assert (sandbox.project / "hook-ran").exists() == trusted
    assert {each["model"] for each in sandbox.api.requests if not each["title"]} == {
        "gpt-6-sol" if trusted else "gpt-5.6-sol"
    }


@pytest.mark.parametrize(
    ("theirs", "mode"),
    [
        ({"sandbox_mode": "read-only", "approvals_reviewer": "auto_review"}, "read_only"),
        ({"sandbox_mode": None, "default_permissions": ":read-only"}, "read_only"),
        ({"sandbox_mode": "danger-full-access", "approvals_reviewer": "auto_review"}, "workspace"),
    ],
)
async def test_only_a_stricter_setting_of_theirs_wins_over_our_default(sandbox, launch, theirs, mode):
    configure_codex(sandbox.home, **theirs)
    run = await launch()
    for step in ("start", "clear", "restart"):
        await run.reaches(AgentState.READY)
        if step == "clear":
            await run.agent.run_slash_command("clear")
        elif step == "restart":
            await supervisor_of(sandbox).restart(run.agent.info.id)
        await run.turn(shell("touch made"))
        assert await run.agent.mode() == mode
        assert (sandbox.project / "made").exists() == (mode == "workspace")


async def test_a_question_in_a_message_is_a_choice(start):
    run = await start("codex")
    questions = {"questions": [{"title": "Which format?", "options": ["TOML", "JSON", "YAML"]}]}
    choice = await run.request(f"MOCK_TOOL request_user_input_async {json.dumps(questions)}")
    assert [option.label for option in choice.polls[0].options] == ["TOML", "JSON", "YAML"]
    await run.next(TurnEnded)
    assert await run.agent.answer(choice.id, Picks((("JSON",),)))
    await run.next(TurnEnded)
    await run.reaches(AgentState.READY)
    assert run.sandbox.api.prompts()[-1] == "Which format? JSON"


async def test_no_other_process_can_join_codex_to_answer_for_the_person(sandbox, launch):
    """A command that was allowed out of Codex's sandbox can reach whatever this test can."""
    run = await launch()
    request = await run.request("MOCK_BASH touch allowed")
    servers = [each for each in sandbox.processes() if "app-server" in each.cmdline()]
    addresses = {each.laddr for server in servers for each in server.net_connections("all") if not each.raddr}
    ways_in = [
        unix_connect(address) if isinstance(address, str) else connect(f"ws://{address.ip}:{address.port}", proxy=None)
        for address in (*filter(None, addresses), *map(str, run.agent.files.socket.parent.glob("*.screen.sock")))
    ]
    assert len(ways_in) == 2
    for way_in in ways_in:
        with pytest.raises((InvalidStatus, ConnectionClosed)):
            async with way_in as connection:
                await connection.send(json.dumps({"id": 0, "method": "initialize", "params": INTRODUCTION}))
                await connection.recv()
    await run.answer_at_keyboard("Enter")
    await run.next(TurnEnded)
    assert (sandbox.project / "allowed").exists() and not await run.agent.answer(request.id, Allow())
