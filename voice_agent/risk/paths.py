"""Where a path really leads, and what it means to read, write or delete what is there."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path, PurePath

from voice_agent.domain.acts import ANY_NAME, UNKNOWN, ActKind, ToolAct, unchecked
from voice_agent.risk.budget import Budget, Unreadable
from voice_agent.risk.changes.log import ChangeKind, ChangeLog, PathChange
from voice_agent.risk.rulebook import entries, is_listed
from voice_agent.text.spoken import file_words, identifier_words, short_listing, told_apart

MAX_PATH_CHARS = 4096
OUTSIDE = "outside the project"
SECRETS = "which may hold secrets"

_GLOB = re.compile(r"[*?\[]")


def is_secret(path: str | PurePath) -> bool:
    """Whether the file holds keys or passwords, going by its name and, if it is absolute, by where its links lead."""
    path = Path(os.path.expanduser(path))  # noqa: PTH111 - Path.expanduser raises for an unknown user
    followed = path.is_absolute() and UNKNOWN not in str(path)
    return _is_named_secret(path) or (followed and _is_named_secret(_real(path)))


def _is_named_secret(path: PurePath) -> bool:
    if is_listed(path.name, "files.public"):
        return False
    named = is_listed(path.name, "files.secret") or path.parent.name.lower() in ("secrets", "credentials")
    stored = is_listed(f"/{os.path.normpath(path)}/", "files.secret_places")
    return stored or (named and not is_listed(path.name, "files.source"))


def aims_at_secret(glob: str) -> bool:
    """`.e*` and `~/.s?h/*` do, whether or not such files are there. `*` and `*.json` don't."""
    if len(glob) > MAX_PATH_CHARS:
        raise Unreadable
    pointed = [part for part in glob.split("/") if _GLOB.search(part) and re.search(r"^\.|\w.*\w", part)]
    named = any(fnmatchcase(name, part) for part in pointed for name in entries("files.typical_secrets"))
    return named or _is_named_secret(PurePath(glob.replace("*", "")))


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


