"""Which options of a multiple-choice question the person picked: by number, by name, or in words of their own."""

import re
from collections.abc import Sequence

from voice_agent.domain.agents import Poll
from voice_agent.english.grammar.shared_rules import GRAMMAR
from voice_agent.english.grammar.templates import fits
from voice_agent.english.grammar.wording import REST, Wording, read_words
from voice_agent.text.names import best_matches
from voice_agent.text.numbers import NUMBERS, ORDINALS

_CHOOSING = """
    (i'll|i'd|i|we'll|we) (take|pick|choose|want|like|prefer|say|go (with|for)|use|have) | i'd like | give me
    go (with|for) | use | pick | choose | take | select | do | try | make it | it's | probably | definitely | only
"""
_OPENING = f"[(<lead>|{_CHOOSING})+]"
_CLOSING = "[(<tail>|i think|i guess|is (fine|good|best)|sounds (good|best)|works|too|as well|only)+]"
_OWN_WORDS = """
    [<lead>+] ((none|neither) [of (them|those|these|the above)|one]|other|something (else|different)) [just|but]
"""
_A_PREFERENCE = "[<lead>+] (go with|use|i'd (rather|prefer)|i prefer) _+ | _+ instead"
_ALL = "all [of (them|those|the above)|[the] options|two|three|four] | everything | every one"
_BOTH = "both [of (them|those)|options]"
_EXCEPT = f"({_ALL}) (but|except [for]|apart from)"
_NEGATIONS = frozenset(["not", "no", "never", "without", "except", "but", "neither", "nor", "or", "why", "what", "is"])
_JOINERS = frozenset(["and", "plus", "also", "both", "&"])
_POSITIONS = {
    **{word: index for index, word in enumerate(ORDINALS)},
    **{word: value - 1 for word, value in NUMBERS.items() if value},
    **{str(index + 1): index for index in range(20)},
    **{word: index for index, word in enumerate(["1st", "2nd", "3rd", "4th", "5th", "6th"])},
    **{letter: index for index, letter in enumerate("abcd")},
    "won": 0, "to": 1, "too": 1, "for": 3, "top": 0, "former": 0, "last": -1, "final": -1, "latter": -1,
}  # fmt: skip
_REMARK = re.compile(r"\s*\([^()]*\)\s*$")  # "Postgres (Recommended)"
_LONGEST_PICK = 24  # words


def pick(text: str, poll: Poll) -> tuple[str, ...] | None:
    """The chosen labels, or the person's own answer as the only item. None if this does not answer the question."""
    wording = read_words(text)
    if chosen := _chosen(wording, poll):
        labels = tuple(poll.options[index].label for index in sorted(chosen))
        return labels if poll.multiple or len(labels) == 1 else None
    starts = [end for end, _ in GRAMMAR[_OWN_WORDS].reach(wording.words, 0)]
    if starts and max(starts) < len(wording.words):
        return (wording.quote(max(starts), len(wording.words)),)
    if starts or fits(GRAMMAR[_A_PREFERENCE], wording.words):
        return (wording.quote(0, len(wording.words)),)
    return None


def _chosen(wording: Wording, poll: Poll) -> set[int]:
    words = wording.words
    if len(words) > _LONGEST_PICK or REST in words:
        return set()
    starts = sorted({end for end, _ in GRAMMAR[_OPENING].reach(words, 0)})
    ends = [end for end in range(len(words), 0, -1) if fits(GRAMMAR[_CLOSING], words[end:])]
    # A label may itself be "Yes, go ahead", so the words are tried whole before any are set aside as politeness.
    for by_sound in (False, True):
        for start in reversed(starts) if by_sound else starts:
            for end in reversed(ends) if by_sound else ends:
                if start < end and (chosen := _several(words[start:end], poll, by_sound)):
                    return chosen
    return set()


def _several(words: Sequence[str], poll: Poll, by_sound: bool) -> set[int]:
    everything = set(range(len(poll.options)))
    if (only := _named(words, poll)) is not None:
        return {only}
    if fits(GRAMMAR[_ALL], words) or (len(everything) == 2 and fits(GRAMMAR[_BOTH], words)):
        return everything
    for end, _ in GRAMMAR[_EXCEPT].reach(words, 0):
        if left_out := _several(words[end:], poll, by_sound):
            return everything - left_out
    # The fewest options that account for all the words: "the second one" is not options two and one.
    found: dict[int, tuple[int, ...]] = {0: ()}
    for start, word in enumerate(words):
        if start not in found:
            continue
        if word in _JOINERS:
            found.setdefault(start + 1, found[start])
            continue
        for end in range(start + 1, len(words) + 1):
            option = _one(words[start:end], poll, by_sound)
            if option is not None and (end not in found or len(found[start]) + 1 < len(found[end])):
                found[end] = (*found[start], option)
    return set(found.get(len(words), ()))


def _one(words: Sequence[str], poll: Poll, by_sound: bool) -> int | None:
    if (named := _named(words, poll)) is not None:
        return named
    core = [word for word in words if word not in ("the", "option", "options", "number", "choice")]
    if len(core) > 1 and core[-1] in ("one", "ones") and core[0] not in NUMBERS:
        core.pop()
    if not core:
        return None
    if len(core) == 1 and core[0] in _POSITIONS:
        position = _POSITIONS[core[0]]
        return position % len(poll.options) if poll.options and position < len(poll.options) else None
    if not _NEGATIONS.isdisjoint(core):
        return None
    labels = [option.label for option in poll.options]
    holding = [index for index, label in enumerate(labels) if set(core) <= set(read_words(label).words)]
    if not holding and by_sound and _JOINERS.isdisjoint(core):
        names = [_REMARK.sub("", label) for label in labels]
        fitting = [name for name in best_matches(" ".join(core), names) if len("".join(core)) <= len(name) + 3]
        holding = [names.index(name) for name in fitting]
    return holding[0] if len(holding) == 1 else None


def _named(words: Sequence[str], poll: Poll) -> int | None:
    for index, option in enumerate(poll.options):
        if "".join(words) == "".join(read_words(_REMARK.sub("", option.label)).words):
            return index
    return None
