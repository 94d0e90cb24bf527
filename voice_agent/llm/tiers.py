"""How strong a model a question needs, judged from its wording so that choosing costs no call."""

import re

from voice_agent.llm.provider import Effort, Tier

_LONG_QUESTION_WORDS = 60
# The first rule that matches decides.
_RULES: list[tuple[Tier, Effort, str]] = [
    (
        "deep",
        "high",
        r"dig(?:ging)? (?:in|into|deeper)|deep dive|in depth|think (?:\w+ ){0,2}(?:hard|carefully|deeply|through)"
        r"|thoroughly|root cause|investigate|get to the bottom",
    ),
    ("fast", "none", r"(?:quick(?:ly| question| one)|briefly|in a word)\b"),
    (
        "deep",
        "medium",
        r"analy[sz]e|diagnose|(?<!the )(?<!a )audit(?! log)|(?:help me|can you|could you|^) ?(?:debug|review|design)"
        r"|figure out|trade-?offs?|pros and cons|what(?:'s| is| could be| might be) (?:causing|wrong|going wrong)"
        r"|why\b.*\b(?:fail|crash|slow|hang|leak|flak|break|broke|deadlock|tim(?:e|es|ing) out|not work|wrong|stuck)\w*"
        r"|why (?:isn't|doesn't|won't)\b.*\b(?:work|pass|load|start|build|compil|connect|updat|render|show)\w*"
        r"|(?:how (?:should|would|could)|best way to)\b.*\b(?:design|architect|structure|model|scale|migrate|split)"
        r"|(?:what|which) (?:architecture|design)|(?:is|are) there (?:\w+ ){0,2}(?:race|leak|vulnerabilit|security)\w*",
    ),
    (
        "fast",
        "none",
        r"stands? for|(?:what does|what's) (?:\S+ ){1,2}mean\W*$|how do you (?:spell|pronounce)"
        r"|(?:in|into) (?:plain|simple)"
        r"|(?:say|put|explain) (?:that|it) (?:again|more simply|shorter|another way)|what did you mean"
        r"|(?:the|my) (?:draft|prompt) (?:clear|say|mention|make sense)\w*|\d (?:times|plus|minus|divided by) \d"
        r"|how many \w+ (?:are )?(?:there )?in an? (?:second|minute|hour|day|week|year|\w*byte)",
    ),
    (
        "research",
        "low",
        r"where(?:'s| is| are| do| does)|which (?:file|version|port|folder|commit|branch)\w*|how (?:many|big|large|old)"
        r"|latest|newest|what version|who (?:wrote|changed|added|made)|when (?:was|did|is)|look up|default|last commit"
        r"|(?:do|does) (?:we|it|this \w+) (?:already )?(?:have|use|support)|is there an?|what(?:'s| is) in|list the",
    ),
]


def tier_for(question: str) -> tuple[Tier, Effort]:
    text = question.lower().replace("’", "'")
    if len(text.split()) > _LONG_QUESTION_WORDS:
        return "deep", "high" if re.search(_RULES[0][2], text) else "medium"
    matching = ((tier, effort) for tier, effort, words in _RULES if re.search(rf"\b(?:{words})(?!\w)", text))
    return next(matching, ("research", "medium"))
