import pytest
from hypothesis import given
from hypothesis import strategies as st

from voice_agent.english.dictation.fillers import remove_fillers


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("Um, add a retry.", "Add a retry."),
        ("um add a uh retry", "add a retry"),
        ("Add a, uh, retry to the, um, uploader.", "Add a retry to the uploader."),
        ("If it fails, uh, log it.", "If it fails, log it."),
        ("Fix the parser, um.", "Fix the parser."),
        ("Fix it. Uh... Um, then ship it.", "Fix it. Then ship it."),
        ("Hmm. Erm, user_store.py is slow.", "user_store.py is slow."),
        ("It should, you know, back off.", "It should back off."),
        ("We need, like, a bigger buffer.", "We need a bigger buffer."),
        ("Rename the the the module.", "Rename the module."),
        ("Rename the, uh, the module.", "Rename the module."),
        ("I, I think we we should cache it.", "I think we should cache it."),
        ("I want to, I want to split it.", "I want to split it."),
        ("Can you can you fix th- the b-b-build?", "Can you fix the build?"),
        ("First line\nUm, second line", "First line\nSecond line"),
        ("Uh, um.", ""),
    ],
)
def test_hesitations_and_stutters_go(said, kept):
    assert remove_fillers(said) == kept


@pytest.mark.parametrize(
    "text",
    [
        "I like it, and you know the API.",
        "It had had enough, and that that is is fine.",
        "Log in in the morning and turn it on on Monday.",
        "It is very very slow. No, no, no.",
        "Draw the ER diagram, train the HMM, and return err.",
        "A gap of 5 um or 3 mm, uh-huh, uh-oh.",
        'Strip "um" and `the the` from it, and the word uh too.',
        "```\num = the the\n```",
        "Re-read the co-configured e-email.",
        "Pick a colour, like, red or blue.",
        "If you know, tell me.",
        "Do you know, or should I ask?",
        "Give option A a try. Spell it A A B.",
        "The server it talks to to fetch prices is slow.",
        "Use ports 80 80 and 1 1 2.",
        "  Two  spaces,\ttabs\r\nand an umbrella. ",
    ],
)
def test_meaning_stays_byte_for_byte(text):
    assert remove_fillers(text) == text


@given(st.lists(st.sampled_from(["um", "Uh,", "uh...", "fix", "never", "five,", "tests.", "x.py", "\n"]), max_size=12))
def test_every_other_word_survives_in_order(words):
    def meant(text):
        return [word for word in (each.strip(",.").lower() for each in text.split()) if word not in ("um", "uh", "")]

    assert meant(remove_fillers(" ".join(words))) == meant(" ".join(words))
