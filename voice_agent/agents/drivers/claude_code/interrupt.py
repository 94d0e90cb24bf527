"""Getting Escape through to the turn, whatever is on Claude Code's screen.

Escape closes one thing at a time: a menu, a search, the transcript view, suggestions, vim's insert mode. It keeps the
person's text, which Ctrl+C does not. But two in quick succession while idle clear that text or open the rewind menu,
so on the bare input box we wait for the effect before pressing again.
"""

import asyncio
import contextlib
import json
import time
from collections.abc import Callable

from voice_agent.agents.conversations import claude_home
from voice_agent.agents.drivers.claude_code import screen
from voice_agent.agents.drivers.pane import Pane

POLL_S = 0.01
# How long each successive Escape on the bare box gets. A second is needed when the first only sent a queued prompt.
BARE_WAITS_S = (0.4, 1.0, 2.0, 4.0)
COVERED_WAIT_S = 0.3
NO_REDRAW_S = 3  # with no redraw for this long, an editor has the keyboard, and more keys would pile up
MOST_PRESSES = 12

# Given the screen, and whether an Escape has reached the bare box.
Done = Callable[[str, bool], bool]


async def escape_until(pane: Pane, done: Done) -> bool:
    """Returns whether `done` came true. Vim is put back in insert mode if we took it out."""
    bare_presses, left_insert_mode = 0, False
    shown = await pane.text(styled=True)
    for _ in range(MOST_PRESSES):
        if done(shown, bare_presses > 0) or bare_presses == len(BARE_WAITS_S):
            break
        cover = screen.cover(shown)
        left_insert_mode |= screen.is_inserting(shown)
        before, deadline = shown, time.monotonic() + (COVERED_WAIT_S if cover else BARE_WAITS_S[bare_presses])
        await pane.press("Escape" if cover else _cancel_key())
        bare_presses += not cover
        while time.monotonic() < deadline:
            await asyncio.sleep(POLL_S)
            shown = await pane.text(styled=True)
            if screen.cover(shown) != cover or (not cover and done(shown, True)):
                break
        if cover and shown == before and not done(shown, bare_presses > 0):
            shown = await pane.text_when(before.__ne__, styled=True, wait_s=NO_REDRAW_S) or ""
            if not shown:
                return False
    succeeded = done(shown, bare_presses > 0)
    if left_insert_mode and not screen.cover(await pane.text(styled=True)):
        await pane.press("a")
        await pane.text_when(screen.is_inserting, styled=True)
    return succeeded


def _cancel_key() -> str:
    """Ctrl+C, which cannot be rebound, if the person has given Escape another meaning."""
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        for block in json.loads((claude_home() / "keybindings.json").read_bytes())["bindings"]:
            actions = [action for key, action in block["bindings"].items() if key.lower() in ("escape", "esc")]
            if block["context"] == "Chat" and actions and actions != ["chat:cancel"]:
                return "C-c"
    return "Escape"
