"""Weighs whether a phrase is a project's name or English that happens to sound like one.

A project defines hundreds of names that are also everyday phrases, such as `status_code`. So sounding alike is never
enough: the name must be too long to be chance, or be said with its punctuation, or stand where only a name can.
The more evidence there is, the more mishearing is forgiven.
"""

import itertools
import re

from rapidfuzz.distance import Levenshtein

from voice_agent.english.project_words import word_classes as classes
from voice_agent.english.project_words.terms import Term, TermKind
from voice_agent.english.project_words.word_runs import WordRun
from voice_agent.text.sounds import form_of, form_of_name, likeness
from voice_agent.text.tokens import name_parts

ENOUGH = 2
CERTAIN = 4
LEAST_LIKENESS = 0.8
# By points of evidence: how alike the misheard part and the name's own must be.
NEEDED = {2: 0.85, 3: 0.72, 4: 0.6}
PREFIXES, SUFFIXES = ("un", "re", "de", "dis", "non", "pre", "sub"), ("s", "es", "d", "ed", "ing", "r", "er")
_KINDS = "|".join(sorted(frozenset().union(*classes.KIND_NOUNS.values())))
_ANNOUNCES_A_NEW_NAME = re.compile(rf"(?:renam.*\bto|\b(?:a|another|new) (?:{_KINDS})[,:]?) $", re.IGNORECASE)


def resemblance(run: WordRun, term: Term) -> float:
    score = max(likeness(form, form_of_name(term.name)) for form in run.forms)
    return score if score >= LEAST_LIKENESS else 0


def is_meant(run: WordRun, term: Term) -> bool:
    exact = resemblance(run, term) == 1
    points = min(_points(run, term, exact), CERTAIN)
    if points < ENOUGH:
        return False
    if _names_something_new(run):
        return exact and (term.name[0] != "_" or run.text.startswith(("_", "underscore", "dunder")))
    return exact or _is_a_slip(run, term, points)


def names_its_kind(run: WordRun, term: Term) -> bool:
    """As in "the user store class" or "class user store"; but "a user store class" only describes one."""
    nouns = classes.KIND_NOUNS.get(term.kind, ())
    return (run.after() in nouns and run.before() not in classes.INDEFINITE) or run.before() in nouns


def could_be_a_product(run: WordRun) -> bool:
    """Whether a name like Redis would make sense where these English words stand."""
    before, after = run.before(), run.after()
    if after in classes.PRODUCT_NOUNS:
        return True
    if len(run.tokens) == 1:  # a whole everyday word makes sense after most verbs and any preposition
        return before in classes.TAKES_ONLY_A_PRODUCT and after in classes.AFTER_A_PRODUCT
    if run.tokens[-1] in classes.AUXILIARIES and after not in ("", "and", "or", "but"):
        return _has_another_verb(run)
    return before in classes.BEFORE_A_PRODUCT and after in classes.AFTER_A_PRODUCT


def _has_another_verb(run: WordRun) -> bool:
    """The "is" of "red is" is needed in "the text in red is for errors", and not in "keep it in red is for a day"."""
    before = run.before()
    if before in classes.USES_A_PRODUCT | classes.AUXILIARIES or run.after() in classes.AUXILIARIES:
        return True
    has_an_object = any(
        word in classes.DETERMINERS | {"it", "them"} and verb not in classes.BEFORE_A_CLAUSE
        for verb, word in itertools.pairwise(run.lead_in())
    )
    return before == "to" or (before in classes.PREPOSITIONS and has_an_object)


def _points(run: WordRun, term: Term, exact: bool) -> int:
    words = name_parts(term.name)
    if run.punctuation & set(term.name) or (len(words) > 1 and ("_" in run.punctuation or run.camel_case)):
        return CERTAIN if _keeps_punctuation(run, term) and not _names_the_mark(run, term, exact) else 0
    if run.punctuation and ("." in run.text or form_of(run.words).letters != form_of(words).letters):
        return 0
    if len(words) == 1:
        return _points_for_one_word(run, term, exact)
    if len(run.words) == 1 and (run.is_english or not exact):
        return 0  # "setup" is not set_up
    length = min(sum(word not in classes.FUNCTION_WORDS for word in words) - 1, 3)
    unusual = not run.is_english
    # People say the dot of a file's name, and folders and modules are named for what they are about.
    doubtful = term.kind in (TermKind.FILE, TermKind.FOLDER, TermKind.MODULE)
    product = term.kind is TermKind.TAUGHT or (term.kind is TermKind.DEPENDENCY and could_be_a_product(run))
    return length + unusual - doubtful + product + _points_for_place(run, term, words)


def _keeps_punctuation(run: WordRun, term: Term) -> bool:
    """A slash, or a dot before the name, belongs to what comes before unless the name has one too."""
    leading = classes.SEPARATORS.get(run.tokens[0], "." if run.text[0] == "." else "")
    return term.name.startswith(leading) and ("/" in term.name or "/" not in run.punctuation)


