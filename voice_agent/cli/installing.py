"""The programs that Vybespk needs besides its Python packages, and the offer to install those that are missing."""

import ctypes.util
import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import typer

from voice_agent.agents.kinds import KINDS
from voice_agent.domain.failure import Failure
from voice_agent.domain.settings import AgentSettings
from voice_agent.system.programs import agent_command


@dataclass(frozen=True)
class Program:
    name: str
    present: bool
    install: tuple[str, ...]


def needed_programs(agent: AgentSettings | None) -> list[Program]:
    programs = [Program("tmux", bool(shutil.which("tmux")), _system_install("tmux"))]
    if sys.platform != "darwin":  # on macOS, sounddevice brings its own
        packages = ("libportaudio2", "libasound2-plugins", "pulseaudio-utils")
        programs.append(Program("PortAudio", bool(ctypes.util.find_library("portaudio")), _system_install(*packages)))
    if agent and (kind := KINDS[agent.name]).package:
        present = _is_installed(agent)
        if not present and not shutil.which("npm"):
            programs.append(Program("npm", False, _system_install("node" if sys.platform == "darwin" else "npm")))
        programs.append(Program(kind.title, present, (*_npm(), "install", "-g", kind.package)))
    return programs


def offer_to_install(agent: AgentSettings | None, ask: bool) -> None:
    """Nothing is installed without a yes to its own command."""
    for program in needed_programs(agent):
        if program.present:
            continue
        command = shlex.join(program.install)
        if not ask or not shutil.which(program.install[0]):
            print(f"{program.name} is not installed. To install it: {command}")
            continue
        agreed = typer.confirm(f"{program.name} is not installed. Run `{command}`?", default=True)
        if agreed and subprocess.run(program.install).returncode:
            print(f"{program.name} could not be installed; see the message above.", file=sys.stderr)


def _is_installed(agent: AgentSettings) -> bool:
    try:
        return agent_command(agent.name, agent) is not None
    except Failure:  # a bad [agent] command, which installing would not cure; starting the agent reports it
        return True


def _system_install(*packages: str) -> tuple[str, ...]:
    return ("brew", "install", *packages) if sys.platform == "darwin" else (*_sudo(), "apt-get", "install", *packages)


def _npm() -> tuple[str, ...]:
    """Debian's npm installs under /usr/local, which needs root; Homebrew's and nvm's don't."""
    npm = shutil.which("npm")
    is_own = os.access(Path(npm).parent, os.W_OK) if npm else sys.platform == "darwin"
    return ("npm",) if is_own else (*_sudo(), "npm")


def _sudo() -> tuple[str, ...]:
    return ("sudo",) if os.geteuid() else ()
