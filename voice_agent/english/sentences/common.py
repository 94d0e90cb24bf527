"""Pieces that several topics' sentences share."""

from voice_agent.text.secrets import masked
from voice_agent.text.spoken import count

AGENT_TITLES = {"claude_code": "Claude", "codex": "Codex"}
THE_AGENT = "The agent"
WORD_FOR_WORD = 40  # words; a longer draft is confirmed by its opening and its close
MODE_NAMES = {"dont_ask": "don't ask"}


def sentence(text: str) -> str:
    text = text.strip()
    return text if not text or text[-1] in ".?!…" else f"{text.rstrip(',;:')}."


def joined(*parts: str) -> str:
    return " ".join(filter(None, parts))


def about(title: str, predicate: str) -> str:
    return sentence(f"{title} {predicate}")


def outline(text: str) -> str:
    words = masked(text).split()  # before the cut, which could part a secret from its name
    if len(words) <= WORD_FOR_WORD:
        return sentence(" ".join(words))
    opening, close = sentence(" ".join(words[:20])), sentence(" ".join(words[-10:]))
    return f"{count(len(words), 'word')}, starting: {opening} And ending: {close}"


def mode_name(mode: str) -> str:
    return MODE_NAMES.get(mode, mode.replace("_", " "))


def mid_sentence(title: str) -> str:
    """A title in the middle of a sentence."""
    return title.lower() if title == THE_AGENT else title
