import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evals import run_routing
from models.router.examples import HELD_OUT, read_examples, training_examples
from tests.support.cache import MODELS
from voice_agent.commands import match_phrase
from voice_agent.domain.events import Problem
from voice_agent.domain.intents import Act, Asking, Context, Intent, Route
from voice_agent.english.grammar.wording import read_words
from voice_agent.routing import load_classifier
from voice_agent.routing.verdict import decide
from voice_agent.storage.models import ModelStore
from voice_agent.storage.settings import default_settings

DRAFT = "Add a retry to the upload, at most four attempts."


async def test_the_held_out_examples_meet_the_targets(paths):
    outcomes = await run_routing.route_all(run_routing.held_out_cases(), "local", paths)
    assert run_routing.report(outcomes, timed=False)


def test_nothing_that_the_classifier_is_scored_on_was_trained_on():
    trained = {read_words(example.text).words for example in training_examples()}
    scored = [example.text for example in read_examples(HELD_OUT) if not match_phrase(example.text, example.context)]
    assert [text for text in scored if read_words(text).words in trained] == []


async def test_the_context_decides(local):
    async def route(text, **context):
        return (await local.classify(text, Context(**context))).route

    assert await route("billing module", previous="rename the") is Route.DICTATION
    assert await route("actually make it six attempts", draft=DRAFT) is Route.EDIT
    assert await route("actually make it six attempts") is Route.DICTATION
    assert await route("tidy that up", draft=DRAFT) is Route.EDIT


async def test_a_reason_for_refusing_is_passed_on_but_household_talk_is_not(local):
    asked = Context(asking=Asking.PERMISSION)
    assert await local.classify("No, that's the live database.", asked) == Intent(
        Route.NO, text="that's the live database"
    )
    assert await local.classify("No, you can't have more cake, sweetie.", asked) == Intent(Route.ASIDE)


@pytest.mark.parametrize("text", ["tidy that up", "Clean that up.", "could you tidy it up a little", "neaten that up"])
async def test_asking_for_a_tidy_draft_never_takes_words_out(local, text):
    context = Context(draft=DRAFT, previous=DRAFT)
    assert (match_phrase(text, context) or await local.classify(text, context)).route is Route.EDIT


async def test_very_long_text_is_dictation_whatever_it_says(local):
    assert await local.classify("Honey, where are my keys? " * 40_000, Context()) == Intent(Route.DICTATION)


@pytest.mark.parametrize("text", ["", "um", "…", "\x00\x1b[31m", "日本語", "\ud800 add a test", "x" * 500, "okay so"])
async def test_odd_text_in_a_huge_context_gets_a_harmless_route(local, text):
    intent = await local.classify(text, Context(draft=text * 2000, previous=text * 2000, last_answer=text * 2000))
    assert intent.route in (Route.DICTATION, Route.EDIT, Route.QUESTION, Route.ASIDE, Route.UNCLEAR)


@given(st.dictionaries(st.sampled_from(list(Route)), st.floats(0, 1)), st.sampled_from([None, *Asking]))
def test_no_odds_give_consent_stop_or_mute(odds, asking):
    route = decide(odds, "yes", Context(asking=asking)).route
    assert route not in (Route.YES, Route.YES_SURE, Route.CHOICE, Route.STOP, Route.MUTE, Route.UNMUTE)


def test_doubt_between_work_and_an_aside_is_held_and_a_guessed_setting_changes_nothing():
    assert decide({Route.ASIDE: 0.65, Route.DICTATION: 0.35}, "text", Context()) == Intent(Route.UNCLEAR)
    assert decide({Route.SETTING: 0.95}, "text", Context()) == Intent(Route.SETTING, Act.UNKNOWN_COMMAND)


async def test_with_a_damaged_model_one_problem_is_posted_and_speech_is_dictation(paths, tmp_path):
    (tmp_path / ModelStore(MODELS).sentence_encoder().name).mkdir()
    events = []
    classifier = load_classifier(default_settings(), paths, ModelStore(tmp_path), events.append)
    assert await classifier.classify("Honey, dinner's ready", Context()) == Intent(Route.DICTATION)
    assert [type(event) for event in events] == [Problem]
    assert "damaged" in events[0].text


async def test_with_no_router_speech_is_dictation_and_no_model_is_fetched(paths, tmp_path):
    classifier = load_classifier(default_settings(llm={"decisions": "none"}), paths, ModelStore(tmp_path), pytest.fail)
    assert await classifier.classify("What is a monad?", Context()) == Intent(Route.DICTATION)
    assert list(tmp_path.iterdir()) == []


def test_the_eval_predicts_without_labels_and_fails_on_a_miss_or_a_bad_line(tmp_path, capsys):
    cases = tmp_path / "cases.jsonl"
    cases.write_text('{"text": "cancel", "asking": "send"}\n\n{"text": "add a login page", "draft": null}\n')
    assert run_routing.main(["--cases", str(cases), "--predict"]) == 0
    assert list(map(json.loads, capsys.readouterr().out.splitlines())) == [{"route": "no"}, {"route": "dictation"}]
    cases.write_text('{"text": "stop", "route": "aside"}\n')
    assert run_routing.main(["--cases", str(cases)]) == 1
    cases.write_text('{"text": "stop", "route": "stop"}\n{"text": \n')
    assert run_routing.main(["--cases", str(cases)]) == 1
    assert "line 2" in capsys.readouterr().err
