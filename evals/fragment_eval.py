"""Whether a sentence said in pieces ends up as one, and none of its pieces is taken for a command.

    python -m evals.fragment_eval --audio DIR [--far N]

The real recognisers, router and core hear each recording in DIR/pauses, and N sentences of DIR/speech as if from
across a room: reverberant, faint, and with a pause put in. A sentence is whole if all of its pieces but fillers
were settled together, no large part of it is missing, and, for DIR/pauses, no sentence break was written inside it.
"""

import argparse
import asyncio
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from evals.harness.figures import Figures
from tests.support.cache import CACHE, MODELS
from tests.support.hearing import Hearing
from tests.support.recordings import (
    LEVEL_FRAME,
    Recording,
    load_manifest,
    room_tone,
    silence,
    spread,
    through_room,
    trim,
)
from tests.support.replay import Replay
from tests.support.wording import plain_words
from voice_agent.core.input.utterance import OPEN_ENDED
from voice_agent.domain import effects as fx
from voice_agent.domain import events as ev
from voice_agent.domain.audio import SAMPLE_RATE, Samples
from voice_agent.domain.ports import Classifier
from voice_agent.english.dictation.fillers import remove_fillers
from voice_agent.routing import load_classifier
from voice_agent.storage.models import ModelStore
from voice_agent.storage.paths import Paths

STEP = SAMPLE_RATE // 10
FAR_GAIN = 0.15
FAR_PAUSES_S = (0.5, 0.8, 1.1)
ENOUGH_WORDS = 0.6  # of as many as were said
INNER_BREAK = re.compile(r"[.!?…] ")


class Dictating(Replay):
    """The clock stands still while the recognisers work."""

    def __init__(self, hearing: Hearing, classifier: Classifier) -> None:
        self.pieces: list[ev.Transcribed] = []
        self.last_settled: tuple[int, ...] = ()
        self._hearing = hearing
        super().__init__(
            hearing.settings, classify=lambda text, context: asyncio.run(classifier.classify(text, context))
        )

    def play(self, samples: Samples) -> None:
        audio = np.concatenate([room_tone(0.5), samples, room_tone(2)])
        for start in range(0, len(audio), STEP):
            self._hearing.events = []
            self._hearing.speech_input.feed(audio[start : start + STEP])
            self._hearing.collect()
            for event in self._hearing.events:
                self.post(replace(event, began_at=self.now) if isinstance(event, ev.SpeechStarted) else event)
            self.pieces += [each for each in self._hearing.of(ev.Transcribed) if plain_words(remove_fillers(each.text))]
            self.wait(STEP / SAMPLE_RATE)

    def _perform(self, effect: fx.Effect) -> None:
        match effect:
            case fx.Settle(job, _, utterances, _):
                self.last_settled = utterances
                transcript = asyncio.run(self._hearing.speech_input.settle(utterances))
                self._post_after(0, ev.Settled(job, transcript.text, transcript.confident))
            case fx.Forget(utterances):
                self._hearing.speech_input.forget(utterances)
            case _:
                super()._perform(effect)


def far_speech(audio: Path, count: int) -> Iterator[tuple[Recording, Samples]]:
    rooms = [room.samples() for room in load_manifest(audio / "rooms")]
    sentences = [each for each in load_manifest(audio / "speech") if 3 <= each.seconds <= 6]
    for index, recording in enumerate(spread(sentences, count)):
        speech = _with_pause(trim(recording.samples()), FAR_PAUSES_S[index // len(rooms) % len(FAR_PAUSES_S)])
        far = through_room(speech, rooms[index % len(rooms)]) * np.float32(FAR_GAIN)
        yield recording, far + room_tone(len(far) / SAMPLE_RATE, seed=index)


def _with_pause(speech: Samples, seconds: float) -> Samples:
    """At the quietest moment of the middle half, which is most likely between two words."""
    levels = speech.reshape(-1, LEVEL_FRAME).std(axis=1)
    quarter = len(levels) // 4
    cut = (quarter + int(np.convolve(levels, np.ones(8), "same")[quarter:-quarter].argmin())) * LEVEL_FRAME
    return np.concatenate([speech[:cut], silence(seconds), speech[cut:]])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--audio", type=Path, required=True, metavar="DIR")
    parser.add_argument("--far", type=int, default=27, metavar="N")
    options, figures = parser.parse_args(), Figures()
    paused = [(each, each.samples(), True) for each in load_manifest(options.audio / "pauses")]
    cases = paused + [(each, samples, False) for each, samples in far_speech(options.audio, options.far)]
    whole = misfires = 0
    with Hearing() as hearing:
        classifier = load_classifier(hearing.settings, Paths(CACHE, CACHE, MODELS), ModelStore(MODELS), print)
        for recording, samples, is_one_sentence in cases:
            run = Dictating(hearing, classifier)
            run.play(samples)
            text = next((settled["text"] for settled in reversed(run.published("settled"))), "")
            together = bool(text) and run.last_settled == tuple(piece.utterance for piece in run.pieces)
            complete = len(plain_words(text)) >= ENOUGH_WORDS * len(plain_words(recording.text))
            is_whole = together and complete and not (is_one_sentence and INNER_BREAK.search(text))
            commands = [heard for heard in run.published("heard") if heard["route"] not in OPEN_ENDED]
            whole, misfires = whole + is_whole, misfires + len(commands)
            if commands or not is_whole:
                pieces = [(each["text"], str(each["route"])) for each in run.published("heard")]
                print(f"  {recording.path.name}: {pieces} -> {text!r}")
    figure = f"{whole / len(cases):.1%} ({whole} of {len(cases)})"
    figures.check("sentences that end up as one", figure, "at least 95%", whole >= 0.95 * len(cases))
    figures.check("pieces taken for a command", str(misfires), "none", misfires == 0)
    return figures.exit_status


if __name__ == "__main__":
    sys.exit(main())
