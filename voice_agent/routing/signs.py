"""Kinds of wording that hint at a route. They are only features: the head learns the weight of each.

A few thousand examples show each of these words too rarely to learn it alone, but show each kind often.
"""

from collections.abc import Sequence

from voice_agent.english.grammar.shared_rules import GRAMMAR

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


def signs(words: Sequence[str]) -> list[float]:
    places = range(len(words))
    return [
        *(bool(GRAMMAR[sign].reach(words, 0)) for sign in _OPENINGS),
        *(any(GRAMMAR[sign].reach(words, at) for at in places) for sign in _ANYWHERE),
        any(GRAMMAR["<endearment>"].reach(words, at) for at in places[-1:]),
        "not" in words[-4:-1] and "do" not in words,  # "per user, not per IP"
    ]
