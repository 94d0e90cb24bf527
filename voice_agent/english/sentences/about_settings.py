"""What we say when a setting is read or changed."""

from collections.abc import Mapping

from voice_agent.english.sentences.common import sentence
from voice_agent.text.spoken import count

FASTER = "Faster."
SLOWER = "Slower."
UPDATES_OFF = "Status updates are off."
PAUSE_NAMES = {
    "destructive_breath_gap_s": "breath gap for destructive requests",
    "filler_s": "wait before one sec",
    "bare_yes_s": "time for a bare yes",
    "unfinished_sentence_s": "wait for the rest of a sentence",
}
LEARNED = "Learned {word}."


def pauses(values: Mapping[str, float]) -> str:
    names = {field: PAUSE_NAMES.get(field, field.removesuffix("_s").replace("_", " ")) for field in values}
    return " ".join(f"{names[field].capitalize()}: {count(value, 'second')}." for field, value in values.items())


def updates_on(interval_s: float) -> str:
    return f"Status updates are on, at most every {count(interval_s, 'second')}."


def out_of_range(reason: str) -> str:
    return sentence(f"I left it as it was: {reason.replace('Input', 'it', 1)}")
