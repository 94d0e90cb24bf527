"""First-run commands."""

import os
import shutil
import sys
from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated

import typer

from voice_agent.domain.failure import Failure
from voice_agent.storage.paths import Paths


class Preset(StrEnum):
    ANTHROPIC = auto()
    OPENAI = auto()
    SHOW = auto()


def setup(
    preset: Annotated[
        Preset | None,
        typer.Argument(help="anthropic: Claude Code, Claude, JEV. openai: Codex, GPT, Decisions. show: the choices."),
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Ask nothing and install no programs; fetch the models.")
    ] = False,
) -> None:
    """Choose the agent and language model, save and test keys, install what is missing, and fetch the models."""
    from voice_agent.cli.setup_steps import Setup

    steps = Setup(Paths.from_environment(), ask=not yes)
    if preset is Preset.SHOW:
        steps.show()
    else:
        steps.run(preset)


def link(
    folder: Annotated[Path, typer.Option(help="A folder on your PATH.")] = Path("~/.local/bin"),
) -> None:
    """Install `voice` as a short alias, and `vybespk` too if it is not on your PATH."""
    program, folder = Path(sys.executable).with_name("vybespk"), folder.expanduser()
    on_path = [Path(each) for each in os.get_exec_path()]
    elsewhere = shutil.which("vybespk", path=os.pathsep.join(str(each) for each in on_path if each != program.parent))
    folder.mkdir(parents=True, exist_ok=True)
    for name in ["voice"] if elsewhere else ["voice", "vybespk"]:
        alias = folder / name
        if os.path.lexists(alias) and alias.resolve().name != program.name:
            raise Failure(f"{alias} already exists and is not ours. Remove it, or choose another --folder.")
        if alias != program:
            alias.unlink(missing_ok=True)
            alias.symlink_to(program)
            print(f"Linked {alias}")
    if folder not in on_path:
        print(f"{folder} is not on your PATH. Add it in your shell's profile.")
