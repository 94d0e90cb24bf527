"""Starting and ending hosts."""

import asyncio
import contextlib
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from voice_agent.agents.client.connection import call, state_of
from voice_agent.agents.client.folder_access import access_problem
from voice_agent.agents.codec import decode_event
from voice_agent.agents.files import AgentFiles, Launch, ResumePoint
from voice_agent.agents.kinds import KINDS
from voice_agent.agents.protocol import HostCalls
from voice_agent.agents.tmux import outside_tmux, tmux
from voice_agent.domain.agents import AgentKind, AgentState
from voice_agent.domain.events import TurnFailed
from voice_agent.domain.failure import Failure
from voice_agent.domain.settings import AgentSettings
from voice_agent.english.sentences import about_hosts, about_launching
from voice_agent.storage.paths import private_folder, write_private
from voice_agent.system.marks import VARIABLE
from voice_agent.system.programs import agent_command

HOST_WAIT_S = 60
STOP_WAIT_S = 10
POLL_S = 0.02
INSTALL_TMUX = "brew install tmux" if sys.platform == "darwin" else "sudo apt-get install tmux"
# These describe the terminal or the agent that we were started from, and would mislead the new one.
NOT_INHERITED = ("COLUMNS", "LINES", "CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_CHILD_SESSION")


def prepare(kind: AgentKind, folder: Path, flags: Sequence[str], settings: AgentSettings, conversation: str) -> Launch:
    """Checks everything that can be checked before an agent is touched."""
    if not folder.is_dir():
        raise Failure(about_launching.NOT_A_FOLDER.format(folder=folder))
    if not shutil.which("tmux"):
        raise Failure(about_launching.NO_TMUX.format(command=INSTALL_TMUX))
    mode = {"claude_code": settings.claude_code_mode, "codex": settings.codex_mode}.get(kind, "")
    environment = {name: value for name, value in outside_tmux().items() if name not in NOT_INHERITED}
    if (command := agent_command(kind, settings, folder)) is None:
        raise Failure(about_launching.NOT_INSTALLED.format(title=KINDS[kind].title, package=KINDS[kind].package))
    if KINDS[kind].package:  # npm's launchers need the node that lies beside them
        environment["PATH"] = os.pathsep.join([environment.get("PATH", os.defpath), str(Path(command[0]).parent)])
    return Launch(kind, str(folder), command, list(flags), environment, mode, conversation=conversation)


async def start_host(files: AgentFiles, launch: Launch) -> None:
    """Returns once the host answers. The agent itself is still starting."""
    state_folder = private_folder(files.folder.parent).parent
    files.save_resume_point(ResumePoint(launch.conversation))
    files.leave_launch(launch)
    write_private(files.log, "")
    # -P keeps the project's own modules from shadowing ours.
    host = (sys.executable, "-P", "-m", "voice_agent.agents.host", str(state_folder), files.id)
    try:
        await _new_session(files.id, host, state_folder)
        if problem := await access_problem(Path(launch.folder)):
            await stop_host(files)
            raise Failure(problem)
        if await _comes_up(files):
            return
    finally:
        files.discard_launch()
    await stop_host(files)
    raise start_failure(files, launch.kind)


async def stop_host(files: AgentFiles) -> None:
    with contextlib.suppress(Failure, TimeoutError):
        async with asyncio.timeout(STOP_WAIT_S):
            await call(files.socket, HostCalls.stop)
            while await state_of(files.socket) != AgentState.STOPPED:
                await asyncio.sleep(POLL_S)
    with contextlib.suppress(Failure):  # as a rule it has gone already
        await tmux("kill-session", "-t", f"={files.id}")


def start_failure(files: AgentFiles, kind: AgentKind) -> Failure:
    problems = [event.problem for event in map(decode_event, files.collect_results()) if isinstance(event, TurnFailed)]
    problem = problems[-1] if problems else about_hosts.DID_NOT_START.format(log=files.log)
    return Failure(about_hosts.with_title(problem, KINDS[kind].title))


async def _new_session(name: str, command: Sequence[str], state: Path) -> None:
    # A new server is marked too, or an agent could have tmux run a command for it.
    mark = {VARIABLE: str(state)}
    arguments = ("new-session", "-d", "-s", name, "-x", "160", "-y", "50", *command)
    try:
        await tmux(*arguments, environment=mark)
    except Failure:  # a server whose last session has just ended can take the call as it exits
        await asyncio.sleep(0.2)
        await tmux(*arguments, environment=mark)


async def _comes_up(files: AgentFiles) -> bool:
    with contextlib.suppress(Failure):  # from tmux, once the session has ended
        for attempt in range(1, int(HOST_WAIT_S / POLL_S)):
            await asyncio.sleep(POLL_S)
            if await state_of(files.socket) != AgentState.STOPPED:
                return True
            if attempt % 5 == 0:  # starting a process costs more than trying the socket
                await tmux("has-session", "-t", f"={files.id}")
    return False
