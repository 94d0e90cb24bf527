import pytest

from voice_agent.text.numbers import quantity
from voice_agent.text.stems import stem
from voice_agent.text.tokens import Split, word_keys


@pytest.mark.parametrize(
    ("split", "keys"),
    [
        (Split.PROSE, "sign in 25 env's a.py"),
        (Split.COMPOUNDS, "sign-in twenty five env's a.py"),
        (Split.BARE, "sign in twenty five env's a py ( )"),
    ],
)
def test_each_split_ends_words_in_its_own_places(split, keys):
    assert word_keys("Sign-in, twenty five .env’s a.py()", split) == keys.split()


@pytest.mark.parametrize(
    "forms",
    ["retry retries retrying", "update updated updating", "deploy deployments", "proceed proceeds", "try tried"],
)
def test_the_forms_of_a_word_share_a_stem(forms):
    assert len(set(map(stem, forms.split()))) == 1


@pytest.mark.parametrize(("first", "second"), [("off", "of"), ("ready", "read"), ("apply", "app")])
def test_different_words_keep_different_stems(first, second):
    assert stem(first) != stem(second)


@pytest.mark.parametrize(
    ("said", "value"),
    [("two and a half", 2.5), ("point five", 0.5), ("1 point 25", 1.25), (".5", 0.5), ("ten five", None), ("", None)],
)
def test_a_quantity_is_all_number(said, value):
    assert quantity(said) == value
