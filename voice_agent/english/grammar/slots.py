"""What the words in a slot mean. A reader returns None when they are not what the slot takes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from voice_agent.domain.intents import Context, Intent
from voice_agent.english.grammar.shared_rules import AGENT_KINDS, GRAMMAR, MICROPHONES, MODES, PAUSES
from voice_agent.english.grammar.templates import Slots, fits
from voice_agent.english.grammar.wording import Wording
from voice_agent.text.names import best_matches
from voice_agent.text.numbers import quantity
from voice_agent.text.tokens import word_set

FREE_TEXT = ("text", "nudge", "chore")
LISTS = {"pause": PAUSES, "gap": PAUSES, "mode": MODES, "microphone": MICROPHONES}
_UNITS_S = {"second": 1, "seconds": 1, "s": 1, "minute": 60, "minutes": 60, "milliseconds": 0.001, "ms": 0.001}
_SOUND_ALIKES = {"to": "two", "too": "two", "for": "four", "won": "one"}
_SYMBOLS = {"dash": "-", "hyphen": "-", "underscore": "_", "dot": ".", "space": " "}
# No name holds one of these: "rename this to match the others" renames no agent.
_NOT_IN_NAMES = word_set(
    "a an the this that it my and or to of in with for is not if when something be so each every …"
)
_LONGEST_SLASH_COMMAND = 12  # words, with its arguments


def fill(intent: Intent, slots: Slots, wording: Wording, context: Context) -> Intent | None:
    for slot, start, end in slots:
        words, quoted = wording.words[start:end], wording.quote(start, end)
        if slot == "seconds":
            if (seconds := _seconds(words)) is None:
                return None
            intent = replace(intent, number=seconds)
        elif slot in (*FREE_TEXT, "kind", "letters", "slash"):
            if not (text := _text(slot, words, quoted, heard=intent.name)):
                return None
            intent = replace(intent, text=text)
        elif name := _name(slot, words, quoted.rstrip("?!"), context):
            intent = replace(intent, name=name)
        else:
            return None
    return intent


def _text(slot: str, words: Sequence[str], quoted: str, heard: str) -> str | None:
    match slot:
        case "kind":
            return _listed(AGENT_KINDS, words)
        case "letters":
            return _spelled(words, quoted, heard)
        case "slash":
            command, _, arguments = quoted.removeprefix("/").partition(" ")
            named = re.fullmatch(r"([A-Za-z][\w:-]*)[,?!]?", command)
            short = len(words) <= _LONGEST_SLASH_COMMAND and "…" not in words
            return f"/{named[1].lower()} {arguments}".strip() if named and short else None
    return quoted


def _name(slot: str, words: Sequence[str], quoted: str, context: Context) -> str | None:
    match slot:
        case "agent":
            return _agent(words, quoted, context.agents)
        case "person":
            return None if words[0] in _NOT_IN_NAMES else re.sub(r"['’]s?$", "", quoted)
        case "heard":
            return quoted if len(words[-1]) > 1 and "…" not in words else None
        case "name":
            return quoted if _NOT_IN_NAMES.isdisjoint(words) else None
    return _listed(LISTS[slot], words)


def _listed(options: Mapping[str, str], words: Sequence[str]) -> str:
    return next(value for value, notation in options.items() if fits(GRAMMAR[notation], words))


def _agent(words: Sequence[str], quoted: str, agents: Sequence[str]) -> str | None:
    if not agents or "…" in words or words[0] in _NOT_IN_NAMES:
        return None
    names = best_matches(quoted, list(agents))
    return names[0] if len(names) == 1 else None


def _seconds(words: Sequence[str]) -> float | None:
    if len(words) == 1 and (joined := re.fullmatch(r"(\d+)(s|ms)", words[0])):
        words = joined.groups()
    if words[0] in ("second", "minute"):  # "every minute"
        words = ["one", *words]
    if tuple(words[-3:]) == ("and", "a", "half") and len(words) > 3 and words[-4] in _UNITS_S:
        words = [*words[:-4], *words[-3:], words[-4]]
    unit = _UNITS_S.get(words[-1])
    said = " ".join(words[:-1] if unit else words)
    amount = quantity(_SOUND_ALIKES.get(said, said) if unit else said)
    return None if amount is None else round(amount * (unit or 1), 3)


def _spelled(words: Sequence[str], quoted: str, heard: str) -> str | None:
    """Letters said one by one. Speech has no case, so they take that of the word as it was heard."""
    if len(words) == 1 and heard and quoted.isupper():  # the recogniser ran the letters together
        words = list(words[0])
    letters = ""
    for before, word in zip(["", *words], words, strict=False):
        if len(word) == 1 or word in _SYMBOLS:
            letters += word.upper() if before == "capital" else _SYMBOLS.get(word, word)
        elif word != "capital":
            return None
    if len(letters) < 2 or "…" in letters:
        return None
    if not letters.islower():
        return letters
    if heard.casefold() == letters:
        return heard
    return letters if heard[:1].islower() and " " not in heard else letters.capitalize()
