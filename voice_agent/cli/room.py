"""`vybespk barge-ins` and `noise-test`: what has interrupted us, and what in this room would."""

import json
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from voice_agent.domain.audio import PIPED, SAMPLE_RATE
from voice_agent.domain.failure import Failure
from voice_agent.storage.paths import Paths
from voice_agent.text.printable import printable

HANDLINGS = {"ignored": "we talked on", "resumed": "we stopped, then resumed", "dropped": "we dropped the reply"}
LONGEST_TEST_S = 3600

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def barge_ins(
    count: Annotated[int, typer.Option("--count", "-n", min=1, help="How many to show.")] = 20, as_json: AsJson = False
) -> None:
    """List the latest times that someone talked over us, and what became of the reply."""
    from voice_agent.storage.barge_ins import recent_barge_ins

    latest = recent_barge_ins(Paths.from_environment())[-count:]
    if as_json:
        print(json.dumps([asdict(each) for each in latest], indent=2))
        return
    row = "{:<19}  {:<10}  {:<13}  {}"
    print(row.format("When", "Speaker", "Taken as", "Then") if latest else "No interruptions yet.")
    for each in latest:
        when = f"{datetime.fromtimestamp(each.t):%Y-%m-%d %H:%M:%S}"
        print(printable(row.format(when, each.speaker, each.route, HANDLINGS.get(each.handling, each.handling))))


def noise_test(
    seconds: Annotated[
        float, typer.Argument(min=1, max=LONGEST_TEST_S, metavar="[SECONDS]", help="How long to listen.")
    ] = 30,
    recording: Annotated[Path | None, typer.Option("--input", help="Test a recording instead of the room.")] = None,
    as_json: AsJson = False,
) -> None:
    """Listen to the room while you say nothing, and count how often it would cut us off."""
    from voice_agent.audio.false_triggers import count_false_triggers
    from voice_agent.audio.io.devices.once import record
    from voice_agent.audio.io.recordings import read_recording
    from voice_agent.storage.settings import load_settings

    paths = Paths.from_environment()
    settings = load_settings(paths.settings_file)
    if recording:
        microphone, samples = PIPED, read_recording(recording)[: round(seconds * SAMPLE_RATE)]
    else:
        typer.echo(f"Listening for {seconds:g} s. Say nothing, and let the room make its usual noise.", err=True)
        microphone, samples = record(seconds, settings)
    if not samples.any():
        raise Failure(printable(f"{recording or microphone} gave no sound at all, so there is nothing to test."))
    found = count_false_triggers(samples, microphone, settings, paths)
    if as_json:
        print(json.dumps(asdict(found), indent=2))
        return
    print(printable(f"{recording or microphone}: {found.seconds:.0f} s at {found.level_db:.0f} dBFS"))
    print(f"Would lower our volume:  {found.lowered}")
    print(f"Would cut us off:        {found.cut_off} ({60 * found.cut_off / found.seconds:.1f} a minute)")
    print(f"Would be heard as words: {found.words}")
    if found.cut_off:
        print("If those were voices, `vybespk enroll` on this microphone teaches us to ignore all but yours.")
