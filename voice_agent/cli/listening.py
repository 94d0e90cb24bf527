"""Commands that run the listener, with its window or without."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from voice_agent.domain.failure import Failure
from voice_agent.domain.ports import Window
from voice_agent.storage.paths import Paths


def start_and_listen() -> None:
    """Bare `vybespk`."""
    _need_a_terminal()

    from voice_agent.cli.installing import offer_to_install
    from voice_agent.runtime.launch import launch
    from voice_agent.storage.settings import load_settings

    paths = Paths.from_environment()
    offer_to_install(load_settings(paths.settings_file).agent, ask=True)
    launch(paths, window=_window(), start_agent_in=Path.cwd())


def listen(
    headless: Annotated[bool, typer.Option("--headless", help="No window: print events as JSON lines.")] = False,
    source: Annotated[
        str | None,
        typer.Option("--input", metavar="FILE|-", help="A recording, or - for stdin: WAV, or raw 16 kHz mono 16-bit."),
    ] = None,
    output: Annotated[
        str | None, typer.Option(metavar="FILE|none", help="Write our voice to a WAV file, or play it nowhere.")
    ] = None,
) -> None:
    """Listen, without starting an agent."""
    if source == "-" and not headless:
        raise typer.BadParameter("the window needs standard input, so add --headless", param_hint="--input -")
    if not headless:
        _need_a_terminal()
    if source is not None and source != "-":
        _check_recording(Path(source))
    if output not in (None, "none") and _is_the_input(Path(output), source):
        raise typer.BadParameter("it is the input, which would be overwritten", param_hint="--output")

    from voice_agent.audio.io.inputs import RecordedInput
    from voice_agent.audio.io.outputs import ClockedOutput, WavOutput
    from voice_agent.runtime.audio_pipeline import Wiring
    from voice_agent.runtime.launch import launch

    wiring = Wiring(
        input=None if source is None else RecordedInput(sys.stdin.buffer if source == "-" else Path(source)),
        output=None if output is None else ClockedOutput() if output == "none" else WavOutput(Path(output)),
    )
    launch(Paths.from_environment(), wiring, window=None if headless else _window())


def demo() -> None:
    """Hear a short spoken tour. It needs no microphone, account or terminal, and changes nothing."""
    from voice_agent.cli.installing import offer_to_install
    from voice_agent.runtime.demo.tour import give_tour

    if _in_a_terminal():
        offer_to_install(None, ask=True)
    give_tour(Paths.from_environment().models, _window() if _in_a_terminal() else None)


def _check_recording(path: Path) -> None:
    """Before the models load, and before the output file is replaced."""
    from voice_agent.audio.io.recordings import stream_recording

    if not path.exists():
        raise Failure(f"There is no recording at {path}.")
    if path.is_file() or path.is_dir():  # a pipe can be read only once
        next(stream_recording(path), None)


def _is_the_input(output: Path, source: str | None) -> bool:
    if source is None or not output.is_file():
        return False
    return os.path.samestat(output.stat(), os.fstat(sys.stdin.fileno()) if source == "-" else Path(source).stat())


def _in_a_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _need_a_terminal() -> None:
    if not _in_a_terminal():
        raise Failure(
            "The window needs a terminal. From a script, use `vybespk start` and `vybespk listen --headless`."
        )


def _window() -> Window:
    from voice_agent.tui.app import show_window

    return show_window
