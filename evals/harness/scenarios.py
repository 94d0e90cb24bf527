"""Named replays with a verdict each, run as an eval or, one by one, as tests."""

import asyncio
from collections.abc import Callable, Mapping
from functools import cache

from tests.support.cache import MODELS
from tests.support.replay import Replay
from voice_agent.domain.intents import Context, Intent
from voice_agent.routing.encoder import SentenceEncoder
from voice_agent.routing.head import Head
from voice_agent.routing.local import LocalClassifier
from voice_agent.storage.models import ModelStore

Scenario = Callable[[Replay], None]  # raises AssertionError, naming the condition that broke


def expect(condition: str, actual: object, wanted: object = True) -> None:
    if actual != wanted:
        raise AssertionError(f"{condition}: got {actual!r}, wanted {wanted!r}")


@cache
def local_router() -> LocalClassifier:
    return LocalClassifier(SentenceEncoder(ModelStore(MODELS).sentence_encoder()), Head.load())


def route_for_real(text: str, context: Context) -> Intent:
    return asyncio.run(local_router().classify(text, context))


def run_scenarios(scenarios: Mapping[str, Scenario], start: Callable[[], Replay]) -> int:
    """Print each verdict, and return the exit status."""
    passed = 0
    for name, scenario in scenarios.items():
        talk = start()
        try:
            scenario(talk)
        except AssertionError as broken:
            print(f"FAILED  {name}", broken, f"heard {talk.published('heard')}", f"said {talk.said}", sep="\n        ")
        else:
            passed += 1
            print(f"ok      {name}")
    print(f"{passed} of {len(scenarios)} as specified")
    return int(passed < len(scenarios))
