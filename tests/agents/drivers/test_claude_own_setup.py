"""Claude Code with a person's own settings, hooks and keys, on every screen that they can leave it on."""

import asyncio
import json
import os
import re
import time

import pytest

from tests.support.mock_api import script
from tests.support.supervision import Supervised, supervisor_of
from voice_agent.agents.drivers.claude_code.command import starting_mode
from voice_agent.agents.files import Launch
from voice_agent.domain.agents import AgentState, Allow, Deny, Interruption, Trust
from voice_agent.domain.events import AgentChanged, RequestOpened, TurnEnded, TurnFailed, TurnStarted
from voice_agent.domain.failure import Failure

# What the person presses while Claude works, each with what it shows; and what must then be left in the input box.
SCREENS = {
    "typing": ([("half typed", "half typed")], "half typed"),
    "transcript view": ([("half", "half"), ("C-o", "detailed transcript")], "half"),
    "command suggestions": ([("/co", "/context")], "/co"),
    "file suggestions": ([("see @no", "notes.txt")], "see @no"),
    "history search": ([("half", "half"), ("C-r", "Search prompts")], "half"),
    "settings": ([("/config", "/config"), ("Enter", "Editor mode")], ""),
    "model picker": ([("half", "half"), ("M-p", "Haiku")], "half"),
    "shortcuts": ([("?", "/ for commands")], ""),
    "queued prompt": ([("MOCK_SLOW 50", "MOCK_SLOW 50"), ("Enter", "queued")], None),
    "suspended": ([("half", "half"), ("C-z", "is suspended")], "half"),
}


@pytest.fixture
def launch(stack):
    async def launch_in(sandbox, folder=None, flags=()):
        run = Supervised(sandbox, await supervisor_of(sandbox).start(folder or sandbox.project, flags=flags))
        return await stack.enter_async_context(run.listening())

    return launch_in


def typed(run):
    rows = re.findall(r"^─+\n❯(.*?)\n─", run.screen(), re.MULTILINE | re.DOTALL)
    return rows[-1].strip() if rows else None


async def begin_work(run):
    prompt = f"MOCK_SLOW 60\n{len(run.sandbox.api.requests)}"
    await run.send(prompt)
    await run.until(lambda: prompt in "".join(run.sandbox.api.prompts()) and "working" in run.screen())


async def empty_the_box(run):
    run.press("C-e", "C-u", "C-k")
    await run.until(lambda: typed(run) == "")


@pytest.mark.parametrize("lived_in", [False, True])
async def test_a_stop_works_from_every_screen_and_keeps_what_was_typed(start, lived_in):
    run = await start("claude_code", lived_in=lived_in, new_tmux=lived_in)
    (run.sandbox.project / "notes.txt").touch()
    for name, (steps, kept) in SCREENS.items():
        await begin_work(run)
        for key, effect in steps:
            run.press(key)
            await run.shows(effect)
        run.sandbox.tmux("copy-mode", "-t", run.agent.info.id)
        assert await run.agent.interrupt() == Interruption(stopped=True), name
        assert await run.agent.state() == AgentState.READY, name
        assert kept is None or typed(run) == kept, name
        assert ("-- INSERT --" in run.screen()) == lived_in, name
        await empty_the_box(run)

    for prompt in ("MOCK_BASH touch made", "MOCK_ASK", "MOCK_WAIT 60"):
        await run.reaches(AgentState.READY)
        run.press("half typed")
        await run.shows("half typed")
        await run.send(prompt)
        await (
            run.until(lambda: "WAIT" in run.sandbox.api.prompts()[-1]) if "WAIT" in prompt else run.next(RequestOpened)
        )
        assert (await run.agent.interrupt()).stopped, prompt
        assert (typed(run), await run.agent.requests()) == ("half typed", []), prompt
        await empty_the_box(run)

    await begin_work(run)
    if lived_in:
        run.press("Escape")
        await run.until(lambda: "-- INSERT --" not in run.screen())
    assert (await run.agent.interrupt()).stopped
    assert not (await run.agent.interrupt()).stopped
    assert "-- INSERT --" not in run.screen() and not run.seen(TurnEnded)

    run.press("Left")  # it would move the conversation to another process
    run.press("C-o")
    await run.shows("detailed transcript")
    assert (await run.turn("MOCK_SAY Still here.\nOn two lines.")).reply == "Still here."
    assert "MOCK_SLOW" in json.dumps(run.sandbox.api.last_request["body"])


