import pytest

from voice_agent.english.dictation.asides import is_prohibition, relates_to


@pytest.mark.parametrize(
    "text", ["Don't push.", "oh and never touch main", "leave the schema alone", "no new packages"]
)
def test_forbidding_is_a_prohibition(text):
    assert is_prohibition(text)


@pytest.mark.parametrize("text", ["I don't know where it is", "never mind then", "don't worry about it", "push it", ""])
def test_other_negatives_are_not(text):
    assert not is_prohibition(text)


def test_speech_relates_to_a_topic_that_shares_a_meaningful_word_in_any_form():
    topic = "Add a cache to the userStore and make that the default."
    assert relates_to("the caching could be shorter", topic)
    assert relates_to("one for all users", topic)
    assert not relates_to("and make that the other one", topic)
