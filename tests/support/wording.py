"""Comparing a transcript with what was said, apart from capitals, punctuation and how numbers are written."""

import re

from rapidfuzz.distance import Levenshtein

from voice_agent.text.numbers import NUMBERS

SPELLINGS = {"mr": "mister", "mrs": "missus", "dr": "doctor", "st": "saint", "ok": "okay", "alright": "all right"}
WORDS = {value: word for word, value in NUMBERS.items()}


def plain_words(text: str) -> list[str]:
    words = re.findall(r"[a-z]+(?:'[a-z]+)*|\d+", text.lower().replace("’", "'"))
    return " ".join(_spelled(word) if word.isdigit() else SPELLINGS.get(word, word) for word in words).split()


def word_errors(said: str, heard: str) -> int:
    return Levenshtein.distance(plain_words(said), plain_words(heard))


def _spelled(digits: str) -> str:
    number = int(digits)
    if number >= 100:  # in our recordings, long numbers are read digit by digit
        return " ".join(WORDS[int(digit)] for digit in digits)
    return WORDS.get(number) or f"{WORDS[number // 10 * 10]} {WORDS[number % 10]}"
