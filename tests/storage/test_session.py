import pytest

from tests.support.replay import Replay
from voice_agent.domain.failure import Failure
from voice_agent.domain.intents import Route
from voice_agent.storage.session import discard_session, load_session, save_session, session_file

VERSION_1 = """{"version": 1, "desks": [{"agent": "shop", "folder": "/projects/shop", "changes": [
    {"kind": "append", "text": "Use SQLite.", "rewritten": null},
    {"kind": "edit", "text": "Be polite.", "rewritten": {"before": "Use SQLite.", "after": "Please use SQLite."}}
], "discussion": [{"question": "Why?", "answer": "It is small."}], "set_aside": [], "outbox": [], "held": ["Maybe."],
"confirming": false, "last_prompt": "", "last_result": ""}]}"""


def test_a_session_comes_back_whole_and_is_private(paths):
    talk = Replay()
    talk.tell("Ünïcode ✓\nand a second line.")
    talk.say("Start over.")
    talk.say("Store it in SQLite.")
    talk.say("Actually, make it Postgres.", Route.EDIT)
    save_session(paths, talk.conversation.snapshot())
    assert session_file(paths).stat().st_mode & 0o077 == 0

    again = Replay(session=load_session(paths))
    again.say("Scratch that.")
    assert again.draft == "Store it in SQLite."
    assert again.conversation.snapshot().agents[0].set_aside[0].text == "Ünïcode ✓\nand a second line."


def test_the_first_format_opens(paths):
    session_file(paths).write_text(VERSION_1)
    view = Replay(session=load_session(paths)).conversation.view()
    assert (view.draft.text, view.held) == ("Please use SQLite.", ("Maybe.",))


@pytest.mark.parametrize("damage", [VERSION_1[:90].encode(), b"", b"\xff\x00", b'{"version": 2}', b'{"draft": "Hi."}'])
@pytest.mark.parametrize("opening", [load_session, discard_session])
def test_a_damaged_session_is_kept_aside(paths, damage, opening):
    session_file(paths).write_bytes(damage)
    if opening is load_session:
        with pytest.raises(Failure, match=r"^\D*marked as damaged\D*$"):
            load_session(paths)
    else:
        discard_session(paths)
    assert [file.read_bytes() for file in paths.state.glob("session*")] == [damage]
    assert not session_file(paths).exists()
