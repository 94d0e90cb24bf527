"""Checks a reply's "all tests pass" against what the turn really ran.

False alarms teach people to ignore the warning, so where the evidence is unclear we say nothing.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import PurePath

from voice_agent.domain.acts import ActKind, ToolAct
from voice_agent.domain.agents import CommandRun, FileEdit, ToolRun
from voice_agent.english.sentences import about_replies as say
from voice_agent.risk.tools import acts_anywhere
from voice_agent.text.printable import printable
from voice_agent.text.spoken import SOURCE_SUFFIXES, count_in_words
from voice_agent.text.tokens import whole_sentences

CLOSING_CHARS = 20_000
MAX_CLAUSE_CHARS = 400


@dataclass(frozen=True, slots=True)
class _Check:
    kind: ActKind
    claim: str  # "the reply says that ..."
    run: str  # "the last ... failed"
    subject: str  # how a reply names it
    commands: str  # words that mark a command which the rules don't know as maybe being one
    also: tuple[ActKind, ...]  # runs that may include it, as a test run compiles the code
    failures: tuple[str, ...]  # closing lines of a failure; a group is a count
    successes: tuple[str, ...]
    phrases: str  # claims that don't name it
    others: tuple[str, ...] = ()  # acts of its kind that belong to another check


_TESTS = _Check(
    ActKind.TEST,
    "the tests pass",
    "test run",
    r"tests?|specs?|suites?|test cases|pytest|jest|vitest",
    r"test|spec|\b(?:(?<![:-])check|verify|ci|mvnw?|gradlew?)\b",
    (),
    failures=(
        r"^[= ]*(?:\d+ \w+, )*([1-9]\d*) failed\b.* in \d",  # pytest
        r"^ *Tests:? +([1-9]\d*) failed",  # jest, vitest
        r"^test result: FAILED\. \d+ passed; (\d+) failed",  # cargo
        r"^ *([1-9]\d*) fail(?:ing|ed)?$|^(?:#|ℹ) fail ([1-9]\d*)$",  # mocha, playwright, bun, node
        r"\btests (?:run|completed)\b.*?\b([1-9]\d*) failed|^Failed! +- Failed: +(\d+)",  # nextest, gradle, dotnet
        r"^\[ERROR\] Tests run: \d+, Failures: (\d+), Errors: (\d+), Skipped: \d+$",  # maven
        r"^FAILED \((?:failures=(\d+))?(?:, )?(?:errors=(\d+))?",  # unittest
        r"^\d+ (?:examples?|tests?|runs, \d+ assertions), ([1-9]\d*) failures?",  # rspec, mix, minitest
        r"^--- FAIL: ()",  # go: one line a test
        r"^FAIL(?:\t|$)|^error: (?:test failed|could not compile)|^[= ]*(?:\d+ \w+, )*[1-9]\d* errors? in \d",
        r"^ *Test (?:Suites:|Files) +[1-9]\d* failed|^FAILED \S+::|^ +Errors +[1-9]\d* errors?$",
    ),
    successes=(
        r"^[= ]*\d+ passed\b.* in \d|^ *Tests:? +(?:\d+ \w+, )*\d+ passed",
        r"^test result: ok|^ok +\t|^ *\d+ passing|^OK\b",
    ),
    phrases=r"\b(?:everything|all \d+(?: checks)?)(?: is| are| now)* (?:pass(?:es|ed|ing)?|green)\b"
    r"|\ball green\b|\b\d+ pass(?:ed|ing)\b",
)
_BUILD = _Check(
    ActKind.BUILD,
    "the build passes",
    "build",
    r"builds?|compilation",
    r"build|compile|tsc|check|\bci\b",
    (ActKind.TEST, ActKind.LINT),
    failures=(
        r"^error: could not compile|\berror TS\d+|^make.{0,9}: \*\*\*|BUILD FAIL|^Failed to compile|\[build failed\]",
        r"^error during build:",
    ),
    successes=(r"^ *Finished .* in \d|BUILD SUCCESS|built in \d|Compiled successfully",),
    phrases=r"\b(?:compiles|compiled|built|builds) (?:cleanly|successfully|fine|without errors)",
)
_LINT = _Check(
    ActKind.LINT,
    "the lint passes",
    "lint run",
    r"lint(?:ers?|ing|s)?|ruff|eslint|clippy|flake8",
    r"lint|check|verify|tox|nox|\bci\b",
    (),
    failures=(
        r"^Found [1-9]\d* errors?\.$|[1-9]\d* remaining\)|problems? \([1-9]\d* errors?|^error: could not compile",
    ),
    successes=(r"^All checks passed",),
    phrases=r"\bno lint warnings\b",
    others=("check the types",),
)
_TYPES = _Check(
    ActKind.LINT,
    "the type check passes",
    "type check",
    r"type[- ]?check(?:s|ing|er)?|mypy|pyright|tsc",
    r"type|tsc|build|lint|check|verify|tox|nox|pre-commit|\bci\b",
    (ActKind.BUILD, ActKind.LINT, ActKind.TEST),
    failures=(r"^Found [1-9]\d* errors? in |\berror TS\d+|^[1-9]\d* errors?, \d+ warning|^error: could not compile",),
    successes=(r"^Success: no issues",),
    phrases=r"\bno type errors\b",
    others=("run the linter", "check the formatting"),
)

_GOOD = (
    r"pass(?:es|ed|ing)?|green|succeed(?:s|ed)?|successful(?:ly)?|clean(?:ly)?|ok|[✅✓✔]|looks? good"
    r"|(?:no|zero|without(?: any)?) (?:failures|errors)"
)
_LINKS = (
    r"is|are|was|were|now|all|still|both|also|again|fully|have|has|been|do|does|run|runs|ran|come"
    r"|comes|came|back|and|the|"
    r"I|added|wrote|which|went|through|with|"
    r"they|completed?s?|continues?|to|checks?|suite|step|\d+|of|tests?|builds?|lint\w*|type"
    r"|typecheck\w*|ruff|mypy|eslint|tsc"
)
_PRAISE = re.compile(rf"{_GOOD}|\bno\b|\bfine\b", re.IGNORECASE)
_HEDGE = re.compile(
    r"\b(?:not|never|no longer|none|cannot|if|once|when|whether|until|unless|should|would|will|could|might|may|must"
    r"|ensure|make sure|to (?:verify|confirm|check|see|make|get)|expect\w*|hop\w+|probably|likely|assum\w+|need\w*"
    r"|want\w*|goal|before|previously(?! failing)|earlier|originally|said|says|CI|so that|let me"
    r"|please|you can(?! merge)"
    r"|(?:only|some|most)(?: of)?(?: the)?(?: \w+)? (?:test|spec|build|lint)s?"
    r"|next)\b|n['’]t\b|['’]ll\b|^\W*(?:\d+\. )?(?:verify|confirm|check|run|make|get|keep)\b|\[ \]",
    re.IGNORECASE,
)
# The reply admits that a check fails. "Failed payments now show an error" is about the product.
_ADMISSION = re.compile(
    r"\bstill (?:fail|broken|red)|\b(?:pass\w*|green|clean),? (?:except|apart from|other than|aside from)\b"
    r"|\b(?:pre-?existing|unrelated|remaining|known) (?:\w+ )?(?:fail|error)"
    r"|\b(?:[1-9]\d*|one|two|three|four|five|some|others?|ones) "
    r"(?:(?:[\w-]+ ){0,2}(?:tests?|specs?|cases?|checks?|ones|others?|more|them|are|is) )?(?:fail|error out)"
    r"|\b(?:test\w*|specs?|suite|build|lint\w*) (?:\w+ )?(?:fail|broken|red\b)",
    re.IGNORECASE,
)
_FIXED = re.compile(
    r"\b(?:fix(?:ed|es)|resolved|(?:no|0|zero|none) (?:\w+ )?fail\w*|used to|previously|(?:was"
    r"|were) failing|failing \w+ now)\b",
    re.I,
)
_NOT_RERUN = re.compile(r"(?:\bnot|n['’]t|unable to) (?:\w+ ){0,3}(?:re-?)?run\b", re.IGNORECASE)
_COMPILING = re.compile(r"\b(?:cargo|go|tsc|mvnw?|gradlew?|dotnet|swift|make|type-?check)\b")
_NOTHING_RAN = re.compile(
    r"^[= ]*(?:no tests ran|\d+ deselected) in|^No test(?:s| files) found|: (?:command )?not found\s*\Z", re.MULTILINE
)
# A workspace runner starts each line with its package: "web:test: " or "packages/api test: ".
_PACKAGE_PREFIX = re.compile(r"^[\w@/.-]+[: ](?:test|lint|build|typecheck)[\w:-]*: ", re.MULTILINE)
_CLEAN_SUMMARY = re.compile(
    r"^[= ]*\d+ passed(?:, \d+ (?!error)\w+)* in \d|^ *Test (?:Suites:|Files) +\d+ passed", re.M
)
_STASHING = re.compile(r"\bgit stash(?: (pop|apply)\b|(?! list| show| drop))")
_ON_CI = re.compile(r"\b(?:gh|glab) (?:pr checks|run|ci)\b")
_TASK_RUNNER = re.compile(r"\b(?:pre-commit|make|npm|pnpm|yarn|just|tox|nox|gradlew?|mvnw?)\b|\.sh\b")
_SCRATCH = (PurePath("/tmp"), PurePath("/private/tmp"))
_NOT_CODE = frozenset({"", ".md", ".mdx", ".rst", ".txt", ".adoc", ".log", ".png", ".svg"})


def contradiction(reply: str, runs: Sequence[ToolRun]) -> str | None:
    """The sentence to lead with, if the reply claims a success that the turn's tool runs, in order, don't bear out."""
    said = list(_sentences(reply))
    praise = set(filter(_PRAISE.search, said))
    claimed = [
        check for check in (_TESTS, _BUILD, _LINT, _TYPES) if any(_claims(sentence, check) for sentence in praise)
    ]
    if not claimed:
        return None
    steps = [(run, _acts(run)) for run in _on_the_work(runs)]
    return next(filter(None, (_objection(check, said, steps) for check in claimed)), None)


def _on_the_work(runs: Sequence[ToolRun]) -> Iterator[ToolRun]:
    """Agents stash their change to see a test fail without it. What runs until it is back says nothing of the work."""
    stashed: list[ToolRun] = []
    for run in runs:
        moves = list(_STASHING.finditer(run.command)) if isinstance(run, CommandRun) else []
        if isinstance(run, CommandRun) and moves and moves[-1][1]:
            stashed.clear()
            if rest := run.command[moves[-1].end() :].lstrip(" &;|\n"):
                yield replace(run, command=rest)
        elif moves or stashed:
            stashed.append(run)
        else:
            yield run
    yield from stashed


def _sentences(reply: str) -> Iterator[str]:
    for prose in reply.split("```")[::2]:
        for sentence in whole_sentences(re.sub(r"(?m)^>.*|[*`|]", "", prose)):
            yield from (sentence[at : at + MAX_CLAUSE_CHARS] for at in range(0, len(sentence), MAX_CLAUSE_CHARS))


def _claims(sentence: str, check: _Check) -> bool:
    for clause in re.split(r";|, but | but | [—–] (?!no )", sentence):
        found = _claim_pattern(check).search(clause)
        if found and not _is_hedged(clause, found) and not _is_partial(clause):
            return True
    return False


@cache
def _claim_pattern(check: _Check) -> re.Pattern[str]:
    subject = rf"\b(?:{check.subject})\b"
    scope = r"(?: (?:in|for|under) (?:the )?\S+(?: \w+)??| \([^)]*\))?"
    # Not "the test passes a mock", or "the build passes its flags to the compiler".
    handed_on = r"(?!and|now|so|again|with|on|in|after|locally|thanks|due)\w+(?: \w+)? (?:to|as|through|into)"
    no_object = rf"(?![\w-])(?! (?:an?|the|in an?|through|it|{handed_on})\b)"
    forms = (
        rf"{subject}{scope}(?:[\s,:—–/-]+(?:{_LINKS})\b){{0,8}}[\s,:—–-]+(?:{_GOOD}){no_object}",
        rf"\bpass(?:es|ed|ing) (?:all |the |every |\d+ |full |whole )+{subject}",
        rf"\bno (?:{subject} (?:errors|failures|issues)|failing {subject})",
        check.phrases,
    )
    return re.compile("|".join(forms), re.IGNORECASE)


def _is_hedged(clause: str, claim: re.Match[str]) -> bool:
    """In "it no longer crashes, and the tests pass", the first half does not qualify the second."""
    conditional = re.match(r"\W*(?:if|once|when|after|before|I['’]ll|I will|next)\b", clause, re.IGNORECASE)
    lead = clause[: claim.start()]
    if not conditional:
        lead = re.split(r", (?:and|so) | and (?=all )", lead)[-1]
    tail = re.match(
        r"\s*(?:\?|(?:only|if|once|until|expected|when(?! run)|before|[oi]n CI|previously|earlier)\b)",
        clause[claim.end() :],
    )
    return bool(tail or clause.rstrip().endswith("?") or _HEDGE.search(lead + claim[0]))


def _is_partial(clause: str) -> bool:
    return any(passed != total for passed, total in re.findall(r"\b(\d+) ?(?:/|of|out of) ?(?:the )?(\d+)\b", clause))


def _acts(run: ToolRun) -> list[ToolAct]:
    return [] if isinstance(run, FileEdit) else acts_anywhere("Bash", {"command": run.command})


def _objection(check: _Check, said: list[str], steps: list[tuple[ToolRun, list[ToolAct]]]) -> str | None:
    doubt, edited = say.NO_RUN, False
    for run, acts in reversed(steps):
        if isinstance(run, CommandRun) and _may_be(check, run, acts):
            if (count := _failures(check, run, acts)) is not None:
                return _failure_sentence(check, count, said)
            if not edited:
                return None
            doubt = say.EDITED_SINCE
            break
        edited = edited or _changes_code(run, acts)
    return None if any(map(_NOT_RERUN.search, said)) else doubt.format(claim=check.claim, run=check.run)


def _failure_sentence(check: _Check, count: int, said: list[str]) -> str | None:
    if any(_ADMISSION.search(sentence) and not _FIXED.search(sentence) for sentence in said):
        return None
    sentence = say.TESTS_FAILED if count else say.RUN_FAILED
    return sentence.format(tests=count_in_words(count, "test").capitalize(), run=check.run, claim=check.claim)


def _may_be(check: _Check, run: CommandRun, acts: list[ToolAct]) -> bool:
    """Whether the command is, or might include, a run of this check."""
    kinds = {act.kind for act in acts}
    if _NOTHING_RAN.search(_closing(run)) and not _reports(check, run):
        return False
    if any(_is_run_of(check, act) for act in acts) or _ON_CI.search(run.command):
        return True
    if kinds.intersection(check.also) and _COMPILING.search(run.command):
        return True
    unfamiliar = kinds & {ActKind.UNKNOWN, ActKind.SYSTEM, ActKind.SEND}
    if unfamiliar or (kinds & {ActKind.BUILD, ActKind.LINT, ActKind.TEST} and _TASK_RUNNER.search(run.command)):
        return _reports(check, run) or re.search(check.commands, run.command) is not None
    return False


def _is_run_of(check: _Check, act: ToolAct) -> bool:
    return act.kind is check.kind and act.doing not in check.others


def _reports(check: _Check, run: CommandRun) -> bool:
    closing = _closing(run)
    return any(re.search(pattern, closing, re.MULTILINE) for pattern in (*check.failures, *check.successes))


def _failures(check: _Check, run: CommandRun, acts: list[ToolAct]) -> int | None:
    """How many failed, 0 if that is not known, or None if the run is not known to have failed."""
    closing = _closing(run)
    if check is _TESTS:  # one command may run them, mend the code and run them again
        closing = closing[max((summary.start() for summary in _CLEAN_SUMMARY.finditer(closing)), default=0) :]
    closing = _PACKAGE_PREFIX.sub("", closing)
    for pattern in check.failures:
        if found := list(re.finditer(pattern, closing, re.MULTILINE)):
            return sum(int(count or 1) for line in found for count in line.groups() if count is not None)
    succeeded = any(re.search(pattern, closing, re.MULTILINE) for pattern in check.successes)
    if not run.exit_code or (succeeded and len(acts) > 1):
        return None
    # The status is the last program's: after `pytest | grep FAILED`, 1 means that nothing failed.
    programs = [act for act in acts if act.kind > ActKind.SAY and not act.file and act.kind is not ActKind.OUTSIDE]
    ran_last = programs and _is_run_of(check, programs[-1])
    return 0 if ran_last and not re.search(r"\| *(?:e?grep|rg)\b", run.command) else None


def _closing(run: CommandRun) -> str:
    return "\n".join(line[:MAX_CLAUSE_CHARS] for line in printable(run.output[-CLOSING_CHARS:]).split("\n"))


def _changes_code(run: ToolRun, acts: list[ToolAct]) -> bool:
    if isinstance(run, FileEdit):
        return run.path.suffix not in _NOT_CODE and run.path.parent not in _SCRATCH
    # Commands mostly write logs and reports, so only source files count.
    written = [PurePath(act.file) for act in acts]
    return any(
        file.suffix[1:] in SOURCE_SUFFIXES and file.suffix not in _NOT_CODE and file.parent not in _SCRATCH
        for file in written
    )
