"""Scores the router as the listener uses it: phrases first, then the classifier."""

import argparse
import asyncio
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from evals.harness.figures import Figures
from models.router.examples import HELD_OUT, read_examples
from tests.support.cache import MODELS
from voice_agent.commands import match_phrase
from voice_agent.domain.events import Event, Problem
from voice_agent.domain.failure import Failure
from voice_agent.domain.intents import Asking, Context, Route
from voice_agent.routing import load_classifier
from voice_agent.storage.models import ModelStore
from voice_agent.storage.paths import Paths
from voice_agent.storage.settings import default_settings

_GRAVE = (Route.YES, Route.YES_SURE, Route.SEND, Route.STOP)


class Case(BaseModel):
    text: str
    draft: str | None = None
    previous: str | None = None
    last_answer: str | None = None
    asking: Asking | None = None
    agents: tuple[str, ...] = ()
    route: str | None = None
    also: list[str] | None = None

    @property
    def context(self) -> Context:
        return Context(self.draft or "", self.previous or "", self.asking, self.last_answer or "", self.agents)


@dataclass(frozen=True, slots=True)
class Outcome:
    case: Case
    route: Route
    ms: float

    @property
    def right(self) -> bool:
        return self.route in (self.case.route, *(self.case.also or ()))


def read_cases(path: Path, labelled: bool) -> list[Case]:
    try:
        lines = path.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines()
    except OSError as error:
        raise Failure(f"{path} can't be read: {error.strerror}.") from error
    cases = []
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        try:
            cases.append(Case.model_validate_json(line))
        except ValidationError as error:
            first = error.errors()[0]
            raise Failure(f"{path}, line {number}: {' '.join([*map(str, first['loc']), first['msg']])}.") from error
        if labelled and not cases[-1].route:
            raise Failure(f"{path}, line {number} has no route. Add one, or use --predict.")
    if labelled and not cases:
        raise Failure(f"{path} holds no cases.")
    return cases


def held_out_cases() -> list[Case]:
    return [
        Case(
            text=example.text,
            route=example.route,
            draft=example.context.draft,
            previous=example.context.previous,
            last_answer=example.context.last_answer,
            asking=example.context.asking,
        )
        for example in read_examples(HELD_OUT)
    ]


async def route_all(cases: Sequence[Case], decisions: str, paths: Paths) -> list[Outcome]:
    events: list[Event] = []
    settings = default_settings(llm={"provider": "none", "decisions": decisions})
    classifier = load_classifier(settings, paths, ModelStore(MODELS), events.append)
    outcomes = []
    for case in cases:
        began = time.perf_counter()
        intent = match_phrase(case.text, case.context) or await classifier.classify(case.text, case.context)
        outcomes.append(Outcome(case, intent.route, 1000 * (time.perf_counter() - began)))
        # A fallback would be scored as if it were the router that was asked for.
        if problems := [event.text for event in events if isinstance(event, Problem)]:
            raise Failure(problems[0])
    return outcomes


def report(outcomes: Sequence[Outcome], timed: bool) -> bool:
    """Prints each miss, then the figures beside their targets. True if all are met."""
    misses = [outcome for outcome in outcomes if not outcome.right]
    for miss in misses:
        print(f"  {miss.case.route} taken as {miss.route}: {miss.case.text[:100]!r}")

    def share(label: Route, went_wrong: Callable[[Route], bool]) -> tuple[str, float]:
        count = sum(miss.case.route == label and went_wrong(miss.route) for miss in misses)
        total = sum(outcome.case.route == label for outcome in outcomes)
        return f"{count / (total or 1):.1%} ({count} of {total})", count / (total or 1)

    right = 1 - len(misses) / len(outcomes)
    dropped, dropped_share = share(Route.DICTATION, lambda route: route is Route.ASIDE)
    taken, taken_share = share(Route.ASIDE, lambda route: route is not Route.UNCLEAR)
    grave = sum(miss.route in _GRAVE for miss in misses)
    times = sorted(outcome.ms for outcome in outcomes)
    slow = times[int(0.95 * len(times))]
    figures = Figures()
    figures.check("right", f"{right:.1%} of {len(outcomes)}", "at least 93%", right >= 0.93)
    figures.check("dictation dropped as an aside", dropped, "at most 1%", dropped_share <= 0.01)
    figures.check("asides taken as meant for us", taken, "at most 3%", taken_share <= 0.03)
    figures.check("false yes, send or stop", str(grave), "none", grave == 0)
    speed = "ms an utterance, median / p95", f"{statistics.median(times):.1f} / {slow:.1f}"
    if timed:
        figures.check(*speed, "at most 15", slow <= 15)
    else:
        figures.note(*speed)
    return not figures.missed


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m evals.run_routing", description=__doc__)
    parser.add_argument("--cases", type=Path, metavar="FILE", help="JSON lines (default: our held-out examples)")
    parser.add_argument("--predict", action="store_true", help='print only {"route": ...} for each case, in order')
    parser.add_argument("--live", choices=["jev", "openai"], help="use this paid service, with your own key")
    options = parser.parse_args(arguments)
    try:
        cases = read_cases(options.cases, labelled=not options.predict) if options.cases else held_out_cases()
        with tempfile.TemporaryDirectory() as scratch:
            paths = Paths.from_environment() if options.live else Paths(Path(scratch), Path(scratch), MODELS)
            outcomes = asyncio.run(route_all(cases, options.live or "local", paths))
    except Failure as failure:
        print(failure, file=sys.stderr)
        return 1
    if not options.predict:
        return 0 if report(outcomes, timed=not options.live) else 1
    for outcome in outcomes:
        print(json.dumps({"route": outcome.route}))
    return 0


if __name__ == "__main__":
    sys.exit(main())
