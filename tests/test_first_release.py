"""What the first release stored opens whole.

That release's own code wrote everything in `support/first_release/`, so never edit or regenerate it. `home/` is a
VYBESPK_HOME, `relay.sql` is a dump of the relay's SQLite database, and `undo.tar.xz` holds a project just after a
turn, with its snapshots. The keys, the token and the voice are made up.
"""

import hashlib
import os
import shutil
import sqlite3
import tarfile
from contextlib import closing
from dataclasses import astuple
from pathlib import Path

import pytest
from vybespk_relay import ledger

from tests.support.relay import surroundings
from tests.support.replay import Replay
from voice_agent.account.client import RelayClient
from voice_agent.account.outbox import Outbox
from voice_agent.agents.client.registry import Registry
from voice_agent.domain.agents import AgentInfo
from voice_agent.project.undo.snapshots import Snapshots
from voice_agent.storage.account import load_account
from voice_agent.storage.barge_ins import recent_barge_ins
from voice_agent.storage.history import History
from voice_agent.storage.keys import load_key
from voice_agent.storage.session import load_session, save_session, session_file
from voice_agent.storage.settings import default_settings, load_settings, save_setting
from voice_agent.storage.shown_notices import first_time
from voice_agent.storage.taught_words import load_taught_words
from voice_agent.storage.usage import Tokens, Usage
from voice_agent.storage.voice_profiles import load_profiles

SAMPLES = Path(__file__).parent / "support/first_release"
WRITTEN_AT = 1_800_000_000
SHOP_ID = "5f6a7b8c9d"


@pytest.fixture(autouse=True)
def stored(paths):
    shutil.copytree(SAMPLES / "home", paths.state, dirs_exist_ok=True)


def test_settings_keep_their_values_and_comments(paths):
    assert load_settings(paths.settings_file) == default_settings(
        agent={"name": "codex", "project_roots": ["/projects"]},
        tts={"rate": 1.25},
        llm={"provider": "anthropic", "daily_cap_usd": 2.5},
        pauses={"breath_gap_s": 0.9},
    )
    save_setting(paths.settings_file, "tts", "rate", 1.5)
    expected = (SAMPLES / "home/config.toml").read_text().replace("1.25  # a bit quick", "1.5  # a bit quick")
    assert paths.settings_file.read_text() == expected


@pytest.mark.parametrize("service", ["anthropic", "openai", "jev"])
def test_keys(paths, service):
    assert load_key(paths, service).value == f"dummy-{service}"


def test_the_session_holds_all_that_it_did(paths):
    session = load_session(paths)
    shop, blog = session.agents
    assert (shop.agent, shop.folder, blog.agent) == ("shop", "/projects/shop", "blog")
    assert [astuple(each) for each in shop.discussion] == [("Why is it slow?", "It has no index.")]
    assert (shop.last_prompt, shop.last_result) == ("Tidy the cart.", "The login is fixed.")
    session_file(paths).unlink()
    save_session(paths, session)
    assert load_session(paths) == session


def test_the_conversation_goes_on_from_the_session(paths):
    talk = Replay(session=load_session(paths), agents=("shop", "blog"))
    talk.listen()
    # A restart restores no consent, so the prompt that was waiting for the agent returns to the draft.
    assert (talk.draft, talk.sent) == ("Add a retry to the upload. Store the orders in Postgres.", [])
    assert talk.conversation.view().held == ("Maybe the blue one then.",)
    shop = talk.conversation.snapshot().agents[0]
    assert [each.text for each in shop.set_aside] == ["Rename the café page."]


def test_the_history_is_whole_but_for_its_secrets(paths):
    (paths.state / "spoken.log").write_text("2027-01-15 08:03:00 Use DB_PASSWORD=swordfish for the cache.\n")
    history = History(paths, keep_days=30)
    assert [(each.t - WRITTEN_AT, each.kind, each.agent, each.text) for each in history.recent(10)] == [
        (180, "prompt", "blog", "Use DB_PASSWORD=[hidden] for the cache."),
        (120, "answer", "blog", "It has no index."),
        (60, "result", "shop", "The avatars are cached."),
        (0, "prompt", "shop", "Cache the avatars."),
    ]
    assert {each.id for each in history.search(["cache"], 5)} == {1, 2, 4}
    assert not any(b"swordfish" in file.read_bytes() for file in paths.state.rglob("*") if file.is_file())


