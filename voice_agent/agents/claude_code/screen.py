"""Reading Claude Code's screen, as tmux captures it with styles."""

import re
from dataclasses import dataclass

STYLE = re.compile(r"\x1b\[[0-9;:]*m|\x1b\].*?(?:\x1b\\|\x07)")
RULE = re.compile(r"(?=─).*─{8}")  # it may carry a label, such as "↑ 3 more"
# A suggestion in the empty box is dim, perhaps with the cursor on its first letter.
SUGGESTION = re.compile(r"❯\s(?:\x1b\[[0-9;]*m)*(?:\x1b\[7m.)?(?:\x1b\[[0-9;]*m)*\x1b\[(?:0;)?2m")
RETRYING = re.compile(r"^\S (.*) · retrying in (.*) · attempt (\d+)/\d+", re.IGNORECASE | re.MULTILINE)
HIGHLIGHTED_COMMAND = re.compile(r"^ +❯ /([\w:.-]+)(?: \(([\w, -]+)\))?  ", re.MULTILINE)  # and its alias
FOOTERS = {
    "manual mode on": "manual",
    "accept edits on": "accept_edits",
    "plan mode on": "plan",
    "auto mode on": "auto",
    "don't ask on": "dont_ask",
    "bypass permissions on": "bypass",
}
TRUST_YES = "Yes, I trust this folder"


@dataclass(frozen=True)
class InputBox:
    text: str
    shell_mode: bool
    footer: str

    @property
    def mode(self) -> str:
        return next((mode for footer, mode in FOOTERS.items() if footer in self.footer), "")


def plain(screen: str) -> str:
    return STYLE.sub("", screen)


def input_box(screen: str) -> InputBox | None:
    """The rows between the last two rules, if they begin with the prompt mark."""
    rows = plain(screen).splitlines()
    rules = [number for number, row in enumerate(rows) if RULE.match(row)]
    if len(rules) < 2:
        return None
    top, bottom = rules[-2:]
    if not rows[top + 1].startswith(("❯", "!", "  ")):
        return None
    footer = "\n".join(rows[bottom + 1 :])
    if rows[top + 1].startswith("  ") and not any(each in footer for each in FOOTERS):
        return None  # only a long text scrolls the mark out of the box
    suggested = SUGGESTION.search(screen.splitlines()[top + 1])
    text = "" if suggested else "\n".join(row[2:].rstrip() for row in rows[top + 1 : bottom])
    return InputBox(text, rows[top + 1].startswith("!"), footer)


def completed_command(screen: str, typed: str) -> str:
    """The other command that Enter would run in place of this one, if there is one."""
    for name, aliases in HIGHLIGHTED_COMMAND.findall(plain(screen))[-1:]:
        if typed.lower().lstrip("/") not in (name.lower(), *aliases.split(", ")):
            return f"/{name}"
    return ""


def asks_for_trust(screen: str) -> bool:
    return TRUST_YES in plain(screen) and input_box(screen) is None


def trust_is_selected(screen: str) -> bool:
    return re.search(rf"❯ (\d\. )?{TRUST_YES}", plain(screen)) is not None


def permission_dialog(screen: str) -> str:
    """Its text, if one is on the screen with the focus on its "Yes"."""
    dialog = RULE.split(plain(screen))[-1]
    return dialog if re.search(r"❯ 1\. Yes\s*$", dialog, re.MULTILINE) else ""


def retry_reason(screen: str) -> str | None:
    """Why an API call keeps failing. The first attempts don't say, and one blip is not worth a word."""
    for reason, wait, attempt in RETRYING.findall(plain(screen))[-1:]:
        if reason != "API error" or int(attempt) > 2 or not re.fullmatch("[0-4]s", wait):
            return str(reason)
    return None
