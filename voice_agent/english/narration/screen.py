"""An agent's terminal screen, made fit to hear."""

import re

from voice_agent.english.narration.speakable import speakable
from voice_agent.english.sentences import about_replies as say
from voice_agent.english.sentences.common import sentence
from voice_agent.text.printable import printable
from voice_agent.text.secrets import masked

LINES_READ = 8
# Arrows, box drawing, blocks, shapes, dingbats and Braille spinners.
DECORATION = re.compile(r"[\u2190-\u23ff\u2500-\u28ff›•·]+")
# The input box, and the footer below it.
INPUT_BOX = re.compile(r"^─{8}.*\n[❯›].*\n─{8}.*(\n.*){0,3}\Z", re.MULTILINE)
HINT_OR_TIMER = re.compile(
    r"\b(shift\+tab|ctrl\+\w|esc to|enter to|tab to|for agents|for shortcuts)|/effort|tmux\.conf|^\w+ed for \d+[hms]\b",
    re.IGNORECASE,
)


def read_screen(screen: str) -> str:
    shown = INPUT_BOX.sub("", masked(printable(screen)).rstrip())
    rows = [" ".join(DECORATION.sub(" ", row).split()) for row in shown.splitlines()]
    worded = [row for row in rows if any(map(str.isalpha, row)) and not HINT_OR_TIMER.search(row)]
    return " ".join(sentence(speakable(row)) for row in worded[-LINES_READ:]) or say.SCREEN_EMPTY
