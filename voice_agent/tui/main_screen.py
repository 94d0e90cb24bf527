"""The one screen: it lays out the panels, and turns keys into the same events that speech gives."""

import math
import time
from collections.abc import Iterator
from functools import partial
from typing import ClassVar

from textual import work
from textual.app import ComposeResult, SystemCommand
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import Screen
from textual.widgets import Footer

from voice_agent.domain.events import NO_QUESTION, DraftEdited, KeyPressed, Typed
from voice_agent.domain.intents import Intent, Route
from voice_agent.domain.ports import Listening
from voice_agent.domain.view import View
from voice_agent.tui.dialogs import DraftEditor, Help, SureDialog
from voice_agent.tui.input_box import InputBox
from voice_agent.tui.pager import Pager, scroll_pages
from voice_agent.tui.panels import AgentsPanel, DraftPanel, Panel, QuestionPanel, StatusBar
from voice_agent.tui.transcript import TranscriptPanel

NOTHING_SEEN = NO_QUESTION, 0.0
STILL_LOADING = "The models are still loading. Press Enter again in a moment."
KEYS = (
    ("ctrl+s", "send", "send", "Send the draft, after one confirmation"),
    ("ctrl+y", "allow", "", "Allow the request, or confirm the question"),
    ("ctrl+n", "press('no')", "", "Deny the request, or cancel the question"),
    ("ctrl+z", "undo", "undo", "Undo the last change to the draft, or your typing"),
    ("ctrl+o", "edit", "edit", "Edit the draft"),
    ("ctrl+t", "mute", "mute", "Mute or unmute"),
    ("escape", "press('stop')", "stop", "Stop our speech and interrupt the agent"),
    ("pageup", "page(-1)", "", "Scroll the open question, or the conversation, up"),
    ("pagedown", "page(1)", "", "Scroll it down"),
    ("f1", "help", "help", "Help: keys, and what to say"),
)
WITHOUT_KEYS = {
    "Read the draft back": "read it back",
    "Start over": "start over",
    "Bring back what was cleared": "bring it back",
    "Review the last turn's changes": "what changed?",
    "Undo the last turn's changes": "undo that turn",
    "Calibrate my voice": "command calibrate my voice",
}


class MainScreen(Screen[None]):
    AUTO_FOCUS = "InputBox"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(key, act, label, show=bool(label), priority=True) for key, act, label, _ in KEYS
    ]

    def __init__(self, listener: Listening) -> None:
        super().__init__()
        self.HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-wide")]
        self.VERTICAL_BREAKPOINTS = [(0, "-short"), (36, "-tall")]
        self._box = InputBox()
        self._editor: DraftEditor | None = None
        self._listener = listener
        self._view = View(loading=True)
        self._asked_at = 0.0
        self._seen_when_typing_began = NOTHING_SEEN

    def compose(self) -> ComposeResult:
        yield StatusBar(self._listener.level)
        with Horizontal(id="body"):
            with Vertical(id="talk"):
                yield AgentsPanel(id="agents-strip")
                yield TranscriptPanel()
                yield DraftPanel()
                yield QuestionPanel()
            yield AgentsPanel(id="agents-column", detailed=True)
        yield self._box
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self._follow()

    def palette(self) -> Iterator[SystemCommand]:
        for key, action, _, title in KEYS:
            if not action.startswith("page") and (self._view.question or action not in ("allow", "press('no')")):
                yield SystemCommand(title, key, partial(self.app.run_action, action, self))
        for title, words in WITHOUT_KEYS.items():
            yield SystemCommand(title, f'Or say "{words}"', partial(self._listener.post, Typed(words)))

    def unsaved_typing(self) -> str:
        return "\n".join([self._editor.unsaved if self._editor else "", self._box.text]).strip()

    def action_press(self, route: str) -> None:
        self._press(Route(route), self._seen())

    def action_submit(self) -> None:
        """A line that the conversation would not take stays in the box."""
        text = self._box.text
        if not text.strip():
            return
        typed = Typed(text, *self._seen_when_typing_began)
        if refusal := STILL_LOADING if self._view.loading else self._listener.refusal(typed):
            self.notify(refusal, severity="warning", markup=False)
        else:
            self._listener.post(typed)
            self._box.load_text("")
            self.query_one(TranscriptPanel).scroll_end(animate=False)

    def action_send(self) -> None:
        seen = NOTHING_SEEN if self._box.text else self._seen()  # new words must be confirmed with the rest
        self.action_submit()
        if not self._box.text.strip():
            self._press(Route.SEND, seen)

    def action_undo(self) -> None:
        if self._box.text:
            self._box.undo()
        else:
            self.action_press(Route.SCRATCH)

    def action_page(self, pages: int) -> None:
        detail = self.query_one("QuestionPanel Pager", Pager)
        scroll_pages(detail if self._view.question and detail.max_scroll_y else self.query_one(TranscriptPanel), pages)

    def action_allow(self) -> None:
        question = self._view.question
        if question is None or self._listener.refusal(KeyPressed(Intent(Route.YES), *self._seen())):
            return
        if question.needs_sure:
            self.app.push_screen(SureDialog(question), partial(self._after_sure_dialog, self._seen()))
        else:
            self.action_press(Route.YES)

    def action_mute(self) -> None:
        self.action_press(Route.UNMUTE if self._view.activity == "muted" else Route.MUTE)

    def action_edit(self) -> None:
        draft = self._view.draft

        def edited(text: str | None) -> None:
            self._editor = None
            if text is not None and text != draft.text:
                self._listener.post(DraftEdited(draft.agent, draft.text, text))

        self._editor = DraftEditor(draft.text)
        self.app.push_screen(self._editor, edited)

    def action_help(self) -> None:
        self.app.push_screen(Help([(key, title) for key, _, _, title in KEYS]))

    def on_input_box_typing_began(self) -> None:
        self._seen_when_typing_began = self._seen()

    def on_screen_resume(self) -> None:
        self._asked_at = min(self._asked_at, time.monotonic())

    @work
    async def _follow(self) -> None:
        async for view in self._listener.views():
            before, self._view = self._view, view
            if (view.question and view.question.id) != (before.question and before.question.id):
                self._question_changed()
            for panel in self.query(Panel):
                panel.show(view)
            self._box.show(view)
            await self.query_one(TranscriptPanel).show(view)
        self.app.exit()

    def _question_changed(self) -> None:
        self._asked_at = time.monotonic() if self.is_active else math.inf  # nobody saw it behind a dialog
        if isinstance(self.app.screen, SureDialog):
            self.app.screen.dismiss(False)

    def _seen(self) -> tuple[int, float]:
        """The question on the screen, and for how long it has been there."""
        return (self._view.question.id, time.monotonic() - self._asked_at) if self._view.question else NOTHING_SEEN

    def _after_sure_dialog(self, seen: tuple[int, float], sure: bool | None) -> None:
        if sure:
            self._press(Route.YES_SURE, seen)

    def _press(self, route: Route, seen: tuple[int, float]) -> None:
        self._listener.post(KeyPressed(Intent(route), *seen))
