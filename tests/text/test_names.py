import pytest

from voice_agent.text.names import best_matches

NAMES = ["billing-api", "billing-web", "shop", "sheep", "checkout", "vybespk", "redis-cache", "app2", "app3", "MyBlog"]


@pytest.mark.parametrize(
    ("spoken", "matches"),
    [
        ("billing api", ["billing-api"]),
        ("Billing A.P.I.", ["billing-api"]),
        ("billing dash web", ["billing-web"]),
        ("billing", ["billing-api", "billing-web"]),
        ("the shop project", ["shop"]),
        ("the checkout one", ["checkout"]),
        ("check out", ["checkout"]),
        ("vibe speak", ["vybespk"]),
        ("red is cash", ["redis-cache"]),
        ("app two", ["app2"]),
        ("my blog", ["MyBlog"]),
    ],
)
def test_names_match_by_sound_and_spelling(spoken, matches):
    assert best_matches(spoken, NAMES) == matches


@pytest.mark.parametrize("spoken", ["weather", "stop", "app four", "the", "", "shop " * 200_000], ids=lambda s: s[:9])
def test_nothing_close_matches_nothing(spoken):
    assert best_matches(spoken, NAMES) == []


def test_a_whole_name_beats_part_of_a_longer_one():
    assert best_matches("billing", [*NAMES, "billing"]) == ["billing"]
