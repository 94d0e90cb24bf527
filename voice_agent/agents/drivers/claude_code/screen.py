"""Reading Claude Code's screen, as tmux captures it with styles."""

import re
from collections.abc import Callable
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
TRUST_YES = "Yes, I trust this"  # folder, or repository
SUGGESTED_ROW = re.compile(r" +(?:❯ )?(?:/\S+  |\+ \S)")
# In the footer: a vim mode, the list of shortcuts, or a subagent that has the focus.
OVER_THE_BOX = re.compile(r"-- [A-Z ]+ --|/ for commands|◯ main|❯ [●◯]")
RUNNING_HOOKS = re.compile(r"… \d+/\d+ · ")  # beside the spinner, after their name or their own status message
RESTART_TIME = re.compile(r"Continuing automatically (.+?) · ")
# Screen-reader mode draws no rules. The footer comes before the box, and a menu takes a key and then Enter.
READER_MARK = "$\xa0"
READER_FOOTER_ROWS = 5
READER_ANNOUNCEMENT = re.compile(r"\n\[(?:\d+ suggestions?|[a-z' ]+ on)\]$")
READER_MENU = re.compile(r"^(?:Enter y/n|Select with numbers)", re.MULTILINE)


@dataclass(frozen=True)
class PromptBox:
    text: str
    shell_mode: bool
    footer: str
    has_suggestions: bool = False

    @property
    def mode(self) -> str:
        return next((mode for footer, mode in FOOTERS.items() if footer in self.footer), "")


def plain(screen: str) -> str:
    return STYLE.sub("", screen)


def input_box(screen: str) -> PromptBox | None:
    """The rows between the last two rules, if they begin with the prompt mark."""
    rows = plain(screen).splitlines()
    rules = [number for number, row in enumerate(rows) if RULE.match(row)]
    if len(rules) < 2:
        return _reader_box(rows)
    top, bottom = rules[-2:]
    if not rows[top + 1].startswith(("❯", "!", "  ")):
        return _reader_box(rows)
    footer = "\n".join(rows[bottom + 1 :])
    if rows[top + 1].startswith("  ") and not any(each in footer for each in FOOTERS):
        return None  # only a long text scrolls the mark out of the box
    suggested = SUGGESTION.search(screen.splitlines()[top + 1])
    text = "" if suggested else "\n".join(row[2:].rstrip() for row in rows[top + 1 : bottom])
    beside = rows[max(top - 1, 0) : top] + rows[bottom + 1 : bottom + 2]
    return PromptBox(text, rows[top + 1].startswith("!"), footer, any(map(SUGGESTED_ROW.match, beside)))


def _reader_box(rows: list[str]) -> PromptBox | None:
    shown = "\n".join(rows).rstrip()
    announced = READER_ANNOUNCEMENT.search(shown)
    rows = shown.removesuffix(announced[0] if announced else "").splitlines()
    marks = [number for number, row in enumerate(rows) if row.startswith(READER_MARK) or rows[number:] == ["$"]]
    if not marks or READER_MENU.search(shown):
        return None
    footer = "\n".join(rows[: marks[-1]][-READER_FOOTER_ROWS:])
    text = "\n".join(row.rstrip() for row in rows[marks[-1] :])[len(READER_MARK) :].strip()
    return PromptBox(text, False, footer, bool(announced and "suggestion" in announced[0]))


def cover(screen: str) -> str:
    """Empty if Escape would reach the turn. Otherwise a text that changes once Escape has closed what is in the way."""
    if box := input_box(screen):
        return " ".join(OVER_THE_BOX.findall(box.footer) + ["suggestions"] * box.has_suggestions)
    return plain(screen).strip().rpartition("\n")[2] or "blank"


def is_inserting(screen: str) -> bool:
    return (box := input_box(screen)) is not None and "-- INSERT --" in box.footer


def takes_prompts(screen: str) -> bool:
    """False if the box is hidden, or what is typed would go to a subagent."""
    return input_box(screen) is not None and not re.search("[●◯]|VISUAL", cover(screen))


def in_place_of_box(text: str) -> Callable[[str], bool]:
    """A test for a screen that shows `text` and no input box. With a box, the text is only part of the conversation."""
    return lambda screen: text in plain(screen) and input_box(screen) is None


is_suspended = in_place_of_box("Claude Code is suspended")
asks_for_trust = in_place_of_box(TRUST_YES)
offers_auto_mode = in_place_of_box("Make auto mode your default permission mode?")
offers_limit_options = in_place_of_box("Stop and wait for limit to reset")


def works_without_transcript(screen: str) -> bool:
    """Whether the transcript is turned off, and no hook is holding up the prompt."""
    box = input_box(screen)
    return box is not None and "Transcript saving is off" in box.footer and not RUNNING_HOOKS.search(screen)


def restart_time(screen: str) -> str:
    """When Claude will continue by itself after a usage limit, such as "at 4:15pm"."""
    found = (box := input_box(screen)) and RESTART_TIME.search(box.footer)
    return found[1] if found else ""


def completed_command(screen: str, typed: str) -> str:
    """The other command that Enter would run in place of this one, if there is one."""
    for name, aliases in HIGHLIGHTED_COMMAND.findall(plain(screen))[-1:]:
        if typed.lower().lstrip("/") not in (name.lower(), *aliases.split(", ")):
            return f"/{name}"
    return ""


def keys_to_pick(screen: str, label: str) -> list[str]:
    """In a menu, the next keys towards the option that starts with `label`. They end in Enter once it is reached."""
    if several := re.search(rf"\[1-(\d+)\] \(comma-.* Enter to {re.escape(label)}", plain(screen)):
        # A screen reader's tick list, which takes one character at a time.
        return [*",".join(str(number + 1) for number in range(int(several[1]))), "Enter"]
    rows = plain(screen).splitlines()
    option = re.compile(rf" *(?:❯ +)?(?:(\w)\. )?{re.escape(label)}")
    for number, found in [(number, found) for number, row in enumerate(rows) if (found := option.match(row))][-1:]:
        if found[1] and READER_MENU.search(plain(screen)):
            return [found[1], "Enter"]
        for selected in [at for at, row in enumerate(rows) if row.lstrip().startswith("❯")][-1:]:
            return ["Enter" if selected == number else "Down" if selected < number else "Up"]
    return []


def permission_dialog(screen: str) -> str:
    """Its text, if one is on the screen with the focus on its "Yes"."""
    if READER_MENU.search(plain(screen)):
        dialog, yes = plain(screen).rpartition("Permission Required:")[2], r"^1\. Yes\s*$"
    else:
        dialog, yes = RULE.split(plain(screen))[-1], r"❯ 1\. Yes\s*$"
    return dialog if re.search(yes, dialog, re.MULTILINE) else ""


def retry_reason(screen: str) -> str | None:
    """Why an API call keeps failing. The first attempts don't say, and one blip is not worth a word."""
    for reason, wait, attempt in RETRYING.findall(plain(screen))[-1:]:
        if reason != "API error" or int(attempt) > 2 or not re.fullmatch("[0-4]s", wait):
            return str(reason)
    return None
