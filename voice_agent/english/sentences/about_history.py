"""What we say of past prompts, answers and results. Each sentence opens with a `day_name`."""

from datetime import datetime

NOTHING_FOUND = "I found nothing about that."
YOU_ASKED = "{day} you asked: {question} I said: {answer}"
YOU_TOLD = "{day} you told {agent}: {what}"
AGENT_SAID = "{day} {agent} said: {what}"


def day_name(moment: datetime, now: datetime) -> str:
    days = (now.date() - moment.date()).days
    if days < 2:
        return "Yesterday" if days else "Today"
    return f"On {moment:%A}" if days < 7 else f"On {moment:%B} {moment.day}"
