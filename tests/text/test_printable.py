import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voice_agent.text.printable import printable


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[1;31mred\x1b[0m", "red"),
        ("\x9b2Jwiped", "wiped"),
        ("\x1b]52;c;aGk=\x07copied", "copied"),
        ("\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x1b\\", "link"),
        ("safe\u202etxt.exe", "safetxt.exe"),
        ("shown\rhidden\r\nnext", "shown\nhidden\nnext"),
        ("a\tb\nnaïve 日本語 [bold]", "a\tb\nnaïve 日本語 [bold]"),
        ("half\ud800", "half"),
    ],
)
def test_only_text_is_left(text, shown):
    assert printable(text) == shown


def test_an_unterminated_sequence_swallows_no_text():
    assert printable("\x1b]0;title\nthe rest") == "0;title\nthe rest"
    assert printable("\x1b]" * 500_000 + "end") == "end"


@given(st.text("\x1b\x9b\x9d\x07\r\n[]\\;0mP a\u202e"))
def test_no_control_character_survives(text):
    shown = printable(text)
    assert not [char for char in shown if unicodedata.category(char) in ("Cc", "Cf") and char != "\n"]
    assert printable(shown) == shown
