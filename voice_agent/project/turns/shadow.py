"""Snapshots of a working tree, kept in a git directory of our own.

The person's repository is only ever read: their index, HEAD, stash, branches and remotes never see a snapshot.
Ours borrows their objects, so a snapshot stores only what they have not committed.
"""

import hashlib
import os
import subprocess
import tempfile
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from voice_agent.domain.failure import Failure
from voice_agent.storage.paths import private_folder, write_private

LARGEST_FILE_BYTES = 50_000_000
# Bytes go in and come out exactly as they are on disk, whatever the project's attributes ask for.
ATTRIBUTES = "* -text -filter -ident -working-tree-encoding !diff\n"
ABSENT_MODE = "000000"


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
    left_out: tuple[str, ...]  # ignored, huge, or another repository; a folder ends in a slash


def _run_git(folder: Path, *arguments: str, feed: bytes = b"", **variables: str) -> bytes:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment = inherited | {"GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1"} | variables
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    return subprocess.run(command, cwd=folder, input=feed, env=environment, capture_output=True, check=True).stdout


def _names(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def repository_root(folder: Path) -> Path:
    try:
        return Path(os.fsdecode(_run_git(folder, "rev-parse", "--show-toplevel")).removesuffix("\n"))
    except (subprocess.CalledProcessError, FileNotFoundError) as error:
        raise Failure("This folder is not a git repository, so review and undo are not available.") from error


class Shadow:
    """One repository's snapshots. Not for two threads at once."""

    def __init__(self, store: Path, root: Path) -> None:
        self.root = root
        self.folder = private_folder(store / hashlib.sha256(os.fsencode(root)).hexdigest()[:16])
        asked = ("rev-parse", "--show-object-format", "--path-format=absolute", "--git-path", "objects")
        object_format, objects = _run_git(root, *asked).split(b"\n", 1)
        _run_git(self.folder, "init", "--bare", "--template=", f"--object-format={object_format.decode()}")
        write_private(self.folder / "objects/info/alternates", objects)
        write_private(self.folder / "info/attributes", ATTRIBUTES)
        for leftover in ("index.lock", "index"):  # a crash leaves the one; their `git gc` can outdate the other
            (self.folder / leftover).unlink(missing_ok=True)

    def git(self, *arguments: str, feed: bytes = b"", **variables: str) -> bytes:
        ours = {"GIT_DIR": str(self.folder), "GIT_WORK_TREE": str(self.root), "GIT_CONFIG_GLOBAL": os.devnull}
        return _run_git(self.root, "-c", "core.bare=false", *arguments, feed=feed, **ours, **variables)

    def take(self) -> Snapshot:
        began = time.time()
        listing = ("ls-files", "-z", "--others", "--exclude-standard")
        listed = set(_names(_run_git(self.root, *listing, "--cached")))
        ignored = set(_names(_run_git(self.root, *listing, "--ignored", "--directory")))
        ignored -= {f"{parent}/" for name in ignored for parent in Path(name).parents}  # these only hold ignored files
        new = listed.difference(_names(self.git("ls-files", "-z")))
        unfit = {name for name in new if not self._fits(name)}
        changed = [*_names(self.git("diff-files", "-z", "--name-only")), *sorted(new - unfit)]
        feed = os.fsencode("".join(f"{name}\0" for name in changed))
        self.git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", feed=feed)
        huge = [name for name in unfit if (self.root / name).is_file()]
        nested = [f"{name.rstrip('/')}/" for name in unfit if (self.root / name / ".git").exists()]
        return Snapshot(self.git("write-tree").decode().strip(), began, (*ignored, *huge, *nested))

    def differences(self, before: str, after: str) -> dict[str, tuple[Blob, Blob]]:
        fields = _names(self.git("diff-tree", "-r", "-z", "--no-renames", before, after))
        rows = ((summary.lstrip(":").split(), name) for summary, name in zip(fields[::2], fields[1::2], strict=True))
        return {name: (Blob(row[0], row[2]), Blob(row[1], row[3])) for row, name in rows}

    def with_blobs(self, tree: str, blobs: Mapping[str, Blob]) -> str:
        """The tree with these paths replaced, added or removed."""
        removals_first = sorted(blobs.items(), key=lambda item: item[1].exists)
        feed = os.fsencode("".join(f"{blob.mode} {blob.id}\t{name}\0" for name, blob in removals_first))
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            self.git("read-tree", tree, GIT_INDEX_FILE=f"{scratch}/index")
            self.git("update-index", "-z", "--index-info", feed=feed, GIT_INDEX_FILE=f"{scratch}/index")
            return self.git("write-tree", GIT_INDEX_FILE=f"{scratch}/index").decode().strip()

    def merged(self, ours: Blob, base: Blob, theirs: Blob) -> Blob | None:
        """Both sides' changes to `base`, or None if they collide or are not text."""
        if not (ours.is_file and base.is_file and theirs.is_file):
            return None
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            files = [Path(scratch, side) for side in ("ours", "base", "theirs")]
            for file, blob in zip(files, (ours, base, theirs), strict=True):
                file.write_bytes(self.git("cat-file", "blob", blob.id))
            try:
                content = self.git("merge-file", "--stdout", *map(str, files))
            except subprocess.CalledProcessError:
                return None
        merged_id = self.git("hash-object", "-w", "--stdin", feed=content).decode().strip()
        return Blob(theirs.mode if ours.mode == base.mode else ours.mode, merged_id)

    def has(self, blobs: Iterable[Blob]) -> bool:
        """Borrowed objects can go, when the person prunes or replaces their repository."""
        feed = "".join(f"{blob.id}\n" for blob in blobs if blob.exists)
        return b"missing" not in self.git("cat-file", "--batch-check", feed=feed.encode())

    def move_files(self, current: str, wanted: str) -> None:
        """Git checks every file against the snapshot just taken, and changes none if one has moved on."""
        self.git("update-index", "-q", "--refresh")
        self.git("read-tree", "-m", "-u", current, wanted)

    def prune(self, keeping: Iterable[str]) -> None:
        self.git("prune", *keeping)

    def _fits(self, name: str) -> bool:
        path = self.root / name
        if path.is_symlink():
            return True
        beyond_a_link = any((self.root / parent).is_symlink() for parent in Path(name).parents[:-1])
        readable = path.is_file() and os.access(path, os.R_OK)
        return readable and not beyond_a_link and path.stat().st_size <= LARGEST_FILE_BYTES
