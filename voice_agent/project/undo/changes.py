"""The difference between two snapshots, in the detail that review needs."""

import os

from voice_agent.project.review import FileChange
from voice_agent.project.undo.snapshot_store import SnapshotStore

PATCHES_READ = 12


def file_changes(shadow: SnapshotStore, before: str, after: str) -> list[FileChange]:
    kinds = shadow.differences(before, after)
    fields = iter(shadow.git("diff-tree", "-r", "-z", "-M", "--numstat", before, after).split(b"\0")[:-1])
    changes = []
    for row in fields:
        added, removed, name = os.fsdecode(row).split("\t", 2)
        old_name, name = (name, name) if name else (os.fsdecode(next(fields)), os.fsdecode(next(fields)))
        existed, exists = kinds[old_name][0].exists, kinds[name][1].exists
        counts = (0, 0) if added == "-" else (int(added), int(removed))
        changes.append(FileChange(old_name if existed else "", name if exists else "", *counts))
    for change in sorted(changes, key=FileChange.risk, reverse=True)[:PATCHES_READ]:
        names = [name for name in (change.old_name, change.new_name) if name]
        patch = shadow.git("diff-tree", "-r", "-M", "-U0", before, after, "--", *names)
        change.patch = patch.decode(errors="replace")
    return changes
