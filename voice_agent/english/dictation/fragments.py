"""Sentences in pieces: whether one broke off, whether the next carries it on, and how to write them as one.

A recogniser gives almost anything a capital and a full stop, so these rules go by the words.
"""

import re

from voice_agent.text.tokens import Split, tokenise, word_keys, word_set

# No sentence ends in these.
NEVER_LAST = word_set("""
    a an the my your our their its every another and or but nor because although unless whether if than whose
    into onto via versus per plus such very i'm i'll i'd i've we're we'll we'd we've you're they're it's that's there's
    he's she's let's i we they he she um uh er
""")
# These end a sentence only if it leaves them stranded: "what is this for?", "the file that it writes to".
PREPOSITIONS = word_set("to of for with from at by about as like between without including using called named")
AUXILIARIES = word_set("is are was were be should would could will can must might has have had shall")
QUESTION_WORDS = word_set("what what's where where's who who's which how why when whatever wherever")
SUBJECTS = word_set("i you we it they he she that this there one")
# Verbs that take an object, so that "please rename" and "I want you to add" are not finished.
NEEDS_OBJECT = word_set("add rename create make put replace remove use implement move write set give let want need")
BEFORE_BARE_VERB = word_set("to please and then also you should let's just now")
OPEN_ENDING = re.compile(
    r"\b(?:so that|such that|make sure(?: that)?|instead of|and (?:then|also|so|when|it)|but (?:then|only|when)"
    r"|(?:can|could|would|will) you(?: please| also| just)?|i (?:want|need|would like)(?: you)?|i'd like(?: you)?"
    r"|(?:a|an) (?:new|different|separate|simple|small|big|good|better|single|few)"
    r"|^(?:and |but |so |then )*(?:he|she|it|they|we|there|this|that) (?:was|were|had|will be)"
    r"|the (?:new|old|existing|current|following|whole|main)"
    r"|(?:put|store|save|keep|write|add|move) (?:it|that|this|them) (?:inside|under))$"
)
COMPLETE_ENDING = re.compile(
    r"\b(?:(?:option|plan|choice|letter|number|column|variable|type|version|called|named|to|or|pick|choose|vitamin) a"
    r"|(?:variable|index|counter|letter) i"
    r"|(?:have|has|had|need|needs|want|wants|like|love|used|supposed|going|able|try|meant|got|ought|not) to"
    r"|(?:looks?|sounds?|feels?|you|you'd) like|as (?:it |it's |it is )?(?:is|was|should be)|so (?:do|am|did) i"
    r"|(?:be|is|are|was|get|gets) (?:called|named)|(?:go|start|begin|work|deal|do) (?:with|without))$"
)
RELATIVE_CLAUSE = re.compile(
    r"\b(?:the|a|an|any|each|every|my|your|our) (?:\S+ ){1,2}?(?:that )?(?:i|you|we|it|they|he|she)(?:'\w+)? "
    r"(?!should|must|will|can|could|would|want|need)(?:\S+ ){1,3}\S+$"
)
# No sentence starts with these, unless it answers a question.
NEVER_FIRST = word_set("of than whose into onto nor which whether via versus")
HEADLESS_OPENING = re.compile(
    r"(?:will|would|should|must|might|can|could) (?:be|have|not be)\b|(?!rather|other)\w+ than\b"
)
CARRIES_ON = word_set("and or but because with without to for from in on at by as until unless instead plus using")

TRAILS_OFF = re.compile(r"(?:\.\.\.|…|[,:—–-])\s*$")
SENTENCE_BREAK = re.compile(r"(?<=[.!?…]) +")
CLOSING_MARKS = " .…!?—–-"
TAIL_CHARACTERS = 300


def broke_off(text: str) -> bool:
    """Whether the last sentence plainly stops short: "I'd like you to rename the"."""
    sentence = SENTENCE_BREAK.split(text[-TAIL_CHARACTERS:].strip())[-1]
    words = word_keys(sentence)
    if not words:
        return False
    ending, last = " ".join(words[-5:]), words[-1]
    if OPEN_ENDING.search(ending):
        return True
    if COMPLETE_ENDING.search(ending):
        return TRAILS_OFF.search(sentence) is not None or _announces_more(ending)
    if last in NEVER_LAST:
        is_a_letter = sentence.rstrip(".!?").endswith(" A") or words == ["a"]
        return not is_a_letter and (len(words) > 1 or last not in ("um", "uh", "er"))
    stranded = not QUESTION_WORDS.isdisjoint(words)
    if last in PREPOSITIONS:
        relative = RELATIVE_CLAUSE.search(" ".join(words)) and not TRAILS_OFF.search(sentence)
        return not (stranded or relative) and len(words) > 1
    if last in AUXILIARIES:
        return not stranded and len(words) > 2 and (words[-2] not in SUBJECTS or last in ("be", "have"))
    return last in NEEDS_OBJECT and not stranded and (len(words) == 1 or words[-2] in BEFORE_BARE_VERB)


def belongs_together(first: str, second: str) -> bool:
    """Whether `second` plainly continues the sentence of `first`."""
    words = word_keys(second[:TAIL_CHARACTERS])
    if not words or not first.strip():
        return False
    if broke_off(first) or TRAILS_OFF.search(first[-8:]):
        return True
    if second.rstrip().endswith("?"):
        return False
    if HEADLESS_OPENING.match(" ".join(words[:3])):
        return True
    return words[0] in NEVER_FIRST or (words[0] in CARRIES_ON and len(words) > 1) or words[:2] == ["so", "that"]


def is_unclosed(text: str) -> bool:
    return not text.rstrip().endswith((".", "!", "?")) or TRAILS_OFF.search(text[-8:]) is not None


def starts_midway(text: str) -> bool:
    return text[:1].islower()


def join_pieces(first: str, second: str) -> str:
    """One text, without the full stop and capital that the recogniser put at the pause, if the sentence goes on."""
    first, second = first.strip(), second.strip().lstrip(".… ") if second.startswith(("...", "…")) else second.strip()
    if not first or not second:
        return first or second
    if is_unclosed(first) or starts_midway(second) or belongs_together(first, second):
        return f"{first.rstrip(CLOSING_MARKS)} {_in_mid_sentence(second)}"
    return f"{first} {second}"


def mend_breaks(text: str) -> str:
    """Undo the sentence breaks that a recogniser wrote at pauses for thought: "rename the... Billing module"."""
    parts = SENTENCE_BREAK.split(text)
    mended = parts[:1]
    for part in parts[1:]:
        if broke_off(mended[-1]) and not mended[-1].endswith(("?", "!")):
            mended[-1] = join_pieces(mended[-1], part)
        else:
            mended.append(part)
    return " ".join(mended)


def _announces_more(ending: str) -> bool:
    return bool(re.fullmatch(r"(?:and |then |so |now |also )*(?:i|we|i'd|i would|we'd) (?:want|need|like) to", ending))


def _in_mid_sentence(text: str) -> str:
    """Lower the first letter, unless it belongs to "I" or to a name that is written with more capitals."""
    word = next((each.span.of(text) for each in tokenise(text[:TAIL_CHARACTERS], Split.COMPOUNDS)), "")
    keeps_capital = re.match(r"I(?:['’]|$)", word) or word[1:] != word[1:].lower()
    return text if keeps_capital else text[0].lower() + text[1:]
