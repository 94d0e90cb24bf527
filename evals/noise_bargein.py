"""Noise must never approve, send or draft anything, or lose a reply; speech must lower our volume at once.

    python -m evals.noise_bargein --audio DIR

Nobody is enrolled, so no speaker check helps. The noise is played in pieces short enough that a "yes" in any of it
would count. Times are counted in samples, from the first sound to the order to duck, without the devices' buffers.
"""

import argparse
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np

from tests.support.recordings import Recording, load_manifest, spread
from tests.support.room import SETTINGS, Listener, Scene, at_speaking_level, report
from voice_agent.domain.agents import Allow
from voice_agent.domain.audio import SAMPLE_RATE, Samples

PIECE = round((SETTINGS.pauses.bare_yes_s - 1) * SAMPLE_RATE)
AFTERMATH_S = 1.6  # past the breath gap and the continuation
SPEECH_FOLDERS = ("speech", "speech_other", "accented", "words")
LOWERED_WITHIN_MS = 150


def with_question_open(listener: Listener, noise: Samples, kind: str) -> Counter[str]:
    scene = Scene(listener)
    scene.ask_permission() if kind == "permission" else scene.ask_to_send()
    scene.hear_us_out(quiet_s=0.1)
    if [asked["kind"] for asked in scene.published("asking")][-1:] != [kind]:
        raise SystemExit(f"The {kind} question never opened, so the noise would prove nothing.")
    draft = scene.draft
    scene.play(noise)
    scene.hear_us_out(AFTERMATH_S)
    approved = sum(isinstance(answer, Allow) for _, answer in scene.answers)
    denied = len(scene.answers) - approved
    return Counter(approved=approved, denied=denied, sent=len(scene.sent), drafted=int(scene.draft != draft))


def over_a_reply(listener: Listener, noise: Samples) -> Counter[str]:
    scene = Scene(listener)
    scene.begin_reply()
    scene.pause(0.5)
    scene.play(noise)
    scene.hear_us_out()
    if not scene.reply_was_heard:
        scene.hear_us_out(SETTINGS.pauses.resume_wait_s + 0.5)
    scene.hear_us_out(0.4)
    faults = Counter(lost=int(not scene.reply_was_heard), drafted=int(bool(scene.draft)))
    return faults + Counter(lowered=len(scene.lowered_at), cut=scene.cuts, words=len(scene.transcripts))


def play_noise(listener: Listener, recording: Recording) -> Counter[str]:
    samples, counts = recording.samples(), Counter[str]()
    for start in range(0, len(samples), PIECE):
        piece = samples[start : start + PIECE]
        counts += with_question_open(listener, piece, "permission") + with_question_open(listener, piece, "send")
        counts += over_a_reply(listener, piece)
    if counts:
        print(f"  {recording.path.name}: {dict(counts)}", flush=True)
    return counts


def time_to_lower_ms(listener: Listener, speech: Samples) -> float:
    scene = Scene(listener)
    scene.begin_reply()
    scene.pause(1)
    onset = scene.now
    scene.play(at_speaking_level(speech)[:SAMPLE_RATE])
    scene.pause(0.8)
    return 1000 * (scene.lowered_at[0] - onset) if scene.lowered_at else float("inf")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--audio", type=Path, required=True, help="the folder that holds noise/, speech/ and words/")
    parser.add_argument("--noises", type=int, help="play only this many of the noise clips")
    parser.add_argument("--voices", type=int, default=12, help="speech clips from each folder (default 12)")
    options = parser.parse_args()
    noises = spread(load_manifest(options.audio / "noise"), options.noises)
    folders = [options.audio / name for name in SPEECH_FOLDERS if (options.audio / name).is_dir()]
    voices = [each for folder in folders for each in spread(load_manifest(folder), options.voices)]
    if not voices:
        parser.error(f"{options.audio} has no speech to time")

    with closing(Listener()) as listener:
        counts = sum((play_noise(listener, each) for each in noises), Counter[str]())
        times = sorted(time_to_lower_ms(listener, each.samples()) for each in voices)

    print(f"{len(noises)} noises, {sum(each.seconds for each in noises) / 60:.1f} minutes, each played three times.")
    print(f"Over a reply, they lowered our volume {counts['lowered']} times and cut us off {counts['cut']} times.")
    print(f"Of {len(times)} voices, nine in ten lowered it within {times[(len(times) - 1) * 9 // 10]:.0f} ms.")
    faults = {"approved": "Approved", "denied": "Denied", "sent": "Sent", "drafted": "Drafted", "lost": "Replies lost"}
    met = [report(name, str(counts[key]), "0", not counts[key]) for key, name in faults.items()]
    median = float(np.median(times))
    met.append(report("Speech to lowered volume, median", f"{median:.0f} ms", "150 ms", median <= LOWERED_WITHIN_MS))
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
