"""Untrusted text made safe to print: it can't move the cursor, retitle a window or reorder what is shown."""

import re

# Each body stops at the next introducer, so a flood of unterminated sequences is still read once.
_ESCAPE_SEQUENCE = re.compile(
    r"""
      (?:\x1b\[|\x9b) [0-?]* [ -/]* [@-~]                                     # cursor movement and colour
    | (?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f]) [^\x07\x1b\x90-\x9f\n]* (?:\x07|\x1b\\|\x9c)  # titles, links, clipboard
    | \x1b [ -/]* [0-~]
    """,
    re.VERBOSE,
)
# Control characters but tab and newline, direction overrides, invisible tags, and surrogates, which can't be encoded.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]"
)
_LINE_BREAK = re.compile("\r\n?|[\u2028\u2029]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("", _LINE_BREAK.sub("\n", _ESCAPE_SEQUENCE.sub("", text)))
