import pytest
from textual import events

from evals.harness.scenes import SCENES, StillListener, conversing, destructive_request
from voice_agent.domain.agents import Allow, Deny, Permission
from voice_agent.tui.app import VybespkApp
from voice_agent.tui.main_screen import REACTION_S
from voice_agent.tui.text import with_change_marked

LINT = Permission("lint", "run the linter", "ruff check", destructive=False)
LOOKS = [((80, 24), "textual-dark"), ((160, 50), "textual-light")]


@pytest.fixture(autouse=True)
def in_colour(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)


def window(talk, theme="textual-dark"):
    app = VybespkApp(StillListener(talk))
    app.theme = theme
    return app


@pytest.mark.parametrize(("size", "theme"), LOOKS, ids=["small-dark", "large-light"])
@pytest.mark.parametrize("scene", SCENES)
def test_each_state_looks_as_it_did(snap_compare, scene, size, theme):
    async def settle(pilot):
        await pilot.pause(0.3)
        await pilot.wait_for_scheduled_animations()

    assert snap_compare(window(SCENES[scene](), theme), terminal_size=size, run_before=settle)


async def test_typing_pasting_and_keys_send_a_draft():
    talk = SCENES["first_run"]()
    async with (app := window(talk)).run_test() as pilot:
        app.post_message(events.Paste("Fix [b]this[/b]\nand that"))
        await pilot.pause()
        await pilot.press("!", "enter", "ctrl+s")
        await pilot.pause(REACTION_S + 0.2)
        assert talk.sent == []
        await pilot.press("ctrl+y")
    assert talk.sent == ["Fix [b]this[/b]\nand that!"]


@pytest.mark.parametrize(
    ("keys", "answers"),
    [
        (["ctrl+y", "ctrl+y", "enter", "y"], []),
        (["ctrl+y", "escape", "ctrl+n"], [("hosts", Deny())]),
        (["ctrl+y", "s"], [("hosts", Allow())]),
    ],
)
async def test_a_destructive_request_takes_a_second_and_different_key(keys, answers):
    talk = destructive_request()
    async with window(talk).run_test() as pilot:
        await pilot.pause(REACTION_S + 0.2)
        await pilot.press(*keys)
        await pilot.pause()
    assert talk.answers == answers


async def test_a_yes_typed_before_the_question_appeared_does_not_answer_it():
    talk = conversing()
    listener = StillListener(talk)
    async with VybespkApp(listener).run_test() as pilot:
        await pilot.press("y", "e")
        talk.request(LINT)
        talk.listen()
        listener.redraw()
        await pilot.pause(REACTION_S + 0.2)
        await pilot.press("s", "enter")
    assert talk.answers == []


async def test_the_draft_can_be_edited_and_the_edit_undone():
    talk = conversing()
    before = talk.draft
    async with window(talk).run_test() as pilot:
        await pilot.pause()
        await pilot.press("ctrl+o", "backspace", "!", "ctrl+s")
        await pilot.pause()
        assert talk.draft == before[:-1] + "!"
        await pilot.press("ctrl+z")
    assert talk.draft == before


async def test_a_line_typed_while_muted_stays_in_the_box():
    talk = SCENES["muted"]()
    async with window(talk).run_test() as pilot:
        await pilot.pause()
        await pilot.press(*"Go", "enter", "ctrl+t")
        await pilot.pause()
        await pilot.press(*" faster in CI.", "enter")
    assert talk.draft.endswith("Go faster in CI.")


async def test_the_palette_runs_a_command():
    talk = conversing()
    async with window(talk).run_test() as pilot:
        await pilot.press("ctrl+p", *"start over")
        for _ in range(20):
            await pilot.pause(0.5)
            if not talk.draft:
                break
            await pilot.press("enter")
    assert talk.draft == ""


@pytest.mark.parametrize(
    ("before", "after", "marked"),
    [
        ("", "Add it.", "Add it."),
        ("Add it.", "Add it. Log it.", "Log it."),
        ("Wait 3 seconds now.", "Wait 30 seconds now.", "30"),
        ("Use SQLite.", "Use Postgres.", "Postgres."),
    ],
)
def test_the_last_change_is_marked_in_whole_words(before, after, marked):
    content = with_change_marked(before, after)
    assert content.plain == after
    assert [after[span.start : span.end] for span in content.spans if "accent" in span.style] == [marked]
