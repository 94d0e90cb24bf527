"""Scrolling text of any length. Only the rows in sight are drawn, so nothing has to be left out to stay quick."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from rich.cells import cell_len, chop_cells
from textual.content import Content
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual
from textual.widget import Widget

from voice_agent.text.spoken import count


def row_starts(text: str, width: int) -> Iterator[int]:
    """Where each row begins, breaking after a space where there is one."""
    for row in re.finditer(rf".{{0,{width}}}(?:\n|\Z)|.{{0,{width - 1}}} |.{{{width}}}", text):
        start, words = row.start(), row[0].removesuffix("\n")
        if start == len(text):
            return
        for piece in chop_cells(words, width) if cell_len(words) > width else [words]:
            yield start
            start += len(piece)


def scroll_pages(widget: Widget, pages: int) -> None:
    widget.scroll_relative(y=pages * max(1, widget.size.height - 1), animate=False)


class Pager(ScrollView, can_focus=False):
    def __init__(self, shows_rest: bool = False) -> None:
        """With `shows_rest`, the last row in sight counts the rows below it."""
        super().__init__()
        self._shows_rest = shows_rest
        self._text, self._reveal, self._width = Content(), 0, 0
        self._starts: list[int] = []

    def show(self, text: Content, reveal: int = 0) -> None:
        """`reveal` is the character to scroll to."""
        self._text, self._reveal, self._width, self._starts = text, reveal, 0, []
        self.refresh(layout=True)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        if (width := max(2, width - self.styles.scrollbar_size_vertical)) != self._width:
            self._width, self._starts = width, list(row_starts(self._text.plain, width))
            self.virtual_size = Size(width, len(self._starts))
            self.call_after_refresh(self._scroll_to_reveal)
        return len(self._starts)

    def render_line(self, y: int) -> Strip:
        number, height = self.scroll_offset.y + y, self.size.height
        below = len(self._starts) - number
        if self._shows_rest and y == height - 1 > 0 and below > 1:
            row = Content.styled(f"▼ {count(below, 'more line')} · PgDn", "$text-warning bold")
        elif below > 0:
            row = self._text[self._starts[number] : self._starts[number + 1] if below > 1 else None].rstrip()
        else:
            row = Content()
        return Visual.to_strips(self, row or Content(" "), self.size.width, 1, self.visual_style, pad=True)[0]

    def _scroll_to_reveal(self) -> None:
        self.scroll_to(y=max(0, bisect_right(self._starts, self._reveal) - self.size.height), animate=False)
