"""Replaces the phrases that are names, and leaves every other character as it was."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from voice_agent.domain.events import Doubt
from voice_agent.language.project_words import english
from voice_agent.language.project_words.evidence import could_be_a_product, names_its_kind, weigh
from voice_agent.language.project_words.lexicon import Lexicon
from voice_agent.language.project_words.phrases import Phrase, phrases
from voice_agent.language.project_words.sounds import form_of_name, words_of
from voice_agent.language.project_words.terms import Kind, Term

MAX_TYPED_CHARS = 20_000  # more than this was pasted, and holds nothing that was said aloud
MAX_CHOICES = 4
TIE = 0.01
COST_OF_A_SLIP = 3  # in letters: how much longer a name must be, to be chosen over one that was heard exactly
SURE = 1.1  # what the person taught outranks any likeness
NEVER_FIRST = english.PRONOUNS | {"the", "a", "an", "and", "or", "that", "of"}
NEVER_LAST = {"the", "a", "an", "and", "or", "that", "to", "i", "we", "you"} | english.SEPARATORS.keys() - {"slash"}


class TaughtWords:
    def __init__(self, spellings: Mapping[str, Iterable[str]]) -> None:
        """`spellings` gives each word as written, and the ways in which it was misheard."""
        self.lexicon = Lexicon.of(Term(Kind.TAUGHT, written) for written in spellings)
        self.by_letters = {_letters(written): written for written in spellings}
        self.misheard = {_letters(heard): written for written, ways in spellings.items() for heard in ways}


@dataclass(frozen=True)
class _Match:
    phrase: Phrase
    terms: tuple[Term, ...]  # several if they are equally good
    score: float
    folders: str = ""  # "src/api/", if they were said

    @property
    def worth(self) -> float:
        return len(form_of_name(self.terms[0].name).letters) * (1 - COST_OF_A_SLIP * (1 - self.score))


def correct(text: str, project: Lexicon, taught: TaughtWords, typed: bool = False) -> tuple[str, tuple[Doubt, ...]]:
    if typed and len(text) > MAX_TYPED_CHARS:
        return text, ()
    pieces, doubts, position = [], [], 0
    for match in _without_overlaps(_matches(text, project, taught, typed)):
        match = _with_folders(match, project, position)
        written, choices = _write(match)
        pieces += [text[position : match.phrase.start], written]
        position = match.phrase.end
        if choices:
            doubts.append(Doubt(written, choices))
    return "".join(pieces) + text[position:], tuple(dict.fromkeys(doubts))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def _matches(text: str, project: Lexicon, taught: TaughtWords, typed: bool) -> Iterator[_Match]:
    for phrase in phrases(text):
        if written := _as_taught(phrase, taught, typed):
            yield _Match(phrase, (Term(Kind.TAUGHT, written),), SURE)
        elif _could_be_a_name(phrase, typed):
            terms = {
                term for lexicon in (project, taught.lexicon) for form in phrase.forms for term in lexicon.near(form)
            }
            if typed:
                terms = {term for term in terms if _was_spelled_out(phrase, term)}
            if match := _best(phrase, terms):
                yield match


def _could_be_a_name(phrase: Phrase, typed: bool) -> bool:
    if typed and not phrase.spoken_punctuation:
        return False
    return phrase.tokens[0] not in NEVER_FIRST and phrase.tokens[-1] not in NEVER_LAST


def _was_spelled_out(phrase: Phrase, term: Term) -> bool:
    """Typing has no slips of the ear, so only the very words count."""
    return phrase.spoken_punctuation <= set(term.name) and form_of_name(term.name) in phrase.forms


def _as_taught(phrase: Phrase, taught: TaughtWords, typed: bool) -> str | None:
    letters = _letters(phrase.text)
    written = taught.misheard.get(letters) or (taught.by_letters.get(letters) if " " in phrase.text else None)
    if not written or (typed and (phrase.text.lower() == written.lower() or _in_code(phrase))):
        return None
    # "Cube control" is nothing but a mishearing, while "red is" and "cloud" are also English.
    nonsense = (
        len(phrase.tokens) > 1 and letters in taught.misheard and english.FUNCTION_WORDS.isdisjoint(phrase.tokens)
    )
    return written if nonsense or not phrase.english or could_be_a_product(phrase) else None


def _in_code(phrase: Phrase) -> bool:
    around = phrase.source[max(0, phrase.start - 1) : phrase.end + 1].rstrip(".")
    return not set(around).isdisjoint("._/=([{<")


def _best(phrase: Phrase, terms: set[Term]) -> _Match | None:
    scores = {term: score for term in terms if (score := weigh(phrase, term))}
    if not scores:
        return None
    best = max(scores.values())
    tied = sorted(term for term, score in scores.items() if score >= best - TIE)
    for preferred in (
        lambda term: term.kind is Kind.TAUGHT,
        lambda term: names_its_kind(phrase, term),
        lambda term: term.name == phrase.text,
        lambda term: phrase.spoken_punctuation <= set(term.name),
        lambda term: term.kind not in (Kind.FOLDER, Kind.MODULE),
        lambda term: not term.name.startswith("_"),
    ):
        tied = list(filter(preferred, tied)) or tied
    return _Match(phrase, tuple(tied), best)


def _without_overlaps(matches: Iterable[_Match]) -> list[_Match]:
    taken: set[int] = set()
    chosen = []
    for match in sorted(matches, key=lambda match: (-match.worth, match.phrase.first - match.phrase.last)):
        places = range(match.phrase.first, match.phrase.last + 1)
        if taken.isdisjoint(places):
            taken.update(places)
            chosen.append(match)
    return sorted(chosen, key=lambda match: match.phrase.first)


def _with_folders(match: _Match, project: Lexicon, earliest: int) -> _Match:
    """Takes "source slash api slash" into the name of the file that follows it."""
    phrase = match.phrase
    if match.terms[0].kind is not Kind.FILE or phrase.before() != "slash":
        return match
    for length in (3, 2, 1):
        said = replace(phrase, first=phrase.first - 1 - length, last=phrase.first - 2)
        if not phrase.before(length + 1) or said.start < earliest:
            continue
        near = sorted(term for form in said.forms for term in project.near(form) if term.kind is Kind.FOLDER)
        if folder := next((term.name for term in near if form_of_name(term.name) in said.forms), None):
            longer = replace(match, phrase=replace(phrase, first=said.first), folders=f"{folder}/{match.folders}")
            return _with_folders(longer, project, earliest)
    return match


def _write(match: _Match) -> tuple[str, tuple[str, ...]]:
    """What to write, and what to ask the person to choose between, if anything."""
    names = tuple(dict.fromkeys(term.name for term in match.terms))
    if len(names) > 1:
        return match.phrase.text, tuple(match.folders + name for name in names[:MAX_CHOICES])
    # Files of one name: the name is certain, and only the folder is in doubt, unless the sentence mentions it.
    paths = tuple(dict.fromkeys(term.written for term in match.terms))
    own_folders = [set(words_of(path.rpartition("/")[0])) for path in paths]
    telling = set.union(*own_folders) - set.intersection(*own_folders)
    placed = match.folders or match.phrase.source[: match.phrase.start].endswith("/")
    settled = placed or any(token.word in telling for token in match.phrase.sentence)
    return match.folders + names[0], paths if len(paths) > 1 and not settled else ()
