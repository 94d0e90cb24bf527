"""Numbers as people say and write them, so that "twenty five" and "25" are known to be the same."""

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


def in_digits(number: str) -> str:
    """One spelling for each match of NUMBER. Versions stay as they are, since 3.10 is not 3.1."""
    whole, _, fraction = number.lower().replace(",", "").partition(" point ")
    if whole[0].isdigit():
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
