"""Snapshots of a working tree, kept in a git directory of our own.

The person's repository is only ever read: their index, HEAD, stash, branches and remotes never see a snapshot.
Ours borrows their objects, so a snapshot stores only what they have not committed.
"""

import hashlib
import os
import stat
import subprocess
import tempfile
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_changes
from voice_agent.english.sentences.about_changes import FileChange
from voice_agent.project.undo.worktree import folders_above, locate
from voice_agent.storage.paths import private_folder, write_private
from voice_agent.system.git import GitRunner, without_git_variables

PATCHES_READ = 12
LARGEST_FILE_BYTES = 50_000_000
LARGEST_SAMPLED_BYTES = 1_000_000  # or each sample would keep another copy of a file that is growing
# Bytes go in and come out exactly as they are on disk, whatever the project's attributes ask for.
ATTRIBUTES = "* -text -filter -ident -working-tree-encoding !diff\n"
ABSENT_MODE = "000000"
# Names, too, are exactly as the disk spells them.
SETTINGS = ("-c", "core.bare=false", "-c", "core.ignorecase=false", "-c", "core.precomposeunicode=false")
UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard")


@dataclass(frozen=True)
class Blob:
    mode: str
    id: str

    @property
    def exists(self) -> bool:
        return self.mode != ABSENT_MODE

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")


@dataclass(frozen=True)
class Snapshot:
    tree: str
    t: float  # just before it was taken
    left_out: frozenset[str]  # ignored, huge, unreadable, or another repository; a folder ends in a slash
    modes: dict[str, int]  # of its files and folders

    def leaves_out(self, name: str) -> bool:
        return not self.left_out.isdisjoint((name, *folders_above(name)))


def _plain_git(folder: Path) -> GitRunner:
    return GitRunner(folder, without_git_variables() | {"GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1"})


def repository_root(folder: Path) -> Path:
    try:
        return Path(os.fsdecode(_plain_git(folder).run("rev-parse", "--show-toplevel")).removesuffix("\n"))
    except (subprocess.CalledProcessError, FileNotFoundError) as error:
        raise Failure(about_changes.NO_REPOSITORY) from error


