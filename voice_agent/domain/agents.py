"""Coding agents as the rest of the program sees them: their state, their requests and our answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto
from pathlib import Path
from typing import Literal

from voice_agent.domain.acts import ToolAct

AgentKind = Literal["claude_code", "codex", "terminal", "acp"]

MAX_PROMPT_BYTES = 1_000_000

MODES: dict[AgentKind, tuple[str, ...]] = {
    "claude_code": ("manual", "accept_edits", "plan", "auto", "dont_ask", "bypass"),
    "codex": ("read_only", "workspace", "auto_review", "full_access", "no_approvals"),
    "terminal": (),
    "acp": (),
}
# These need "I'm sure", and are never saved as the default.
UNGUARDED_MODES = frozenset({"bypass", "full_access", "no_approvals"})


class AgentState(StrEnum):
    STARTING = auto()
    TRUST = auto()
    READY = auto()
    BUSY = auto()
    DIALOG = auto()
    STOPPED = auto()


@dataclass(frozen=True, slots=True)
class AgentInfo:
    id: str  # survives a rename and a restart
    name: str
    kind: AgentKind
    folder: Path


@dataclass(frozen=True, slots=True)
class Permission:
    """`tool`, `arguments` and `acts` are empty if it is not about a tool call, or comes from an outdated host."""

    id: str
    effect: str  # completes "Claude wants to ...": "delete the build folder"
    exact: str  # the command, or the path and its diff
    destructive: bool
    tool: str = ""  # by Claude Code's name for it; of several calls, the riskiest
    arguments: Mapping[str, object] = field(default_factory=dict, hash=False)  # of that call, as JSON
    acts: tuple[ToolAct, ...] = ()  # of all its calls


@dataclass(frozen=True, slots=True)
class Option:
    label: str
    description: str = ""


@dataclass(frozen=True, slots=True)
class Poll:
    """One multiple-choice question."""

    text: str
    options: tuple[Option, ...]
    multiple: bool = False


@dataclass(frozen=True, slots=True)
class Choice:
    id: str
    polls: tuple[Poll, ...]


@dataclass(frozen=True, slots=True)
class Plan:
    id: str
    markdown: str


@dataclass(frozen=True, slots=True)
class Trust:
    id: str
    folder: Path
    holds_home: bool = False  # we ask this ourselves, before the agent starts in the home folder or above it


Request = Permission | Choice | Plan | Trust


@dataclass(frozen=True, slots=True)
class Allow:
    pass


@dataclass(frozen=True, slots=True)
class Deny:
    message: str = ""


@dataclass(frozen=True, slots=True)
class Picks:
    """For each poll in order, the chosen labels or the person's own words."""

    answers: tuple[tuple[str, ...], ...]


Answer = Allow | Deny | Picks


@dataclass(frozen=True, slots=True)
class Interruption:
    """What came of telling an agent to stop."""

    stopped: bool  # we ended a turn that was running
    tasks: tuple[str, ...] = ()  # background tasks that go on
    restart_cancelled: bool = False  # it was going to continue by itself once a limit had passed


@dataclass(frozen=True, slots=True)
class CommandRun:
    command: str
    exit_code: int | None  # None when the agent did not report one
    output: str  # the closing lines


@dataclass(frozen=True, slots=True)
class FileEdit:
    path: Path


ToolRun = CommandRun | FileEdit
