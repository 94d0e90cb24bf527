import pytest
from hypothesis import given
from hypothesis import strategies as st

from voice_agent.english.dictation.fragments import belongs_together, broke_off, join_pieces, mend_breaks


@pytest.mark.parametrize(
    "text",
    [
        "I'd like you to rename the.",
        "I'd like you to rename the...",
        "Add a retry and",
        "Move the tests into.",
        "The cache is slow. Replace it with.",
        "The default timeout should be.",
        "Can you please?",
        "Create a new.",
        "I want to.",
        "Please rename.",
        "Make sure it reads from.",
        "After the tests it should write to.",
        "Delete the file it reads from...",
        "And then there was.",
    ],
)
def test_a_sentence_that_stops_short_broke_off(text):
    assert broke_off(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Add a retry.",
        "Turn logging on.",
        "What is this for?",
        "Use option A.",
        "Only change it if you have to.",
        "Leave it as it is.",
        "Tell me where the config is.",
        "Do it as fast as you can.",
        "Stop the server.",
        "Delete the file it reads from.",
        "Use the branch I told you about.",
        "Keep the table that I asked for.",
        "Call the class A.",
        "Name the loop variable i.",
    ],
)
def test_a_finished_sentence_did_not(text):
    assert not broke_off(text)


def test_pieces_lose_the_marks_that_the_pause_gave_them():
    assert join_pieces("Rename the...", "Billing module.") == "Rename the billing module."
    assert join_pieces("Add a retry.", "With a backoff.") == "Add a retry with a backoff."
    assert join_pieces("The old rows.", "Should be deleted.") == "The old rows should be deleted."
    assert join_pieces("Rename it.", "So that it matches.") == "Rename it so that it matches."
    assert join_pieces("Rename the.", "API client.") == "Rename the API client."
    assert join_pieces("Do it because", "I said so.") == "Do it because I said so."


def test_two_sentences_stay_two():
    assert not belongs_together("Add a retry.", "Then run the tests.")
    assert not belongs_together("Add a retry.", "And what does this file do?")
    assert join_pieces("Add a retry.", "Run the tests.") == "Add a retry. Run the tests."


def test_a_break_inside_a_transcript_is_mended_only_where_the_sentence_goes_on():
    assert mend_breaks("Rename the... Billing module. Then test it.") == "Rename the billing module. Then test it."


SENTENCES = st.lists(st.sampled_from(["the", "Add", "to", "it.", "of...", "I", "v1.2", "and,", "why?"])).map(" ".join)


@given(SENTENCES, SENTENCES)
def test_joining_never_loses_or_adds_a_word(first, second):
    def words(text):
        return [word.strip(".,?").lower() for word in text.split()]

    assert words(join_pieces(first, second)) == words(mend_breaks(f"{first} {second}")) == words(f"{first} {second}")
