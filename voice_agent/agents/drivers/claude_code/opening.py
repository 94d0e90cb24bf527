"""The questions that Claude Code asks as it starts. Escape says no to each."""

import contextlib
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from voice_agent.agents.conversations import claude_home
from voice_agent.agents.drivers.claude_code import screen
from voice_agent.agents.drivers.claude_code.keyboard import Keyboard
from voice_agent.agents.drivers.startup import StartupQuestion
from voice_agent.domain.agents import Allow, Permission, Request, Trust
from voice_agent.text.spoken import listing

ALL_TICKED = "Enable selected"
TICKED_ROW = re.compile(r"^ *(?:❯ )?(?:\[✔\]|\d+\.) (.+?) *$", re.MULTILINE)


@dataclass(frozen=True)
class KnownScreen:
    pattern: str
    effect: str  # with the pattern's groups
    yes: str


KNOWN_SCREENS = (
    KnownScreen(
        r"ANTHROPIC_API_KEY: .*\s+Do you want to use this API key\?",
        "use the API key in your environment, which bills all its work to that key and not to a subscription",
        "Yes",
    ),
    KnownScreen(
        r"New MCP server found in this project: (.+)",
        r"run this project's MCP server, \1",
        "Use this MCP server",
    ),
    KnownScreen(r"(\d+) new MCP servers found in this project", r"run this project's \1 MCP servers", ALL_TICKED),
    KnownScreen(
        r"Allow external CLAUDE\.md file imports\?[\s\S]*?(?=Important:)",
        "read instructions from files outside this project",
        "Yes, allow external imports",
    ),
)


def question(keyboard: Keyboard, folder: Path, shown: str) -> StartupQuestion | None:
    def read(now: str) -> tuple[Request, str] | None:
        return (Trust("", folder), screen.TRUST_YES) if screen.asks_for_trust(now) else _permission(now)

    if not (asked := read(shown)):
        return None
    request, yes = asked
    return request, lambda answer: keyboard.answer_menu(
        lambda now: read(now) == asked, yes if isinstance(answer, Allow) else None
    )


def _permission(shown: str) -> tuple[Permission, str] | None:
    """The request, and the label that says yes. Claude Code remembers the answer, so a yes needs "I'm sure"."""
    for each in KNOWN_SCREENS:
        if (found := re.search(each.pattern, shown)) and screen.input_box(shown) is None:
            effect = found.expand(each.effect).strip()
            if each.yes == ALL_TICKED:
                if not (names := TICKED_ROW.findall(shown)):
                    return None  # not yet drawn, or the person has unticked them all
                effect += f": {listing(names)}"
            return Permission("", effect, found[0].strip(), destructive=True), each.yes
    return None


def auto_mode_offer_is_due() -> bool:
    """It is made once, to a person who has a default mode of their own."""
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        state = json.loads((Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json").read_bytes())
        mode = json.loads((claude_home() / "settings.json").read_bytes())["permissions"]["defaultMode"]
        return mode != "auto" and not state.get("hasSeenAutoDefaultNudge")
    return False
