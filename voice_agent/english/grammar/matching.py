"""Which phrase an utterance is, if any. A phrase accounts for every word, so one inside a sentence is not a command."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import itemgetter

from voice_agent.domain.intents import Act, Asking, Context, Intent, Route
from voice_agent.english.grammar.answers import match_answer, opening_refusal
from voice_agent.english.grammar.phrase import Phrase, When
from voice_agent.english.grammar.shared_rules import GRAMMAR
from voice_agent.english.grammar.slots import FREE_TEXT, LISTS, fill
from voice_agent.english.grammar.templates import Reach, Slots, Template, fits
from voice_agent.english.grammar.wording import Wording, read_words

Rank = tuple[int, ...]

_CIRCUMSTANCES = {
    None: {When.NOT_ASKING},
    Asking.SEND: {When.ASKING, When.ASKING_TO_SEND},
    Asking.CHOICE: {When.ASKING, When.ASKING_TO_CHOOSE},
}
_TAKES_A_REASON = (Asking.PERMISSION, Asking.DESTRUCTIVE, Asking.PLAN)
_INSTRUCTION = """
    [just|please|but|and|first|instead|rather|only]+ (<work_verb>|use|try|keep|skip|add|make|check|split) [_+]
    (let's|i'd (rather|prefer)|(we|it) should) _+ | _+ instead [_+]
"""
# "Command" as an ordinary noun: "command line flags should", "command output is cut off".
_COMPOUND = """
    (line|lines|palette|prompt|handler|handlers|pattern|injection|bus|substitution|click|shift|key|names|arguments) _+
"""
_STATEMENT = "_ [_] [_] (should|must|needs|need|is|are|has|have|does|goes|will|can|opens|fails|not) _+"
# These open a question about the past. The whole utterance is what to look for.
_RECALL_OPENING = """
    [remind me] what (did|had) (we|i) (decide|decided|say|agree [on]|settle on|conclude|discuss|choose|pick) _
    [remind me] what did i (ask|tell|send) [<worker>|you] (about|yesterday|earlier|last|this|on|to do)
    what did (<worker>|you) (say|tell me|answer|find|suggest|recommend) (about|yesterday|earlier|last|this morning)
    (remind me|do you remember) (what|why|how) (we|i) (decided|said|agreed|chose|picked|settled) _
    (did|have|when did) we [ever|already] (decide|decided|discuss|discussed|talk about|talked about) _
    search (the|my|our) history for _
