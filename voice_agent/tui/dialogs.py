"""The three screens that open over the main one."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Static, TextArea

from voice_agent.domain.view import QuestionView
from voice_agent.tui.pager import Pager, scroll_pages
from voice_agent.tui.text import plain, question_detail

SPOKEN_COMMANDS = (
    ("send it", 'Then "yes". "Send it now" interrupts first'),
    ("scratch that", 'Also "start over", "bring it back", "new topic"'),
    ("read it back", 'Also "where were we?", "say that again"'),
    ("yes, I'm sure", "What a destructive request needs"),
    ("stop", 'Then "carry on"'),
    ("what changed?", 'Also "undo that turn", "what\'s everyone doing?"'),
    ("command", "Marks what follows as a command, or lists them"),
)


def _framed(widget: Widget, title: str, keys: str) -> Widget:
    widget.border_title, widget.border_subtitle = title, keys
    return widget.add_class("dialog")


class Help(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,f1,q", "dismiss")]

    def __init__(self, keys: Sequence[tuple[str, str]]) -> None:
        super().__init__()
        self._keys = [*keys, ("ctrl+p", "Every command, and themes"), ("ctrl+q", "Quit; the agent keeps running")]

    def compose(self) -> ComposeResult:
        with _framed(VerticalScroll(), "Say, or press", "esc close"):
            for table in (SPOKEN_COMMANDS, self._keys):
                rows = (plain(f"{name:15}", "$text-accent bold") + plain(meaning) for name, meaning in table)
                yield Static(Content("\n").join(rows))


class DraftEditor(ModalScreen[str | None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "save", priority=True), Binding("escape", "leave")]

    def __init__(self, draft: str) -> None:
        super().__init__()
        self._draft, self._editor = draft, TextArea(draft)

    @property
    def unsaved(self) -> str:
        return "" if self._editor.text == self._draft else self._editor.text

    def compose(self) -> ComposeResult:
        yield _framed(self._editor, "Edit the draft", "^s save · esc cancel")

    def on_mount(self) -> None:
        self._editor.move_cursor(self._editor.document.end)

    def action_save(self) -> None:
        self.dismiss(self._editor.text)

    def action_leave(self) -> None:
        if self.unsaved and not self._editor.has_class("-dangerous"):
            self._editor.add_class("-dangerous").border_subtitle = "^s save · esc again to discard your changes"
        else:
            self.dismiss()


class SureDialog(ModalScreen[bool]):
    """The keyboard's "I'm sure". It needs a different key, so that holding down ctrl+y can't confirm."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("s,S", "dismiss(True)"),
        Binding("escape,n,ctrl+n", "dismiss(False)"),
        Binding("pageup", "page(-1)"),
        Binding("pagedown", "page(1)"),
    ]

    def __init__(self, question: QuestionView) -> None:
        super().__init__()
        self._question = question

    def compose(self) -> ComposeResult:
        with _framed(Vertical(classes="-dangerous"), "Are you sure?", "s I'm sure · esc back"):
            yield Static(plain(self._question.text), id="asked")
            yield Pager(shows_rest=True)

    def on_mount(self) -> None:
        self.query_one(Pager).show(question_detail(self._question))

    def action_page(self, pages: int) -> None:
        scroll_pages(self.query_one(Pager), pages)