class SnapshotStore:
    """One repository's snapshots. Not for two threads at once."""

    def __init__(self, parent: Path, root: Path) -> None:
        self.root = root
        self._only_sampled: set[str] = set()  # by the next snapshot, these may be ignored
        self.folder = private_folder(parent / hashlib.sha256(os.fsencode(root)).hexdigest()[:16])
        self._their_git = _plain_git(root)
        ours = {"GIT_DIR": str(self.folder), "GIT_WORK_TREE": str(root), "GIT_CONFIG_GLOBAL": os.devnull}
        self._git = GitRunner(root, {**self._their_git.environment, **ours}, SETTINGS)
        asked = ("rev-parse", "--show-object-format", "--path-format=absolute", "--git-path", "objects")
        object_format, objects = self._their_git.run(*asked).split(b"\n", 1)
        _plain_git(self.folder).run("init", "--bare", "--template=", f"--object-format={object_format.decode()}")
        write_private(self.folder / "objects/info/alternates", objects)
        write_private(self.folder / "info/attributes", ATTRIBUTES)
        for leftover in ("index.lock", "index"):  # a crash leaves the one; their `git gc` can outdate the other
            (self.folder / leftover).unlink(missing_ok=True)

    def take(self) -> Snapshot:
        began = time.time()
        listed = set(self._their_git.fields(*UNTRACKED, "--cached"))
        ignored = set(self._their_git.fields(*UNTRACKED, "--ignored", "--directory"))
        ignored -= {folder for name in ignored for folder in folders_above(name)}  # these only hold ignored files
        known, touched = self._known()
        on_disk = locate(self.root, listed | (known - self._only_sampled))
        self._only_sampled.clear()
        files = {name for name, status in on_disk.items() if _is_storable(status)}
        stale = (files - known) | (files & touched)
        changed = self._readable(name for name in stale if on_disk[name].st_size <= LARGEST_FILE_BYTES)
        unfit = stale - changed
        self._update(["--force-remove"], (known - files) | (known & unfit))
        nested = {name for name in on_disk if name.endswith("/") and {name, name[:-1]} & listed}
        nested = {name for name in nested if (self.root / name / ".git").exists()}
        modes = {name: stat.S_IMODE(each.st_mode) for name, each in on_disk.items() if not stat.S_ISLNK(each.st_mode)}
        return Snapshot(self._tree_with(changed), began, frozenset(ignored | unfit | nested), modes)

    def sample(self) -> str:
        """A cheaper snapshot, which notices only small files that are new or changed."""
        known, touched = self._known()
        new = set(self._their_git.fields(*UNTRACKED, "--cached")) - known
        self._only_sampled |= new
        found = locate(self.root, new | touched).items()
        small = (name for name, status in found if _is_storable(status) and status.st_size <= LARGEST_SAMPLED_BYTES)
        return self._tree_with(self._readable(small))

    def renames(self, before: str, after: str) -> list[tuple[str, str]]:
        fields = self._git.fields("diff-tree", "-r", "-z", "-M", "--diff-filter=R", "--name-status", before, after)
        return list(zip(fields[1::3], fields[2::3], strict=True))

    def differences(self, before: str, after: str) -> dict[str, tuple[Blob, Blob]]:
        fields = self._git.fields("diff-tree", "-r", "-z", "--no-renames", before, after)
        rows = ((summary.lstrip(":").split(), name) for summary, name in zip(fields[::2], fields[1::2], strict=True))
        return {name: (Blob(row[0], row[2]), Blob(row[1], row[3])) for row, name in rows}

    def file_changes(self, before: str, after: str) -> list[FileChange]:
        """The differences in the detail that review needs. Only the riskiest have their patches."""
        blobs, changes = self.differences(before, after), []
        fields = iter(self._git.fields("diff-tree", "-r", "-z", "-M", "--numstat", before, after))
        for added, removed, name in (row.split("\t", 2) for row in fields):
            old_name, name = (name, name) if name else (next(fields), next(fields))
            existed, exists = blobs[old_name][0].exists, blobs[name][1].exists
            counts = (0, 0) if added == "-" else (int(added), int(removed))
            changes.append(FileChange(old_name if existed else "", name if exists else "", *counts))
        for change in sorted(changes, key=FileChange.risk, reverse=True)[:PATCHES_READ]:
            names = filter(None, (change.old_name, change.new_name))
            patch = self._git.run("diff-tree", "-r", "-M", "-U0", before, after, "--", *names)
            change.patch = patch.decode(errors="replace")
        return changes

    def with_blobs(self, tree: str, blobs: Mapping[str, Blob]) -> str:
        """The tree with these paths replaced, added or removed."""
        removals_first = sorted(blobs.items(), key=lambda item: item[1].exists)
        feed = os.fsencode("".join(f"{blob.mode} {blob.id}\t{name}\0" for name, blob in removals_first))
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            self._git.run("read-tree", tree, GIT_INDEX_FILE=f"{scratch}/index")
            self._git.run("update-index", "-z", "--index-info", feed=feed, GIT_INDEX_FILE=f"{scratch}/index")
            return self._git.run("write-tree", GIT_INDEX_FILE=f"{scratch}/index").decode().strip()

    def reversed_in(self, current: Blob, old: Blob, new: Blob) -> Blob | None:
        """`current` without the change from `old` to `new`, or None if a later change collides with that."""
        return old if current in (old, new) else self._merged(current, new, old)

    def _merged(self, ours: Blob, base: Blob, theirs: Blob) -> Blob | None:
        if not (ours.is_file and base.is_file and theirs.is_file):
            return None
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            files = [Path(scratch, side) for side in ("ours", "base", "theirs")]
            for file, blob in zip(files, (ours, base, theirs), strict=True):
                file.write_bytes(self._git.run("cat-file", "blob", blob.id))
            try:
                content = self._git.run("merge-file", "--stdout", *map(str, files))
            except subprocess.CalledProcessError:
                return None
        merged_id = self._git.run("hash-object", "-w", "--stdin", feed=content).decode().strip()
        return Blob(theirs.mode if ours.mode == base.mode else ours.mode, merged_id)

    def has(self, blobs: Iterable[Blob]) -> bool:
        """Borrowed objects can go, when the person prunes or replaces their repository."""
        feed = "".join(f"{blob.id}\n" for blob in blobs if blob.exists)
        return b"missing" not in self._git.run("cat-file", "--batch-check", feed=feed.encode())

    def move_files(self, current: str, wanted: str, privately: bool = False) -> None:
        """Git checks every file against the snapshot just taken, and changes none if one has changed since."""
        self._git.run("update-index", "-q", "--refresh")
        self._git.run("read-tree", "-m", "-u", current, wanted, umask=0o077 if privately else -1)

    def prune(self, keeping: Iterable[str]) -> None:
        self._git.run("prune", *keeping)

    def _known(self) -> tuple[set[str], set[str]]:
        """The names in the last snapshot, and those of them that may have changed."""
        return set(self._git.fields("ls-files", "-z")), set(self._git.fields("diff-files", "-z", "--name-only"))

    def _readable(self, names: Iterable[str]) -> set[str]:
        return {name for name in names if os.access(self.root / name, os.R_OK) or (self.root / name).is_symlink()}

    def _tree_with(self, names: set[str]) -> str:
        self._update(["--add", "--remove", "--replace"], names)
        return self._git.run("write-tree").decode().strip()

    def _update(self, options: list[str], names: set[str]) -> None:
        if names:
            feed = os.fsencode("".join(f"{name}\0" for name in sorted(names)))
            self._git.run("update-index", *options, "-z", "--stdin", feed=feed)


def _is_storable(status: os.stat_result) -> bool:
    return stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)
