import asyncio
import os
import stat

import pytest

from tests.support.supervision import Supervised, supervisor_of
from voice_agent.agents.client.supervisor import AgentSupervisor
from voice_agent.domain.agents import AgentState
from voice_agent.domain.failure import Failure
from voice_agent.storage.paths import Paths, private_folder
from voice_agent.storage.settings import default_settings, load_settings

SHELL = "env PS1='ready> ' bash --norc"


async def test_agents_have_unique_names_and_are_found_by_name_or_folder(open_sandbox):
    sandbox = open_sandbox("terminal", project="shop", command=SHELL)
    billing = sandbox.add_project("billing")
    supervisor, elsewhere = supervisor_of(sandbox), supervisor_of(sandbox)
    changes = elsewhere.changes()
    assert await anext(changes) == ()
    shop = await supervisor.start(sandbox.project)
    assert await anext(changes) == (shop.info,)
    assert supervisor.find(None, sandbox.home) is shop

    await asyncio.gather(supervisor.start(billing), elsewhere.start(billing))
    assert [agent.info.name for agent in supervisor.agents()] == ["shop", "billing", "billing-2"]
    assert supervisor.find(None, sandbox.project / "src") is shop
    with pytest.raises(Failure, match="billing or billing-2"):
        supervisor.find(None, billing)
    with pytest.raises(Failure, match="already called"):
        supervisor.rename(shop.info.id, "Billing")
    supervisor.rename(shop.info.id, "checkout")
    assert elsewhere.find("Checkout", billing).info.id == shop.info.id

    await elsewhere.close(shop.info.id)
    assert await shop.state() == AgentState.STOPPED
    assert len(supervisor.agents()) == 2 and not shop.files.folder.exists()
    kept = [each for each in sandbox.paths.state.rglob("*") if each.is_file() and each.name != "config.toml"]
    assert [each for each in kept if stat.S_IMODE(each.stat().st_mode) & 0o077] == []


async def test_a_busy_agent_is_left_alone(open_sandbox):
    sandbox = open_sandbox("terminal", command=SHELL)
    supervisor = supervisor_of(sandbox)
    first = await supervisor.ensure_here(sandbox.project)
    assert await supervisor.ensure_here(sandbox.project) is first
    await Supervised(sandbox, first).send("while sleep 0.1; do echo $RANDOM; done")
    assert await supervisor.ensure_here(sandbox.add_project("other")) is not first
    assert await first.state() == AgentState.BUSY


async def test_each_agent_gets_its_starters_environment_and_homes_do_not_collide(open_sandbox):
    sandbox = open_sandbox("terminal", command=SHELL)
    other_home = private_folder(sandbox.root / ("long" * 20))
    rosters = [
        supervisor_of(sandbox),
        AgentSupervisor(Paths(*[other_home] * 3), load_settings(sandbox.paths.settings_file)),
    ]
    for supervisor, variable in zip(rosters, ("FIRST_KEY", "SECOND_KEY"), strict=True):
        os.environ[variable] = f"secret-{variable}"
        await supervisor.start(sandbox.project)
        del os.environ[variable]
    for supervisor, expected in zip(rosters, ("secret-FIRST_KEY,", ",secret-SECOND_KEY"), strict=True):
        (agent,) = supervisor.agents()
        async with Supervised(sandbox, agent).listening() as run:
            assert (await run.turn("echo $FIRST_KEY,$SECOND_KEY")).reply == expected
            assert not any("secret" in line for line in run.command_lines())
        assert not any(b"secret-" in file.read_bytes() for file in agent.files.folder.glob("*.json"))
        await supervisor.close(agent.info.id)


@pytest.mark.parametrize(
    ("settings", "on_path", "problem"),
    [
        ({"name": "claude_code"}, [], "install tmux"),
        ({"name": "claude_code"}, ["tmux"], "npm install -g @anthropic-ai/claude-code"),
        ({"name": "codex"}, ["tmux"], "npm install -g @openai/codex"),
        ({"name": "acp"}, ["tmux"], r"needs \[agent\] command"),
        ({"name": "terminal", "command": "no-such-program"}, ["tmux"], "not a program"),
        ({"name": "terminal", "command": "cat 'open"}, ["tmux"], "no closing quotation"),
    ],
)
async def test_what_is_missing_is_named(paths, tmp_path, monkeypatch, settings, on_path, problem):
    for name in on_path:
        (tmp_path / name).touch(mode=0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    supervisor = AgentSupervisor(paths, default_settings(agent=settings))
    with pytest.raises(Failure, match=problem):
        await supervisor.start(tmp_path)
    assert supervisor.agents() == []


def test_spoken_projects_are_found_only_within_the_roots(paths, tmp_path):
    root = tmp_path / "code"
    for folder in ("code/billing-api/.git", "code/billing-api/docs", "code/clients/acme", "private/diary"):
        (tmp_path / folder).mkdir(parents=True)
    (root / "diary").symlink_to(tmp_path / "private" / "diary")
    supervisor = AgentSupervisor(paths, default_settings(agent={"project_roots": [str(root)]}))
    assert supervisor.find_project("billing a p i") == root / "billing-api"
    assert supervisor.find_project("acme") == root / "clients" / "acme"
    for outside in ("diary", "docs", "../private"):
        with pytest.raises(Failure, match="no project"):
            supervisor.find_project(outside)


async def test_the_default_root_is_the_first_projects_parent_but_never_home(open_sandbox):
    sandbox = open_sandbox("terminal", command=SHELL)
    shop = sandbox.add_project("shop")
    supervisor = supervisor_of(sandbox)
    await supervisor.start(sandbox.project)
    assert supervisor.find_project("shop") == shop
    os.environ["HOME"] = str(shop.parent)
    with pytest.raises(Failure, match="project_roots"):
        supervisor.find_project("shop")


@pytest.mark.parametrize(("content", "problem"), [("{", "damaged"), ('{"version": 99}', "newer")])
def test_an_unreadable_registry_is_named_and_left_as_it_is(paths, content, problem):
    (paths.state / "agents.json").write_text(content)
    with pytest.raises(Failure, match=problem):
        AgentSupervisor(paths, default_settings()).agents()
    assert (paths.state / "agents.json").read_text() == content
