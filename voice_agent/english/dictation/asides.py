"""Signs that speech was meant for someone else, or that it matters enough to ask about though it was set aside."""

import re

from voice_agent.english.dictation.fragments import NEVER_LAST
from voice_agent.english.grammar.shared_rules import GRAMMAR
from voice_agent.english.grammar.templates import fits
from voice_agent.english.grammar.wording import read_words
from voice_agent.text.stems import without_ending
from voice_agent.text.tokens import Split, word_keys, word_set

_FORBIDS = """
    [_+] (don't|never|(must|should|may) not|avoid|no need to|not allowed to) _+
    [_+] (let's|better|rather|try|sure|careful) not _+
    [_+] (leave _+ (alone|untouched|as [it] is)|(stay|keep) (away from|out of) _|hands off|off limits) [_+]
    [_+] without (touching|changing|deleting|pushing|breaking|removing|committing) [_+]
    [<lead>+] no (pushing|committing|deleting|deploying|force|new|more|changes|touching) [_+]
"""
# These say something of the speaker, and forbid nothing.
_ONLY_SOUNDS_LIKE_IT = """
    [_+] (i|they) [really|just] (don't|never) (know|think|care|remember|mind|see|get|understand|have|like|knew) [_+]
    [_+] (don't (worry|you|mind)|never mind|why don't) [_+]
"""
_COMMON = word_set(
    """
    about actually after again all also and any are because been before being but can come could did does doing
    done don for from get going gonna good got had has have her here him his how into its just know let like little look
    make maybe more much need not now off okay one only other our out over please put really right said say see she
    should some something still sure take than that the their them then there these they thing things think this
    those though too use very want was way well were what when where which while who why will with would yeah yes you
    your
    """
)


def addresses_someone(text: str) -> bool:
    """As in "not now, honey", and not "feed the kids"."""
    endings = [read_words(clause).words[-2:] for clause in re.split(r"[,.!?]", text)]
    return any(fits(GRAMMAR["<endearment>"], each[-1:]) and each[0] not in NEVER_LAST for each in endings if each)


def is_prohibition(text: str) -> bool:
    words = read_words(text).words
    return fits(GRAMMAR[_FORBIDS], words) and not fits(GRAMMAR[_ONLY_SOUNDS_LIKE_IT], words)


def relates_to(text: str, topic: str) -> bool:
    """Whether the two share a word that carries meaning, in any of its forms."""
    return not content_stems(text).isdisjoint(content_stems(topic))


def content_stems(text: str) -> set[str]:
    return {without_ending(key) for key in set(word_keys(text, Split.LONG_PARTS)) - _COMMON}
