"""Which phrase an utterance is, if any. A phrase accounts for every word, so one inside a sentence is not a command."""

from collections.abc import Iterator
from dataclasses import replace

from voice_agent.domain.intents import Act, Asking, Context, Intent, Route
from voice_agent.language.phrases.answers import match_answer, opening_refusal
from voice_agent.language.phrases.controls import CONTROLS, RECALL_OPENING
from voice_agent.language.phrases.phrase import When
from voice_agent.language.phrases.settings import SETTINGS
from voice_agent.language.phrases.slots import fill
from voice_agent.language.phrases.supervising import SUPERVISING
from voice_agent.language.phrases.templates import Reach, Template, fits
from voice_agent.language.phrases.vocabulary import GRAMMAR
from voice_agent.language.phrases.words import Wording, read_words

PHRASES = CONTROLS + SETTINGS + SUPERVISING

_CIRCUMSTANCES = {
    None: {When.NOT_ASKING},
    Asking.SEND: {When.ASKING, When.ASKING_TO_SEND},
    Asking.CHOICE: {When.ASKING, When.ASKING_TO_CHOOSE},
}
_TAKES_A_REASON = (Asking.PERMISSION, Asking.DESTRUCTIVE, Asking.PLAN)
_INSTRUCTION = """
    [just|please|but|and|first|instead|rather|only]+ (<work_verb>|use|try|keep|skip|add|make|do|check|start|split|ask) [_+]
    (let's|i'd (rather|prefer)|(we|it|you) should) _+ | _+ instead [_+]
"""
# "Command" as an ordinary noun: "command line flags should", "command output is cut off".
_COMPOUND = "(line|lines|palette|prompt|handler|handlers|pattern|injection|bus|queue|substitution) _+"
_STATEMENT = "_ [_] [_] (should|must|needs|need|is|are|has|have|does|will|can|opens|fails|not) _+"
_LONGEST_UNKNOWN_COMMAND = 7  # words, unless a pause sets the keyword apart


def match_phrase(text: str, context: Context) -> Intent | None:
    wording = read_words(text)
    now = _circumstances(context)
    for start in _after_lead(wording.words):
        if GRAMMAR["<keyword>|<misheard_keyword>"].reach(wording.words, start):
            return _match_after_keyword(wording.since(start), context, now)
    if fits(GRAMMAR["<keyword>"], read_words(context.previous).words):
        now.add(When.AFTER_KEYWORD)
    return _match(wording, context, now)


def reason_for_refusing(text: str, context: Context) -> str:
    """What follows the "no" that opens an answer to a permission or a plan. Empty if there is no such thing."""
    if context.asking not in _TAKES_A_REASON:
        return ""
    wording = read_words(text)
    start = opening_refusal(wording, _circumstances(context))
    if not 0 < start < len(wording.words):
        return ""
    set_apart = wording.pauses_after(start - 1) or fits(GRAMMAR[_INSTRUCTION], wording.words[start:])
    return wording.quote(start, len(wording.words)) if set_apart else ""


def commands_in(wording: Wording, context: Context, now: set[When]) -> Iterator[tuple[tuple[int, ...], Intent]]:
    """Every reading as a command, each with a rank: the lowest leaves least to free text, and then to politeness."""
    words = wording.words
    starts = _after_lead(words)
    for phrase in PHRASES:
        if phrase.when not in now:
            continue
        for start in starts:
            for end, slots in _reach(GRAMMAR[phrase.notation], words, start):
                if end < len(words) and not fits(GRAMMAR["<tail>+"], words[end:]):
                    continue
                if intent := fill(Intent(phrase.route, phrase.act), slots, wording, context):
                    free = sum(last - first for name, first, last in slots if name not in ("pause", "mode", "kind"))
                    has_text = any(name == "text" for name, _, _ in slots)
                    yield (has_text, bool(free), start, -end if has_text else free, -end), intent


def _reach(template: Template, words: tuple[str, ...], start: int) -> Reach:
    """People repeat themselves, and say a thing in two ways: "stop, stop", "sorry, I missed that, say it again"."""
    reached = template.reach(words, start)
    for end, slots in reached:  # grows as it is walked
        if not slots:
            for again in _after_lead(words, end):
                reached += [found for found in template.reach(words, again) if not found[1] and found not in reached]
    return reached


def _circumstances(context: Context) -> set[When]:
    return {When.ALWAYS} | _CIRCUMSTANCES.get(context.asking, {When.ASKING, When.ASKING_PERMISSION})


def _after_lead(words: tuple[str, ...], at: int = 0) -> list[int]:
    return [at, *(end for end, _ in GRAMMAR["<lead>+"].reach(words, at))]


def _match(wording: Wording, context: Context, now: set[When]) -> Intent | None:
    if not wording.words:
        return None
    if context.asking is None and _ends_a_wait(wording, context):
        return Intent(Route.GO_ON)
    if answer := match_answer(wording, now):
        return answer
    if readings := list(commands_in(wording, context, now)):
        return min(readings, key=lambda reading: reading[0])[1]
    if any(GRAMMAR[RECALL_OPENING].reach(wording.words, start) for start in _after_lead(wording.words)):
        return Intent(Route.QUESTION, Act.RECALL, text=wording.text[wording.spans[0][0] :])
    return _refusal_with_instruction(wording, context)


def _ends_a_wait(wording: Wording, context: Context) -> bool:
    if not fits(GRAMMAR["[<lead>+] go ahead [<tail>+]"], wording.words):
        return False
    return match_phrase(context.previous, Context()) == Intent(Route.HANG_ON)


def _refusal_with_instruction(wording: Wording, context: Context) -> Intent | None:
    """Other reasons are left to the classifier, since "no, you can't have one" must not reach the agent."""
    reason = reason_for_refusing(wording.text, context)
    words = read_words(reason).words
    if fits(GRAMMAR[_INSTRUCTION], words) and not fits(GRAMMAR["[_+] <endearment> [_+]"], words):
        return Intent(Route.NO, text=reason)
    return None


def _match_after_keyword(wording: Wording, context: Context, now: set[When]) -> Intent | None:
    for end, _ in GRAMMAR["<keyword>+|<misheard_keyword>"].reach(wording.words, 0):
        if intent := _match(wording.since(end), replace(context, previous=""), now | {When.AFTER_KEYWORD}):
            return intent
    if fits(GRAMMAR["<keyword>+|commands"], wording.words):
        return Intent(Route.SETTING, Act.KEYWORD_ALONE)
    rest = wording.words[1:]
    if not fits(GRAMMAR["<keyword>"], wording.words[:1]) or fits(GRAMMAR[_COMPOUND], rest):
        return None
    if wording.pauses_after(0) or (len(rest) <= _LONGEST_UNKNOWN_COMMAND and not fits(GRAMMAR[_STATEMENT], rest)):
        return Intent(Route.SETTING, Act.UNKNOWN_COMMAND, text=wording.quote(1, len(wording.words)))
    return None
