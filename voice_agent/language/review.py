"""A turn's diff, told aloud with the riskiest file first."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from voice_agent.language.plain import printable
from voice_agent.language.speakable import speakable
from voice_agent.language.spoken_code import count, listing

FILES_TOLD = 6
NAMES_TOLD = 3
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
    if not changes:
        return "That turn changed no files."
    ranked = sorted(changes, key=FileChange.risk, reverse=True)
    rest = [f"It also changed {names_aloud([each.name for each in ranked[FILES_TOLD:]])}."] * (len(ranked) > FILES_TOLD)
    return " ".join([f"That turn changed {count(len(ranked), 'file')}.", *map(_describe, ranked[:FILES_TOLD]), *rest])


def names_aloud(paths: Sequence[str]) -> str:
    more = [count(len(paths) - NAMES_TOLD, "other file")] * (len(paths) > NAMES_TOLD)
    return listing([*(_aloud(PurePosixPath(path).name) for path in paths[:NAMES_TOLD]), *more])


def changed_by_others(files: int) -> str:
    return f"Meanwhile {count(files, 'other file')} changed, which may be someone else's work." if files else ""


def not_undone(files: int) -> str:
    return f"I left {count(files, 'file')} that changed meanwhile, which may be someone else's work." if files else ""


def _describe(change: FileChange) -> str:
    name, remark = names_aloud([change.name]), change.kind()[1]
    name += f", {remark}" if remark else ""
    if not change.new_name:
        return f"It deleted {name}."
    if not change.old_name:
        opening = f"It added {name}"
    elif change.old_name != change.new_name:
        opening = f"It moved {names_aloud([change.old_name])} to {name}"
    else:
        opening = f"It edited {name}"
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
    return [f"{how}: {listing([*map(_aloud, names[:NAMES_TOLD])])}." for how, names in groups.items() if names]


def _aloud(name: str) -> str:
    return speakable(f"`{printable(name).replace('`', '')}`").rstrip(".")
