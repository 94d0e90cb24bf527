"""Chooses a route from the probability of each, by the same thresholds for local and remote models.

The errors differ in cost. Dictation dropped as an aside is lost work, and an aside taken for us puts private talk in a
prompt, so between those two we hold the words as unclear. Among the routes that are for us, the likeliest is taken.
"""

from collections.abc import Mapping

from voice_agent.domain.intents import Act, Context, Intent, Route
from voice_agent.english.dictation.asides import is_prohibition
from voice_agent.english.dictation.fragments import broke_off
from voice_agent.english.grammar import reason_for_refusing

Odds = Mapping[Route, float]

OPEN_ENDED = (Route.DICTATION, Route.EDIT, Route.QUESTION)
# A wrong guess at any of these sends nothing, approves nothing, and can be undone.
HARMLESS_CONTROLS = (
    Route.SEND, Route.NO, Route.READ_BACK, Route.RECAP, Route.SCRATCH, Route.START_OVER, Route.NEW_TOPIC,
    Route.USE_ANSWER, Route.GO_ON, Route.HANG_ON, Route.REPEAT, Route.WAS_QUESTION, Route.WAS_PROMPT, Route.WAS_ASIDE,
    Route.WAS_ME, Route.SETTING,
)  # fmt: skip

SURE_OF_ASIDE = 0.7
MAYBE_AN_ASIDE = 0.3
MAYBE_WORK = 0.12
MAYBE_WORK_THAT_MATTERS = 0.08  # "don't push", or the first half of a sentence
SURE_OF_CONTROL = 0.6
# These ask to send, set the agent going again, or take words out of the draft.
SURER_OF = {Route.SEND: 0.85, Route.GO_ON: 0.8, Route.SCRATCH: 0.8, Route.START_OVER: 0.8}
LIKELY_ENOUGH = 0.4
# Nobody says this much at once to someone else, and none of it may be lost.
ALWAYS_DICTATION_CHARACTERS = 600


def is_too_long_to_doubt(text: str) -> bool:
    return len(text) > ALWAYS_DICTATION_CHARACTERS


def decide(odds: Odds, text: str, context: Context) -> Intent:
    route = _route(dict.fromkeys(Route, 0.0) | dict(odds), text, context)
    if route in (Route.NO, Route.DICTATION, Route.EDIT) and (reason := reason_for_refusing(text, context)):
        return Intent(Route.NO, text=reason)
    return Intent(route, Act.UNKNOWN_COMMAND if route is Route.SETTING else None)


def _route(odds: dict[Route, float], text: str, context: Context) -> Route:
    if not context.draft:  # nothing to edit, so it is about the code
        odds[Route.DICTATION] += odds[Route.EDIT]
        odds[Route.EDIT] = 0
    maybe_work = MAYBE_WORK_THAT_MATTERS if is_prohibition(text) or broke_off(text) else MAYBE_WORK
    if odds[Route.ASIDE] >= SURE_OF_ASIDE and odds[Route.DICTATION] + odds[Route.EDIT] < maybe_work:
        return Route.ASIDE
    if odds[Route.ASIDE] >= MAYBE_AN_ASIDE:
        return Route.UNCLEAR
    control = max(HARMLESS_CONTROLS, key=odds.__getitem__)
    if odds[control] >= SURER_OF.get(control, SURE_OF_CONTROL):
        return control
    if sum(odds[route] for route in OPEN_ENDED) >= LIKELY_ENOUGH:
        return max(OPEN_ENDED, key=odds.__getitem__)
    return Route.UNCLEAR
