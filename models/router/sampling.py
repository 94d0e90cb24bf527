"""Random sentences that a phrase template accepts."""

from collections.abc import Mapping
from random import Random

from voice_agent.english.grammar.templates import ANY, Either, FixedWord, Repeated, Row, Slot, Template

SLOT_WORDS = {
    "text": "rerun the tests",
    "agent": "billing",
    "name": "checkout",
    "person": "wife's",
    "heard": "Redis",
    "letters": "R E D I S",
    "slash": "compact",
    "seconds": "two seconds",
}


def sample(template: Template, random: Random, slots: Mapping[str, str] = SLOT_WORDS) -> str:
    match template:
        case FixedWord(word=word):
            return "little" if word == ANY else word
        case Row(parts=parts):
            return " ".join(filter(None, (sample(part, random, slots) for part in parts)))
        case Either(options=options):
            return sample(random.choice(options), random, slots)
        case Slot(name=name) if name in slots:
            return slots[name]
        case Repeated(part=part) | Slot(part=part):
            return sample(part, random, slots)
