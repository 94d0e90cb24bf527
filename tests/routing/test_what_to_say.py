"""The page of phrases is true, and complete."""

import re
from pathlib import Path

import pytest

from voice_agent.commands import match_phrase
from voice_agent.domain.intents import Act, Asking, Context, Intent, Route
from voice_agent.storage.settings import default_settings

PAGE = (Path(__file__).parents[2] / "docs" / "what-to-say.md").read_text()
ROWS = re.findall(r'^\| (?:`(\w+)` \| )?(".+?") \|.*\| `(\w+)/?(\w*)` \|$', PAGE, re.MULTILINE)
PHRASES = [(text, asking, route, act) for asking, said, route, act in ROWS for text in re.findall(r'"(.+?)"', said)]


@pytest.mark.parametrize(("text", "asking", "route", "act"), PHRASES)
async def test_a_documented_phrase_routes_as_documented(local, text, asking, route, act):
    context = Context(
        draft="Store the sessions in MySQL and add tests.",
        asking=Asking(asking) if asking else None,
        agents=("billing", "shop"),
    )
    intent = match_phrase(text, context) or await local.classify(text, context)
    assert (intent.route, intent.act) == (route, act or None)


def test_every_route_and_act_is_documented():
    assert set(Route) - {route for *_, route, _ in PHRASES} == {Route.UNCLEAR}
    assert set(Act) - {act for *_, act in PHRASES} == {Act.UNKNOWN_COMMAND}


def test_each_pause_answers_to_its_documented_name_and_has_its_documented_default():
    pauses = re.findall(r"^\| ([a-z ]+) \| ([\d.]+) s \|", PAGE, re.MULTILINE)
    assert len(pauses) == 10
    for name, default in pauses:
        intent = match_phrase(f"{name} five seconds", Context())
        assert intent == Intent(Route.SETTING, Act.SET_PAUSE, name=intent.name, number=5)
        assert getattr(default_settings().pauses, intent.name) == float(default)
