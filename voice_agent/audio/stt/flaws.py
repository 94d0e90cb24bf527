"""Detecting and mending a decoder that looped, stopped short or ran on."""

import math
import re
from dataclasses import replace

from voice_agent.domain.audio import Decoding

SLOWEST_WORDS_PER_S = 0.8
FASTEST_WORDS_PER_S = 8
LOOP = re.compile(r"\b(.+? )\1{3}|\b((?:\S+ ){3,}?)\2")  # anything four times running, or a phrase twice
REPETITIONS = re.compile(r"\b(\w.*?\W+?)\1{2,}")


def is_flawed(decoding: Decoding, voiced_s: float) -> bool:
    words = decoding.words
    plausible = (voiced_s - 1) * SLOWEST_WORDS_PER_S <= len(words) <= (voiced_s + 0.3) * FASTEST_WORDS_PER_S
    return decoding.ran_out or not plausible or bool(LOOP.search(" ".join(words) + " "))


def unlooped(decoding: Decoding) -> Decoding:
    """The last resort for a loop that ran to the end: keep its first repetition."""
    if not decoding.ran_out:
        return decoding
    text = decoding.text
    for loop in REPETITIONS.finditer(text):
        if loop[1].startswith(text[loop.end() :]):
            text = text[: loop.end(1)].strip()
            break
    return replace(decoding, text=text, log_probability=-math.inf)
