"""One repository's recent turns: which snapshots bound each, and which of the changes between were that agent's."""

import math
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from pydantic import ValidationError

from voice_agent.domain.failure import Failure
from voice_agent.domain.write_intervals import WriteInterval
from voice_agent.english.sentences import about_changes
from voice_agent.english.sentences.common import joined
from voice_agent.project.undo.authorship import FileVersions
from voice_agent.project.undo.records import SavedTurn, SavedTurns, TreeChange
from voice_agent.project.undo.revert import modes_between, revert
from voice_agent.project.undo.snapshot_store import Snapshot, SnapshotStore
from voice_agent.project.undo.untracked import skips_any, untracked_changes
from voice_agent.storage.paths import write_private

TURNS_KEPT = 30
KEPT_FOR_S = 7 * 86_400


@dataclass
class OpenTurn:
    start: Snapshot
    versions: FileVersions
    paused: bool = False
    edited_by_others: set[str] = field(default_factory=set)
    ended_meanwhile: list[SavedTurn] = field(default_factory=list)


class TurnHistory:
    """Not for two threads at once."""

    def __init__(self, store: SnapshotStore) -> None:
        self._store, self._file = store, store.folder / "turns.json"
        self._open: dict[str, OpenTurn] = {}
        self._expected: dict[str, Snapshot] = {}
        self._failed: set[str] = set()  # agents whose last turn could not be recorded
        self._previewed: dict[str, SavedTurn] = {}
        try:
            self._turns = SavedTurns.model_validate_json(self._file.read_bytes()).turns
        except (FileNotFoundError, ValidationError):
            self._turns = []

    def warm(self) -> None:
        """Hash what changed now, so that the snapshot before a send has little left to do."""
        self._store.take()

    def expect(self, agent: str) -> None:
        self._expected[agent] = self._store.take()

    def expect_nothing(self, agent: str) -> None:
        self._expected.pop(agent, None)

    def begin(self, agent: str) -> None:
        if agent in self._open and not self._open[agent].paused:
            return  # a prompt typed into a running turn belongs to it
        self._lose_track(agent)
        self._failed.discard(agent)
        with self._noting_failure(agent):
            start = self._expected.pop(agent) if agent in self._expected else self._store.take()
            self._open[agent] = OpenTurn(start, FileVersions(self._store, start))

    def sample(self) -> None:
        """Note the files as they are now, so that what the person has done can be told from what an agent does next."""
        began = time.time()
        with suppress(subprocess.CalledProcessError):  # a file changed while git read it
            tree = self._store.sample()
            for opened in self._open.values():
                opened.versions.note(tree, began)

    def pause(self, agent: str, intervals: Sequence[WriteInterval]) -> None:
        """It went idle with no result: it was interrupted, or its background tasks will take the turn further."""
        opened = self._open.get(agent)
        if opened is None:
            known_until = max((turn.t for turn in self._turns if turn.agent == agent), default=math.inf)
            if any(interval.began > known_until for interval in intervals):  # it has worked while nobody listened
                self._lose_track(agent)
        elif not opened.paused:
            opened.paused = True
            self._record(agent, opened, intervals)

    def end(self, agent: str, intervals: Sequence[WriteInterval]) -> None:
        if opened := self._open.pop(agent, None):
            self._record(agent, opened, intervals)
            self._prune()
        else:
            self._lose_track(agent)

    def review(self, agent: str) -> str:
        turn = self._last(agent)
        changes = self._store.file_changes(turn.before, turn.after)
        untied = self._store.file_changes(turn.start, turn.before)
        if not (changes or untied or turn.unnamed or turn.untracked):
            return about_changes.no_changes(turn.skipped_caches)
        return about_changes.review(changes, untied, turn.unnamed, turn.untracked, bool(turn.undos))

    def preview_undo(self, agent: str, whole: bool) -> str:
        turn, _, remarks = self._plan_undo(agent, whole)
        self._previewed[agent] = turn
        own = [] if turn.undos else self._names(turn.before, turn.after)
        untied = self._names(turn.start, turn.before) if whole else []
        return joined(remarks, about_changes.undo_question(own, [*untied, *turn.shared * bool(own)]))

    def undo(self, agent: str, whole: bool) -> str:
        previewed = self._previewed.pop(agent, None)
        turn, step, remarks = self._plan_undo(agent, whole, done=True)
        if previewed and previewed is not turn:
            raise Failure(about_changes.CHANGED_SINCE_ASKED)
        turn.undos.append(revert(self._store, step))
        turn.undone_to = step.before
        self._save()
        return about_changes.undone(self._names(step.before, step.after), remarks)

    def preview_redo(self, agent: str) -> str:
        return about_changes.REDO_QUESTION.format(names=self._undone_names(self._last_undone(agent)))

    def redo(self, agent: str) -> str:
        turn = self._last_undone(agent)
        names = self._undone_names(turn)
        while turn.undos:
            revert(self._store, turn.undos[-1])
            turn.undos.pop()
            turn.undone_to = turn.before if turn.undos else ""
            self._save()
        return about_changes.REDONE.format(names=names)

    def _plan_undo(self, agent: str, whole: bool, done: bool = False) -> tuple[SavedTurn, TreeChange, str]:
        """With the step to reverse, and what there is to say about the rest."""
        turn = self._last(agent)
        before = turn.start if whole else turn.before
        step = TreeChange(before=before, after=turn.undone_to or turn.after, modes=turn.modes)
        left = self._names(turn.start, step.before)
        if turn.undone_to in (turn.start, step.before):
            raise Failure(about_changes.ALREADY_UNDONE)
        if turn.shared and not whole:
            raise Failure(about_changes.mixed(turn.shared))
        if step.before == step.after:
            raise Failure(about_changes.nothing_to_undo(left, turn.unnamed, turn.untracked))
        partly = not set(left).isdisjoint(self._names(step.before, step.after))
        remarks = about_changes.untracked(turn.untracked), about_changes.left(left, turn.unnamed, partly, done)
        return turn, step, joined(*remarks)

    def _last_undone(self, agent: str) -> SavedTurn:
        """Also after later turns, since only then may the person miss something."""
        self._require_idle(agent)
        for turn in reversed(self._turns):
            if turn.agent == agent and turn.undos:
                return turn
        raise Failure(about_changes.NOTHING_UNDONE)

    def _undone_names(self, turn: SavedTurn) -> str:
        return about_changes.names_aloud(self._names(turn.undone_to, turn.after))

    def _names(self, before: str, after: str) -> list[str]:
        return list(self._store.differences(before, after))

    def _record(self, agent: str, opened: OpenTurn, intervals: Sequence[WriteInterval]) -> None:
        with self._noting_failure(agent):
            store, start, end = self._store, opened.start, self._store.take()
            changed = {
                name: (old, new)
                for name, (old, new) in store.differences(start.tree, end.tree).items()
                if not (start.leaves_out(name) or (name in end.left_out and not new.exists))
            }
            after = store.with_blobs(start.tree, {name: new for name, (_, new) in changed.items()})
            work = opened.versions.attribute(changed, after, intervals)
            before = store.with_blobs(after, work.without_agent)
            turn = SavedTurn(agent=agent, t=time.time(), start=start.tree, before=before, after=after)
            displaced = set(self._names(before, after)) - work.without_agent.keys()  # a file where its folder was
            turn.shared = sorted(work.shared | displaced | (work.edited & opened.edited_by_others))
            turn.modes = modes_between(changed, start.modes, end.modes)
            turn.untracked = untracked_changes(store.root, start, end, changed)
            turn.skipped_caches = skips_any(start, end)
            self._note_overlaps(opened, turn, work.edited)
        self._turns = [each for each in (*self._turns, turn) if each.t > turn.t - KEPT_FOR_S][-TURNS_KEPT:]
        self._save()

    @contextmanager
    def _noting_failure(self, agent: str) -> Iterator[None]:
        try:
            yield
        except (subprocess.CalledProcessError, OSError):
            self._failed.add(agent)
            self._lose_track(agent)
            raise

    def _lose_track(self, agent: str) -> None:
        """What we know of this agent is no longer its last turn, though the snapshots are kept a while."""
        self._open.pop(agent, None)
        for turn in self._turns:
            turn.superseded |= turn.agent == agent
        self._save()

    def _require_idle(self, agent: str) -> None:
        if agent in self._open and not self._open[agent].paused:
            raise Failure(about_changes.STILL_RUNNING)

    def _last(self, agent: str) -> SavedTurn:
        self._require_idle(agent)
        turn = next((turn for turn in reversed(self._turns) if turn.agent == agent), None)
        if turn and not turn.superseded:
            return turn
        if agent in self._failed:
            raise Failure(about_changes.SNAPSHOT_FAILED)
        raise Failure(about_changes.NO_SNAPSHOT)

    def _note_overlaps(self, opened: OpenTurn, turn: SavedTurn, edited: set[str]) -> None:
        for earlier in opened.ended_meanwhile:
            earlier.shared += sorted(edited & self._store.differences(earlier.before, earlier.after).keys())
        for other in (other for other in self._open.values() if other is not opened):
            other.edited_by_others |= edited
            other.ended_meanwhile.append(turn)

    def _prune(self) -> None:
        boundaries = [tree for turn in self._turns for tree in turn.trees()]
        samples = [tree for opened in self._open.values() for tree in opened.versions.trees]
        self._store.prune({*boundaries, *samples, *(start.tree for start in self._expected.values())})

    def _save(self) -> None:
        write_private(self._file, SavedTurns(turns=self._turns).model_dump_json())
