"""What only Codex's screen offers, and not its app server: its menus and slash commands."""

import asyncio
import re

from voice_agent.agents.drivers.pane import Pane
from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_drivers

UNKNOWN_SCREEN = about_drivers.UNEXPECTED_SCREEN.format(name="Codex")
INPUT_BOX = re.compile(r"^─{8,}\n[›!] ?(.*?)\s*\n─{8,}$", re.MULTILINE | re.DOTALL)
EMPTY_BOX = re.compile(r"›(\x1b\[[0-9;]*m| )*\x1b\[(0;)?2m[^\n]*\n[^\n]*─{8}")  # its suggestion is dim
CURSOR = re.compile(r"^ *› \d\. (.*)", re.MULTILINE)
MENU_ROWS = 8
ENTER_DELAY_S = 0.2


def box_text(screen: str) -> str | None:
    boxes = INPUT_BOX.findall(screen)
    return boxes[-1] if boxes else None


def offers(screen: str, option: str) -> bool:
    """Whether a menu is open that has this option."""
    bottom = "\n".join(screen.rstrip().splitlines()[-MENU_ROWS:])
    return re.search(rf"\d\. {re.escape(option)}", bottom) is not None and box_text(bottom) is None


def offers_plan(screen: str) -> bool:
    return offers(screen, "Yes, implement this plan")


async def pick(pane: Pane, option: str) -> bool:
    """False if no menu has it. Enter is pressed only with the cursor on it."""
    for _ in range(MENU_ROWS):
        if not offers(shown := await pane.text(), option):
            return False
        if (current := _under_cursor(shown)).startswith(option):
            await pane.press("Enter")
            return True
        await pane.press("Down")  # it wraps round
        if not await pane.text_when(lambda now: _under_cursor(now) != current):
            break
    raise Failure(UNKNOWN_SCREEN)


async def answer_plan(pane: Pane, approved: bool) -> bool:
    if not offers_plan(await pane.text()):
        return False
    await pane.press("1" if approved else "Escape")
    return await pane.text_when(lambda shown: not offers_plan(shown)) is not None


async def type_command(pane: Pane, command: str) -> None:
    if box_text(await pane.text()) is None:
        raise Failure(UNKNOWN_SCREEN)
    if not EMPTY_BOX.search(await pane.text(styled=True)):
        raise Failure(about_drivers.CODEX_HALF_TYPED)
    await pane.paste(f"{command} ")  # without the space, Enter would run any command that begins with it
    await asyncio.sleep(ENTER_DELAY_S)
    if not (shown := await pane.text_when(lambda now: _holds(now, command))):
        raise Failure(about_drivers.CODEX_COMMAND_NOT_SHOWN.format(command=command))
    await pane.press("Enter")

    def refusals(screen: str) -> int:
        return screen.count(f"Unrecognized command '{command.split()[0]}'")

    after = await pane.text_when(lambda now: not _holds(now, command) or refusals(now) > refusals(shown))
    if after is None or _holds(after, command):
        await pane.press("C-e", "C-u")  # an unknown command stays in the box
        await pane.text_when(lambda now: not _holds(now, command))
        raise Failure(about_drivers.CODEX_NO_COMMAND.format(command=command))


def _holds(screen: str, command: str) -> bool:
    return (box_text(screen) or "").split() == command.split()


def _under_cursor(screen: str) -> str:
    return str(["", *CURSOR.findall(screen)][-1])
