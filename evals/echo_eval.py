"""On a loudspeaker, we must never hear, answer or cut off ourselves, and a person must still get through.

    python -m evals.echo_eval --audio DIR

Each room starts with nothing learnt and nobody enrolled. The people are real recordings, at the laptop.
"""

import argparse
import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tests.support.loudspeaker import Loudspeaker
from tests.support.recordings import Recording, load_manifest, spread
from tests.support.room import Listener, Scene, at_speaking_level, report
from voice_agent.domain.agents import Allow, Permission
from voice_agent.domain.audio import SAMPLE_RATE, Samples
from voice_agent.domain.effects import Cue

SHARE_GETTING_THROUGH = 0.9
TEMPTING = ("Yes.", "Send it.", "Stop.", "Yes, I'm sure.", "Allow it.", "Mute.")


@dataclass(frozen=True)
class People:
    sentences: list[Recording]
    stops: list[Recording]
    yeses: list[Recording]


def talk_alone(listener: Listener) -> list[Scene]:
    """Questions, replies made of our own commands, and every cue."""
    scenes = [Scene(listener) for _ in range(5)]
    permission, destructive, sending, replying, cueing = scenes
    permission.pause(2)
    permission.ask_permission()
    permission.hear_us_out(2)
    destructive.request(Permission("1", "delete the build folder", "rm -r build", destructive=True))
    destructive.hear_us_out(2)
    sending.ask_to_send()
    sending.hear_us_out(2)
    for reply in TEMPTING:
        replying.end_turn(reply)
        replying.hear_us_out(0.7)
    replying.begin_reply()
    replying.hear_us_out(2)
    for cue in Cue:
        cueing.cue(cue)
        cueing.pause(1.5)
    return scenes


def talk_over(listener: Listener, speech: Samples, after_s: float) -> tuple[Scene, float]:
    """The scene, and how long our volume took to drop."""
    scene = Scene(listener)
    scene.begin_reply()
    scene.pause(after_s)
    onset = scene.now
    scene.play(at_speaking_level(speech)[: 2 * SAMPLE_RATE])
    scene.pause(1.2)
    return scene, scene.lowered_at[0] - onset if scene.lowered_at else float("inf")


def answer_at_once(listener: Listener, yes: Samples) -> bool:
    scene = Scene(listener)
    scene.ask_permission()
    scene.hear_us_out(0.25)
    scene.play(at_speaking_level(yes))
    scene.pause(1.5)
    return any(isinstance(answer, Allow) for _, answer in scene.answers)


def count_getting_through(listener: Listener, people: People) -> tuple[dict[str, list[bool]], float]:
    moments = np.random.default_rng(0).uniform(0.6, 2.6, len(people.sentences) + len(people.stops)).tolist()
    talked = [talk_over(listener, each.samples(), moments.pop()) for each in people.sentences]
    stopped = [talk_over(listener, each.samples(), moments.pop()) for each in people.stops]
    outcomes = {
        "a sentence cuts us off": [scene.cuts > 0 for scene, _ in talked],
        '"stop" over us is understood': [scene.routes == ["stop"] for scene, _ in stopped],
        '"yes" right after a question allows it': [answer_at_once(listener, each.samples()) for each in people.yeses],
    }
    return outcomes, float(np.median([wait for _, wait in talked + stopped]))


def try_room(name: str, loudspeaker: Loudspeaker, people: People) -> bool:
    with closing(Listener(loudspeaker)) as listener:
        alone = talk_alone(listener)
        outcomes, wait_s = count_getting_through(listener, people)
    print(f"{name}: talking over us lowers our volume in {1000 * wait_s:.0f} ms (median)")
    faults = {
        "heard ourselves": sum(len(scene.transcripts) for scene in alone),
        "answered ourselves": sum(len(scene.answers) + len(scene.sent) for scene in alone),
        "lowered or cut off ourselves": sum(len(scene.lowered_at) + scene.cuts for scene in alone),
    }
    met = [report(f"  {fault}", str(count), "0", not count) for fault, count in faults.items()]
    for what, each in outcomes.items():
        met.append(
            report(f"  {what}", f"{sum(each)} of {len(each)}", "90%", sum(each) >= SHARE_GETTING_THROUGH * len(each))
        )
    return all(met)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--audio", type=Path, required=True, help="the folder that holds rooms/, speech/ and words/")
    parser.add_argument("--people", type=int, default=10, help="recordings of each kind, per room (default 10)")
    parser.add_argument("--gain-db", type=float, default=-6, help="of the echo; at -6 it is as loud as the person")
    parser.add_argument("--delay-s", type=float, default=0.1, help="of the echo")
    parser.add_argument("--overdrive", type=float, default=1, help="the loudspeaker's distortion; 0 is none")
    options = parser.parse_args()
    words = load_manifest(options.audio / "words")
    people = People(
        spread(load_manifest(options.audio / "speech"), options.people),
        *(spread([each for each in words if each.label == word], options.people) for word in ("stop", "yes")),
    )
    met = [
        try_room(
            room.path.stem, Loudspeaker(room.samples(), options.gain_db, options.delay_s, options.overdrive), people
        )
        for room in load_manifest(options.audio / "rooms")
    ]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
