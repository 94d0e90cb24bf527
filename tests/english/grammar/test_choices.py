import pytest

from voice_agent.domain.agents import Option, Poll
from voice_agent.english.grammar.choices import pick

POSTGRES, MYSQL, REDIS = "Postgres (Recommended)", "MySQL", "Redis cache"


def poll(*labels, multiple=False):
    return Poll("Which?", tuple(map(Option, labels or (POSTGRES, MYSQL, REDIS))), multiple)


@pytest.mark.parametrize(
    ("text", "picked"),
    [
        ("The second one.", MYSQL),
        ("Option 2, please.", MYSQL),
        ("um, number one", POSTGRES),
        ("the last one", REDIS),
        ("Postgres.", POSTGRES),
        ("post gress", POSTGRES),
        ("the recommended one", POSTGRES),
        ("let's go with Redis", REDIS),
        ("None, use SQLite.", "use SQLite"),
        ("DuckDB instead", "DuckDB instead"),
    ],
)
def test_an_option_is_picked_by_number_by_name_or_in_free_words(text, picked):
    assert pick(text, poll()) == (picked,)


@pytest.mark.parametrize(
    "text", ["", "not Postgres", "what is Redis?", "dinner is ready", "number seven", "one and three", "two " * 9999]
)
def test_anything_else_picks_nothing(text):
    assert pick(text, poll()) is None


@pytest.mark.parametrize(
    ("text", "picked"),
    [
        ("one and three", (POSTGRES, REDIS)),
        ("Redis, MySQL", (MYSQL, REDIS)),
        ("the second one", (MYSQL,)),
        ("all of them", (POSTGRES, MYSQL, REDIS)),
        ("all but the last one", (POSTGRES, MYSQL)),
    ],
)
def test_several_are_picked_at_once(text, picked):
    assert pick(text, poll(multiple=True)) == picked


def test_a_label_wins_over_a_position_and_over_politeness():
    assert pick("2", poll("4", "8", "2")) == ("2",)
    assert pick("no thanks", poll("Yes, please", "No, thanks")) == ("No, thanks",)


def test_a_word_that_two_labels_share_picks_neither():
    assert pick("cache", poll("Redis cache", "Local cache")) is None
