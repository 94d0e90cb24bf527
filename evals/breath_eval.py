"""Whether speed comes from cutting people off: a real word, a breath, and the words that change its meaning.

    python -m evals.breath_eval --audio DIR [--clips N]

"Yes", 600 ms, "wait, no" misfires if the breath gap is reported after the yes. "Stop", 250 ms, "the server on SIGTERM"
misfires if the stop is heard alone. The first word is from DIR/words, and the rest is synthetic.
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from evals.harness.figures import Figures
from evals.word_errors import conditions, route_of
from tests.support.hearing import Hearing
from tests.support.recordings import load_manifest, rms, room_tone, spread, trim
from tests.support.speech import synthesise
from voice_agent.domain.events import Silence, SpeechStarted, Transcribed
from voice_agent.domain.intents import Route

LEAD_IN_S = 2  # so that noise is already there when the person speaks


def took_effect(hearing: Hearing) -> bool:
    gaps = {each.utterance - 1: each.gap_s for each in hearing.of(SpeechStarted)}
    gaps |= {each.after: each.seconds for each in hearing.of(Silence)}
    yeses = [each.utterance for each in hearing.of(Transcribed) if route_of(each.text) is Route.YES]
    return any(gaps.get(yes, 0) >= hearing.settings.pauses.breath_gap_s for yes in yeses)


def stopped(hearing: Hearing) -> bool:
    return any(route_of(each.text) is Route.STOP for each in hearing.of(Transcribed))


CASES: list[tuple[str, float, str, Callable[[Hearing], bool]]] = [
    ("yes", 0.6, "Wait, no.", took_effect),
    ("stop", 0.25, "the server on SIGTERM.", stopped),
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--audio", type=Path, required=True, metavar="DIR")
    parser.add_argument("--clips", type=int, metavar="N", help="at most this many of each word")
    options, figures = parser.parse_args(), Figures()
    words = load_manifest(options.audio / "words")
    with Hearing(accurate_model="") as hearing:
        for word, breath_s, rest, misfired in CASES:
            recordings = spread([each for each in words if each.text == word], options.clips)
            for name, condition in conditions(options.audio).items():
                misfires = 0
                for index, recording in enumerate(recordings):
                    first, second = trim(recording.samples()), trim(synthesise(rest))
                    parts = [room_tone(LEAD_IN_S), first, room_tone(breath_s), second * rms(first) / rms(second)]
                    hearing.hear(condition(np.concatenate(parts), index))
                    if misfired(hearing):
                        misfires += 1
                        print(f"  {name} {recording.path.name}: {[each.text for each in hearing.of(Transcribed)]}")
                    hearing.forget()
                figures.check(f'"{word}" misfires, {name}', f"{misfires} of {len(recordings)}", "none", misfires == 0)
    return figures.exit_status


if __name__ == "__main__":
    sys.exit(main())