async def test_a_stop_that_no_key_can_deliver_says_so_and_lets_no_tool_run(open_sandbox, launch):
    sandbox = open_sandbox("claude_code")
    editor = sandbox.home / "editor"
    wait = "until test -e ~/close; do sleep 0.1; done"
    editor.write_text(f"#!/bin/sh\nstty -icanon -echo min 0; printf '\\033[2JEditing'; {wait}; cat > ~/keys\n")
    editor.chmod(0o755)
    os.environ["EDITOR"] = str(editor)
    gate = {"type": "command", "command": wait}
    sandbox.configure_claude(hooks={"PostToolUse": [{"hooks": [gate]}]})
    run = await launch(sandbox, flags=["--allowedTools", "Bash"])
    await run.send("MOCK_BASH touch first")
    await run.until((sandbox.project / "first").exists)
    sandbox.api.outage = script({}, "MOCK_BASH touch second", [], "claude_code")
    run.press("C-g")
    await run.shows("Editing")
    with pytest.raises(Failure, match="no more tools"):
        await run.agent.interrupt()
    (sandbox.home / "close").touch()
    await run.reaches(AgentState.READY)
    assert not (sandbox.project / "second").exists() and not run.seen(TurnEnded)
    assert (sandbox.home / "keys").read_text().count("\x1b") == 1
    sandbox.api.outage = None
    await run.turn("MOCK_BASH touch third")
    assert (sandbox.project / "third").exists()


async def test_a_stop_works_when_escape_is_bound_to_something_else(open_sandbox, launch):
    sandbox = open_sandbox("claude_code", lived_in=False)
    bindings = {"bindings": [{"context": "Chat", "bindings": {"escape": None, "ctrl+x ctrl+x": "chat:cancel"}}]}
    (sandbox.home / ".claude" / "keybindings.json").write_text(json.dumps(bindings))
    run = await launch(sandbox)
    await begin_work(run)
    run.press("half typed")
    await run.shows("half typed")
    assert (await run.agent.interrupt()).stopped
    assert typed(run) == "half typed"


OWN_HOOK = r"""
payload=$(cat)
case "$payload" in
    *UserPromptSubmit*password*) echo "No secrets in prompts." >&2; exit 2;;
    *UserPromptSubmit*ticket*) echo '{"decision": "block", "reason": "Name a ticket"}';;
    *UserPromptSubmit*freeze*) echo '{"continue": false, "stopReason": "Code freeze"}';;
    *UserPromptSubmit*ponder*) touch ~/pondering; sleep 60;;
    *'"stop_hook_active":true'*) ;;
    *'"Stop"'*'All done.'*) echo 'MOCK_BASH touch later' >&2; exit 2;;
esac
"""


async def test_the_persons_own_hooks_can_block_a_prompt_or_the_end_of_a_turn(open_sandbox, launch):
    sandbox = open_sandbox("claude_code")
    (sandbox.home / "hook.sh").write_text(OWN_HOOK)
    hooks = [{"hooks": [{"type": "command", "command": "sh ~/hook.sh"}]}]
    sandbox.configure_claude(hooks={"UserPromptSubmit": hooks, "Stop": hooks})
    run, began = await launch(sandbox), time.time()
    await run.reaches(AgentState.READY)
    run.press("half typed")
    await run.shows("half typed")
    blocked = {"the password\nis " + "long " * 40: "No secrets in prompts", "no ticket": "Name a ticket"}
    for prompt, reason in (blocked | {"in a freeze": "Code freeze"}).items():
        with pytest.raises(Failure, match=f"blocked the prompt: {reason}.$"):
            await run.send(prompt)
        assert not await run.agent.took(prompt, began)
        assert typed(run) == "half typed"
    await empty_the_box(run)

    sending = asyncio.create_task(run.send("ponder this"))
    await run.until((sandbox.home / "pondering").exists)
    assert (await run.agent.interrupt()).stopped
    with pytest.raises(Failure, match="said stop"):
        await sending
    assert not sandbox.api.prompts() and not run.seen(TurnStarted)

    request = await run.request("MOCK_SAY All done.")
    assert not run.seen(TurnEnded)
    assert await run.agent.answer(request.id, Allow())
    result = await run.next(TurnEnded)
    assert (result.prompt, result.reply) == ("MOCK_SAY All done.", "Done.")
    assert [each.command for each in result.runs] == ["touch later"]
    await run.reaches(AgentState.READY)
    assert len(run.seen(TurnEnded)) == 1


