"""Whether a model's rewrite still says what the person said.

Every word that carries meaning must survive, in some form, and none may appear from nowhere, unless the instruction
accounts for it. That refuses some honest paraphrases, which costs little: the person's own words stay.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby, islice, pairwise

from voice_agent.english.edits import apply_edit
from voice_agent.english.edits.categories import mentions_in, opens_sentence
from voice_agent.english.edits.editable_text import EditableText
from voice_agent.text.stems import stem, stems_in
from voice_agent.text.tokens import GRAMMAR_WORDS, Word, looks_like_code, word_set

_CHATTER = word_set(
    "um uh er erm ah hmm oh okay ok yeah yes yep well like actually basically really kind kinda sort sorta maybe "
    "probably perhaps guess think thinking mean know anyway alright right now thing things stuff something bit want "
    "wanted wanna need needs needed gonna going go ahead get gets got make makes making sure ensure add adds adding "
    "create implement use uses used put set up out able good great nice cool thanks thank way whatever honestly "
    "literally obviously definitely pretty quite very again additionally finally next plus while we'd one ones "
    "instead rather wait sorry meant said see say because since idea hey look love following such logic"
)
_SAME = (
    "delete remove drop rid, change modify alter edit touch update, show display, fix repair resolve, check verify, "
    "if when whenever, each every, big large, fast quick, docs documentation, config configuration, repo repository, "
    "db database, app application, info information, max maximum, min minimum, start begin, "
    "keep leave preserve retain, "
    "fail failure, postgres postgresql, grey gray, colour color, write written wrote, send sent, build built, "
    "run ran, break broke broken, auth authentication, env environment, param parameter, folder directory, "
    "second s sec, millisecond ms, percent %, megabyte mb, gigabyte gb, kilobyte kb, pixel px"
)
_SYNONYMS = {stem(word): stem(group.split()[0]) for group in _SAME.split(", ") for word in group.split()}

_ABOUT_ITSELF = re.compile(
    r"\b(?:as an ai|language model|i(?:'m| am) (?:claude|chatgpt|an? (?:\w+ ){0,2}(?:assistant|ai|model|editor)|sorry"
    r"|here to|ready to|unable|happy to)|i apologi[sz]e|i can(?:'t|not)? (?:help|assist)|my (?:role|job|task) is"
    r"|here(?:'s| is) (?:the|your|a) (?:\w+[ -]){0,2}(?:draft|prompt|version|text)|let me know|how can i help"
    r"|(?:provide|share|paste) (?:the|your) (?:draft|text|dictation)|i(?:'ve| have) (?:updated|added|tidied))\b"
    r"|\A(?:sure|certainly|of course)[,!.]|</?(?:draft|instruction|discussion)>"
)
_ASKS_TO_ADD = re.compile(
    r"\b(?:use|add|do|include|take|put|work|go with|go for|try) (?:all of )?(?:that|this|those|what you (?:just )?\w+"
    r"|your (?:\w+ )?(?:answer|suggestion|idea|plan|approach)|the \w+ (?:one|option|approach|suggestion))"
    r"(?: (?:one|answer|approach|idea|plan|option|suggestion|then|please|instead|too|(?:in|into|to|for)(?: the \w+)?))*"
    r"(?:[.,!]|\Z)"
)
_ASKS_TO_REMOVE = re.compile(
    r"\b(?:(?:take|leave|cut)\b.{0,80}\bout|get rid|remove|delete|drop|scratch|strike|skip|lose|forget|never ?mind"
    r"|ditch|without|no need|don't|no longer|after all)\b|\bno \w+[.!]?\Z"
)
_LIFTS_A_BAN = re.compile(r"\b(?:do(?! not)|can|may|fine|okay|ok|allow|go ahead|part|bit)\b(?!')")
# Turns of speech that ask for nothing, though their words do elsewhere. The first few forbid nothing either.
_PADDING = re.compile(
    r"(?:don't|do not) (?:forget|know)|not sure|(?<=why )not|(?<=or )not\b(?! \w)|\bno(?=[,.!]| no\b| wait\b)"
    r"|\b(?:(?:take|have) a (?:quick )?look|(?:forgot|meant|wanted) to (?:mention|say)|(?:the other|another|one more"
    r"|one last) thing|(?:and|then) after that|if you (?:could|can|don't mind)|when you get a chance|a little bit"
    r"|(?:that|it)(?: would|'d) be (?:helpful|awesome|perfect)|i was (?:wondering|hoping)(?: if)?|i feel like|hang on"
    r"|hold on|at the moment|(?:while|since) you're (?:at it|(?:in )?there)|by the way|what else|that's (?:it|all))\b",
    re.IGNORECASE,
)
_SECOND_THOUGHT = re.compile(
    r"[,.]? \b((?:no,? wait|wait,? no|actually|sorry|i meant?)\b.{1,80}?)(?:(?=,? and |, then )|[.!](?= |\Z)|\Z)", re.I
)
_MOST_SECOND_THOUGHTS = 20
_EDITING_WORDS = {stem(word) for word in word_set("change delete part sentence line replace swap switch take scratch")}
_CLAUSE_OPENERS = word_set("and but then so because i we i'd i'm also just instead")
_LONGEST_NAME_WORDS = 3


class _Text:
    """What a text says, as clauses of terms: the stems, numbers and names that carry its meaning."""

    def __init__(self, text: str) -> None:
        self.clauses: list[list[str]] = []
        self.facts: set[str] = set()  # numbers and names
        self.fact_order: set[tuple[str, str]] = set()
        self.negated: set[str] = set()
        self.negated_first: set[str] = set()
        self.forms: set[str] = set()
        self.joined = defaultdict[str, set[str]](set)  # a term, and the compounds that it makes with its neighbours
        text = _PADDING.sub(lambda match: " " * len(match[0]), text.replace("’", "'"))
        text = re.sub(r"(?m)^ *\d{1,2}[.)] ", "- ", text)
        whole = EditableText(text)
        for sentence in whole.sentences:
            self._read_sentence(text, whole.words_in(sentence))
        self.terms = {term for clause in self.clauses for term in clause}

    def _read_sentence(self, text: str, words: list[Word]) -> None:
        term_of = {word: term for word in words if (term := _term(text, word))}
        names = {mention.span.start for mention in mentions_in(text, words)}
        facts = [
            term for word, term in term_of.items() if word.is_number or word.start in names or _is_name(text, word)
        ]
        self.facts.update(facts)
        self.fact_order.update(pairwise(facts))
        self.forms |= stems_in(words)
        for first, second in pairwise(words):
            for word in (first, second):
                self.joined[term_of.get(word, "")].add(stem(first.key + second.key))
        for clause in _clauses(text, words):
            terms = [term_of.get(word) for word in clause]
            self.clauses.append([term for term in terms if term])
            if (at := next((at for at, word in enumerate(clause) if word.negates), None)) is not None:
                scope = [term for term in terms[at:] if term] or ["it"]
                self.negated.update(scope)
                self.negated_first.update(scope[:2])

    def missing_from(self, other: "_Text") -> set[str]:
        absent = self.terms - other.terms
        compounded = {term for term in absent if self.joined[term] & other.terms}
        return absent - compounded - (other.forms - self.facts)


def is_faithful(before: str, after: str, instruction: str = "", discussion: str = "") -> bool:
    """`discussion` is what a "use that" refers to. When it is given, any number or name that is added must be in it."""
    if _says_the_same(before, after, instruction, discussion):
        return True
    corrected = before if instruction else _with_second_thoughts(before)
    return corrected != before and _says_the_same(corrected, after, "", discussion)


def _with_second_thoughts(text: str) -> str:
    """A tidy-up may drop what the person took back themselves: "three retries, no wait, make it five"."""
    corrected, end = "", 0
    for thought in islice(_SECOND_THOUGHT.finditer(text), _MOST_SECOND_THOUGHTS):
        corrected += text[end : thought.start()]
        edited = apply_edit(corrected, thought[1])
        corrected = f"{edited}{'.' * thought[0].endswith('.')}" if edited else corrected + thought[0]
        end = thought.end()
    return corrected + text[end:]


def _says_the_same(before: str, after: str, instruction: str, discussion: str) -> bool:
    asked = instruction.lower().replace("’", "'")
    if not after.strip() or _talks_about_itself(after, f"{before}\n{instruction}"):
        return False
    if instruction and after == apply_edit(before, instruction):
        return True
    old, new, requested = _Text(before), _Text(after), _Text(instruction)
    if _changed_places(old, new, requested.terms):
        return False
    lost, added = old.missing_from(new), new.missing_from(old)
    if discussion or _ASKS_TO_ADD.search(asked):
        invented = discussion and (added & new.facts) - _Text(discussion).terms - requested.terms
        return not invented and not lost - requested.terms and old.negated_first <= new.negated
    if instruction and (after.split() == before.split() or requested.facts - old.terms - new.terms):
        return False  # the correction itself would be lost
    excused = _replaced(old, new, lost, added & requested.terms) | requested.terms
    if _ASKS_TO_REMOVE.search(asked):
        topic = requested.terms - _EDITING_WORDS
        excused.update(*(clause for clause in old.clauses if topic.intersection(clause)))
    freed = old.negated_first - new.negated
    return (
        lost <= excused
        and added <= requested.terms | requested.forms
        and freed <= (excused if _LIFTS_A_BAN.search(asked) else lost)
        and new.negated_first - old.negated <= (requested.terms if requested.negated else added)
    )


def _changed_places(old: _Text, new: _Text, exempt: set[str]) -> bool:
    """The same words can say the opposite: "from Postgres to MySQL", "keep the cache and delete the logs"."""
    reordered = {(second, first) for first, second in new.fact_order - old.fact_order} & old.fact_order
    if any(exempt.isdisjoint(pair) for pair in reordered - new.fact_order):
        return True
    old_uses, new_uses = (Counter(term for clause in text.clauses for term in clause) for text in (old, new))
    home = {term: index for index, clause in enumerate(old.clauses) for term in clause}
    traceable = {term for term in home if old_uses[term] == new_uses[term] == 1} - exempt
    origins = ([home[term] for term in clause if term in traceable] for clause in new.clauses)
    return any(origin != sorted(origin) for origin in origins)


def _talks_about_itself(after: str, given: str) -> bool:
    own_words = given.lower().replace("’", "'")
    remarks = set(_ABOUT_ITSELF.findall(after.lower().replace("’", "'").strip()))
    return any(remark not in own_words for remark in remarks)


def _replaced(old: _Text, new: _Text, lost: set[str], supplied: set[str]) -> set[str]:
    """The lost terms whose place was taken by terms of the instruction, one run of them for each."""
    shared = old.terms & new.terms
    room = Counter[str]()
    for anchor, run in _runs(new, supplied, shared):
        room[anchor] += len(run) + (not new.facts.issuperset(run))
    replaced: set[str] = set()
    for anchor, run in _runs(old, lost, shared):
        size = 1 if old.facts.issuperset(run) and len(run) <= _LONGEST_NAME_WORDS else len(run)
        if size <= room.pop(anchor, 0):
            replaced.update(run)
    return replaced


def _runs(text: _Text, wanted: set[str], shared: set[str]) -> Iterator[tuple[str, list[str]]]:
    """Each run of wanted terms within a clause, with the last term before it that both texts have."""
    anchor = ""
    for clause in text.clauses:
        for is_wanted, run in groupby(clause, wanted.__contains__):
            terms = list(run)
            if is_wanted:
                yield anchor, terms
            else:
                anchor = next((term for term in reversed(terms) if term in shared), anchor)


def _clauses(text: str, words: list[Word]) -> Iterator[list[Word]]:
    start = 0
    for index, (previous, word) in enumerate(pairwise(words), start=1):
        marked = re.search("[,;:—]", text[previous.end : word.start])
        if (marked or word.key in _CLAUSE_OPENERS) and not previous.negates:
            yield words[start:index]
            start = index
    yield words[start:]


def _term(text: str, word: Word) -> str:
    """Empty for a word that carries no meaning of its own."""
    written = text[word.start : word.end]
    if word.negates or (written.lower() == "one" and not _qualifies_next(text, word)):
        return ""
    if word.key == "on" and re.match(r"[,.;]|\Z| and\b", text[word.end : word.end + 5]):
        return word.key  # as opposed to off
    if word.key in GRAMMAR_WORDS or word.key in _CHATTER:
        return word.key if _is_name(text, word) and word.key not in ("ok", "a") else ""
    root = stem(word.key)
    return _SYNONYMS.get(root, root)


def _qualifies_next(text: str, word: Word) -> bool:
    """The "one" of "one session" is a number, and that of "the old one is slow" is not."""
    following = re.match(r"[ -](\w+)", text[word.end : word.end + 20])
    return following is not None and following[1].lower() not in GRAMMAR_WORDS


def _is_name(text: str, word: Word) -> bool:
    written = text[word.start : word.end]
    is_capitalised = written[0].isupper() and word.key.split("'")[0] != "i" and not opens_sentence(text, word.start)
    return is_capitalised or looks_like_code(written)