"""
_LONGEST_UNKNOWN_COMMAND = 7  # words, unless a pause sets the keyword apart
_LONGEST_LEAD = 12  # words
_AFTER_KEYWORD = {When.AFTER_KEYWORD, When.NOT_DRAFTING}


class PhraseMatcher:
    def __init__(self, rows: Sequence[Phrase]) -> None:
        self.rows = rows

    def match(self, text: str, context: Context) -> Intent | None:
        wording = read_words(text)
        now = _circumstances(context)
        for start in _after_lead(wording.words):
            if GRAMMAR["<keyword>|<misheard_keyword>"].reach(wording.words, start):
                return self._match_after_keyword(wording.since(start), context, now)
        if fits(GRAMMAR["<keyword>"], read_words(context.previous).words):
            now |= _AFTER_KEYWORD
        return self._match(wording, context, now)

    def readings(self, wording: Wording, context: Context, now: set[When]) -> Iterator[tuple[Rank, Intent]]:
        """Every way to read these words as a command. The one of lowest rank is meant."""
        words = wording.words
        starts = _after_lead(words)
        for phrase in self.rows:
            for start in starts if phrase.when in now else ():
                for end, slots in _reach(GRAMMAR[phrase.notation], words, start):
                    is_whole = end == len(words) or fits(GRAMMAR["<tail>+"], words[end:])
                    if is_whole and (intent := fill(Intent(phrase.route, phrase.act), slots, wording, context)):
                        yield _rank(start, end, slots), intent

    def _match(self, wording: Wording, context: Context, now: set[When]) -> Intent | None:
        if not wording.words:
            return None
        if context.asking is None and (intent := self._agreeing_to_no_question(wording, context)):
            return intent
        if answer := match_answer(wording, now):
            return answer
        if best := min(self.readings(wording, context, now), key=itemgetter(0), default=None):
            return best[1]
        if any(GRAMMAR[_RECALL_OPENING].reach(wording.words, start) for start in _after_lead(wording.words)):
            return Intent(Route.QUESTION, Act.RECALL, text=wording.text[wording.spans[0][0] :])
        return _refusal_with_instruction(wording, context)

    def _agreeing_to_no_question(self, wording: Wording, context: Context) -> Intent | None:
        if context.last_answer and fits(GRAMMAR["[<lead>+] do (that|it) [<tail>+]"], wording.words):
            return Intent(Route.USE_ANSWER)
        goes_ahead = fits(GRAMMAR["[<lead>+] go ahead [<tail>+]"], wording.words)
        if goes_ahead and self.match(context.previous, Context()) == Intent(Route.HANG_ON):
            return Intent(Route.GO_ON)
        return None

    def _match_after_keyword(self, wording: Wording, context: Context, now: set[When]) -> Intent | None:
        for end, _ in GRAMMAR["<keyword>+|<misheard_keyword>"].reach(wording.words, 0):
            if intent := self._match(wording.since(end), replace(context, previous=""), now | _AFTER_KEYWORD):
                return intent
        if fits(GRAMMAR["<keyword>+|commands"], wording.words):
            return Intent(Route.SETTING, Act.KEYWORD_ALONE)
        rest = wording.words[1:]
        if not fits(GRAMMAR["<keyword>"], wording.words[:1]) or fits(GRAMMAR[_COMPOUND], rest):
            return None
        if wording.pauses_after(0) or (len(rest) <= _LONGEST_UNKNOWN_COMMAND and not fits(GRAMMAR[_STATEMENT], rest)):
            return Intent(Route.SETTING, Act.UNKNOWN_COMMAND, text=wording.quote(1, len(wording.words)))
        return None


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


def _rank(start: int, end: int, slots: Slots) -> Rank:
    """Fixed words beat a slot, and a prompt keeps its closing "please" where a name does not."""
    taken = sum(last - first for name, first, last in slots if name not in LISTS)
    has_text = any(name in FREE_TEXT for name, _, _ in slots)
    return (has_text, start, -end, taken) if has_text else (has_text, taken, start, -end)


def _reach(template: Template, words: tuple[str, ...], start: int) -> Reach:
    """People repeat themselves, and say a thing in two ways: "stop, stop", "sorry, I missed that, say it again"."""
    reached = template.reach(words, start)
    for end, slots in reached:  # grows as it is walked
        if not slots:
            for again in _after_lead(words, end):
                reached += [found for found in template.reach(words, again) if not found[1] and found not in reached]
    return reached


def _circumstances(context: Context) -> set[When]:
    now = {When.ALWAYS} | _CIRCUMSTANCES.get(context.asking, {When.ASKING, When.ASKING_PERMISSION})
    return now if context.draft else now | {When.NOT_DRAFTING}


def _after_lead(words: tuple[str, ...], at: int = 0) -> list[int]:
    return [at, *(end for end, _ in GRAMMAR["<lead>+"].reach(words[: at + _LONGEST_LEAD], at))]


def _refusal_with_instruction(wording: Wording, context: Context) -> Intent | None:
    """Other reasons are left to the classifier, since "no, you can't have one" must not reach the agent."""
    reason = reason_for_refusing(wording.text, context)
    words = read_words(reason).words
    if fits(GRAMMAR[_INSTRUCTION], words) and not fits(GRAMMAR["[_+] <endearment> [_+]"], words):
        return Intent(Route.NO, text=reason)
    return None