@dataclass(frozen=True, slots=True)
class WorkingDir:
    """The folder that a command runs in. `folder` is None after a `cd` to somewhere unknown."""

    project: Path
    folder: Path | None
    budget: Budget
    log: ChangeLog | None = None  # given by a caller who wants the changes to files, and not the acts

    @classmethod
    def at(cls, folder: Path, project: Path) -> "WorkingDir":
        return cls(_real(project), _real(folder), Budget())

    def note(self, kind: ChangeKind, *words: str, source: str = "") -> None:
        if log := self.log:
            log.changes += [PathChange(kind, self.folder, word, source, log.script) for word in words if word]

    def note_unread(self, language: str = "code") -> None:
        if self.log:
            self.log.unread |= {language}

    def moved(self, *words: str) -> "WorkingDir":
        """After a `cd` to each in turn."""
        result = self
        for word in words:
            paths = result.matches(word)
            result = replace(self, folder=_real(paths[-1]) if 0 < len(paths) <= 2 else None)
        return result

    def paths(self, word: str) -> list[Path]:
        """A change log needs no glob expanded but those that it records, and beside a large tree that is costly."""
        return self.matches(word, expand=self.log is None)

    def matches(self, word: str, *, expand: bool = True) -> list[Path]:
        """The path as written, then whatever it matches as a glob. Empty if there is no telling."""
        start = Path("/") if word.startswith("/") else self.folder
        if start is None or UNKNOWN in word or len(word) > MAX_PATH_CHARS:
            return []
        self.budget.spend(1 + word.count("/"))
        return [start / word, *(self._matches(start, word) if expand and _GLOB.search(word) else ())]

    def _matches(self, start: Path, glob: str) -> list[Path]:
        found = [start]
        for part in glob.split("/"):
            if part in ("**", "***"):  # any depth to zsh, and one level to bash
                found = [path for folder in found for path in self._descendants(folder)]
            else:
                found = [path for folder in found for path in self._children(folder, part)]
        self.budget.spend(len(found))
        return found

    def _descendants(self, folder: Path) -> Iterator[Path]:
        yield folder
        for child in self._children(folder, "*"):
            self.budget.spend(3)
            yield from self._descendants(child) if os.path.isdir(child) and not child.is_symlink() else [child]  # noqa: PTH112

    def _children(self, folder: Path, part: str) -> list[Path]:
        if not _GLOB.search(part):
            return [folder / part]
        try:
            names = os.listdir(folder)  # noqa: PTH208 - most names never need to become paths
        except OSError:
            return []
        self.budget.spend(1 + len(names) // 20)
        shown = (name for name in [*names, ".."] if part.startswith(".") or not name.startswith("."))
        part = re.sub(r"\[\^?\[:\w+:\]\]", "?", part).replace("[^", "[!")  # fnmatch knows neither
        return [folder / name for name in shown if fnmatchcase(name, part)]

    def is_inside(self, word: str) -> bool:
        paths = self.paths(word)
        return bool(paths) and all(self._holds(_real(path)) for path in paths)

    def _holds(self, path: Path) -> bool:
        home = _real(Path.home())
        if not home.is_relative_to(self.project):
            return _is_within(path, self.project)
        # An agent started in the home folder, or above it, does not make every setting there part of a project.
        return _is_within(path, home) and not _from_home(path).startswith(("~/.", "~/library"))

    def is_file(self, word: str) -> bool:
        return any(map(os.path.isfile, self.paths(word)))

    def is_folder(self, word: str) -> bool:
        paths, coming = self.paths(word), self.log.folders if self.log else ()
        return any(map(os.path.isdir, paths)) or any(
            new.is_relative_to(_real(path)) for new in coming for path in paths
        )

    def text_of(self, word: str, most_bytes: int = 200_000) -> str | None:
        """What a file holds, if it is an ordinary one of a modest size and no secret."""
        for path in self.paths(word)[:1]:
            if self.log and path in self.log.texts:
                return self.log.texts[path]
            try:
                if path.is_file() and path.stat().st_size <= most_bytes and not is_secret(path):
                    return path.read_text(encoding="utf-8", errors="replace")
            except OSError:
                return None
        return None

    def reading(self, word: str, *, recursive: bool = False) -> Iterator[ToolAct]:
        """Only what is wrong with reading it."""
        if self.log:
            return
        paths = self.paths(word)
        if word.startswith(("/dev/tcp/", "/dev/udp/")):
            yield ToolAct(ActKind.SEND, "open a network connection")
        elif any(map(is_secret, paths)) or (_GLOB.search(word) and aims_at_secret(word)):
            secret = next((path for path in paths[1:] if is_secret(path)), word)
            yield ToolAct(ActKind.SECRET, f"read {self.name(str(secret))}", SECRETS)
        elif not paths:
            yield unchecked("read a file chosen as it runs")
        elif any(is_tool_setting(path) and not self._holds(path) for path in map(_real, paths)):
            yield ToolAct(ActKind.SECRET, f"read {self.name(word)}", SECRETS)
        elif (recursive or ANY_NAME in word) and any(map(_holds_secret_stores, paths)):
            yield ToolAct(ActKind.SECRET, f"read everything in {self.name(word)}", SECRETS)

    def writing(self, word: str, verb: str = "write to") -> Iterator[ToolAct]:
        if word == "-" or is_listed(word, "files.streams"):
            return
        if self.log:
            self.note(ChangeKind.NAME, word)
            return
        paths, doing = [_real(path) for path in self.paths(word)], f"{verb} {self.name(word)}"
        if word.startswith(("/dev/tcp/", "/dev/udp/")):
            yield ToolAct(ActKind.SEND, "send data over the network")
        elif not paths:
            yield unchecked(f"{verb} a file chosen as it runs")
        elif not all(map(self._holds, paths)):
            yield ToolAct(ActKind.OUTSIDE, doing, OUTSIDE, word)
        elif any(map(_is_named_secret, paths)) or is_secret(word):
            yield ToolAct(ActKind.SECRET, doing, SECRETS, word)
        elif any(is_listed(f"{str(path)[len(str(self.project).rstrip('/')) :]}/", "files.controls") for path in paths):
            yield ToolAct(ActKind.SYSTEM, doing, "which controls git or the agent", word)
        else:
            yield ToolAct(ActKind.EDIT, doing, file=word)

    def overwriting(self, word: str) -> Iterator[ToolAct]:
        """Output may land on an old log, but on no other file. Where the disk can't be seen, the name decides."""
        exists = self.is_file(word) if self.is_folder(".") else is_listed(word, "files.work")
        if exists and not is_listed(word, "guard.logs") and self.is_inside(word):
            yield ToolAct(ActKind.DELETE, f"overwrite {self.name(word)}", file=word)

    def deleting(self, words: Sequence[str], *, recursive: bool = False) -> ToolAct:
        names = self.names(words, folder=recursive) or "files"
        if len(words) == 1 and names == file_words(words[0]) and "dot " not in names:
            names = f"the file {names}"
        if any(self.paths(word) and not self.is_inside(word) for word in words):
            return ToolAct(ActKind.DELETE, f"delete {names}", OUTSIDE)
        built = words and all(
            self.paths(word) and is_listed(f"/{os.path.normpath(word)}/", "files.built") for word in words
        )
        return ToolAct(ActKind.CLEAN if built else ActKind.DELETE, f"delete {names}")

    def names(self, words: Sequence[str], *, folder: bool = False) -> str:
        alike = told_apart(word for word in words if UNKNOWN not in word and not _GLOB.search(word))
        return short_listing([alike.get(word) or self.name(word, folder=folder) for word in words])

    def name(self, word: str, *, folder: bool = False) -> str:
        """How to say a path. `folder` is a hint for one that is not on disk."""
        if UNKNOWN in word or len(word) > MAX_PATH_CHARS:
            return "files chosen as it runs"
        path = Path(os.path.normpath((self.folder or Path()) / word))
        if path.name in ("*", "**", ANY_NAME):
            return f"{'files' if path.name == ANY_NAME else 'everything'} in {self.name(str(path.parent), folder=True)}"
        if _GLOB.search(path.name):
            return " ".join(filter(None, ("the", identifier_words(path.name), "files")))
        landmarks = {self.project: "the project folder", Path.home(): "your home folder", Path("/"): "the whole disk"}
        if path in landmarks:
            return landmarks[path]
        if self.is_folder(word) or word.endswith("/") or (folder and not path.suffix and not self.is_file(word)):
            return f"the {file_words(path.name)} folder"
        if path.parent.name.startswith(".") and not path.is_relative_to(self.project):
            return f"{identifier_words(path.parent.name)}'s {file_words(path.name)}"
        return file_words(str(path))


def is_tool_setting(path: Path) -> bool:
    """Command-line tools keep their sign-ins among their settings, under names that no list could hold."""
    name = _from_home(path)
    hidden = re.match(r"~/\.[^/]+(?:/[^/]+){0,2}$", name) and is_listed(path.name, "files.settings")
    return bool(hidden) or (is_listed(name, "files.app_data") and not is_listed(path.name, "files.source"))


def _holds_secret_stores(path: Path) -> bool:
    folder = _real(Path(str(path).partition(ANY_NAME)[0]))
    return _is_within(_real(Path.home()), folder) or is_listed(_from_home(folder), "files.above_secrets")


def is_system_folder(folder: str) -> bool:
    return is_listed(_from_home(PurePath(folder)), "programs.system_folders")


def _from_home(path: PurePath) -> str:
    """In lower case, since a Mac's disk ignores case, and with `~` for anyone's home folder, wherever that is."""
    homes = "|".join(re.escape(str(home).lower()) for home in (Path.home(), _real(Path.home())))
    return re.sub(rf"^(?:{homes}|/root|/(?:home|users)/[^/]+)(?=/|$)", "~", str(path).lower())


def _is_within(path: Path, folder: Path) -> bool:
    """Also when the two differ in case, if the disk ignores that."""
    start = Path(*path.parts[: len(folder.parts)])
    try:
        return start == folder or (str(start).lower() == str(folder).lower() and start.samefile(folder))
    except OSError:
        return False
