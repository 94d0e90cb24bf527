"""Turning "what did we decide about caching yesterday?" into words to look for and a span of time."""

import calendar
import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from voice_agent.text.tokens import Split, word_keys, word_set

WEEKDAYS = [day.lower() for day in calendar.day_name]
# Days back to the start and to the end of each span.
SPANS = {
    "day before yesterday": (2, 1),
    "yesterday": (1, 0),
    "last night": (1, -1),
    **dict.fromkeys(["today", "this morning", "this afternoon", "this evening"], (0, -1)),
    "this week": (7, -1),
    "last week": (14, -1),
}
NOT_THE_SUBJECT = word_set(
    """a about again agent ago an and answer any anything ask asked at back before claude codex command conclude day
    decide decided did discuss discussed do does earlier find for from go had happened have history how i in is it last
    look me mention my of on or our recall regarding remember remind result said say search settle so talk talked tell
    that the there thing time to told up us was we were what when where which why with work you"""
)


@dataclass(frozen=True)
class Query:
    words: tuple[str, ...]
    since: float = 0
    until: float = float("inf")


def parse_query(question: str, now: datetime) -> Query:
    text = question.lower()
    days_back = {day: (now.weekday() - number) % 7 or 7 for number, day in enumerate(WEEKDAYS)}
    spans = SPANS | {day: (back, back - 1) for day, back in days_back.items()}
    when = next((phrase for phrase in spans if re.search(rf"\b{phrase}\b", text)), "")
    said = (key.partition("'")[0] for key in word_keys(text.replace(when, "", 1), Split.BARE))
    words = tuple(word for word in said if len(word) > 1 and word not in NOT_THE_SUBJECT)
    if not when:
        return Query(words)
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    since, until = ((midnight - timedelta(days=back)).timestamp() for back in spans[when])
    return Query(words, since, until)
