"""What we say in review and undo. A turn's changes are described riskiest file first."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from pathlib import PurePosixPath

from voice_agent.english.narration.speakable import speakable
from voice_agent.english.sentences.common import joined
from voice_agent.text.printable import printable
from voice_agent.text.spoken import count, listing, told_apart

NO_REPOSITORY = "This folder is not a git repository, so review and undo are not available."
SNAPSHOT_UNUSABLE = "Git could not use that turn's snapshot. The details are in listener.log."
SNAPSHOT_FAILED = "I have no snapshot of the last turn, because git failed. The details are in listener.log."
NO_SNAPSHOT = "I have no snapshot of the last turn: I take them only while I'm listening."
STILL_RUNNING = "That turn is still going on. Wait for it, or say stop first."
CHANGED_SINCE_ASKED = "That turn has changed since I asked, so I did nothing."
ALREADY_UNDONE = "That turn is already undone. To restore it, say: redo that turn."
NOTHING_UNDONE = "No recent turn has been undone."
VERSION_DISCARDED = "I changed nothing, because git has discarded an earlier version that I would need."
WOULD_LOSE_WORK = "I changed nothing, because later work on {names} would be lost."
REDO_QUESTION = "Restore the changes to {names}"
REDONE = "The changes to {names} are back."

FILES_SPOKEN = 6
NAMES_SPOKEN = 3
SAY_WHOLE = "say: undo the whole turn."
# The first pattern that fits a path says what kind of file it is, and how much a change to it matters.
KINDS = (
    (r"(^|/)\.env|secret|credential|\.(pem|key)$", 60, "which may hold secrets"),
    (r"migrat|schema\.|\.sql$", 50, "which affects the database"),
    (r"\.github/|\.gitlab-ci|dockerfile|compose\.ya?ml|\.tf$|deploy|helm/|k8s/", 45, "which affects deployment"),
    (r"(^|/|_|\.)(tests?|specs?)(/|_|\.)", 5, ""),
    (r"\.(md|rst)$|(^|/)docs?/|[.-]lock(\.\w+)?$|go\.sum$", 0, ""),
    (r"auth(?!or)|login|password|permission|security|crypto|payment", 40, "which is security-sensitive"),
    (r"package\.json|pyproject|requirements|cargo\.toml|go\.mod|gemfile|pom\.xml", 30, "which lists dependencies"),
    (r"config|settings|\.(ya?ml|toml|ini)$", 20, ""),
    (r"", 10, ""),
)
WARNINGS = (
    (r"^\+.*(\.skip\b|\bskipif\b|\bxfail\b|\bxit\(|t\.Skip\(|#\[ignore\])", "It now skips a test."),
    (r"^\+.*(type: ignore|\bnoqa\b|eslint-disable|@ts-ignore|@ts-nocheck)", "It silences a check."),
    (r"^\+.*\b(drop (table|column)|truncate table|delete from)\b", "It deletes stored data."),
)
DEFINITION = r"\b(?:def|class|function|func|fn|struct|interface|enum) +(?:\([^)\n]{0,80}\) *)?(\w+)"


class UntrackedChange(StrEnum):
    """What became of a file or folder that no snapshot holds, most serious first."""

    DELETED = auto()
    PART_DELETED = auto()
    CHANGED = auto()
    ADDED = auto()
    MODE = auto()
    UNCHECKED = auto()


UNTRACKED_CLAUSES = {
    UntrackedChange.DELETED: "{names} {was} deleted",
    UntrackedChange.PART_DELETED: "something in {names} was deleted",
    UntrackedChange.CHANGED: "{names} changed",
    UntrackedChange.ADDED: "{names} {was} added",
    UntrackedChange.MODE: "the permissions of {names} changed",
    UntrackedChange.UNCHECKED: "I could not check all of {names}",
}


@dataclass
class FileChange:
    old_name: str  # empty if it was added
    new_name: str  # empty if it was deleted
    lines_added: int
    lines_removed: int
    patch: str = ""

    @property
    def name(self) -> str:
        return self.new_name or self.old_name

    def kind(self) -> tuple[int, str]:
        return next((weight, remark) for pattern, weight, remark in KINDS if re.search(pattern, self.name.lower()))

    def warnings(self) -> list[str]:
        return [warning for pattern, warning in WARNINGS if re.search(pattern, self.patch, re.I | re.M)]

    def risk(self) -> tuple[int, int]:
        weight = self.kind()[0] + 55 * (not self.new_name) + 50 * bool(self.warnings())
        return weight, 2 * self.lines_removed + self.lines_added


def describe_changes(changes: Sequence[FileChange]) -> str:
    return (
        f"That turn changed {count(len(changes), 'file')}. {_describe_all(changes, 'It', FILES_SPOKEN)}"
        if changes
        else ""
    )


def review(
    changes: Sequence[FileChange],
    untied: Sequence[FileChange],
    unnamed: int,
    outcomes: Mapping[str, UntrackedChange],
    is_undone: bool,
) -> str:
    """`untied` changes, and `unnamed` more, can't be tied to the agent."""
    parts = [describe_changes(changes), untracked(outcomes)]
    if untied or unnamed:
        files = count(len(untied) + unnamed, "other file" if changes else "file")
        parts.append(f"Meanwhile {files} changed, and I can't tell whether the agent did that.")
        parts.append(_describe_all(untied, "Someone", NAMES_SPOKEN if changes else FILES_SPOKEN))
    return joined(*parts, "That turn has been undone." * is_undone)