def _names_the_mark(run: WordRun, term: Term, exact: bool) -> bool:
    """A mark that only opens the phrase may be a noun: "an underscore in file names", "a dot in it"."""
    mark, *rest = run.tokens
    if mark not in classes.SEPARATORS or not run.is_english or not classes.SEPARATORS.keys().isdisjoint(rest):
        return False
    a_noun = run.before() in classes.BEFORE_A_MARK
    if mark == "dot":
        return a_noun and not exact  # "a dot env file" is still .env
    return (a_noun or len(rest) == 1) and not (exact and names_its_kind(run, term))


def _points_for_place(run: WordRun, term: Term, words: list[str]) -> int:
    """A name that starts with a verb gains where a noun belongs, and loses where it reads as an instruction."""
    before, after = run.before(), run.after()
    if names_its_kind(run, term):
        return 0 if words[0] in classes.DETERMINERS else 2
    if before in classes.DETERMINERS:
        return -1 if after not in classes.AFTER_A_NAME else 0
    if before in classes.AUXILIARIES and words[0] not in classes.VERBS and words[-1].endswith("ed"):
        return 0  # "why is stream closed"
    if _is_introduced(run, term) or after in classes.AFTER_A_NAME:
        return 2 if words[0] in classes.VERBS | classes.FUNCTION_WORDS else 1
    if words[0] in classes.VERBS | classes.VERBS_OR_NOUNS and _stands_as_a_verb(run):
        return -2
    if words[0] not in classes.VERBS:
        return -1 if not before and after not in classes.AUXILIARIES else 0
    if before in classes.PREPOSITIONS:
        return 0 if classes.is_plural(after) else 1  # "check for open session handles"
    return -1 if words[0] in classes.AUXILIARIES and before else 1


def _stands_as_a_verb(run: WordRun) -> bool:
    """As in "please save text", "users save text" and "let the user save text"."""
    before, is_a_subject = run.before(), run.after() in classes.AUXILIARIES
    if before in classes.BEFORE_A_VERB:
        return bool(before) or not is_a_subject
    follows_a_noun = classes.is_plural(before) or run.before(2) in classes.DETERMINERS
    is_an_object = before in classes.FUNCTION_WORDS | classes.USES_A_PRODUCT | classes.AFTER_A_NAME
    return follows_a_noun and not (is_a_subject or is_an_object)


def _points_for_one_word(run: WordRun, term: Term, exact: bool) -> int:
    name = term.name.lower().strip("_")
    if classes.is_english(name):
        return 0
    if term.kind is TermKind.TAUGHT:
        fits = could_be_a_product(run) and len(run.tokens) > 1
        return 3 if not run.is_english else 2 * fits
    if run.text.lower() == name or (run.is_english and len(run.words) == 1):
        return 0  # "Flask" may keep its capital, and "others" is not attrs
    placed = 2 * (names_its_kind(run, term) or _is_introduced(run, term))
    unusual = not run.is_english or run.tokens[0] in ("pie", "pi")
    product = term.kind is TermKind.DEPENDENCY and could_be_a_product(run)
    return placed + unusual + (exact and (unusual or product)) + product


def _is_introduced(run: WordRun, term: Term) -> bool:
    cues = classes.BEFORE_A_NAME.get(term.kind, ())
    return run.before() in cues or f"{run.before(2)} {run.before()}" in cues


def _names_something_new(run: WordRun) -> bool:
    announced = _ANNOUNCES_A_NEW_NAME.search(run.source, max(0, run.start - 80), run.start)
    return bool(announced) or run.before() in classes.BEFORE_A_NEW_NAME


def _is_a_slip(run: WordRun, term: Term, points: int) -> bool:
    """Judges only the words that differ, or a long name would excuse "set" for "get"."""
    words = name_parts(term.name)
    said = [word for word in run.words if word not in classes.SEPARATORS or word in words]
    if form_of(said).sound == form_of(words).sound and len(said) == len(words) > 1 and points > ENOUGH:
        return True
    heard, written = _differing(said, words)
    edges = {run.tokens[0], run.tokens[-1]} & classes.FUNCTION_WORDS
    swallowed = (edges | classes.NEGATIONS.intersection(run.tokens)) - set(words)
    if swallowed or not heard or not written or _inflects(heard, written):
        return False
    heard_form, written_form = form_of(heard), form_of(written)
    if not all(map(classes.is_english, heard)):
        return likeness(heard_form, written_form) >= NEEDED[points]
    # Real words are more often what was meant than a slip, most of all where the name has real words of its own.
    slips = Levenshtein.distance(heard_form.sound, written_form.sound)
    forgiven = points - ENOUGH - all(map(classes.is_english, written))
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