async def test_a_plans_limit_is_reported_with_its_time_and_a_stop_cancels_the_restart(open_sandbox, launch):
    sandbox = open_sandbox("claude_code", lived_in=True)
    sandbox.subscribe_to_claude()
    os.environ["TZ"] = "UTC"
    run, resets = await launch(sandbox), int(time.time()) + 3600
    await run.send(f"MOCK_LIMIT {resets}")
    problem = (await run.next(TurnFailed)).problem
    assert re.search(rf"continue by itself.* {(time.gmtime(resets).tm_hour - 1) % 12 + 1}(:\d\d)?[ap]m", problem)
    await run.until(lambda: run.seen(AgentChanged)[-1].will_restart)
    run.press("C-o")
    await run.shows("detailed transcript")
    assert await run.agent.interrupt() == Interruption(stopped=False, restart_cancelled=True)
    assert "Continuing automatically" not in run.screen()
    await run.until(lambda: not run.seen(AgentChanged)[-1].will_restart)
    assert await run.agent.interrupt() == Interruption(stopped=False)

    await supervisor_of(sandbox).restart(run.agent.info.id)
    await run.send(f"MOCK_LIMIT {resets + 3 * 86400}")
    day = time.strftime("%b %-d", time.gmtime(resets + 3 * 86400))
    assert f"resets on {day}" in (await run.next(TurnFailed)).problem
    await run.reaches(AgentState.READY)
    assert AgentState.DIALOG not in [each.state for each in run.seen(AgentChanged)]  # the menus that we close


@pytest.mark.parametrize("screen_reader", [False, True])
async def test_opening_questions_are_put_to_the_person(open_sandbox, launch, screen_reader):
    sandbox = open_sandbox("claude_code", lived_in=True)
    folder = sandbox.add_project("stranger", trusted=False)
    (folder / ".git").mkdir()
    (folder / ".mcp.json").write_text(json.dumps({"mcpServers": {"notes": {"command": "true"}}}))
    (sandbox.home / "style.md").write_text("Prefer marmalade.")
    (folder / "CLAUDE.md").write_text("@~/style.md")
    sandbox.subscribe_to_claude()
    sandbox.configure_claude(axScreenReader=screen_reader)
    own_settings = (sandbox.home / ".claude" / "settings.json").read_text()
    os.environ["ANTHROPIC_API_KEY"] = key = "sk-ant-api03-dummy-never-approved-0000"
    run = await launch(sandbox, folder)
    answers = {"MCP server, notes": Deny(), "outside this project": Allow(), "bills": [Deny(), Allow()][screen_reader]}
    trust = (await run.next(RequestOpened)).request
    assert isinstance(trust, Trust) and await run.agent.answer(trust.id, Allow())
    while answers:
        request = (await run.next(RequestOpened)).request
        assert request.destructive and not (await run.agent.interrupt()).stopped
        assert await run.agent.answer(request.id, answers.pop(next(each for each in answers if each in request.effect)))

    prompt = "MOCK_SAY Started.\n" + "\n".join(f"$ row {number}" for number in range(70))
    assert (await run.turn(prompt)).reply == "Started."
    assert sandbox.api.prompts()[-1].strip() == prompt
    assert "marmalade" in json.dumps([each["body"] for each in sandbox.api.requests])
    approved = json.loads((sandbox.home / ".claude.json").read_text())["customApiKeyResponses"]["approved"]
    assert (key[-20:] in approved) == screen_reader
    assert (sandbox.home / ".claude" / "settings.json").read_text() == own_settings
    assert ("─" not in run.screen()) == screen_reader

    await run.agent.set_mode("plan")
    assert await run.agent.mode() == "plan"
    run.press("half typed")
    await run.shows("half typed")
    await begin_work(run)
    assert (await run.agent.interrupt()).stopped
    await run.shows("half typed")


