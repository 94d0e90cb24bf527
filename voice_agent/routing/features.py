"""The head's input for an utterance: its embedding, its wording, and its relation to the conversation.

Training uses this same code, so any change here needs `python -m models.router.train`.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from voice_agent.domain.intents import Asking, Context
from voice_agent.english.dictation.asides import content_stems
from voice_agent.english.dictation.fragments import broke_off
from voice_agent.english.grammar.shared_rules import GRAMMAR
from voice_agent.english.grammar.wording import READ_CHARACTERS, Wording, read_words
from voice_agent.routing.encoder import Vectors
from voice_agent.text.numbers import NUMBERS

_LEAD_INS = frozenset(["okay", "so", "oh", "well", "all", "right", "like", "hey", "and", "yeah", "please"])
_ASKING_WORDS = frozenset(["what", "why", "how", "which", "where", "when", "who", "is", "are", "does", "do", "should"])

# Kinds of wording that hint at a route. The examples show each word too rarely to learn it, but each kind often.
_KNOWING = """
    explain | describe | clarify | define | compare | recommend | suggest | research | google | elaborate | summarize
    (tell|remind|teach|walk|talk) me | look up | find out | dig | help me (understand|decide|think)
    search (online|the web)
"""
_OPENINGS = (
    "(can|could|would|will) (you|we) | why don't (you|we) | how about",
    f"[(can|could|would) you [please]] ({_KNOWING}) | do you (know|think) | i wonder",
    "[actually|wait|but|then] (what|why|how|which|where|when|who) (is|are|do|does|did|would|should|was|many|much|long)",
    "is | are | does | do (i|we) | did | has | should | was",
    "<endearment> | alexa | siri | google",
    "actually | wait | sorry | oops | no | or | (hang|hold) on | correction",
)
_ANYWHERE = (
    "<endearment> | your | my <relative> | him | her | she | he",
    "(the|my) (draft|prompt) | sentence | wording | (part|bit|thing|line) (about|where) | (that|last|the _) (part|bit)",
    "i (said|meant|mean|mentioned|gave) | where it says | you (wrote|misheard) | changed my mind | second thought",
    "instead | rather | after all | actually | (make|change|swap) (it|that) | never mind | scratch | scrap | forget",
    "also | too | as well | and then | make sure",
    "should | must | (needs|has|have) to",
)


@dataclass(frozen=True, slots=True)
class Features:
    numbers: Vectors
    terms: frozenset[str]


def describe(text: str, context: Context, encode: Callable[[str], Vectors]) -> Features:
    """`text` must hold a word."""
    wording = read_words(text)
    core = wording.since(next((at for at, word in enumerate(wording.words) if word not in _LEAD_INS), 0))
    said = core.text[core.spans[0][0] : READ_CHARACTERS].lower()
    meaning = encode(said.encode(errors="replace").decode())  # the tokenizer refuses a lone surrogate
    drafted = content_stems(context.draft[-4 * READ_CHARACTERS :])
    setting = [*_shape(core), *_circumstances(core.words, context, drafted)]
    numbers = np.concatenate([meaning.ravel(), setting], dtype=np.float32)
    return Features(numbers, frozenset(_terms(wording.words, core.words, drafted)))


def _shape(wording: Wording) -> list[float]:
    words, places = wording.words, range(len(wording.words))
    return [
        wording.text.endswith("?"),
        len(words) <= 2,
        len(words) <= 4,
        min(len(words), 24),
        broke_off(wording.text),
        *(bool(GRAMMAR[sign].reach(words, 0)) for sign in _OPENINGS),
        *(any(GRAMMAR[sign].reach(words, at) for at in places) for sign in _ANYWHERE),
        any(GRAMMAR["<endearment>"].reach(words, at) for at in places[-1:]),
        "not" in words[-4:-1] and "do" not in words,  # "per user, not per IP"
    ]


def _circumstances(words: Sequence[str], context: Context, drafted: set[str]) -> list[float]:
    said = content_stems(" ".join(words))
    previous = context.previous[-READ_CHARACTERS:]
    return [
        bool(context.draft),
        bool(context.last_answer),
        context.asking is Asking.SEND,
        context.asking not in (None, Asking.SEND),
        bool(previous) and broke_off(previous),
        not _ASKING_WORDS.isdisjoint(read_words(previous).words[:1]),
        bool(said & drafted),
        len(said & drafted) / (len(said) or 1),
        bool(said & content_stems(f"{previous} {context.last_answer[:READ_CHARACTERS]}")),
    ]


def _terms(words: Sequence[str], core: Sequence[str], drafted: set[str]) -> Iterator[str]:
    """Words and pairs, as said and again with numbers and the draft's own words blanked: "make it #", "drop the @"."""
    blanked = [
        "#" if word in NUMBERS or word[0].isdigit() else "@" if content_stems(word) & drafted else word for word in core
    ]
    yield from words
    for sequence in (core, blanked):
        marked = ["^", *sequence, "$"]
        yield from map(" ".join, pairwise(marked))
        yield from map(" ".join, zip(marked, marked[1:], marked[2:], strict=False))
