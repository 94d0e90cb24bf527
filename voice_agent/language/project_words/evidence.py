"""Weighs whether a phrase is a project's name or English that happens to sound like one.

A project defines hundreds of names that are also everyday phrases, such as `status_code`. So sounding alike is never
enough: the name must be too long to be chance, or be said with its punctuation, or stand where only a name can.
The more evidence there is, the more mishearing is forgiven.
"""

from voice_agent.language.project_words import english
from voice_agent.language.project_words.phrases import Phrase
from voice_agent.language.project_words.sounds import SAID_ALIKE, form_of_name, likeness, words_of
from voice_agent.language.project_words.terms import Kind, Term

ENOUGH = 2
CERTAIN = 4
# The likeness needed, by points of evidence.
NEEDED = {2: 0.9, 3: 0.86, 4: 0.8}
# Real words that differ from the name's are more often another name than a slip.
NEEDED_OF_ENGLISH = {2: 0.94, 3: 0.92, 4: 0.89}


def weigh(phrase: Phrase, term: Term) -> float:
    """How like the term the phrase is, or 0 if it should be left alone."""
    name = form_of_name(term.name)
    score = max(likeness(form, name) for form in phrase.forms)
    if score < NEEDED[CERTAIN] or (score < 1 and _differs_on_purpose(phrase, term)):
        return 0
    points = min(_points(phrase, term, exact=score == 1), CERTAIN)
    needed = NEEDED_OF_ENGLISH if _real_words(phrase, term) else NEEDED
    return score if points >= ENOUGH and score >= needed[points] else 0


def names_its_kind(phrase: Phrase, term: Term) -> bool:
    """ "The user store class", or "class user store"; but "a user store class" only describes one."""
    nouns = english.KIND_NOUNS.get(term.kind, ())
    return (phrase.after() in nouns and phrase.before() not in english.INDEFINITE) or phrase.before() in nouns


def could_be_a_product(phrase: Phrase) -> bool:
    """Whether a name like Redis would make sense where these English words stand."""
    before, after = phrase.before(), phrase.after()
    if after in english.PRODUCT_NOUNS or (phrase.tokens[-1] in english.AUXILIARIES and after in english.AUXILIARIES):
        return True
    if before in ("and", "or", "it") and after and phrase.tokens[-1] in english.AUXILIARIES:
        return False  # "green is for success and red is for errors"
    return before in english.BEFORE_A_PRODUCT and after in english.AFTER_A_PRODUCT


def _points(phrase: Phrase, term: Term, exact: bool) -> int:
    words = words_of(term.name)
    if phrase.punctuation & set(term.name) or (len(words) > 1 and ("_" in phrase.punctuation or phrase.camel_case)):
        return CERTAIN
    if phrase.punctuation or phrase.tokens[0] in english.SEPARATORS:
        return ENOUGH if exact and "." not in phrase.text and words == phrase.words else 0
    if len(words) == 1:
        return _points_for_one_word(phrase, term, exact)
    length = min(sum(word not in english.FUNCTION_WORDS for word in words) - 1, 3)
    unusual = not phrase.english
    # People say the dot of a file's name, and folders and modules are named for what they are about.
    doubtful = term.kind in (Kind.FILE, Kind.FOLDER, Kind.MODULE)
    product = term.kind is Kind.TAUGHT or (term.kind is Kind.DEPENDENCY and could_be_a_product(phrase))
    return length + unusual - doubtful + product + _points_for_place(phrase, term, words)


def _points_for_place(phrase: Phrase, term: Term, words: list[str]) -> int:
    before, after = phrase.before(), phrase.after()
    if names_its_kind(phrase, term):
        return 0 if words[0] in english.DETERMINERS else 2
    if before in english.DETERMINERS:
        return -1 if after not in english.AFTER_A_NAME else 0
    if _is_introduced(phrase, term) or after in english.AFTER_A_NAME:
        return 2 if words[0] in english.VERBS else 1
    if words[0] not in english.VERBS:
        return -1 if not before and after not in english.AUXILIARIES else 0
    if before in english.BEFORE_A_VERB:
        return 1 if after in english.AUXILIARIES and not before else -2
    return -1 if words[0] in english.AUXILIARIES and before not in english.PREPOSITIONS else 1


def _points_for_one_word(phrase: Phrase, term: Term, exact: bool) -> int:
    name = term.name.lower().strip("_")
    recased = phrase.text.lower() == name
    if english.is_english(name) or (recased and term.kind is not Kind.TAUGHT):
        return 0
    placed = 2 * (names_its_kind(phrase, term) or _is_introduced(phrase, term))
    if term.kind is Kind.TAUGHT:
        return placed + (
            3 if not phrase.english else 2 * (exact or len(phrase.tokens) > 1) * could_be_a_product(phrase)
        )
    unusual = not phrase.english or phrase.tokens[0] in ("pie", "pi")
    product = term.kind is Kind.DEPENDENCY and could_be_a_product(phrase)
    return placed + unusual + (exact and (unusual or product)) + product


def _is_introduced(phrase: Phrase, term: Term) -> bool:
    cues = english.BEFORE_A_NAME.get(term.kind, ())
    return phrase.before() in cues or f"{phrase.before(2)} {phrase.before()}" in cues


def _real_words(phrase: Phrase, term: Term) -> bool:
    """Whether the words that differ from the name's are all English, and so are the name's own."""
    differing = set(phrase.words) ^ set(words_of(term.name))
    return all(english.is_english(word) for word in differing - SAID_ALIKE.keys() - english.SEPARATORS.keys())


def _differs_on_purpose(phrase: Phrase, term: Term) -> bool:
    words = words_of(term.name)
    renamed = phrase.before() == "to" and "renam" in phrase.source[max(0, phrase.start - 80) : phrase.start].lower()
    swallowed = {phrase.tokens[0], phrase.tokens[-1]} & english.FUNCTION_WORDS | set(phrase.tokens) & english.NEGATIONS
    plural = any(f"{word}s" in phrase.words[-1:] or word == f"{phrase.words[-1]}s" for word in words[-1:])
    return renamed or plural or phrase.before() in english.BEFORE_A_NEW_NAME or bool(swallowed - set(words))
