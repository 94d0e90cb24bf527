"""Indexing runs in a process of its own, so that a huge repository costs the listener no time and little memory."""

import logging
import pickle
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from pathlib import Path

from voice_agent.domain.events import Doubt
from voice_agent.domain.failure import Failure
from voice_agent.english.project_words.correction import TaughtWords, correct
from voice_agent.english.project_words.lexicon import Lexicon
from voice_agent.storage.paths import Paths
from voice_agent.storage.taught_words import load_taught_words, teach_word

log = logging.getLogger(__name__)

MAX_PROJECTS = 16


@dataclass
class _Project:
    lexicon: Lexicon = field(default_factory=Lexicon)
    complete: bool = False
    stale: bool = False
    indexer: threading.Thread | None = None


class Vocabulary:
    """Safe from any thread. Only `wait` blocks."""

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._lock = threading.Lock()
        self._projects: dict[Path, _Project] = {}
        try:
            self._taught = TaughtWords(load_taught_words(paths))
        except Failure:
            log.exception("Going on without taught words")  # teaching a word will report the error aloud
            self._taught = TaughtWords({})

    def index(self, folder: Path) -> None:
        """Start, or refresh. Until it is done, `correct` uses what was known before."""
        with self._lock:
            project = self._projects[folder] = self._projects.pop(folder, _Project())
            if len(self._projects) > MAX_PROJECTS:
                del self._projects[next(iter(self._projects))]
            project.stale = True
            if project.indexer is None:
                project.indexer = threading.Thread(target=self._refresh, args=(folder, project), daemon=True)
                project.indexer.start()

    def wait(self, folder: Path) -> None:
        """Until the indexing that has been asked for is done."""
        if indexer := self._projects.get(folder, _Project()).indexer:
            indexer.join()

    def correct(self, folder: Path, text: str, typed: bool = False) -> tuple[str, tuple[Doubt, ...]]:
        return correct(text, self._projects.get(folder, _Project()).lexicon, self._taught, typed)

    def learn(self, heard: str, written: str) -> None:
        """For every project, and for good. `heard` may be empty. Raises Failure if it cannot be kept."""
        with self._lock:
            self._taught = TaughtWords(teach_word(self._paths, heard, written))

    def _refresh(self, folder: Path, project: _Project) -> None:
        while self._take_request(project):
            try:
                _read_indexer(folder, project)
            except (OSError, EOFError, pickle.UnpicklingError):
                log.exception("Could not index %s", folder)

    def _take_request(self, project: _Project) -> bool:
        with self._lock:
            wanted, project.stale = project.stale, False
            if not wanted:
                project.indexer = None
            return wanted


def _read_indexer(folder: Path, project: _Project) -> None:
    # -P keeps a project's own modules from standing in for ours. Stray output would land in the window.
    command = [sys.executable, "-P", "-m", __package__, str(folder)]
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as child:
        assert child.stdout
        without_symbols = pickle.load(child.stdout)
        if not project.complete:
            project.lexicon = without_symbols
        project.lexicon, project.complete = pickle.load(child.stdout), True
