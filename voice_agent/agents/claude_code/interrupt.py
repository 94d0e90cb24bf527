"""Getting Escape through to the turn, whatever is on Claude Code's screen.

Escape closes one thing at a time: a menu, a search, the transcript view, suggestions, vim's insert mode. It keeps the
person's text, which Ctrl+C does not. But two in quick succession while idle clear that text or open the rewind menu,
so on the bare input box we wait for the effect before pressing again.
"""

import asyncio
import time
from collections.abc import Callable

from voice_agent.agents.claude_code import screen
from voice_agent.agents.tmux import Pane

POLL_S = 0.01
# How long each successive Escape on the bare box gets. A second is needed when the first only sent a queued prompt.
BARE_WAITS_S = (0.4, 1.0, 1.5, 2.0)
COVERED_WAIT_S = 0.3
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
        deadline = time.monotonic() + (COVERED_WAIT_S if cover else BARE_WAITS_S[bare_presses])
        # The person may have bound Escape to something else. Ctrl+C cannot be rebound.
        await pane.press("C-c" if not cover and bare_presses == len(BARE_WAITS_S) - 1 else "Escape")
        bare_presses += not cover
        while time.monotonic() < deadline:
            await asyncio.sleep(POLL_S)
            shown = await pane.text(styled=True)
            if done(shown, bare_presses > 0) or screen.cover(shown) != cover:
                break
    succeeded = done(shown, bare_presses > 0)
    if left_insert_mode and not screen.cover(await pane.text(styled=True)):
        await pane.press("a")
        await pane.text_when(screen.is_inserting, styled=True)
    return succeeded
