"""One repository's recent turns: which snapshots bound each, and which of the changes between were that agent's."""

import math
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, ValidationError

from voice_agent.domain.failure import Failure
from voice_agent.language.review import FileChange, changed_by_others, describe_changes, names_aloud, not_undone
from voice_agent.project.turns.authorship import Stint, attribute
from voice_agent.project.turns.revert import is_left_out, revert
from voice_agent.project.turns.shadow import Shadow, Snapshot
from voice_agent.storage.paths import write_private

TURNS_KEPT = 30
KEPT_FOR_S = 7 * 86_400
PATCHES_READ = 12


class Turn(BaseModel):
    agent: str
    t: float
    before: str
    after: str  # `before` with this agent's changes alone
    others: int = 0  # files that changed meanwhile, but not provably by this agent
    shared: list[str] = []  # its files that someone else edited too
    superseded: bool = False
    undone_by: tuple[str, str] | None = None


class Turns(BaseModel):
    version: Literal[1] = 1
    turns: list[Turn] = []


@dataclass
class OpenTurn:
    start: Snapshot
    overlapped: bool = False
    paused: bool = False
    edited_by_others: set[str] = field(default_factory=set)
    ended_meanwhile: list[Turn] = field(default_factory=list)


class TurnBook:
    """Not for two threads at once."""

    def __init__(self, shadow: Shadow) -> None:
        self._shadow, self._file = shadow, shadow.folder / "turns.json"
        self._open: dict[str, OpenTurn] = {}
        self._expected: dict[str, Snapshot] = {}
        try:
            self._turns = Turns.model_validate_json(self._file.read_bytes()).turns
        except (FileNotFoundError, ValidationError):
            self._turns = []

    def warm(self) -> None:
        """Hash what changed now, so that the snapshot before a send has little left to do."""
        self._shadow.take()

    def expect(self, agent: str) -> None:
        self._expected[agent] = self._shadow.take()

    def expect_nothing(self, agent: str) -> None:
        self._expected.pop(agent, None)

    def begin(self, agent: str) -> None:
        if agent in self._open and not self._open[agent].paused:
            return  # a prompt typed into a running turn belongs to it
        self._lose_track(agent)
        at_work = [other for other in self._open.values() if not other.paused]
        for other in at_work:
            other.overlapped = True
        start = self._expected.pop(agent) if agent in self._expected else self._shadow.take()
        self._open[agent] = OpenTurn(start, overlapped=bool(at_work))

    def pause(self, agent: str, stints: Sequence[Stint]) -> None:
        """It went idle with no result: it was interrupted, or its background tasks will take the turn further."""
        opened = self._open.get(agent)
        if opened is None:
            known_until = max((turn.t for turn in self._turns if turn.agent == agent), default=math.inf)
            if any(began > known_until for began, _, _ in stints):  # it has worked while nobody listened
                self._lose_track(agent)
        elif not opened.paused:
            self._record(agent, opened, stints)
            opened.paused = True

    def end(self, agent: str, stints: Sequence[Stint]) -> None:
        if opened := self._open.pop(agent, None):
            self._record(agent, opened, stints)
            self._prune()
        else:
            self._lose_track(agent)

    def review(self, agent: str) -> str:
        turn = self._last(agent)
        summary = describe_changes(self._changes(turn.before, turn.after))
        undone = "That turn has been undone." if turn.undone_by else ""
        return " ".join(filter(None, (summary, changed_by_others(turn.others), undone)))

    def undo(self, agent: str) -> str:
        turn = self._last(agent)
        names = list(self._shadow.differences(turn.before, turn.after))
        if turn.undone_by:
            raise Failure("That turn is already undone. To restore it, say: redo that turn.")
        if turn.shared:
            raise Failure(
                f"I changed nothing, because you or another agent also edited {names_aloud(turn.shared)} meanwhile."
            )
        if not names:
            return f"That turn has no file changes to undo. {not_undone(turn.others)}".strip()
        turn.undone_by = revert(self._shadow, turn.before, turn.after)
        self._save()
        return f"I undid its changes to {names_aloud(names)}. {not_undone(turn.others)}".strip()

    def redo(self, agent: str) -> str:
        """Also after later turns, since only then may the person miss something."""
        self._require_idle(agent)
        for turn in reversed(self._turns):
            if turn.agent == agent and turn.undone_by:
                names = list(self._shadow.differences(*turn.undone_by))
                revert(self._shadow, *turn.undone_by)
                turn.undone_by = None
                self._save()
                return f"The changes to {names_aloud(names)} are back." if names else "That undo changed no files."
        raise Failure("No recent turn has been undone.")

    def _record(self, agent: str, opened: OpenTurn, stints: Sequence[Stint]) -> None:
        start, left_out = opened.start.tree, frozenset(opened.start.left_out)
        differences = self._shadow.differences(start, self._shadow.take().tree)
        changed = {name: new for name, (_, new) in differences.items() if not is_left_out(name, left_out)}
        work = attribute(self._shadow.root, changed, stints, opened.start.t, alone=not opened.overlapped)
        after = self._shadow.with_blobs(start, work.own)
        turn = Turn(agent=agent, t=time.time(), before=start, after=after, others=len(changed) - len(work.own))
        turn.shared = sorted(work.shared | (work.edited & opened.edited_by_others))
        self._note_overlaps(opened, turn, work.edited)
        self._turns = [each for each in (*self._turns, turn) if each.t > turn.t - KEPT_FOR_S][-TURNS_KEPT:]
        self._save()

    def _lose_track(self, agent: str) -> None:
        """What we know of this agent is no longer its last turn, though the snapshots are kept a while."""
        self._open.pop(agent, None)
        for turn in self._turns:
            turn.superseded |= turn.agent == agent
        self._save()

    def _require_idle(self, agent: str) -> None:
        if agent in self._open and not self._open[agent].paused:
            raise Failure("That turn is still going on. Wait for it, or say stop first.")

    def _last(self, agent: str) -> Turn:
        self._require_idle(agent)
        turn = next((turn for turn in reversed(self._turns) if turn.agent == agent), None)
        if turn and not turn.superseded:
            return turn
        raise Failure("I have no snapshot of the last turn: I take them only while I'm listening.")

    def _note_overlaps(self, opened: OpenTurn, turn: Turn, edited: set[str]) -> None:
        for earlier in opened.ended_meanwhile:
            earlier.shared += sorted(edited & self._shadow.differences(earlier.before, earlier.after).keys())
        for other in (other for other in self._open.values() if other is not opened):
            other.edited_by_others |= edited
            other.ended_meanwhile.append(turn)

    def _changes(self, before: str, after: str) -> list[FileChange]:
        kinds = self._shadow.differences(before, after)
        fields = iter(self._shadow.git("diff-tree", "-r", "-z", "-M", "--numstat", before, after).split(b"\0")[:-1])
        changes = []
        for row in fields:
            added, removed, name = os.fsdecode(row).split("\t", 2)
            old_name, name = (name, name) if name else (os.fsdecode(next(fields)), os.fsdecode(next(fields)))
            existed, exists = kinds[old_name][0].exists, kinds[name][1].exists
            counts = (0, 0) if added == "-" else (int(added), int(removed))
            changes.append(FileChange(old_name if existed else "", name if exists else "", *counts))
        for change in sorted(changes, key=FileChange.risk, reverse=True)[:PATCHES_READ]:
            names = [name for name in (change.old_name, change.new_name) if name]
            patch = self._shadow.git("diff-tree", "-r", "-M", "-U0", before, after, "--", *names)
            change.patch = patch.decode(errors="replace")
        return changes

    def _prune(self) -> None:
        bounds = [tree for turn in self._turns for tree in (turn.before, turn.after, *(turn.undone_by or ()))]
        starts = [*self._expected.values(), *(opened.start for opened in self._open.values())]
        self._shadow.prune({*bounds, *(start.tree for start in starts)})

    def _save(self) -> None:
        write_private(self._file, Turns(turns=self._turns).model_dump_json())
