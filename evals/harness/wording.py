"""Comparing a transcript with what was said, apart from capitals, punctuation and how numbers are written."""

import re

from rapidfuzz.distance import Levenshtein

SPELLINGS = {"mr": "mister", "mrs": "missus", "dr": "doctor", "st": "saint", "ok": "okay", "alright": "all right"}
UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen"""
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"


def plain_words(text: str) -> list[str]:
    words = re.findall(r"[a-z]+(?:'[a-z]+)*|\d+", text.lower().replace("’", "'"))
    return " ".join(_spelled(word) if word.isdigit() else SPELLINGS.get(word, word) for word in words).split()


def word_errors(said: str, heard: str) -> int:
    return Levenshtein.distance(plain_words(said), plain_words(heard))


def _spelled(digits: str) -> str:
    number, units = int(digits), UNITS.split()
    if number >= 100:  # in our recordings, long numbers are read digit by digit
        return " ".join(units[int(digit)] for digit in digits)
    if number < 20:
        return units[number]
    return f"{TENS.split()[number // 10 - 2]} {units[number % 10] if number % 10 else ''}"
