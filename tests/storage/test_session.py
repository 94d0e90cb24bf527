import pytest

from tests.support.replay import Replay
from voice_agent.domain.failure import Failure
from voice_agent.domain.intents import Route
from voice_agent.storage.session import discard_session, load_session, save_session, session_file

CUT_SHORT = b'{"version": 1, "desks": [{"agent": "shop", "folder": "/projects/shop", "changes": ['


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


@pytest.mark.parametrize("damage", [CUT_SHORT, b"", b"\xff\x00", b'{"version": 2}', b'{"draft": "Hi."}'])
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
