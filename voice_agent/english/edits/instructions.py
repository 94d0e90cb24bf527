"""The ways in which people word a correction, and what each asks for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from voice_agent.english.dictation.fillers import remove_fillers
from voice_agent.text.numbers import NUMBER, ORDINALS, in_digits

# "change" names the draft's words, "said" corrects a slip, and "prefer" might instead be a new requirement.
Manner = Literal["change", "said", "prefer"]


@dataclass(frozen=True, slots=True)
class Swap:
    new: str
    old: str = ""  # the words to replace
    about: str = ""  # or what the new value is for: "the timeout"
    manner: Manner = "prefer"
    opens_instruction: bool = False  # so the capital of `new` says nothing


@dataclass(frozen=True, slots=True)
class Cut:
    topic: str
    whole_part: bool  # "the part about tests", and not only "the tests"


@dataclass(frozen=True, slots=True)
class CutEnd:
    unit: Literal["sentence", "word"]
    where: slice


Instruction = Swap | Cut | CutEnd

_LEAD_IN = re.compile(
    r"(?:(?:actually|no(?=[,.]| no\b| wait| actually| sorry| make| use| change| i | it| not)|nope|wait|sorry|oh|oops|ok"
    r"|okay|well|so|and|but|hey|yeah|hang on|hold on|on second thoughts?|you know what|scratch that(?=[,.])|correction"
    r"|my bad|i changed my mind|please|just|maybe|let's|can you|could you|can we|i think|we should|or rather|rather"
    r"(?! than)|command)(?:[,.!:…]+ ?| ))*",
    re.IGNORECASE,
)
_LONGEST_LEAD_IN_CHARS = 40
_SIGN_OFF = re.compile(
    r"(?:,? (?:please|instead|actually|then|after all|for now|sorry|thanks|(?:but |and )?(?:keep|leave) the rest"
    r"|(?:from|in|of) the (?:draft|prompt)|(?:is|would be) better)"
    r"|[,.] (?:i|we) (?:don't|do not) (?:need|want) (?:it|that|those|them)(?: \w+)?"
    r"|[.!?,…])\Z",
    re.IGNORECASE,
)
_SAID = r"(?:i (?:meant to say|meant|mean|said)|that should (?:say|read)|it's spelled|it's spelt)"
_PREFER = (
    r"(?:make (?:it|that|them|those|this)(?: use| be)?|(?:change|switch|set|bump|raise|lower|increase|reduce|drop)"
    r" (?:it|that)(?: up| down)? to|switch to|go with|use|do|try|say|(?:it|that|they) (?:should|needs? to|has to) "
    r"(?:be|use)|should be|it's|it is|that's|i want|i'd prefer|i'd rather (?:use|have)|we want|we use|we're using"
    r"|(?:call|name) it|it's called)"
)
_ADDS = re.compile(r"\b(?:too|also|as well|another|extra|not just|not only)\b", re.IGNORECASE)
# "And JSON" adds a format, while "and make it JSON" changes one.
_CARRIES_ON = re.compile(r"(?:and|or)\b(?!.*\b(?:make|change|switch|set|instead|rather|actually|not|meant?)\b)", re.I)
_APOLOGY = re.compile(r"(?:\w+, )?(?:sorry|oops|my bad)\b", re.IGNORECASE)
# "Probably not the admin" offers nothing in the admin's place.
_STANCE = re.compile(
    r"(?:\A| )(?:\w{4,}(?<!hour)(?<!week)(?<!night)(?<!month)(?<!year)(?<!quarter)ly|really|better|best|wrong|try"
    r"|perhaps|course|guess|think|hope|prefer|sure|careful|no|yes|though|still)\Z",
    re.IGNORECASE,
)
_FRAME = re.compile(rf"(?:(?P<said>{_SAID})|{_PREFER}),? ", re.IGNORECASE)
_REMOVE = (
    r"(?:take out|take away|leave out|cut out|get rid of|remove|delete|drop|scratch|strike|cut|skip|lose|erase|ditch"
    r"|forget about|forget|never mind about|never mind|nevermind|don't bother with|(?:i|we) don't need|no need for)"
)
_PIECE = r"(?:part|bit|sentence|line|thing|stuff|section|requirement|step)"
_ORDINALS = {word: index for index, word in enumerate(ORDINALS[:5])} | {"last": -1, "final": -1}

# An opening, the words between the two halves, and what the halves are.
_PAIRS: list[tuple[str, str, str, Manner]] = [
    (r"(?:change|switch|turn|correct|update)(?: it| that)?(?: from)? ", r" (?:to|into) ", "old new", "change"),
    (r"(?:replace|swap out|swap|switch) ", r" (?:with|for|by) ", "old new", "change"),
    (r"(?:when|where) (?:i said|it says) ", r",? (?:i meant|i mean|it should say|put) ", "old new", "said"),
    (r"(?:i said|i didn't mean) ", r"[,.]? (?:but )?i meant ", "old new", "said"),
    (r"(?:it's |that's )?not ", r"(?:[,.;] (?:but )?| but )", "old new", "prefer"),
    (r"(?:instead of|rather than) ", rf"(?:, |,? (?={_PREFER} ))", "old new", "prefer"),
    (r"(?:don't|do not) use ", r"[,.;]? (?=use )", "old new", "prefer"),
    (r"", r"[,.;]? (?:and not|not|instead of|rather than|in place of) ", "new old", "prefer"),
    (r"", r" should be ", "about new", "prefer"),
    (r"(?:set|bump|raise|lower|increase|decrease|reduce) ", r" (?:up |down )?to ", "about new", "prefer"),
    (r"make (?=the )", r" ", "about new", "prefer"),
    (r"(?:use|go with) ", r" (?:for|as) ", "new about", "prefer"),
]


def is_only_a_lead_in(text: str) -> bool:
    """Whether it only introduces a correction that is still to come: "Actually." or "No, wait."."""
    return len(text) < _LONGEST_LEAD_IN_CHARS and _LEAD_IN.fullmatch(f"{text.strip()} ") is not None


def readings(instruction: str) -> Iterator[Instruction]:
    """Every way to understand it: "change go to bed to sleep" has two."""
    whole = " ".join(remove_fillers(instruction).replace("’", "'").split())
    text = _LEAD_IN.sub("", whole, count=1)
    while (shorter := _SIGN_OFF.sub("", text)) != text:
        text = shorter
    text = re.sub(r"\b[Ss]lash (?=\w)", "/", text).replace("twice", "two times")
    if cuts := list(_cuts(text)):
        yield from cuts
    elif _ADDS.search(text) or _CARRIES_ON.match(whole):
        return
    elif pairs := list(_pairs(text, whole)):
        yield from pairs
    elif text:
        is_a_slip = _APOLOGY.match(whole) and not _FRAME.match(text)  # "sorry, lexer.py"
        yield _swap({"new": text}, "said" if is_a_slip else "prefer", whole)


def _cuts(text: str) -> Iterator[Cut | CutEnd]:
    asked = re.fullmatch(rf"{_REMOVE} (?!(?:it|that) (?:down )?to )(.+)|(?:take|leave|cut) (.+) out", text, re.I)
    if not asked:
        return
    what = asked[1] or asked[2]
    place = rf"(?:the |that |my )?(?:very )?({'|'.join(_ORDINALS)}) (?:({NUMBER}) )?(sentence|word)s?"
    if end := re.fullmatch(place, what, re.IGNORECASE):
        index, count = _ORDINALS[end[1].lower()], in_digits(end[2] or "1")
        if count.isdigit() and int(count) > 0 and (index <= 0 or count == "1"):
            where = slice(-int(count), None) if index < 0 else slice(index, index + int(count))
            yield CutEnd("word" if end[3].lower() == "word" else "sentence", where)
    elif part := re.fullmatch(
        rf"(?:(?:the|that) (?:whole )?{_PIECE}|what i said|everything|anything) (?:about|on|regarding|with|that says"
        rf"|that mentions|where i (?:said|mention(?:ed)?|talk(?:ed)? about)) (.+)"
        rf"|(?:the|that) (?:whole )?(.+) {_PIECE}",
        what,
        re.IGNORECASE,
    ):
        yield Cut(part[1] or part[2], whole_part=True)
    else:
        yield Cut(what, whole_part=False)


def _pairs(text: str, whole: str) -> Iterator[Swap]:
    for opening, between, roles, manner in _PAIRS:
        if start := re.match(opening, text, re.IGNORECASE):
            rest = text[start.end() :]
            for middle in re.finditer(between, rest, re.IGNORECASE):
                halves = dict(zip(roles.split(), (rest[: middle.start()], rest[middle.end() :]), strict=True))
                swap = _swap(halves, manner, whole)
                is_only_a_denial = "not" in middle[0] and _STANCE.search(swap.new)
                if (swap.old or swap.about).lower() not in ("", "it", "that", "they") and not is_only_a_denial:
                    yield swap


def _swap(halves: dict[str, str], manner: Manner, whole: str) -> Swap:
    new = halves["new"]
    if manner != "change" and (frame := _FRAME.match(new)):
        new = new[frame.end() :]
        manner = "said" if frame["said"] else manner
    opens = re.search(rf"(?:\A|[.?!] ){re.escape(new)}", whole) is not None
    if opens and re.match(rf"(?:{NUMBER})(?: |\Z)", new, re.IGNORECASE):
        new = new[0].lower() + new[1:]
    return Swap(_unquoted(new), _unquoted(halves.get("old", "")), halves.get("about", ""), manner, opens)


def _unquoted(words: str) -> str:
    return re.sub(r"\Athe words? ", "", words).strip("\"“”'`, ")