def test_taught_words(paths):
    assert load_taught_words(paths) == {"kubectl": ["cube control", "cube cuddle"], "pytest": ["pie test"]}


def test_voice_profiles(paths):
    [voice], unreadable = load_profiles(paths)
    assert (voice.name, voice.microphone, voice.model, unreadable) == ("me", "Desk microphone", "0123456789abcdef", [])
    assert (voice.speech_s, voice.pitch_hz, voice.centre) == (40, 150, (0.5, -0.5, 0.5, 0.5))
    assert [(each.seconds, each.same, each.different) for each in voice.thresholds] == [(1, 0.4, 0.2), (3, 0.5, 0.3)]


def test_usage(paths):
    assert [(call.model, call.purpose, call.tokens, call.cost_usd) for call in Usage(paths).calls(days=1_000_000)] == [
        ("claude-haiku-5-5", "tidy", Tokens(100, 20), 0.001),
        ("claude-sonnet-5-5", "question", Tokens(900, 300, 2000, 500, 1), 0.02),
    ]


def test_barge_ins_and_shown_notices(paths):
    assert [astuple(each) for each in recent_barge_ins(paths)] == [(WRITTEN_AT, "me", "stop", "dropped", 1)]
    assert not first_time(paths, "enrolment")


def test_the_list_of_agents(paths):
    assert [(each.info, tuple(each.flags), each.named) for each in Registry(paths).entries()] == [
        (AgentInfo("0a1b2c3d4e", "blog", "codex", Path("/projects/blog")), (), False),
        (AgentInfo(SHOP_ID, "the shop", "claude_code", Path("/projects/shop")), ("--verbose",), True),
    ]


def test_the_sign_in_and_what_waits_to_be_shared(paths):
    account, outbox = load_account(paths), Outbox(paths)
    assert (account.url, account.email) == ("https://relay.example.com", "someone@example.com")
    assert account.sharing_since == WRITTEN_AT
    assert [outbox.read(file).text for file in outbox.waiting()] == ["Cache the avatars."]


async def test_the_relay_upgrades_its_database_and_takes_the_stored_token(paths, tmp_path):
    with closing(sqlite3.connect(tmp_path / "relay.db")) as old:
        old.executescript((SAMPLES / "relay.sql").read_text())
    settings = {"database_url": f"sqlite:///{tmp_path}/relay.db"}
    with surroundings() as around, around.relay_in_thread(settings) as (url, database):
        async with RelayClient(url, load_account(paths).token) as relay:
            status = await relay.status()
        assert (status.email, status.credit_nanos) == ("someone@example.com", 11_994_000_000)
        assert (status.plan.title, status.plan.questions_used) == ("Pro", 1)
        assert [(machine.name, machine.this) for machine in status.machines] == [("laptop", True)]
        assert (database.run_blocking(ledger.length), database.run_blocking(ledger.discrepancies)) == (9, [])
        assert around.sign_in(url, "someone@example.com", machine="desk")


async def test_the_stored_turn_can_be_reviewed_undone_and_redone(paths, tmp_path):
    with tarfile.open(SAMPLES / "undo.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    project = (tmp_path / "shop").resolve()
    # The snapshots' folder is named after the project's path, and is deleted once it has been unused for a week.
    store = paths.state / "snapshots-v1" / hashlib.sha256(os.fsencode(project)).hexdigest()[:16]
    shutil.copytree(tmp_path / "snapshots", store)
    os.utime(store)

    def files():
        return {file.name: file.read_text() for file in project.glob("*.py")}

    agent, after_the_turn = AgentInfo(SHOP_ID, "the shop", "claude_code", project), files()
    with closing(Snapshots(paths)) as snapshots:
        assert (await snapshots.review(agent)).startswith("That turn changed 3 files.")
        await snapshots.preview_undo(agent)
        await snapshots.undo(agent)
        assert files() == {"cart.py": "TAX = 1\n", "old.py": "unused = True\n"}  # with the edit that was uncommitted
        await snapshots.preview_redo(agent)
        await snapshots.redo(agent)
    assert files() == after_the_turn
