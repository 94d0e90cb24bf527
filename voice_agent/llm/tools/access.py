"""Which paths research may read, and which it may only list."""

import os
from pathlib import Path

from voice_agent.risk import is_secret
from voice_agent.risk.paths import is_tool_setting
from voice_agent.storage.account import account_file
from voice_agent.storage.keys import keys_file
from voice_agent.storage.paths import Paths


class AccessDenied(Exception):
    """Its text tells the model why."""


class AccessPolicy:
    def __init__(self, project: Path, paths: Paths) -> None:
        self.project = project.resolve()
        self._holds_home = _folded(Path.home().resolve()).is_relative_to(_folded(self.project))
        own_folders = [folder for folder in (paths.config, paths.state) if not self.project.is_relative_to(folder)]
        self._own = [_folded(path.resolve()) for path in (*own_folders, keys_file(paths), account_file(paths))]

    def is_private(self, path: Path) -> bool:
        """Git's own folder counts: it holds every old secret, and remote addresses with passwords."""
        inside = path.relative_to(self.project) if path.is_relative_to(self.project) else path
        folded = _folded(path)
        if self._holds_home and is_tool_setting(path):  # other programs' data does not become part of a project
            return True
        return ".git" in _folded(inside).parts or is_secret(path) or any(map(folded.is_relative_to, self._own))

    def in_project(self, name: str) -> Path:
        """Where a name really leads, if that may be read."""
        return self._within(name, self.project, "the project")

    def listable(self, name: str) -> Path:
        if self._as_written(name).is_relative_to(self.project):
            return self.in_project(name)
        return self._within(name, Path.home().resolve(), "the project and the home folder")

    def relative(self, name: str) -> str:
        """A checked name, as git would know it from the project's folder."""
        real, written = self.in_project(name), self._as_written(name)
        return str((written if written.is_relative_to(self.project) else real).relative_to(self.project))

    def _as_written(self, name: str) -> Path:
        full = Path.home() / name[2:] if name == "~" or name.startswith("~/") else self.project / name
        return Path(os.path.normpath(full))

    def _within(self, name: str, root: Path, root_name: str) -> Path:
        written = self._as_written(name)
        real = Path(os.path.realpath(written))
        if not real.is_relative_to(root):
            raise AccessDenied(f"{name} is outside {root_name}.")
        if self.is_private(written) or self.is_private(real):
            raise AccessDenied(f"{name} may hold secrets.")
        return real


def _folded(path: Path) -> Path:
    """A Mac's disk ignores case."""
    return Path(str(path).lower())