def undone(paths: Sequence[str], remarks: str) -> str:
    return joined(f"I undid the changes to {names_aloud(paths)}.", remarks)


def no_changes(skipped_caches: bool) -> str:
    return f"That turn changed no files{', not counting caches, logs and build output' * skipped_caches}."


def names_aloud(paths: Sequence[str], at_most: int = NAMES_SPOKEN, unnamed: int = 0, beside: Sequence[str] = ()) -> str:
    """`beside`: other paths in the same sentence, from which these must be told apart."""
    paths = list(dict.fromkeys(paths))
    unnamed += len(paths[at_most:])
    alike = told_apart(f"project/{path}" for path in (*paths[:at_most], *beside) if path)
    names = [alike.get(f"project/{path}") or _path_aloud(path) for path in paths[:at_most]]
    return listing([*names, *[count(unnamed, "other file")] * bool(unnamed)])


def untracked(outcomes: Mapping[str, UntrackedChange]) -> str:
    groups = {outcome: [name for name in outcomes if outcomes[name] is outcome] for outcome in UntrackedChange}
    clauses = [
        UNTRACKED_CLAUSES[outcome].format(names=names_aloud(names, FILES_SPOKEN), was="were" if names[1:] else "was")
        for outcome, names in groups.items()
        if names
    ]
    return f"Beyond what I can undo, {'; '.join(clauses)}." if clauses else ""


def left(paths: Sequence[str], unnamed: int, partly: bool, done: bool) -> str:
    """`partly`: the agent's own changes to some of these files are undone."""
    names = names_aloud(paths, FILES_SPOKEN, unnamed)
    what = f"some changes to {names}, which may be yours" if partly else f"{names}, where the changes may be yours"
    offer = f"To undo that too, {SAY_WHOLE}" if paths and done else ""
    return names and joined(f"I left {what}." if done else f"I'll leave {what}.", offer)


def undo_question(own: Sequence[str], doubtful: Sequence[str]) -> str:
    """Without its question mark."""
    sure = names_aloud([name for name in own if name not in doubtful], FILES_SPOKEN, beside=doubtful)
    parts = [sure and f"the agent's changes to {sure}"]
    parts += [f"the changes to {names_aloud(doubtful, FILES_SPOKEN, beside=own)}, which may be yours"] * bool(doubtful)
    return f"Undo {', and '.join(filter(None, parts))}"


def mixed(paths: Sequence[str]) -> str:
    cause = f"you, a script or another agent also edited {names_aloud(paths)} meanwhile"
    return f"I changed nothing, because {cause}. To undo that as well, {SAY_WHOLE}"


def nothing_to_undo(untied: Sequence[str], unnamed: int, outcomes: Mapping[str, UntrackedChange]) -> str:
    if not (names := names_aloud(untied, FILES_SPOKEN, unnamed)):
        return f"I changed nothing. {untracked(outcomes)}" if outcomes else "That turn has no file changes to undo."
    cause = f"I changed nothing, because I can't tell whether the agent or you changed {names}."
    return joined(cause, untracked(outcomes), f"To undo it anyway, {SAY_WHOLE}" * bool(untied))


def _describe_all(changes: Sequence[FileChange], who: str, in_detail: int) -> str:
    ranked = sorted(changes, key=FileChange.risk, reverse=True)
    rest = names_aloud([each.name for each in ranked[in_detail:]])
    return joined(*(_describe(each, who) for each in ranked[:in_detail]), rest and f"{who} also changed {rest}.")


def _path_aloud(path: str) -> str:
    name = _aloud(PurePosixPath(path).name)
    return f"the {name} folder" if path.endswith("/") else name


def _describe(change: FileChange, who: str) -> str:
    name, remark = names_aloud([change.name], beside=[change.old_name]), change.kind()[1]
    name += f", {remark}" if remark else ""
    if not change.new_name:
        return f"{who} deleted {name}."
    if not change.old_name:
        opening = f"{who} added {name}"
    elif change.old_name != change.new_name:
        opening = f"{who} moved {names_aloud([change.old_name], beside=[change.name])} to {name}"
    else:
        opening = f"{who} edited {name}"
    sizes = [(change.lines_added, "added"), (change.lines_removed, "removed")]
    size = listing([f"{count(number, 'line')} {how}" for number, how in sizes if number])
    return " ".join([f"{opening}: {size}." if size else f"{opening}.", *_definitions(change.patch), *change.warnings()])


def _definitions(patch: str) -> list[str]:
    added, removed, around = (
        dict.fromkeys(re.findall(rf"^{start}.{{0,80}}?{DEFINITION}", patch, re.M)) for start in (r"\+", "-", "@@")
    )
    groups = {
        "Gone": [name for name in removed if name not in added],
        "New": [name for name in added if name not in removed],
        "Changed": [name for name in removed if name in added] or ([] if added or removed else list(around)),
    }
    return [f"{how}: {listing([*map(_aloud, names[:NAMES_SPOKEN])])}." for how, names in groups.items() if names]


def _aloud(name: str) -> str:
    return speakable(f"`{printable(name).replace('`', '')}`").rstrip(".")
