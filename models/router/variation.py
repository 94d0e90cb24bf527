"""Puts each example in several settings, said in several ways, so that the head learns what does not matter."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from random import Random

from models.router.examples import FOLDER, Example
from models.router.sampling import sample
from voice_agent.commands import COMMANDS
from voice_agent.domain.intents import Asking, Context, Route
from voice_agent.english.grammar.phrase import When
from voice_agent.english.grammar.shared_rules import GRAMMAR
from voice_agent.routing.verdict import HARMLESS_CONTROLS

VARIANTS = 4
SAMPLES_PER_CONTROL = 30
FILLINGS_PER_FRAME = 8

_OPENERS = (
    "um, ",
    "uh, ",
    "okay, ",
    "so ",
    "okay so ",
    "oh, ",
    "hmm, ",
    "yeah, ",
    "and ",
    "alright, ",
    "well, ",
    "hey, ",
    "you know what, ",
)
_OPENERS_FOR = {
    Route.DICTATION: ("also ", "and also ", "then ", "oh and ", "next, ", "now ", "I think ", "basically ", "maybe "),
    Route.EDIT: ("actually, ", "wait, ", "no, ", "sorry, ", "oh wait, ", "no wait, ", "hmm, actually "),
    Route.QUESTION: ("wait, ", "quick question, ", "by the way, ", "actually, ", "remind me, ", "hang on, "),
    Route.ASIDE: ("wait, ", "no, ", "sorry, ", "actually, ", "also ", "hang on, "),
}
_CALLED = (
    "honey", "babe", "sweetie", "love", "buddy", "kiddo", "mate", "Mom", "Dad", "guys", "darling", "Anna", "Ben",
    "Josh", "Mia", "Omar", "Zoe", "Ethan", "Grace", "Leo", "Hannah", "Ravi", "Katie", "Theo", "Chloe", "Daniel",
)  # fmt: skip
_MISHEARD = {
    "json": "Jason", "sql": "sequel", "cache": "cash", "git": "get", "write": "right", "route": "root", "queue": "cue",
    "to": "two", "for": "four", "add": "at", "the": "a", "and": "in", "sync": "sink", "async": "a sink", "api": "A P I",
    "auth": "off", "redis": "red is", "their": "there", "your": "you're", "than": "then", "tests": "test",
    "two": "2", "three": "3", "five": "5", "ten": "10", "twenty": "20", "thirty": "30", "fifty": "50",
}  # fmt: skip
_NEEDS_A_DRAFT = (Route.EDIT, Route.SEND, Route.READ_BACK, Route.SCRATCH, Route.START_OVER)
_THING = re.compile(r"\b(?:a|an|the) ((?:[a-z]{3,} )?[a-z]{4,})(?=[.,]| (?:to|for|with|and|in|on|that|of|from)\b)")
_EDITS_OF_A_THING = (
    "remove the {} part", "forget the {}", "drop the {} bit", "actually, skip the {}", "take the {} out",
    "never mind the {}", "leave out the {}", "I don't need the {} after all", "scratch the {}", "no {} actually",
    "get rid of the bit about the {}", "not the {}, the {other}", "change {} to {other}", "{other} instead of {}",
    "I meant {other}, not {}", "replace {} with {other}", "make it a {other} rather than a {}",
)  # fmt: skip


class Variation:
    def __init__(self, examples: list[Example], seed: int = 0) -> None:
        self._seed = seed
        self._drafts = sorted({example.context.draft for example in examples} - {""})
        self._answers = sorted({example.context.last_answer for example in examples} - {""})
        self._said = {route: [one.text for one in examples if one.route is route] for route in Route}

    def derived(self) -> Iterator[Example]:
        """Examples that need no writing: controls from their templates, edits that name a part of a draft, frames."""
        random = Random(self._seed)
        for route in HARMLESS_CONTROLS:
            notations = [
                one.notation for one in COMMANDS.phrases.rows if one.route is route and one.when is When.ALWAYS
            ]
            texts = {sample(GRAMMAR[random.choice(notations)], random) for _ in range(SAMPLES_PER_CONTROL) if notations}
            yield from (Example(text, route, Context()) for text in sorted(texts))
        things = [(draft, thing) for draft in self._drafts for thing in _THING.findall(draft)]
        for draft, thing in things:
            text = random.choice(_EDITS_OF_A_THING).format(thing, other=random.choice(things)[1])
            yield Example(text, Route.EDIT, Context(draft=draft))
        yield from _framed(random)

    def of(self, example: Example) -> Iterator[Example]:
        random = Random(f"{self._seed} {example.text}")
        for variant in range(VARIANTS):
            text = example.text if variant < VARIANTS / 2 else _reworded(example, random)
            yield Example(_punctuated(text, random), example.route, self._setting(example, random))

    def _setting(self, example: Example, random: Random) -> Context:
        context, route = example.context, example.route
        if not context.draft and (route in _NEEDS_A_DRAFT or random.random() < 0.6):
            context = replace(context, draft=random.choice(self._drafts))
        if not context.last_answer and (route is Route.USE_ANSWER or random.random() < 0.12):
            context = replace(context, last_answer=random.choice(self._answers))
        if not context.asking and random.random() < 0.15:
            context = replace(context, asking=random.choice([Asking.SEND, Asking.PERMISSION]))
        elif route in (Route.NO, Route.UNCLEAR) and random.random() < 0.5:
            context = replace(context, asking=random.choice([Asking.SEND, Asking.PERMISSION, None]))
        return context if context.previous else replace(context, previous=self._previous(context, random))

    def _previous(self, context: Context, random: Random) -> str:
        if context.last_answer and random.random() < 0.7:
            return random.choice(self._said[Route.QUESTION])
        if context.draft and random.random() < 0.7:
            return context.draft.split(". ")[-1]
        return random.choice(["", random.choice(self._said[random.choice([Route.ASIDE, Route.QUESTION])])])


def _framed(random: Random) -> Iterator[Example]:
    tables = tomllib.loads((FOLDER / "frames.toml").read_text(encoding="utf-8"))
    lists = {name: re.split(r" \| |\n", text.strip()) for table in tables.values() for name, text in table.items()}
    for route in tables["frames"]:
        for frame in lists[route] * FILLINGS_PER_FRAME:
            text = re.sub(r"\{(\w+)\}", lambda slot: random.choice(lists[slot[1]]), frame)
            yield Example(text, Route(route), Context())


def _reworded(example: Example, random: Random) -> str:
    words = [_MISHEARD.get(word.lower(), word) if random.random() < 0.25 else word for word in example.text.split()]
    if len(words) > 4 and random.random() < 0.3:
        place = random.randrange(1, len(words) - 1)
        words.insert(place, random.choice(["like", "um,", "uh", "you know", "just", "kind of", words[place]]))
    text = " ".join(words)
    if example.route is Route.ASIDE and random.random() < 0.35:
        called = random.choice(_CALLED)
        return random.choice([f"{called}, {text}", re.sub(r"(\??)$", rf", {called}\1", text, count=1)])
    return random.choice(random.choice([_OPENERS, _OPENERS_FOR.get(example.route, _OPENERS)])) + text


def _punctuated(text: str, random: Random) -> str:
    if random.random() < 0.3:
        return re.sub(r"[,?]", "", text)
    return text if text.endswith("?") else f"{text}."
