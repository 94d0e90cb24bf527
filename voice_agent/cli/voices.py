"""`vybespk voices`, `voice` and `voice-test`: list, switch and hear the voices that we can speak in."""

import json
from pathlib import Path
from typing import Annotated

import typer

from voice_agent.storage.models import ModelStore
from voice_agent.storage.paths import Paths
from voice_agent.text.printable import printable

SUGGESTED = {
    "en_US-ljspeech-medium": "American woman",
    "en_US-john-medium": "American man",
    "en_US-kristin-medium": "American woman",
    "en_US-norman-medium": "American man",
    "en_GB-cori-medium": "British woman",
    "en_GB-cori-high": "British woman; finer, but slow to start speaking",
    "system": "macOS say, or espeak-ng on Linux",
}
SAMPLE = "The tests pass now, and two files changed. Shall I send the next prompt?"

Name = Annotated[str, typer.Argument(metavar="NAME", help='A Piper voice, such as "john", an .onnx file, or "system".')]


def voices(as_json: Annotated[bool, typer.Option("--json", help="Print the voices as JSON.")] = False) -> None:
    """List the voices, marking the one in use. Any other Piper voice works too, by its full name."""
    from voice_agent.storage.settings import load_settings

    paths = Paths.from_environment()
    current = load_settings(paths.settings_file).tts.voice
    installed = [*ModelStore(paths.models).downloaded_voices(), "system"]
    rows = [
        {
            "name": name,
            "description": SUGGESTED.get(name, ""),
            "installed": name in installed or name.endswith(".onnx"),
            "current": name == current,
        }
        for name in dict.fromkeys([*SUGGESTED, *installed, current])
    ]
    if as_json:
        print(json.dumps(rows, indent=2))
        return
    for row in rows:
        mark, state = "*" if row["current"] else " ", "installed" if row["installed"] else "to download"
        print(printable(f"{mark} {row['name']:<26} {state:<12} {row['description']}".rstrip()))


def voice(name: Name) -> None:
    """Speak in this voice from now on, downloading it if needed."""
    from voice_agent.audio.tts.voice import load_voice
    from voice_agent.runtime.control import request
    from voice_agent.storage.settings import save_setting

    paths, name = Paths.from_environment(), _full_name(name)
    load_voice(ModelStore(paths.models, progress=True), name)  # one that does not work is never saved
    save_setting(paths.settings_file, "tts", "voice", name)
    request(paths, {"do": "reload"})
    print(printable(f"The voice is now {name}."))


def voice_test(
    name: Name,
    text: Annotated[str, typer.Option(help="What to say.")] = SAMPLE,
    output: Annotated[Path | None, typer.Option(help="Write a WAV file instead of playing it.")] = None,
) -> None:
    """Hear a voice without switching to it, downloading it if needed."""
    from contextlib import closing

    from voice_agent.audio.io.devices.once import play
    from voice_agent.audio.io.outputs import WavFile
    from voice_agent.audio.tts.voice import load_voice
    from voice_agent.storage.settings import load_settings

    paths, name = Paths.from_environment(), _full_name(name)
    settings = load_settings(paths.settings_file)
    parts = load_voice(ModelStore(paths.models, progress=True), name).synthesise(text, settings.tts.rate)
    print(printable(f"{name}: {text}"))
    if output is None:
        play(parts, settings)
        return
    with closing(WavFile(output)) as file:
        for part in parts:
            file.write(part)


def _full_name(name: str) -> str:
    if name.endswith(".onnx"):
        return str(Path(name).expanduser().resolve())
    return next((full for full in SUGGESTED if f"-{name.lower()}-" in full), name)
