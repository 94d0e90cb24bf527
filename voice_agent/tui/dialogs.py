"""The three screens that open over the main one."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static, TextArea

from voice_agent.domain.view import QuestionView
from voice_agent.tui.text import command_or_diff, plain

SAYINGS = (
    ("send it", 'Then "yes". "Send it now" interrupts first'),
    ("scratch that", 'Also "start over", "bring it back", "new topic"'),
    ("read it back", 'Also "where were we?", "say that again"'),
    ("yes, I'm sure", "What a destructive request needs"),
    ("stop", 'Then "carry on"'),
    ("what changed?", 'Also "undo that turn", "what\'s everyone doing?"'),
    ("command", "Marks what follows as a command, or lists them"),
)


def _framed(widget: VerticalScroll | TextArea, title: str, keys: str) -> VerticalScroll | TextArea:
    widget.border_title, widget.border_subtitle = title, keys
    return widget.add_class("dialog")


class Help(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,f1,q", "dismiss")]

    def __init__(self, keys: Sequence[tuple[str, str]]) -> None:
        super().__init__()
        self._keys = [*keys, ("ctrl+p", "Every command, and themes"), ("ctrl+q", "Quit; the agent keeps running")]

    def compose(self) -> ComposeResult:
        with _framed(VerticalScroll(), "Say, or press", "esc close"):
            for table in (SAYINGS, self._keys):
                rows = (plain(f"{name:15}", "$text-accent bold") + plain(meaning) for name, meaning in table)
                yield Static(Content("\n").join(rows))


class DraftEditor(ModalScreen[str | None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "save", priority=True), Binding("escape", "dismiss")]

    def __init__(self, draft: str) -> None:
        super().__init__()
        self._editor = TextArea(draft)

    def compose(self) -> ComposeResult:
        yield _framed(self._editor, "Edit the draft", "^s save · esc cancel")

    def on_mount(self) -> None:
        self._editor.move_cursor(self._editor.document.end)

    def action_save(self) -> None:
        self.dismiss(self._editor.text)


class MakeSure(ModalScreen[bool]):
    """The keyboard's "I'm sure". It takes another key, so that one held down can't get through."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("s", "dismiss(True)"), Binding("escape,n", "dismiss(False)")]

    def __init__(self, question: QuestionView) -> None:
        super().__init__()
        self._question = question

    def compose(self) -> ComposeResult:
        with _framed(VerticalScroll(classes="-dangerous"), "Are you sure?", "s I'm sure · esc back"):
            yield Static(plain(self._question.text, "bold"))
            yield Static(command_or_diff(self._question.detail))
