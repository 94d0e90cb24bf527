"""Replaces the phrases that are names, and leaves every other character as it was."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from voice_agent.domain.events import Doubt
from voice_agent.english.project_words import word_classes as classes
from voice_agent.english.project_words.lexicon import Lexicon
from voice_agent.english.project_words.name_or_english import could_be_a_product, is_meant, names_its_kind, resemblance
from voice_agent.english.project_words.terms import Term, TermKind
from voice_agent.english.project_words.word_runs import WordRun, candidate_words, word_runs
from voice_agent.text.sounds import form_of_name
from voice_agent.text.tokens import name_parts

MAX_TYPED_CHARS = 20_000  # more than this was pasted, and holds nothing that was said aloud
MAX_CHOICES = 4
NEARBY_WORDS, NEARBY_CHARS = 8, 400
TIE = 0.01
COST_OF_A_SLIP = 3  # in letters: how much longer a name must be, to be chosen over one that was heard exactly
SURE = 1.1  # what the person taught outranks any likeness
# Words that names do not hold, start with or end in. Passing over them saves most of the look-ups.
NEVER = {"the", "we", "you", "our"}
NEVER_FIRST = classes.PRONOUNS | {"a", "an", "and", "or", "that", "of"}
NEVER_LAST = {"a", "an", "and", "or", "that", "to"} | classes.SEPARATORS.keys()
_NOT_LETTERS = re.compile(r"[\W_]+")


class TaughtWords:
    def __init__(self, spellings: Mapping[str, Iterable[str]]) -> None:
        """`spellings` gives each word as written, and the ways in which it was misheard."""
        self.lexicon = Lexicon.of(Term(TermKind.TAUGHT, written) for written in spellings)
        self.by_letters = {_letters(written): written for written in spellings}
        self.misheard = {_letters(heard): written for written, ways in spellings.items() for heard in ways}


@dataclass(frozen=True)
class _Match:
    run: WordRun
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
        pieces += [text[position : match.run.start], written]
        position = match.run.end
        if choices:
            doubts.append(Doubt(written, choices))
    return "".join(pieces) + text[position:], tuple(dict.fromkeys(doubts))


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text.lower())


def _matches(text: str, project: Lexicon, taught: TaughtWords, typed: bool) -> Iterator[_Match]:
    for run in word_runs(text):
        if written := _as_taught(run, taught, typed):
            yield _Match(run, (Term(TermKind.TAUGHT, written),), SURE)
        elif _could_be_a_name(run, typed):
            terms = project.near(run.forms) | taught.lexicon.near(run.forms)
            if typed:
                terms = {term for term in terms if _was_spelled_out(run, term)}
            if match := _best(run, terms):
                yield match


def _could_be_a_name(run: WordRun, typed: bool) -> bool:
    if typed and classes.SEPARATORS.keys().isdisjoint(run.tokens):
        return False
    tokens = run.tokens
    return tokens[0] not in NEVER_FIRST and tokens[-1] not in NEVER_LAST and NEVER.isdisjoint(tokens)


def _was_spelled_out(run: WordRun, term: Term) -> bool:
    """Typed text cannot be misheard, so the words must match exactly."""
    return run.spoken_punctuation <= set(term.name) and form_of_name(term.name) in run.forms


def _as_taught(run: WordRun, taught: TaughtWords, typed: bool) -> str | None:
    letters = _letters(run.text)
    written = taught.misheard.get(letters) or (taught.by_letters.get(letters) if " " in run.text else None)
    if not written or (typed and (run.text.lower() == written.lower() or _in_code(run))):
        return None
    # "Cube control" is nothing but a mishearing, while "red is" and "cloud" are also English.
    tokens = run.tokens
    nonsense = len(tokens) > 1 and letters in taught.misheard and classes.FUNCTION_WORDS.isdisjoint(tokens)
    return written if nonsense or not run.is_english or could_be_a_product(run) else None


def _in_code(run: WordRun) -> bool:
    around = run.source[max(0, run.start - 1) : run.end + 1].rstrip(".")
    return not set(around).isdisjoint("._/=([{<")


def _best(run: WordRun, terms: set[Term]) -> _Match | None:
    """Only the closest terms are considered, even if all of them are then rejected as ordinary English."""
    scores = {term: resemblance(run, term) for term in terms}
    best = max(scores.values(), default=0)
    tied = sorted(term for term, score in scores.items() if score and score >= best - TIE and is_meant(run, term))
    if not tied:
        return None
    for preferred in (
        lambda term: term.kind is TermKind.TAUGHT,
        lambda term: names_its_kind(run, term),
        lambda term: term.name == run.text,
        lambda term: run.spoken_punctuation <= set(term.name),
        lambda term: term.kind not in (TermKind.FOLDER, TermKind.MODULE),
        lambda term: not term.name.startswith("_"),
    ):
        tied = list(filter(preferred, tied)) or tied
    return _Match(run, tuple(tied), best)


def _without_overlaps(matches: Iterable[_Match]) -> list[_Match]:
    taken: set[int] = set()
    chosen = []
    for match in sorted(matches, key=lambda match: (-match.worth, match.run.first - match.run.last)):
        places = range(match.run.start, match.run.end)
        if taken.isdisjoint(places):
            taken.update(places)
            chosen.append(match)
    return sorted(chosen, key=lambda match: match.run.start)


def _with_folders(match: _Match, project: Lexicon, earliest: int) -> _Match:
    """Takes "source slash api slash" into the name of the file that follows it."""
    run = match.run
    if match.terms[0].kind is not TermKind.FILE or run.before() != "slash":
        return match
    for length in (3, 2, 1):
        said = replace(run, first=run.first - 1 - length, last=run.first - 2)
        if said.first < 0 or said.start < earliest or "slash" in said.tokens:
            continue
        near = sorted(term for term in project.near(said.forms) if term.kind is TermKind.FOLDER)
        if folder := next((term.name for term in near if form_of_name(term.name) in said.forms), None):
            longer = replace(match, run=replace(run, first=said.first), folders=f"{folder}/{match.folders}")
            return _with_folders(longer, project, earliest)
    return match


def _write(match: _Match) -> tuple[str, tuple[str, ...]]:
    """What to write, and what to ask the person to choose between, if anything.

    Where files share a name, the name is certain and only the folder is in doubt.
    """
    names = tuple(dict.fromkeys(term.name for term in match.terms))
    if len(names) > 1:
        return match.run.text, tuple(match.folders + name for name in names[:MAX_CHOICES])
    paths = tuple(dict.fromkeys(term.written for term in match.terms))
    return match.folders + names[0], paths if len(paths) > 1 and not _folder_was_said(match, paths) else ()


def _folder_was_said(match: _Match, paths: tuple[str, ...]) -> bool:
    run = match.run
    folders = [set(name_parts(path.rpartition("/")[0])) for path in paths]
    telling = set.union(*folders) - set.intersection(*folders)
    earlier = candidate_words(run.source[max(0, run.start - NEARBY_CHARS) : run.start])[-NEARBY_WORDS:]
    later = candidate_words(run.source[run.end : run.end + NEARBY_CHARS])[: NEARBY_WORDS - 1]
    in_path = bool(match.folders) or run.source.endswith("/", 0, run.start)
    return in_path or not telling.isdisjoint([*run.tokens, *(word.key for word in earlier + later)])
