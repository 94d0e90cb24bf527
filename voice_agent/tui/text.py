"""Untrusted words as Textual content: never parsed as markup."""

import re

from rapidfuzz.distance import Postfix, Prefix
from textual.content import Content, Span

from voice_agent.domain.intents import Asking
from voice_agent.domain.view import QuestionView
from voice_agent.text.printable import printable

LONGEST_SHOWN = 6_000
DIFF_STYLES = {"+": "$text-success", "-": "$text-error", "@": "$foreground-muted"}
PLAN_STYLES = {"#": "bold"}


def plain(text: str, style: str = "") -> Content:
    return Content.styled(printable(text).expandtabs(4), style) if style else Content(printable(text).expandtabs(4))


def shortened(text: str, limit: int = LONGEST_SHOWN) -> str:
    return text if len(text) <= limit else f"{text[:limit]}… [{len(text) - limit:,} more characters]"


def one_line(text: str) -> str:
    return " ".join(text[:LONGEST_SHOWN].split())


def with_change_marked(before: str, text: str) -> Content:
    """A draft, with the whole words that differ from `before` picked out."""
    start = text.rfind(" ", 0, Prefix.similarity(f"{before} ", text)) + 1
    same_end = Postfix.similarity(f" {before[start:]}", text[start:])
    end = text.find(" ", len(text) - same_end) if " " in text[len(text) - same_end :] else len(text)
    return Content.assemble(plain(text[:start]), plain(text[start:end], "$text-accent bold"), plain(text[end:]))


def question_detail(question: QuestionView) -> Content:
    """All of what is asked about. Markdown stays as written, because rendering it would hide links and comments."""
    text = plain(question.detail).plain
    styles = PLAN_STYLES if question.kind is Asking.PLAN else DIFF_STYLES if "\n@@" in text else {}
    rows = re.finditer(".+", text)
    return Content(text, [Span(*row.span(), styles[row[0][0]]) for row in rows if row[0][0] in styles])
