"""Weighs whether a phrase is a project's name or English that happens to sound like one.

A project defines hundreds of names that are also everyday phrases, such as `status_code`. So sounding alike is never
enough: the name must be too long to be chance, or be said with its punctuation, or stand where only a name can.
The more evidence there is, the more mishearing is forgiven.
"""

import itertools
import re

from rapidfuzz.distance import Levenshtein

from voice_agent.english.project_words import english
from voice_agent.english.project_words.phrases import WordRun
from voice_agent.english.project_words.sounds import form_of, form_of_name, likeness, words_of
from voice_agent.english.project_words.terms import Term, TermKind

ENOUGH = 2
CERTAIN = 4
LEAST_LIKENESS = 0.8
# By points of evidence: how alike the misheard part and the name's own must be.
NEEDED = {2: 0.85, 3: 0.72, 4: 0.6}
PREFIXES, SUFFIXES = ("un", "re", "de", "dis", "non", "pre", "sub"), ("s", "es", "d", "ed", "ing", "r", "er")
_KINDS = "|".join(sorted(frozenset().union(*english.KIND_NOUNS.values())))
_ANNOUNCES_A_NEW_NAME = re.compile(rf"(?:renam.*\bto|\b(?:a|another|new) (?:{_KINDS})[,:]?) $", re.IGNORECASE)


def resemblance(phrase: WordRun, term: Term) -> float:
    score = max(likeness(form, form_of_name(term.name)) for form in phrase.forms)
    return score if score >= LEAST_LIKENESS else 0


def is_meant(phrase: WordRun, term: Term) -> bool:
    exact = resemblance(phrase, term) == 1
    points = min(_points(phrase, term, exact), CERTAIN)
    if points < ENOUGH:
        return False
    if _names_something_new(phrase):
        return exact and (term.name[0] != "_" or phrase.text.startswith(("_", "underscore", "dunder")))
    return exact or _is_a_slip(phrase, term, points)


def names_its_kind(phrase: WordRun, term: Term) -> bool:
    """As in "the user store class" or "class user store"; but "a user store class" only describes one."""
    nouns = english.KIND_NOUNS.get(term.kind, ())
    return (phrase.after() in nouns and phrase.before() not in english.INDEFINITE) or phrase.before() in nouns


def could_be_a_product(phrase: WordRun) -> bool:
    """Whether a name like Redis would make sense where these English words stand."""
    before, after = phrase.before(), phrase.after()
    if after in english.PRODUCT_NOUNS:
        return True
    if len(phrase.tokens) == 1:  # a whole everyday word makes sense after most verbs and any preposition
        return before in english.TAKES_ONLY_A_PRODUCT and after in english.AFTER_A_PRODUCT
    if phrase.tokens[-1] in english.AUXILIARIES and after not in ("", "and", "or", "but"):
        return _has_another_verb(phrase)
    return before in english.BEFORE_A_PRODUCT and after in english.AFTER_A_PRODUCT


def _has_another_verb(phrase: WordRun) -> bool:
    """The "is" of "red is" is needed in "the text in red is for errors", and not in "keep it in red is for a day"."""
    before = phrase.before()
    if before in english.USES_A_PRODUCT | english.AUXILIARIES or phrase.after() in english.AUXILIARIES:
        return True
    has_an_object = any(
        word in english.DETERMINERS | {"it", "them"} and verb not in english.BEFORE_A_CLAUSE
        for verb, word in itertools.pairwise(phrase.lead_in())
    )
    return before == "to" or (before in english.PREPOSITIONS and has_an_object)


def _points(phrase: WordRun, term: Term, exact: bool) -> int:
    words = words_of(term.name)
    if phrase.punctuation & set(term.name) or (len(words) > 1 and ("_" in phrase.punctuation or phrase.camel_case)):
        return CERTAIN if _keeps_punctuation(phrase, term) and not _speaks_of_the_mark(phrase, term, exact) else 0
    if phrase.punctuation and ("." in phrase.text or form_of(phrase.words).letters != form_of(words).letters):
        return 0
    if len(words) == 1:
        return _points_for_one_word(phrase, term, exact)
    if len(phrase.words) == 1 and (phrase.english or not exact):
        return 0  # "setup" is not set_up
    length = min(sum(word not in english.FUNCTION_WORDS for word in words) - 1, 3)
    unusual = not phrase.english
    # People say the dot of a file's name, and folders and modules are named for what they are about.
    doubtful = term.kind in (TermKind.FILE, TermKind.FOLDER, TermKind.MODULE)
    product = term.kind is TermKind.TAUGHT or (term.kind is TermKind.DEPENDENCY and could_be_a_product(phrase))
    return length + unusual - doubtful + product + _points_for_place(phrase, term, words)


def _keeps_punctuation(phrase: WordRun, term: Term) -> bool:
    """A slash, or a dot before the name, belongs to what comes before unless the name has one too."""
    leading = english.SEPARATORS.get(phrase.tokens[0], "." if phrase.text[0] == "." else "")
    return term.name.startswith(leading) and ("/" in term.name or "/" not in phrase.punctuation)


