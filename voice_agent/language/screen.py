"""An agent's terminal screen, made fit to hear."""

import re

from voice_agent.language.lines import sentence
from voice_agent.language.plain import printable
from voice_agent.language.speakable import speakable

LINES_READ = 8
# Arrows, box drawing, blocks, shapes, dingbats and Braille spinners.
DECORATION = re.compile(r"[\u2190-\u23ff\u2500-\u28ff›•·]+")
KEY_HINT = re.compile(
    r"\b(shift\+tab|ctrl\+\w|esc to|enter to|tab to|for agents|for shortcuts)|/effort|tmux\.conf", re.I
)


def read_screen(screen: str) -> str:
    rows = [" ".join(DECORATION.sub(" ", row).split()) for row in printable(screen).splitlines()]
    worded = [row for row in rows if any(character.isalpha() for character in row) and not KEY_HINT.search(row)]
    return " ".join(sentence(speakable(row)) for row in worded[-LINES_READ:]) or "The screen is empty."
