"""Dropping hesitations and stutters from dictation. Whatever may carry meaning stays, byte for byte."""

import re

# Case matters: "ER", "UM" and "HMM" are acronyms. "mm" is a unit, and "err" a variable.
_HESITATION = r"(?:[Uu]m+|[Uu]h+m*|[Ee]rm+|[Ee]r|[Aa]h+|[Hh]m+|[Mm]mm+)"
# These mean nothing only when commas set them off.
_PADDING = r"(?:[Yy]ou know|[Ll]ike)"
_QUOTED = r"""```.*?(?:```|\Z)|`[^`\n]*`|"[^"\n]*"|“[^“”\n]*”"""
_PAUSE = r"(?:,|\.\.\.|…|—)"
_ALONE = r"(?<![^\s(…—])"

_FILLER = rf"(?:{_HESITATION}|(?:(?<=, )|(?<=[.?!] )|(?<![^\n])){_PADDING}(?=,))(?={_PAUSE}|[.?!]?(?:\s|\Z))"
_FILLERS = re.compile(
    rf"{_QUOTED}|(?P<comma>,? )?{_ALONE}(?P<first>{_FILLER})(?:{_PAUSE}? {_FILLER})*+"
    rf"(?P<after>{_PAUSE}|[.?!])?(?P<gap> ?)",
    re.DOTALL,
)
# Before one of these, the filler is the word that is being talked about.
_NAMING = re.compile(r"(?:\d|\b(?:words?|fillers?|says?|called|named|variable|such as))\Z")
_TAKES_NO_COMMA = re.compile(
    r"\b(?:a|an|the|to|of|in|on|for|with|from|into|at|by|and|or|but|is|are|be|we|i|you|should|can|could|would|will|must"
    r"|use|add|make|my|our|your|their|its|some|need|want|not|don't|then|also|just)\Z",
    re.IGNORECASE,
)

# English doubles none of these on purpose, unlike "had had", "that that", "is is", "log in in" or "turn it on on".
_NEVER_DOUBLED = (
    "the|a|an|i|we|they|my|our|your|their|and|but|of|with|from|into|if|when|should|could|would|please|let's|it's|i'm|i'd"
    "|we're|don't|(?:(?<=want )|(?<=need )|(?<=have )|(?<=it )|(?<=you ))to"
)
_OPENERS = (
    r"(?:i|we|you|it|can|could|should|let's|make|add|in|on|to|for|of|and|so) "
    r"(?:(?:want|need|think|would|should|have|like|you|we|to|the|a|sure|is|it) ){0,2}"
    r"(?:want|need|think|would|should|have|like|you|we|to|the|a|sure)"
)
_STUTTERS = re.compile(
    rf"{_QUOTED}"
    rf"|{_ALONE}(?P<kept>{_OPENERS}|{_NEVER_DOUBLED})(?:{_PAUSE}? (?P=kept)(?= |{_PAUSE}))+(?={_PAUSE}? \w)"
    rf"|{_ALONE}(?P<start>[a-z]{{1,3}})(?:- ?(?P=start)(?=-))*(?P<dash>- ?)(?=(?P=start)[a-z])",
    re.DOTALL | re.IGNORECASE,
)


def remove_fillers(text: str) -> str:
    return _STUTTERS.sub(_unstuttered, _without_hesitations(text))


def _without_hesitations(text: str) -> str:
    pieces = []
    end = 0
    owes_capital = False
    for match in _FILLERS.finditer(text):
        before = text[max(0, match.start() - 12) : match.start()]
        if not match["first"] or _is_meant(match, before):
            continue
        piece = text[end : match.start()]
        pieces.append(_capitalised(piece) if owes_capital else piece)
        opens = not before.strip(" ") or before[-1] in ".?!\n" or match.start() == end
        pieces.append(_joint(match, before, opens))
        owes_capital = (opens and match["first"][0].isupper()) or (owes_capital and not piece)
        end = match.end()
    if not pieces:
        return text
    return ("".join(pieces) + (_capitalised(text[end:]) if owes_capital else text[end:])).rstrip(" ")


def _is_meant(filler: re.Match[str], before: str) -> bool:
    brings_an_example = filler["first"] == "like" and filler["comma"] == ", " and not _TAKES_NO_COMMA.search(before)
    return brings_an_example or (filler["comma"] == " " and _NAMING.search(before) is not None)


def _joint(filler: re.Match[str], before: str, opens_sentence: bool) -> str:
    """What is left of the punctuation on both sides of a filler."""
    comma, after, gap = filler["comma"] or "", filler["after"] or "", filler["gap"]
    if opens_sentence or not comma:
        return comma
    if after in (".", "?", "!"):
        return after + gap
    if not gap:
        return ""
    return " " if _TAKES_NO_COMMA.search(before) else comma


def _capitalised(text: str) -> str:
    """Only a plain word gains a capital: `user_store.py` and `useState` are spelled as they are."""
    return text[0].upper() + text[1:] if re.match(r"[a-z']+[,.?!]?(?:\s|\Z)", text) else text


def _unstuttered(match: re.Match[str]) -> str:
    if kept := match["kept"]:
        spelled_out = any(word.isupper() and word != "I" for word in re.findall(r"\w+", match[0]))
        return match[0] if spelled_out else kept
    if start := match["start"]:
        is_a_word = match["dash"] == "-" and match[0].count("-") == 1  # "re-read", "e-express", "co-collect"
        return match[0] if is_a_word or not start.islower() else ""
    return match[0]