def _speaks_of_the_mark(phrase: WordRun, term: Term, exact: bool) -> bool:
    """A mark that only opens the phrase may be a noun: "an underscore in file names", "a dot in it"."""
    mark, *rest = phrase.tokens
    if mark not in english.SEPARATORS or not phrase.english or not english.SEPARATORS.keys().isdisjoint(rest):
        return False
    a_noun = phrase.before() in english.BEFORE_A_MARK
    if mark == "dot":
        return a_noun and not exact  # "a dot env file" is still .env
    return (a_noun or len(rest) == 1) and not (exact and names_its_kind(phrase, term))


def _points_for_place(phrase: WordRun, term: Term, words: list[str]) -> int:
    """A name that starts with a verb gains where a noun belongs, and loses where it reads as an instruction."""
    before, after = phrase.before(), phrase.after()
    if names_its_kind(phrase, term):
        return 0 if words[0] in english.DETERMINERS else 2
    if before in english.DETERMINERS:
        return -1 if after not in english.AFTER_A_NAME else 0
    if before in english.AUXILIARIES and words[0] not in english.VERBS and words[-1].endswith("ed"):
        return 0  # "why is stream closed"
    if _is_introduced(phrase, term) or after in english.AFTER_A_NAME:
        return 2 if words[0] in english.VERBS | english.FUNCTION_WORDS else 1
    if words[0] in english.VERBS | english.VERBS_OR_NOUNS and _stands_as_a_verb(phrase):
        return -2
    if words[0] not in english.VERBS:
        return -1 if not before and after not in english.AUXILIARIES else 0
    if before in english.PREPOSITIONS:
        return 0 if english.is_plural(after) else 1  # "check for open session handles"
    return -1 if words[0] in english.AUXILIARIES and before else 1


def _stands_as_a_verb(phrase: WordRun) -> bool:
    """As in "please save text", "users save text" and "let the user save text"."""
    before, is_a_subject = phrase.before(), phrase.after() in english.AUXILIARIES
    if before in english.BEFORE_A_VERB:
        return bool(before) or not is_a_subject
    follows_a_noun = english.is_plural(before) or phrase.before(2) in english.DETERMINERS
    is_an_object = before in english.FUNCTION_WORDS | english.USES_A_PRODUCT | english.AFTER_A_NAME
    return follows_a_noun and not (is_a_subject or is_an_object)


def _points_for_one_word(phrase: WordRun, term: Term, exact: bool) -> int:
    name = term.name.lower().strip("_")
    if english.is_english(name):
        return 0
    if term.kind is TermKind.TAUGHT:
        fits = could_be_a_product(phrase) and len(phrase.tokens) > 1
        return 3 if not phrase.english else 2 * fits
    if phrase.text.lower() == name or (phrase.english and len(phrase.words) == 1):
        return 0  # "Flask" may keep its capital, and "others" is not attrs
    placed = 2 * (names_its_kind(phrase, term) or _is_introduced(phrase, term))
    unusual = not phrase.english or phrase.tokens[0] in ("pie", "pi")
    product = term.kind is TermKind.DEPENDENCY and could_be_a_product(phrase)
    return placed + unusual + (exact and (unusual or product)) + product


def _is_introduced(phrase: WordRun, term: Term) -> bool:
    cues = english.BEFORE_A_NAME.get(term.kind, ())
    return phrase.before() in cues or f"{phrase.before(2)} {phrase.before()}" in cues


def _names_something_new(phrase: WordRun) -> bool:
    announced = _ANNOUNCES_A_NEW_NAME.search(phrase.source, max(0, phrase.start - 80), phrase.start)
    return bool(announced) or phrase.before() in english.BEFORE_A_NEW_NAME


def _is_a_slip(phrase: WordRun, term: Term, points: int) -> bool:
    """Judges only the words that differ, or a long name would excuse "set" for "get"."""
    words = words_of(term.name)
    said = [word for word in phrase.words if word not in english.SEPARATORS or word in words]
    if form_of(said).sound == form_of(words).sound and len(said) == len(words) > 1 and points > ENOUGH:
        return True
    heard, written = _differing(said, words)
    edges = {phrase.tokens[0], phrase.tokens[-1]} & english.FUNCTION_WORDS
    swallowed = (edges | english.NEGATIONS.intersection(phrase.tokens)) - set(words)
    if swallowed or not heard or not written or _inflects(heard, written):
        return False
    heard_form, written_form = form_of(heard), form_of(written)
    if not all(map(english.is_english, heard)):
        return likeness(heard_form, written_form) >= NEEDED[points]
    # Real words are more often what was meant than a slip, most of all where the name has real words of its own.
    slips = Levenshtein.distance(heard_form.sound, written_form.sound)
    forgiven = points - ENOUGH - all(map(english.is_english, written))
    return slips <= max(0, forgiven) and likeness(heard_form, written_form) >= NEEDED[points]


def _differing(heard: list[str], written: list[str]) -> tuple[list[str], list[str]]:
    for end, rest in ((0, slice(1, None)), (-1, slice(None, -1))):
        while heard and written and form_of([heard[end]]).letters == form_of([written[end]]).letters:
            heard, written = heard[rest], written[rest]
    return heard, written


def _inflects(heard: list[str], written: list[str]) -> bool:
    """`get_users` and `unregister` are other names than `get_user` and `register`, however alike they sound."""
    return any(
        other in (*(prefix + word for prefix in PREFIXES), *(word + suffix for suffix in SUFFIXES))
        or other == word.removesuffix("y") + "ies"
        for pair in itertools.product(heard, written)
        for word, other in (pair, pair[::-1])
    )
