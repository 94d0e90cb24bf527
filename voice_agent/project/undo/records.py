"""What is kept on disk about one repository's turns."""

from typing import Any, Literal

from pydantic import BaseModel, model_validator

from voice_agent.english.sentences.about_changes import UntrackedChange

Modes = dict[str, tuple[int, int]]  # a changed file, or a folder above one -> before and after; 0 if it was not there


class TreeChange(BaseModel):
    before: str
    after: str
    modes: Modes = {}


class SavedTurn(BaseModel):
    agent: str
    t: float
    start: str
    before: str  # `after` without this agent's changes, so from `start` to here is what may be someone else's work
    after: str
    modes: Modes = {}
    shared: list[str] = []  # its files that someone else edited too, in a way that can't be told apart
    untracked: dict[str, UntrackedChange] = {}
    skipped_caches: bool = False
    unnamed: int = 0  # version 1 only counted the files that it could not tie to the agent
    superseded: bool = False
    undone_to: str = ""  # `before` or `start`
    undos: list[TreeChange] = []

    def trees(self) -> list[str]:
        return [
            self.start,
            self.before,
            self.after,
            *(tree for undo in self.undos for tree in (undo.before, undo.after)),
        ]


class SavedTurns(BaseModel):
    version: Literal[2] = 2
    turns: list[SavedTurn] = []

    @model_validator(mode="before")
    @classmethod
    def _from_version_1(cls, stored: Any) -> Any:
        if not isinstance(stored, dict) or stored.get("version") != 1:
            return stored
        for turn in stored["turns"]:
            turn |= {"start": turn["before"], "unnamed": turn["others"]}
            if undone_by := turn["undone_by"]:
                turn |= {"undone_to": turn["before"], "undos": [{"before": undone_by[0], "after": undone_by[1]}]}
        return {"turns": stored["turns"]}
