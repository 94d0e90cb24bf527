"""Where the person types. A text area, because a one-line input would drop all but the first line of a paste."""

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.message import Message
from textual.widgets import TextArea

from voice_agent.domain.view import View


class InputBox(TextArea):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "screen.submit", show=False, priority=True),
        Binding("shift+enter,ctrl+j", "new_line", show=False, priority=True),
    ]

    class TypingBegan(Message):
        """The first character went into the empty box."""

    def __init__(self) -> None:
        super().__init__(highlight_cursor_line=False)
        self.cursor_blink = False  # a blinking cursor would redraw an idle window all day
        self._was_empty = True

    def show(self, view: View) -> None:
        if view.loading:
            self.placeholder = "Loading the models…"
        elif view.activity == "muted":
            self.placeholder = 'Muted. Type "unmute", or press ^t.'
        else:
            self.placeholder = "Type as you would speak"

    def action_new_line(self) -> None:
        self.insert("\n")

    def on_text_area_changed(self) -> None:
        if self._was_empty and self.text:
            self.post_message(self.TypingBegan())
        self._was_empty = not self.text
