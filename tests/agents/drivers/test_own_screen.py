"""Claude Code and Codex, whose own screens and keyboards stay in use beside us."""

import json
import sys

import pytest

from tests.support.supervision import Supervised, supervisor_of
from voice_agent.domain.agents import MODES, AgentState, Allow, Choice, Deny, Interruption, Picks, Plan, Trust
from voice_agent.domain.events import AgentNotice, RequestClosed, RequestOpened, TurnEnded, TurnFailed
from voice_agent.domain.failure import Failure
from voice_agent.domain.ports import AgentBusy
from voice_agent.storage.settings import load_settings

pytestmark = pytest.mark.parametrize("kind", ["claude_code", "codex"])

YES_KEY = {"claude_code": "1", "codex": "y"}
WEAK_MODEL = {"claude_code": "claude-sonnet-5-6", "codex": "gpt-6-luna"}
FLOOR = {"claude_code": "claude-opus-5-5", "codex": "gpt-6.1-sol"}


def last_call(run):
    return [each for each in run.sandbox.api.requests if not each["title"]][-1]


async def enter_plan_mode(run):
    if run.agent.info.kind == "claude_code":
        await run.agent.set_mode("plan")
    else:
        run.press("BTab")
        await run.shows("Plan mode")


async def test_the_keyboard_can_answer_first(start, kind):
    run = await start(kind)
    project = run.sandbox.project
    request = await run.request("MOCK_BASH touch began; until test -e go; do sleep 0.1; done; touch ended")
    await run.answer_at_keyboard(YES_KEY[kind])
    assert (await run.next(RequestClosed)).request == request.id
    await run.until((project / "began").exists)
    assert not await run.agent.answer(request.id, Deny())
    (project / "go").touch()
    await run.next(TurnEnded)
    assert (project / "ended").exists()

    request = await run.request("MOCK_BASH touch denied")
    await run.answer_at_keyboard("Escape")
    assert (await run.next(RequestClosed)).request == request.id
    assert not await run.agent.answer(request.id, Allow())
    assert (await run.turn("MOCK_SAY Next.")).reply == "Next."
    assert not (project / "denied").exists()
    await run.until(
        lambda: not any(each.startswith(sys.executable) and "hook.py" in each for each in run.command_lines())
    )


async def test_half_typed_text_and_copy_mode_do_not_disturb_a_prompt(start, kind):
    run = await start(kind)
    # As a paste, because Codex reads an Enter just after a burst of keys as a new line.
    run.sandbox.tmux("set-buffer", "half typed", ";", "paste-buffer", "-p", "-t", run.agent.info.id)
    await run.shows("half typed")
    run.sandbox.tmux("copy-mode", "-t", run.agent.info.id)
    await run.turn("one\ntwo")
    assert run.sandbox.api.prompts() == ["one\ntwo"]

    await run.reaches(AgentState.READY)
    await run.shows("half typed")
    run.sandbox.tmux("copy-mode", "-q", "-t", run.agent.info.id)
    run.press("Enter")
    assert (await run.next(TurnEnded)).prompt == "half typed"
    assert "half typed" in await run.agent.screen()

    await run.reaches(AgentState.READY)
    with pytest.raises(Failure, match="default model"):
        await run.agent.run_slash_command("model sonnet")
    with pytest.raises(Failure, match="/cle"):  # Enter would complete it
        await run.agent.run_slash_command("cle")
    first = run.agent.files.resume_point().conversation
    await run.agent.run_slash_command("clear")
    await run.until(lambda: run.agent.files.resume_point().conversation != first)
    await run.turn("Afresh.")
    assert "half typed" not in json.dumps(last_call(run)["body"])


async def test_choices_and_plans_need_no_keyboard(start, kind):
    run = await start(kind)
    await enter_plan_mode(run)
    for pick in ("JSON", "none, use SQLite"):
        choice = await run.request("MOCK_ASK")
        assert isinstance(choice, Choice)
        assert [option.label for option in choice.polls[0].options] == ["TOML", "JSON"]
        with pytest.raises(Failure, match="pick an option"):
            await run.agent.answer(choice.id, Allow())
        assert await run.agent.answer(choice.id, Picks(((pick,),)))
        await run.next(TurnEnded)
        assert pick in json.dumps(last_call(run)["results"])

    plan = await run.request("MOCK_PLAN")
    assert isinstance(plan, Plan) and "Add a config loader" in plan.markdown
    assert await run.agent.answer(plan.id, Deny("test it first"))
    await run.next(TurnEnded)
    assert "test it first" in json.dumps(last_call(run)["body"])

    plan = await run.request("MOCK_PLAN")
    assert await run.agent.answer(plan.id, Allow())
    await run.next(TurnEnded)
    await run.reaches(AgentState.READY)
    assert await run.agent.mode() != "plan"
    assert any(each in json.dumps(last_call(run)["body"]) for each in ("approved your plan", "Implement the plan"))


