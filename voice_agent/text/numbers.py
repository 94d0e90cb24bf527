"""The number reader: numbers as people say and write them, so that "twenty five" and "25" are known to be the same."""

import re
from decimal import Decimal

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
SMALL_NUMBERS = _SMALL.split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBERS = {word: value for value, word in enumerate(SMALL_NUMBERS)}
NUMBERS |= {word: 20 + 10 * place for place, word in enumerate(_TENS.split())}
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_FRACTIONS = {"a": 1.0, "half": 0.5, "half a": 0.5, "a half": 0.5, "a quarter": 0.25, "a quarter of a": 0.25}
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9}

_DIGIT = "|".join(SMALL_NUMBERS[1:10])
_BELOW_100 = rf"(?:(?:{_TENS.replace(' ', '|')})(?:[ -](?:{_DIGIT})\b)?|{_SMALL.replace(' ', '|')})\b"
_BELOW_1000 = rf"(?:(?:{_BELOW_100}|a) hundred\b(?: (?:and )?{_BELOW_100})?|{_BELOW_100})"
_SCALE = rf"(?:{'|'.join(_SCALES)})\b"
_SPOKEN = (
    rf"(?:(?:{_BELOW_1000}|a) {_SCALE}(?: {_BELOW_1000} {_SCALE})?(?: (?:and )?{_BELOW_1000})?|{_BELOW_1000})"
    rf"(?: point(?: (?:zero|{_DIGIT})\b){{1,6}})?"
)
_WRITTEN = rf"(?:\d{{1,3}}(?:,\d{{3}}){{1,6}}(?!\d)|\d++)(?:\.\d++)*+(?: {_SCALE})?"
# A pattern for use without regard to case.
NUMBER = rf"(?:\b{_SPOKEN}|(?<![\w.]){_WRITTEN})"
_QUANTITY = re.compile(rf"[0-9]{{0,9}}\.?[0-9]{{1,9}}|{_BELOW_1000}|hundred(?: {_BELOW_100})?")


def in_digits(number: str) -> str:
    """One spelling for each match of NUMBER. Versions stay as they are, since 3.10 is not 3.1."""
    whole, _, fraction = number.lower().replace(",", "").partition(" point ")
    if not whole[0].isalpha():
        digits, _, scale = whole.partition(" ")
        return f"{(Decimal(digits) * _SCALES[scale]).normalize():f}" if scale and digits.count(".") < 2 else whole
    total = group = 0
    for word in re.findall("[a-z]+", whole):
        if word in _SCALES:
            total, group = total + (group or 1) * _SCALES[word], 0
        else:
            group = (group or 1) * 100 if word == "hundred" else group + NUMBERS.get(word, 0)
    decimals = "".join(str(NUMBERS[word]) for word in fraction.split())
    return f"{total + group}.{decimals}" if decimals else str(total + group)


def quantity(said: str) -> float | None:
    """The value of lower-case words that are only a number, as loosely as people say one: "half a", "point 5"."""
    if said in _FRACTIONS:
        return _FRACTIONS[said]
    if said.endswith(" and a half"):
        units = quantity(said.removesuffix(" and a half"))
        return None if units is None else units + 0.5
    whole, point, fraction = said.partition("point ")
    parts = [whole.strip() or "0", *fraction.split()]
    if not said or (point and "." in said) or not all(map(_QUANTITY.fullmatch, parts)):
        return None
    first, *decimals = map(in_digits, parts)
    return float(f"{first}.{''.join(decimals)}" if point else first)
