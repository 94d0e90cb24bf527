"""The Textual app. It draws each view of the listener, and ends when the listener does."""

import os
from collections.abc import Iterable
from typing import ClassVar

from rich.theme import Theme
from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen

from voice_agent.domain.failure import Failure
from voice_agent.domain.ports import Listening
from voice_agent.text.printable import printable
from voice_agent.tui.main_screen import MainScreen

LIGHT_BACKGROUNDS = ("7", "15")  # the last field of COLORFGBG


class VybespkApp(App[None]):
    TITLE = "Vybespk"
    CSS_PATH = "window.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+q,ctrl+c", "quit", "quit", key_display="^q", priority=True)]

    def __init__(self, listener: Listening) -> None:
        super().__init__()
        self.main = MainScreen(listener)
        self.console.push_theme(Theme({"markdown.code": "bold"}))  # Rich's own is on black, even in a light theme
        if "TEXTUAL_THEME" not in os.environ and os.environ.get("COLORFGBG", "").split(";")[-1] in LIGHT_BACKGROUNDS:
            self.theme = "textual-light"

    def get_default_screen(self) -> MainScreen:
        return self.main

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        if isinstance(screen, MainScreen):
            yield from screen.palette()
        yield from (each for each in super().get_system_commands(screen) if each.title in ("Theme", "Quit"))


async def show_window(listener: Listening) -> None:
    app = VybespkApp(listener)
    try:
        await app.run_async()
    finally:
        if typed := app.main.unsaved_typing():
            print(f"You had typed this, and not entered it:\n{printable(typed)}")
    if app.return_code:
        raise Failure("The window failed, as shown above. Your draft is saved, and the agent is still running.")
