"""Trains the local router's head on the examples beside this file, and writes it into the package."""

from models.router.encoding import CachedEncoder
from models.router.examples import training_examples
from models.router.fitting import Lesson, fit
from models.router.variation import Variation
from voice_agent.routing.features import describe
from voice_agent.routing.head import FILE


def main() -> None:
    written = training_examples()
    variation = Variation(written)
    encoder = CachedEncoder()
    lessons = [
        Lesson(source, variant.route, describe(variant.text, variant.context, encoder.encode))
        for source, example in enumerate([*written, *variation.derived()])
        for variant in variation.of(example)
    ]
    head = fit(lessons)
    head.save()
    print(f"{len(written)} written examples, {len(lessons)} variants, {len(head.terms)} terms: {FILE}")
    print("Check it with `python -m evals.run_routing`.")


if __name__ == "__main__":
    main()
