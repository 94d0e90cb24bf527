"""What we say about the project, and of past prompts, answers and results."""

from datetime import datetime
from pathlib import Path

NOT_A_REPOSITORY = "This folder is not a git repository."
NOTHING_FOUND = "I found nothing about that."
YOU_ASKED = "{day} you asked: {question} I said: {answer}"
YOU_TOLD = "{day} you told {agent}: {what}"
AGENT_SAID = "{day} {agent} said: {what}"


def in_folder(folder: Path) -> str:
    return f"We're in {folder.name}, inside {folder.parent.name or 'the root folder'}."


def on_branch(branch: str) -> str:
    return f"We're on {branch}." if branch else "We're on no branch: HEAD is detached."


def day_name(moment: datetime, now: datetime) -> str:
    days = (now.date() - moment.date()).days
    if days < 2:
        return "Yesterday" if days else "Today"
    return f"On {moment:%A}" if days < 7 else f"On {moment:%B} {moment.day}"