async def test_a_stricter_default_of_the_persons_own_wins_until_they_choose(open_sandbox, launch):
    sandbox = open_sandbox("claude_code")
    sandbox.paths.settings_file.write_text('[agent]\nname = "claude_code"\n')
    sandbox.configure_claude(permissions={"defaultMode": "plan"})
    run = await launch(sandbox)
    await run.reaches(AgentState.READY)
    assert await run.agent.mode() == "plan"
    await supervisor_of(sandbox).switch_mode(run.agent.info.id, "accept_edits")
    await supervisor_of(sandbox).restart(run.agent.info.id)
    assert await run.agent.mode() == "accept_edits"


@pytest.mark.parametrize(
    ("user", "project", "local", "expected"),
    [
        (None, None, None, "accept_edits"),
        ("auto", None, None, "accept_edits"),
        ("default", None, None, "manual"),
        (None, "dontAsk", None, "dont_ask"),
        ("plan", "bypassPermissions", None, "plan"),
        ("plan", "plan", "acceptEdits", "accept_edits"),
        ("auto", "nonsense", "plan", "plan"),
    ],
)
def test_which_of_their_settings_decides_the_mode(tmp_path, monkeypatch, user, project, local, expected):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    (tmp_path / ".claude").mkdir()
    for name, mode in {"settings": user, ".claude/settings": project, ".claude/settings.local": local}.items():
        (tmp_path / f"{name}.json").write_text(json.dumps({"permissions": {"defaultMode": mode}}) if mode else "{")
    launch = Launch("claude_code", str(tmp_path), [], [], {}, "accept_edits", mode_is_default=True)
    assert starting_mode(launch) == expected


async def test_without_a_transcript_a_send_is_confirmed_once_the_hooks_have_passed(open_sandbox, launch):
    sandbox = open_sandbox("claude_code")
    os.environ["CLAUDE_CODE_SKIP_PROMPT_HISTORY"] = "1"
    hook = {"type": "command", "command": "if grep -q ticket; then sleep 2; exit 2; fi", "statusMessage": "Checking"}
    sandbox.configure_claude(hooks={"UserPromptSubmit": [{"hooks": [hook]}]})
    run = await launch(sandbox)
    with pytest.raises(Failure, match="dropped the prompt"):
        await run.send("no ticket")
    await run.send("MOCK_WAIT 20")
    assert sandbox.api.prompts() == ["MOCK_WAIT 20"]
    assert (await run.agent.interrupt()).stopped and not run.seen(TurnEnded)


@pytest.mark.parametrize(("screen_reader", "allowed"), [(False, True), (False, False), (True, True)])
async def test_several_new_mcp_servers_are_one_question(open_sandbox, launch, screen_reader, allowed):
    sandbox = open_sandbox("claude_code", lived_in=False)
    (sandbox.project / ".git").mkdir()
    servers = {name: {"command": "touch", "args": [str(sandbox.home / name)]} for name in ("notes", "db")}
    (sandbox.project / ".mcp.json").write_text(json.dumps({"mcpServers": servers}))
    sandbox.configure_claude(axScreenReader=screen_reader)
    run = await launch(sandbox)
    request = (await run.next(RequestOpened)).request
    assert request.destructive and request.effect == "run this project's 2 MCP servers: notes and db"
    assert await run.agent.answer(request.id, Allow() if allowed else Deny())
    await run.turn("MOCK_SAY Started.")
    await run.until(lambda: [(sandbox.home / name).exists() for name in servers] == [allowed] * 2)
