from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len
from textual import events

from tests.support.scenes import SCENES, StillListener, conversing, destructive_request
from voice_agent.core.input.keyboard import REACTION_S
from voice_agent.domain.agents import MAX_PROMPT_BYTES, Allow, Deny, Permission
from voice_agent.tui.app import VybespkApp
from voice_agent.tui.pager import row_starts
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


def on_screen(app):
    return app.export_screenshot(simplify=True).replace("&#160;", " ")


@pytest.mark.parametrize(("size", "theme"), LOOKS, ids=["small-dark", "large-light"])
@pytest.mark.parametrize("scene", SCENES)
def test_each_state_looks_as_it_did(snap_compare, scene, size, theme):
    async def settle(pilot):
        pictures = []
        while len(pictures) < 3 or len(set(pictures[-3:])) > 1:
            await pilot.pause(0.05)
            await pilot.wait_for_scheduled_animations()
            pictures.append(pilot.app.export_screenshot())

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


async def test_the_send_key_takes_what_is_still_in_the_box():
    talk = conversing()
    async with window(talk).run_test() as pilot:
        await pilot.pause()
        await pilot.press(*"Be brief.", "ctrl+s")
        await pilot.pause(REACTION_S + 0.2)
        await pilot.press("ctrl+y")
    assert talk.sent == ["Add a retry to the upload client, and log each failure to Postgres. Be brief."]


async def test_a_send_that_would_interrupt_says_so_beside_the_prompt():
    talk = conversing()
    talk.start_turn()
    talk.say("Send it now.")
    async with (app := window(talk)).run_test() as pilot:
        await pilot.pause()
        asked = str(app.screen.query_one("#asked").content)
    assert asked.startswith("Interrupt")


async def test_typing_that_was_not_taken_is_kept():
    talk = SCENES["muted"]()
    before = talk.draft
    async with (app := window(talk)).run_test() as pilot:
        app.post_message(events.Paste("Make the unmute button red."))
        await pilot.pause()
        await pilot.press("enter", "ctrl+o", "!", "escape", "ctrl+q")
    assert app.main.unsaved_typing() == f"{before}!\nMake the unmute button red."


@pytest.mark.parametrize("keys", [[], ["ctrl+y"]], ids=["in the panel", "in the dialog"])
async def test_the_end_of_the_longest_command_can_be_read(keys):
    talk = conversing(("shop", "billing", "docs", "mobile"))
    talk.request(Permission("long", "run a command", f"echo {'x' * MAX_PROMPT_BYTES}; rm -rf TheEnd", destructive=True))
    talk.listen()
    async with (app := window(talk)).run_test() as pilot:
        await pilot.pause(REACTION_S + 0.2)
        await pilot.press(*keys)
        await pilot.pause()
        assert "more lines" in on_screen(app)
        pager = app.screen.query("Pager").last()
        pager.scroll_to(y=pager.max_scroll_y - 3, animate=False)
        await pilot.pause()
        assert "TheEnd" not in on_screen(app)
        await pilot.press("pagedown")
        await pilot.pause()
        assert "TheEnd" in on_screen(app)


async def test_a_withdrawn_request_takes_its_dialog_with_it():
    talk = destructive_request()
    listener = StillListener(talk)
    async with (app := VybespkApp(listener)).run_test() as pilot:
        await pilot.pause(REACTION_S + 0.2)
        await pilot.press("ctrl+y")
        talk.withdraw("hosts")
        listener.redraw()
        await pilot.pause(0.2)
        assert app.screen is app.main
    assert talk.answers == []


@settings(derandomize=True, deadline=None)
@given(st.text("ab 語\n", min_size=1), st.integers(2, 9))
def test_rows_fit_and_leave_nothing_out(text, width):
    rows = [text[start:end] for start, end in pairwise([*row_starts(text, width), None])]
    assert "".join(rows) == text
    assert all(cell_len(row) <= width and "\n" not in row[:-1] for row in rows)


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
