"""`vybespk enroll` and `vybespk whois`: learning voices, and seeing who the listener takes a voice for."""

import json
import logging
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from voice_agent.domain.audio import Samples
from voice_agent.domain.failure import Failure
from voice_agent.storage.models import ModelStore
from voice_agent.storage.paths import Paths
from voice_agent.text.printable import printable

if TYPE_CHECKING:
    from voice_agent.audio.speaker_id.speakers import Speakers
    from voice_agent.domain.ports import Post
    from voice_agent.domain.settings import Settings

SECONDS_PER_SENTENCE = 4.5
WHOIS_S, MIN_WHOIS_S, MAX_WHOIS_S = 4, 0.5, 60


def enroll(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME] [FILE]...", help="Whose voice, if not yours, and recordings of only them."),
    ] = None,
    show: Annotated[bool, typer.Option("--list", help="List the profiles, with pitch and threshold.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="With --list, print JSON.")] = False,
) -> None:
    """Learn a voice from the microphone, or from recordings. Only yours can then consent.

    Recordings enrol the microphone that `listen --input` uses.
    """
    from voice_agent.runtime.control import request

    if (show and arguments) or (as_json and not show):
        raise typer.BadParameter("--list takes no name or file, and --json goes with --list.")
    paths = Paths.from_environment()
    if show:
        _list_profiles(paths, as_json)
        return
    settings, speakers = _open(paths, lambda _: None)
    files = arguments or []
    named = bool(files) and not _is_a_file(files[0])
    name, files = speakers.check_name(files[0] if named else ""), files[named:]
    clips = _read(files) if files else _read_aloud(name, speakers, settings, paths)
    print(printable(speakers.enroll(name, clips)))
    request(paths, {"do": "reload"})


def whois(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SECONDS|FILE...]", help=f"How long to listen ({WHOIS_S} s), or recordings to judge."),
    ] = None,
) -> None:
    """Say who is speaking: one line for each recording, ending in me, other or unsure."""
    from voice_agent.audio.io.devices.once import record
    from voice_agent.domain.events import EnrolmentChanged, Event, Problem

    seconds = _seconds(arguments or [str(WHOIS_S)])
    paths = Paths.from_environment()
    events: list[Event] = []
    settings, speakers = _open(paths, events.append)
    speakers.load()
    problems = " ".join(event.text for event in events if isinstance(event, Problem))
    if EnrolmentChanged("enrolled") not in events:
        raise Failure(problems or "Nobody is enrolled, so every voice counts; run `vybespk enroll` first.")
    if problems:
        print(problems, file=sys.stderr)
    if seconds:
        _mute_listener(paths)
        print(f"Listening for {seconds:g} seconds...", file=sys.stderr)
        microphone, samples = record(seconds, settings)
        speakers.use_microphone(microphone)
        _print_verdict(microphone, samples, speakers)
    else:
        for file in arguments or []:
            _print_verdict(file, _read([file])[0], speakers)


def _open(paths: Paths, post: "Post") -> "tuple[Settings, Speakers]":
    from voice_agent.audio.speaker_id.speakers import Speakers
    from voice_agent.storage.settings import load_settings

    settings = load_settings(paths.settings_file)
    logging.getLogger("voice_agent").addHandler(logging.NullHandler())  # or tracebacks would go to the terminal
    return settings, Speakers(settings, paths, ModelStore(paths.models, progress=True), post)


def _is_a_file(argument: str) -> bool:
    """A mistyped file is not a name either, or the microphone would start recording."""
    return Path(argument).is_file() or "/" in argument or Path(argument).suffix[1:].isalnum()


def _seconds(arguments: list[str]) -> float | None:
    try:
        [seconds] = map(float, arguments)
    except ValueError:
        return None
    if Path(arguments[0]).is_file():
        return None
    if not MIN_WHOIS_S <= seconds <= MAX_WHOIS_S:
        raise typer.BadParameter(f"SECONDS is from {MIN_WHOIS_S} to {MAX_WHOIS_S}.")
    return seconds


def _read(files: list[str]) -> list[Samples]:
    """Stops at the limit, rather than decoding hours of sound only to refuse it."""
    import numpy as np

    from voice_agent.audio.io.recordings import stream_recording
    from voice_agent.audio.speaker_id.enrolment import check_length

    clips, total = [], 0
    for file in files:
        blocks = [np.zeros(0, np.float32)]
        for block in stream_recording(Path(file)):
            check_length(total := total + len(block))
            blocks.append(block)
        clips.append(np.concatenate(blocks))
    return clips


def _read_aloud(name: str, speakers: "Speakers", settings: "Settings", paths: Paths) -> list[Samples]:
    from voice_agent.audio.io.devices.once import record
    from voice_agent.english.sentences.about_voices import SENTENCES, SENTENCES_FOR_OTHERS
    from voice_agent.storage.voice_profiles import ME

    speakers.model()  # any download comes first, so that nobody reads for nothing
    _mute_listener(paths)
    sentences = SENTENCES if name == ME else SENTENCES_FOR_OTHERS
    seconds = SECONDS_PER_SENTENCE * len(sentences)
    print(f"Recording for {seconds:.0f} seconds. Read these aloud, as you usually talk, and start again at the end.\n")
    print("\n".join(f"  {sentence}" for sentence in sentences), end="\n\n", flush=True)
    microphone, samples = record(seconds, settings)
    print("Thank you. One moment...", flush=True)
    speakers.use_microphone(microphone)
    return [samples]


def _mute_listener(paths: Paths) -> None:
    """It would take what is said to us for dictation. Only the person unmutes it, as they may have muted it before."""
    from voice_agent.runtime.control import request

    if request(paths, {"do": "tell", "text": "mute"}):
        print('The listener is muted for this. Say "unmute" afterwards.', file=sys.stderr)


def _print_verdict(source: str, samples: Samples, speakers: "Speakers") -> None:

    verdict, matches = speakers.explain(samples)
    scores = ", ".join(f"{name} {match.score:.2f} (needs {match.same:.2f})" for name, match in matches.items())
    print(" ".join(printable(f"{source}: {scores or 'no speech'}: {verdict}").splitlines()))


def _list_profiles(paths: Paths, as_json: bool) -> None:
    from voice_agent.storage.voice_profiles import load_profiles

    profiles, unreadable = load_profiles(paths)
    for file in unreadable:
        print(f"{file} cannot be read.", file=sys.stderr)
    if as_json:
        print(json.dumps([profile.model_dump(exclude={"centre"}) for profile in profiles], indent=2))
        return
    if not profiles:
        print("Nobody is enrolled.")
    for profile in sorted(profiles, key=lambda profile: (profile.name, profile.microphone)):
        thresholds = ", ".join(f"{each.same:.2f} at {each.seconds:g} s" for each in profile.thresholds)
        where = f"{profile.name}, on {profile.microphone} (model {profile.model[:8]})"
        print(printable(f"{where}: pitch {profile.pitch_hz:.0f} Hz, threshold {thresholds}"))
