"""Typing into Claude Code. Every key is pressed only after the screen has shown where it will land."""

import asyncio
import re
import unicodedata
from collections.abc import Callable, Iterator

from voice_agent.agents.drivers.claude_code import screen
from voice_agent.agents.drivers.claude_code.interrupt import escape_until
from voice_agent.agents.drivers.claude_code.screen import PromptBox, input_box
from voice_agent.agents.drivers.pane import SCREEN_WAIT_S, Pane
from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_drivers

# A larger paste reaches the model wrapped in a tag which says that it may not be the user's words.
PIECE = re.compile(r"[^\n]{1,350}|\n[^\n]{0,349}")
UNKNOWN_SCREEN = about_drivers.UNEXPECTED_SCREEN.format(name="Claude")
DIALOG_READY_S = 0.5  # until then, a new dialog drops keys


def pieces(text: str) -> Iterator[str]:
    # The closing space ends a trailing backslash or @name, either of which would swallow the Enter.
    return (piece[0] for piece in PIECE.finditer(text + " "))


class Keyboard:
    def __init__(self, pane: Pane) -> None:
        self._pane = pane
        self._stashed = False
        self._scrolled = 0  # in screen-reader mode, a long text pushes the top of the box off the screen

    async def box(self) -> PromptBox | None:
        return input_box(await self._pane.text(styled=True, history=self._scrolled))

    async def uncover(self) -> None:
        """Leave the transcript view, a search or a subagent's view. Never call this while Claude works or asks."""
        if not screen.takes_prompts(await self._pane.text(styled=True)):
            await escape_until(self._pane, lambda shown, _: screen.takes_prompts(shown))

    async def type(self, text: str) -> None:
        """Leave `text`, and nothing else, in the input box. What the person had typed returns after the send."""
        await self.uncover()
        box = await self._box_when(lambda box: True)
        self._stashed = bool(box.text)
        if box.text or box.shell_mode:
            await self._pane.press("C-s" if box.text else "BSpace")
            await self._box_when(lambda box: not box.text and not box.shell_mode)
        self._scrolled = text.count("\n") + len(text) // 40
        ending = _squeezed(text)[-20:]
        try:
            await self._pane.paste(*pieces(text))
            await self._box_when(lambda box: bool(box.text) and ending in _squeezed(box.text), len(text) / 1000)
        except Failure:
            await self.take_back()
            raise

    async def submit(self) -> None:
        """With text in the box, Enter cannot reach a dialog."""
        self._scrolled = 0
        await self._pane.press("Enter")

    async def take_back(self) -> None:
        """Empty the box, and bring back what the person had typed."""
        if (box := await self.box()) and box.text:
            await self.clear()
            if self._stashed:
                await self._pane.press("C-s")
        self._scrolled = 0

    async def clear(self) -> None:
        # Ctrl+U takes a row at a time. Ctrl+C would be quicker, but also interrupts, and a second one exits.
        # Ctrl+K takes the letter under the cursor, which Ctrl+U leaves in vim's normal mode.
        while (box := await self.box()) and box.text:
            await self._pane.press("C-u", "C-k", times=2 * box.text.count("\n") + 2)
            if not await self._changes_from(box):
                return

    async def remove_returned(self, prompt: str) -> None:
        """Claude puts a prompt that was blocked, or stopped before its first word, under what the person has typed."""
        left = _visible(prompt)
        while (box := await self.box()) and box.text:
            row = _visible(box.text.rpartition("\n")[2])
            if not left.endswith(row) or (not row and left == _visible(prompt)):
                return
            left = left.removesuffix(row)
            await self._pane.press("C-u", *["C-k"] * bool(row))
            if not await self._changes_from(box):
                return

    async def cycle_to(self, mode: str) -> bool:
        """Shift+Tab round the modes. False, and back where it began, if `mode` is not among them."""
        box = await self._box_when(lambda box: bool(box.mode))
        seen = set()
        while box.mode != mode and box.mode not in seen:
            seen.add(left := box.mode)
            await self._pane.press("BTab")
            box = await self._box_when(lambda box: box.mode not in ("", left))
        return box.mode == mode

    async def answer_menu(self, is_open: Callable[[str], object], label: str | None) -> bool:
        """Pick the option that starts with `label`, or decline with None. False if the menu has gone."""
        await asyncio.sleep(DIALOG_READY_S)
        while is_open(shown := await self._pane.text()):
            if not (keys := screen.keys_to_pick(shown, label) if label else ["Escape"]):
                raise Failure(UNKNOWN_SCREEN)
            for key in keys:
                await self._pane.press(key)
                if key in ("Enter", "Escape"):
                    return True
                if await self._pane.text_when(shown.__ne__) is None:
                    raise Failure(UNKNOWN_SCREEN)
        return False

    async def answer_permission(self, allowed: bool, still_open: Callable[[], bool]) -> None:
        shown = await self._pane.text_when(screen.permission_dialog)
        await asyncio.sleep(DIALOG_READY_S)
        dialog = screen.permission_dialog(shown or "")
        if not dialog or screen.permission_dialog(await self._pane.text()) != dialog or not still_open():
            raise Failure(UNKNOWN_SCREEN)
        yes = ["1", "Enter"] if screen.READER_MENU.search(dialog) else ["1"]
        await self._pane.press(*(yes if allowed else ["Escape"]))
        if await self._pane.text_when(lambda now: screen.permission_dialog(now) != dialog) is None:
            raise Failure(about_drivers.CLAUDE_ANSWER_NOT_TAKEN)

    async def _changes_from(self, box: PromptBox) -> bool:
        return await self._text_when(lambda shown: input_box(shown) != box) is not None

    async def _text_when(self, condition: Callable[[str], bool], extra_s: float = 0) -> str | None:
        return await self._pane.text_when(
            condition, styled=True, history=self._scrolled, wait_s=SCREEN_WAIT_S + extra_s
        )

    async def _box_when(self, condition: Callable[[PromptBox], bool], extra_s: float = 0) -> PromptBox:
        def holds(shown: str) -> bool:
            return (box := input_box(shown)) is not None and condition(box)

        if box := input_box(await self._text_when(holds, extra_s) or ""):
            return box
        raise Failure(UNKNOWN_SCREEN)


def _visible(text: str) -> str:
    return "".join(unicodedata.normalize("NFC", text).split())


def _squeezed(text: str) -> str:
    """The part of a text that every terminal shows as it is."""
    return re.sub(r"[^!-~]", "", unicodedata.normalize("NFC", text))
