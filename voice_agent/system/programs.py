"""Finding an agent's own program as the person would: it may be off our PATH, or only an alias in their shell."""

import os
import shlex
import shutil
import subprocess
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from voice_agent.domain.agents import AgentKind
from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_drivers

if TYPE_CHECKING:
    from voice_agent.domain.settings import AgentSettings

# The program's name, and what its --version says.
PROGRAMS: dict[AgentKind, tuple[str, str]] = {"claude_code": ("claude", "Claude Code"), "codex": ("codex", "codex-cli")}
INSTALL_FOLDERS = ("~/.local/bin", "~/.claude/local", "~/.npm-global/bin", "~/.bun/bin", "~/.volta/bin")
ASK_TIMEOUT_S = 20


def agent_command(kind: AgentKind, settings: "AgentSettings", folder: Path = Path()) -> list[str] | None:
    """How to run this kind of agent, with the program's full path. None if Claude Code or Codex is not installed."""
    if kind not in PROGRAMS:
        if not settings.command:
            raise Failure(about_drivers.COMMAND_MISSING.format(kind=kind))
        return _named(settings.command, folder)
    name, version = PROGRAMS[kind]
    if settings.command and settings.name == kind:
        command = _named(settings.command, folder)
        if version in _output(*command, "--version"):  # if not, it is there for `start --kind acp`
            return command
    if program := shutil.which(name) or shutil.which(name, path=os.pathsep.join(map(_expanded, INSTALL_FOLDERS))):
        return [str(Path(program).absolute())]
    return _known_to_shell(name)


def _named(command: str | list[str], folder: Path) -> list[str]:
    try:
        name, *arguments = shlex.split(command) or [""] if isinstance(command, str) else command
    except ValueError as error:
        raise Failure(about_drivers.COMMAND_UNREADABLE.format(error=str(error).lower())) from error
    if program := shutil.which(str(folder.absolute() / _expanded(name)) if os.sep in name else name):
        return [str(Path(program).absolute()), *arguments]
    raise Failure(about_drivers.COMMAND_NOT_FOUND.format(name=name))


def _known_to_shell(name: str) -> list[str] | None:
    """An alias's own flags are left out, because they often turn the approvals off."""
    if not (shell := os.environ.get("SHELL")):
        return None
    found = _output(shell, "-lic", f"command -v {name}").strip().rpartition("\n")[2]
    try:
        if found.startswith(prefix := f"alias {name}="):
            words = shlex.split(os.path.expandvars(shlex.split(found.removeprefix(prefix))[0]))
            return _named(list(takewhile(lambda word: not word.startswith("-"), words)), Path())
        return _named([found], Path()) if Path(found).name == name else None
    except (Failure, ValueError):
        return None


def _output(*command: str) -> str:
    try:  # in a session of its own, or an interactive shell would take over our terminal
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=ASK_TIMEOUT_S, start_new_session=True
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.decode(errors="replace")


def _expanded(path: str) -> str:
    return os.path.expanduser(path)  # noqa: PTH111 - Path would drop a leading "./"
