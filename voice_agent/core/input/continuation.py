"""Whether a piece of speech carries on the one before. A garbled or very short piece can't be routed on its own."""

from voice_agent.core.input.log_entry import LogEntry
from voice_agent.core.input.utterance import NOT_FOR_US, Utterance
from voice_agent.domain.intents import Route
from voice_agent.english.dictation.asides import addresses_someone
from voice_agent.english.dictation.fragments import belongs_together, is_unclosed, starts_midway
from voice_agent.english.edits import apply_edit
from voice_agent.english.edits.instructions import is_only_a_lead_in

LAST_WORDS = 2
SHORT_WORDS = 3
SCRAP_WORDS = 4
LONG_WORDS = 25  # past this, a finished sentence stands alone rather than being transcribed again with the next
GRACE_S = 0.75  # faint speech loses its edges, so its pauses seem longer than they were
LONG_PAUSE_S = 5


def goes_on(entry: LogEntry, utterance: Utterance, route: Route) -> bool:
    """Within the continuation, unless both are clear and they are about different things."""
    words = len(entry.text.split())
    midway = starts_midway(utterance.text)
    alike = route is entry.route and route is not Route.EDIT and (words < LONG_WORDS or midway)
    too_short = words == 1 or (entry.route is Route.ASIDE and words <= SHORT_WORDS) or is_only_a_lead_in(entry.text)
    last_words = len(utterance.text.split()) <= LAST_WORDS and midway
    continued = last_words or _runs_on(entry, utterance) or belongs_together(entry.text, utterance.text)
    garbled = not (utterance.confident and entry.pieces[-1].confident) or Route.UNCLEAR in (route, entry.route)
    guessed = garbled and (words <= SCRAP_WORDS or not _mixes_in_an_aside(entry, utterance, route))
    joins = alike or too_short or continued or guessed
    return joins and not _has_different_addressees(entry, utterance, route)


def goes_on_after_a_pause(entry: LogEntry, utterance: Utterance, route: Route, continuation_s: float) -> bool:
    """Someone who is searching for words pauses for longer, and is also the hardest to make out."""
    last = entry.pieces[-1]
    pause_s = max(utterance.gap_s, utterance.began_at - (last.ended_at or last.began_at))
    if (
        pause_s > LONG_PAUSE_S
        or corrects(entry, utterance, route)
        or _has_different_addressees(entry, utterance, route)
    ):
        return False
    if pause_s < continuation_s + GRACE_S and _may_be_misjudged(entry, utterance, route):
        return True
    struggling = _is_scrap(last) and _is_scrap(utterance) and not (last.confident and utterance.confident)
    continued = entry.route is not Route.ASIDE and belongs_together(entry.text, utterance.text)
    return (struggling or continued or _runs_on(entry, utterance)) and not changes_subject(utterance, route)


def changes_subject(utterance: Utterance, route: Route) -> bool:
    return (_is_clear(utterance) and route in (Route.ASIDE, Route.QUESTION)) or _is_to_someone(utterance.text, route)


def corrects(entry: LogEntry, utterance: Utterance, route: Route) -> bool:
    """A mishearing such as "cache it in red is" only seems to break off, and "change red is to Redis" is about it."""
    is_edit = route is Route.EDIT and entry.route is Route.DICTATION and utterance.confident
    return is_edit and apply_edit(entry.text, utterance.text) is not None


def _may_be_misjudged(entry: LogEntry, utterance: Utterance, route: Route) -> bool:
    """Whether either piece may be misrouted for lack of the other. A clear aside or a stray sound is never joined."""
    last = entry.pieces[-1]
    if {route, entry.route} <= NOT_FOR_US:
        separate = Route.UNCLEAR in (route, entry.route) and _is_clear(last) and _is_clear(utterance)
        return not separate and len(entry.text.split()) < LONG_WORDS
    if _mixes_in_an_aside(entry, utterance, route):
        return False
    return not last.confident or not (utterance.confident or len(utterance.text.split()) <= SHORT_WORDS)


def _mixes_in_an_aside(entry: LogEntry, utterance: Utterance, route: Route) -> bool:
    routed = ((entry.pieces[-1], entry.route), (utterance, route))
    clear_aside = any(_is_clear(piece) and its_route is Route.ASIDE for piece, its_route in routed)
    return clear_aside and not {route, entry.route} <= NOT_FOR_US


def _has_different_addressees(entry: LogEntry, utterance: Utterance, route: Route) -> bool:
    either = _is_to_someone(entry.text, entry.route) or _is_to_someone(utterance.text, route)
    return either and route is not entry.route


def _is_to_someone(text: str, route: Route) -> bool:
    return route is Route.ASIDE and addresses_someone(text)


def _is_clear(utterance: Utterance) -> bool:
    return utterance.confident and len(utterance.text.split()) > SHORT_WORDS


def _runs_on(entry: LogEntry, utterance: Utterance) -> bool:
    """The recogniser heard neither an ending nor a beginning. Either alone may be just its style."""
    return is_unclosed(entry.pieces[-1].text) and starts_midway(utterance.text)


def _is_scrap(utterance: Utterance) -> bool:
    return not utterance.confident or len(utterance.text.split()) <= SCRAP_WORDS
