"""Whether a piece of speech carries on the one before. A garbled or very short piece can't be routed on its own."""

from voice_agent.core.ledger import Entry
from voice_agent.core.utterance import Utterance
from voice_agent.domain.intents import Route
from voice_agent.language.edits import apply_edit
from voice_agent.language.edits.asks import is_only_a_lead_in
from voice_agent.language.fragments import belongs_together

SHORT_WORDS = 3
SCRAP_WORDS = 4
LONG_WORDS = 25  # past this, a finished sentence stands alone rather than being transcribed again with the next
LONG_PAUSE_S = 5


def goes_on(entry: Entry, utterance: Utterance, route: Route) -> bool:
    """Within the continuation, unless both are clear and they are about different things."""
    words = len(entry.text.split())
    alike = route is entry.route and route is not Route.EDIT and words < LONG_WORDS
    garbled = not (utterance.confident and entry.pieces[-1].confident) or Route.UNCLEAR in (route, entry.route)
    too_short = words == 1 or (entry.route is Route.ASIDE and words <= SHORT_WORDS) or is_only_a_lead_in(entry.text)
    return alike or garbled or too_short or belongs_together(entry.text, utterance.text)


def goes_on_after_a_pause(entry: Entry, utterance: Utterance, route: Route) -> bool:
    """Someone who is searching for words pauses for longer, and is also the hardest to make out."""
    last = entry.pieces[-1]
    pause_s = max(utterance.gap_s, utterance.began_at - (last.ended_at or last.began_at))
    if pause_s > LONG_PAUSE_S or changes_subject(utterance, route) or corrects(entry, utterance, route):
        return False
    struggling = _is_scrap(last) and _is_scrap(utterance) and not (last.confident and utterance.confident)
    return struggling or (entry.route is not Route.ASIDE and belongs_together(entry.text, utterance.text))


def changes_subject(utterance: Utterance, route: Route) -> bool:
    clear = utterance.confident and len(utterance.text.split()) > SHORT_WORDS
    return clear and route in (Route.ASIDE, Route.QUESTION)


def corrects(entry: Entry, utterance: Utterance, route: Route) -> bool:
    """A mishearing such as "cache it in red is" only seems to break off, and "change red is to Redis" is about it."""
    is_edit = route is Route.EDIT and entry.route is Route.DICTATION and utterance.confident
    return is_edit and apply_edit(entry.text, utterance.text) is not None


def _is_scrap(utterance: Utterance) -> bool:
    return not utterance.confident or len(utterance.text.split()) <= SCRAP_WORDS
