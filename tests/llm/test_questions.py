import pytest

from voice_agent.llm.spoken_opening import SpokenOpening
from voice_agent.llm.tiers import tier_for

QUESTIONS = {
    ("fast", "none"): [
        "What does CORS stand for?",
        "Quick question, is a tuple hashable?",
        "Can you put that more simply?",
        "What does idempotent mean?",
        "How many seconds in a week?",
    ],
    ("research", "low"): [
        "What's the latest version of Django?",
        "Where do we set the session timeout?",
        "Who changed the parser?",
        "How big is my Downloads folder?",
        "Do we already have an audit log?",
    ],
    ("research", "medium"): [
        "What's the difference between a mutex and a semaphore?",
        "How does the design system load fonts?",
        "Why?",
        "How do I turn on debug logging?",
    ],
    ("deep", "medium"): [
        "Why is the checkout test flaky?",
        "Why doesn't the image load in Safari?",
        "What are the trade-offs of sharding by tenant?",
        "How should we structure the plugin system?",
        "Could you review the locking in the scheduler?",
    ],
    ("deep", "high"): ["Dig into this.", "Quickly find the root cause.", "Think really hard about where it leaks."],
}


@pytest.mark.parametrize(("question", "tier"), [(text, tier) for tier, texts in QUESTIONS.items() for text in texts])
def test_the_question_picks_the_tier(question, tier):
    assert tier_for(question) == tier


@pytest.mark.parametrize("piece_chars", [1, 7, 10_000])
@pytest.mark.parametrize(
    ("answer", "spoken"),
    [
        ("It needs Python 3.11, e.g. from uv. That's all", ["It needs Python 3.11, e.g. from uv.", "That's all"]),
        ("The cache is per process.\n\nEach worker has one.", ["The cache is per process."]),
        ("## Answer\n\nYes.\n\nIt is safe to call twice.\n\nMore.", ["Yes.", "It is safe to call twice."]),
        ("Let me check. It is on line four.", ["It is on line four."]),
        ("Run this first:\n```sh\nmake. Clean\n```\nThen retry.", ["Run this first:"]),
        ("There are two ways to do it:\n\n- Poll\n- Push", ["There are two ways to do it:", "Poll.", "Push."]),
        ("```py\nx = 1\n```", ["The code is on the screen."]),
        (
            "This sentence has exactly ten words in it, you see. " * 99,
            ["This sentence has exactly ten words in it, you see."] * 6,
        ),
    ],
)
def test_only_a_short_opening_is_spoken_however_it_arrives(answer, spoken, piece_chars):
    said = []
    opening = SpokenOpening(said.append)
    opening.add("I will read the file.")
    opening.restart()
    for start in range(0, len(answer), piece_chars):
        opening.add(answer[start : start + piece_chars])
    opening.finish(answer)
    assert said == spoken
