"""What ordinary English looks like, and the words around a phrase that show it to be a name instead."""

import functools
import gzip
from importlib import resources

from voice_agent.english.project_words.terms import TermKind
from voice_agent.text.tokens import word_set


def _phrases(phrases: str) -> frozenset[str]:
    return frozenset(phrases.split(", "))


SEPARATORS = {"dot": ".", "underscore": "_", "slash": "/", "dash": "-", "hyphen": "-"}

INDEFINITE = word_set("a an another new any some no each every")
DETERMINERS = INDEFINITE | word_set("the this these those my our your its their his her")
PREPOSITIONS = word_set(
    "in into inside of from for with without on onto at by via about than like over instead under as"
)
CONJUNCTIONS = word_set("and or but so then if when because before after while until that")
AUXILIARIES = word_set(
    "is are was were has have had does do did can could should would will must may might isn't wasn't doesn't can't "
    "shouldn't won't"
)
NEGATIONS = word_set("not no never don't doesn't isn't can't won't shouldn't without")
PRONOUNS = word_set("i you we they he she it me us them there what which who i'm it's there's")
FUNCTION_WORDS = (
    DETERMINERS | PREPOSITIONS | CONJUNCTIONS | AUXILIARIES | NEGATIONS | PRONOUNS | word_set("to too be all up out")
)
# After these, a verb is just a verb: "please load config files lazily".
BEFORE_A_VERB = word_set(
    "to and or then but so please just also first now always never not don't doesn't didn't can could should would "
    "will must can't won't shouldn't i you we they it let's i'll we'll i'd"
) | {""}
# Names of functions start with these, and English nouns hardly do: "in get user" can only be a name.
VERBS = word_set(
    "get set add remove delete create make is has do can find parse render validate handle load save send fetch read "
    "write init ensure apply resolve register compute calculate convert generate encode decode run open close emit "
    "prepare normalize serialize format iter append insert invoke execute dispatch raise wrap extract compare "
    "configure enable disable collect select show put merge assert verify"
)
# These start instructions too, but also nouns: "in test mode".
VERBS_OR_NOUNS = word_set(
    "test drop check print update use log return start stop change copy move reset clear split sort"
)
# A determiner after these starts a new clause's subject, and is no object: "I think the text in red is too small".
BEFORE_A_CLAUSE = FUNCTION_WORDS | word_set("sure think know check guess see say said mean hope why how where whether")
# After these, "underscore" or "dot" is the mark itself: "start with an underscore".
BEFORE_A_MARK = INDEFINITE | word_set("leading trailing single double")
# "Create user stores dot pie" names something new, which must not turn into something that exists.
BEFORE_A_NEW_NAME = word_set("called named new create add as")

# Nouns that say what kind of name stands beside them.
KIND_NOUNS = {
    TermKind.FILE: word_set("file script"),
    TermKind.FOLDER: word_set("folder directory package"),
    TermKind.MODULE: word_set("module file script component"),
    TermKind.FUNCTION: word_set("function method helper fixture hook decorator property callback component"),
    TermKind.TYPE: word_set("class struct interface enum trait protocol subclass constructor exception component"),
    TermKind.CONSTANT: word_set("constant variable setting"),
    TermKind.BRANCH: word_set("branch"),
    TermKind.DEPENDENCY: word_set("package library dependency crate gem plugin"),
}
# Words that come straight before or after a bare name, and seldom beside a description.
_BEFORE_CODE = _phrases(
    "rename, inline, mock, patch, override, import, deprecate, where is, why does, why is, docstring to, "
    "docstring for, docstring of, hints to, annotations to, signature of, definition of, grep for"
)
BEFORE_A_NAME = {
    TermKind.FUNCTION: _BEFORE_CODE | _phrases("call, calls, calling, call to, calls to, callers of, invoke, inside"),
    TermKind.TYPE: _BEFORE_CODE
    | _phrases("subclass, subclass of, instance of, constructor of, inherit from, inherits from")
    | word_set("extend extends instantiate raise raises throw throws catch"),
    TermKind.CONSTANT: _BEFORE_CODE | {"value of"},
    TermKind.MODULE: word_set("import rename"),
    TermKind.BRANCH: _phrases("check out, checkout, merge, rebase, rebase on, rebase onto, switch to, push"),
    TermKind.DEPENDENCY: _phrases(
        "install, uninstall, upgrade, downgrade, bump, pin, unpin, import, depend on, depends on"
    ),
}
AFTER_A_NAME = word_set("returns raises throws takes accepts calls inherits extends defined")

# Where the name of a product fits: "cache it in Redis", "the Redis client", "Redis is down".
USES_A_PRODUCT = word_set(
    "use uses using used add install start restart stop run try configure remove drop upgrade update need needs want "
    "prefer keep flush query call ask up"
)
TAKES_ONLY_A_PRODUCT = word_set("install uninstall restart upgrade downgrade configure ask tell")
BEFORE_A_PRODUCT = USES_A_PRODUCT | PREPOSITIONS | word_set("to check tell and or")
AFTER_A_PRODUCT = PREPOSITIONS | CONJUNCTIONS | word_set("to here there now again first everywhere") | {""}
PRODUCT_NOUNS = word_set(
    "server client cache cluster connection connections instance database container config key keys queue backend "
    "adapter driver version url host port store pool docs support"
)

# Everyday words of programmers that the dictionary lacks.
JARGON = word_set(
    "api app arg async auth backend boolean cli config css csv database db dev dict docs docstring email endpoint enum "
    "env filename frontend git html http id info init javascript js json localhost login logout lookup max metadata "
    "middleware min namespace param plugin readme regex repo runtime schema sdk sql ssl sync timeout timestamp ui "
    "unicode url username util web webhook website whitespace workflow xml yaml ok okay i a"
)


def is_english(word: str) -> bool:
    jargon = word in JARGON or word.removesuffix("s") in JARGON
    return jargon or word.isdigit() or word.partition("'")[0] in _dictionary() or word in FUNCTION_WORDS


def is_plural(word: str) -> bool:
    return word == "people" or (word.endswith("s") and not word.endswith("ss") and word not in FUNCTION_WORDS)


@functools.cache
def _dictionary() -> frozenset[str]:
    packed = resources.files(__package__).joinpath("english.txt.gz").read_bytes()
    return frozenset(gzip.decompress(packed).decode().split())
