"""Changing a number: "make it five seconds" finds the one duration, and leaves "three times" alone."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from voice_agent.english.edits.categories import UNITS, Unit
from voice_agent.english.edits.editable_text import EditableText, Replacement
from voice_agent.text.numbers import NUMBER
from voice_agent.text.stems import stems_in, topic_of
from voice_agent.text.tokens import Span, Word, tokenise, word_set

_ABBREVIATIONS = word_set("ms s sec min h hr k kb mb gb tb px pt rem em percent x am pm a.m p.m")
_RANGE_START = re.compile(rf"(?:between {NUMBER} and |{NUMBER}(?: to | or |[-–:]))\Z", re.IGNORECASE)
_MOST_WORDS = 4


class Amount(NamedTuple):
    """As said in a correction: "five", "five seconds", "a thousand rows", "port 9000"."""

    number: str
    key: str
    unit: Unit | None
    with_unit: str
    topic: set[str]


def amount_in(phrase: str) -> Amount | None:
    phrase = re.sub(r"\Aan? (?=(?:second|minute|hour|day|week|month|year)\Z)", "one ", phrase)
    words = tokenise(phrase)
    numbers = [index for index, word in enumerate(words) if word.is_number]
    if len(numbers) != 1 or len(words) > _MOST_WORDS or any(word.negates for word in words):
        return None
    number, *rest = words[numbers[0] :]
    unit = UNITS.get(rest[0].key) if rest else None
    topic = topic_of([*words[: numbers[0]], *(rest[1:] if unit else rest)])
    start = number.start - (phrase[: number.start][-1:] == "-")
    end = rest[0].end if unit else number.end
    return Amount(phrase[start : number.end], number.key, unit, phrase[start:end], topic)


def change_amount(draft: EditableText, new: Amount, numbers: Iterable[Word], about: set[str]) -> list[Replacement]:
    """Change the one of these numbers that fits."""
    fitting = list(islice((number for number in numbers if _fits(draft, number, new, about)), 2))
    if len(fitting) != 1:
        return []
    number = fitting[0]
    span = number.span
    unit_word = _unit_after(draft, number)
    if unit_word is None:
        return [Replacement(span, new.number)]
    with_unit = Span(number.start, unit_word.end)
    if (new.unit and new.unit != UNITS[unit_word.key]) or draft.text[number.end] not in " -":
        return [Replacement(with_unit, new.with_unit) if new.unit else Replacement(span, new.key)]
    unit = draft.text[number.end : unit_word.end]
    describes_a_noun = unit[0] == "-" or any(word.key in ("a", "an") for word in draft.before(span)[-1:])
    if unit_word.key not in _ABBREVIATIONS and not describes_a_noun and (number.key == "1") != (new.key == "1"):
        unit = re.sub(r"s\Z", "", unit.replace("ies", "y")) if new.key == "1" else f"{unit}s".replace("rys", "ries")
    return [Replacement(with_unit, new.number + unit)]


def is_adjustable(draft: EditableText, number: Word) -> bool:
    """Whether a correction that doesn't quote this number may mean it. "The old one" and "two days ago" are not."""
    span = number.span
    following = [word.key for word in draft.after(span)[:2]]
    if span.of(draft.text).lower() == "one" and not _unit_after(draft, number):
        return False
    if _RANGE_START.search(draft.text[max(0, number.start - 24) : number.start]):
        return False
    is_a_list_mark = draft.text[number.end : number.end + 1] in (".", ")") and not draft.before(span)
    return not is_a_list_mark and "ago" not in following and following[:1] != ["of"]


def _fits(draft: EditableText, number: Word, new: Amount, about: set[str]) -> bool:
    span = number.span
    if not about <= stems_in(draft.words_in(draft.clause_at(span))):
        return False
    if not new.topic <= stems_in(draft.before(span)[-3:]) | stems_in(draft.after(span)[:3]):
        return False
    if new.unit is None:
        return True
    if (unit_word := _unit_after(draft, number)) is None:
        return False
    old = UNITS[unit_word.key]
    return old.dimension == new.unit.dimension and (bool(about) or abs(old.rank - new.unit.rank) <= 2)


def _unit_after(draft: EditableText, number: Word) -> Word | None:
    following = draft.after(number.span)[:1]
    return following[0] if following and following[0].key in UNITS else None
