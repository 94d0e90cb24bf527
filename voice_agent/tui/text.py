"""Untrusted words as Textual content: never parsed as markup, and never longer than is worth drawing."""

from rapidfuzz.distance import Postfix, Prefix
from textual.content import Content

from voice_agent.language.plain import printable

LONGEST_SHOWN = 6_000
DIFF_STYLES = {"+": "$text-success", "-": "$text-error", "@": "$text-muted"}


def plain(text: str, style: str = "") -> Content:
    return Content.styled(printable(text).expandtabs(4), style) if style else Content(printable(text).expandtabs(4))


def shortened(text: str, limit: int = LONGEST_SHOWN) -> str:
    return text if len(text) <= limit else f"{text[:limit]}… [{len(text) - limit:,} more characters]"


def one_line(text: str) -> str:
    return " ".join(text[:LONGEST_SHOWN].split())


def with_change_marked(before: str, text: str) -> Content:
    """The end of a draft, with the whole words that differ from `before` picked out."""
    start = text.rfind(" ", 0, Prefix.similarity(f"{before} ", text)) + 1
    same_end = Postfix.similarity(f" {before[start:]}", text[start:])
    end = text.find(" ", len(text) - same_end) if " " in text[len(text) - same_end :] else len(text)
    cut = max(0, len(text) - LONGEST_SHOWN)
    return Content.assemble(
        plain("… " if cut else "", "$text-muted"),
        plain(text[cut:start]),
        plain(text[max(cut, start) : end], "$text-accent bold"),
        plain(text[max(cut, end) :]),
    )


def command_or_diff(detail: str) -> Content:
    rows = shortened(detail, 10 * LONGEST_SHOWN).splitlines()
    is_diff = any(row.startswith("@@") for row in rows)
    return Content("\n").join(plain(row, DIFF_STYLES.get(row[:1], "") if is_diff else "") for row in rows)