async def test_every_mode_keeps_the_conversation_and_unguarded_ones_are_not_saved(start, kind):
    run = await start(kind)
    supervisor = supervisor_of(run.sandbox)
    await run.turn("Remember the word marmalade.")
    for mode in MODES[kind][1:]:
        await run.reaches(AgentState.READY)
        await supervisor.switch_mode(run.agent.info.id, mode)
        assert await run.agent.mode() == mode
    await run.turn(
        "MOCK_BASH touch unasked" if kind == "claude_code" else 'MOCK_TOOL exec_command {"cmd": "touch unasked"}'
    )
    assert (run.sandbox.project / "unasked").exists()
    assert "marmalade" in json.dumps(last_call(run)["body"])

    saved = {"claude_code": "dont_ask", "codex": "auto_review"}[kind]
    assert getattr(load_settings(run.sandbox.paths.settings_file).agent, f"{kind}_mode") == saved
    await supervisor.restart(run.agent.info.id)
    assert await run.agent.mode() == saved
    assert not run.seen(TurnFailed)


async def test_a_weaker_model_is_replaced_before_a_send(start, kind):
    run = await start(kind, "--model", WEAK_MODEL[kind], check_model=False)
    await run.turn("Remember the word marmalade.")
    assert last_call(run)["model"] == WEAK_MODEL[kind]

    run.sandbox.configure(agent={"check_model": True})
    run.agent = supervisor_of(run.sandbox).agents()[0]
    for _ in range(2):
        await run.turn("And now?")
        assert last_call(run)["model"] == FLOOR[kind]
    assert "marmalade" in json.dumps(last_call(run)["body"])
    (notice,) = run.seen(AgentNotice)
    assert FLOOR[kind] in notice.text

    await run.send("MOCK_ERROR 429")
    await run.until(lambda: "rate limit" in str(run.seen(AgentNotice) + run.seen(TurnFailed)))


async def test_trust_is_left_to_the_person(open_sandbox, kind):
    sandbox = open_sandbox(kind)
    folder = sandbox.add_project("stranger", trusted=False)
    supervisor = supervisor_of(sandbox)
    async with Supervised(sandbox, await supervisor.start(folder)).listening() as run:
        request = (await run.next(RequestOpened)).request
        assert request == Trust(request.id, folder)
        with pytest.raises(AgentBusy, match="trust"):
            await run.agent.send("hello")
        assert await run.agent.interrupt() == Interruption(stopped=False)
        assert await run.agent.state() == AgentState.TRUST
        assert await run.agent.answer(request.id, Deny())
        await run.reaches(AgentState.STOPPED)

        await supervisor.ensure_here(folder)
        assert await run.agent.answer((await run.next(RequestOpened)).request.id, Allow())
        assert (await run.turn("hello")).reply == "OK."


async def test_a_conversation_resumes_in_its_own_folder(open_sandbox, kind):
    sandbox = open_sandbox(kind, project="billing")
    shop = sandbox.add_project("shop")
    supervisor = supervisor_of(sandbox)
    async with Supervised(sandbox, await supervisor.ensure_here(sandbox.project)).listening() as run:
        await run.turn("Remember the word marmalade.")
        await run.reaches(AgentState.READY)
        moved = await supervisor.ensure_here(shop)
        assert (moved.info.id, moved.info.name, moved.info.folder) == (run.agent.info.id, "shop", shop)
        await run.reaches(AgentState.READY)
        assert [(each.folder, each.kind) for each in supervisor.conversations()] == [(sandbox.project, kind)]

        await run.send("MOCK_SLOW 60")
        with pytest.raises(Failure, match="busy"):
            await supervisor.resume("billing", shop, name="shop")
        await run.agent.interrupt()
        assert (await supervisor.resume("the billing session", shop, name="shop")).info.folder == sandbox.project
        await run.turn("And now?")
        assert "marmalade" in json.dumps(last_call(run)["body"])
        assert not run.seen(TurnFailed)
