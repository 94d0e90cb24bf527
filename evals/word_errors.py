"""How well real recordings are transcribed.

    python -m evals.word_errors --audio DIR [--only sentences|words|noise] [--share N]

sentences  word errors of the settled text beside stock small.en: clean, across a room, and in kitchen noise
words      one-word answers, and other words that must not be taken for "yes"
noise      recordings with nobody speaking, which must give no words

`--share 3` takes every third sentence, a different third for each condition. Stock transcripts are kept between runs.
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from evals.harness.figures import Figures
from evals.harness.stock import cached_stock_text
from tests.support.hearing import Hearing
from tests.support.recordings import Recording, kitchen_noise, load_manifest, mix_noise, through_room
from tests.support.wording import plain_words, word_errors
from voice_agent.commands import match_phrase
from voice_agent.domain.audio import Samples
from voice_agent.domain.intents import Asking, Context, Route

Condition = Callable[[Samples, int], Samples]

NOISE_SNR_DB = 10
ALLOWED_EXCESS = 0.005
ANSWERS = {"yes": Route.YES, "no": Route.NO, "stop": Route.STOP}


def conditions(audio: Path) -> dict[str, Condition]:
    noise, rooms = kitchen_noise(audio), [room.samples() for room in load_manifest(audio / "rooms")]
    return {
        "clean": lambda samples, _: samples,
        "room": lambda samples, index: through_room(samples, rooms[index // 3 % len(rooms)]),
        "noise": lambda samples, index: mix_noise(samples, noise, NOISE_SNR_DB, seed=index, margin_s=0.5),
    }


def measure_sentences(hearing: Hearing, figures: Figures, options: argparse.Namespace) -> None:
    folders = [load_manifest(options.audio / name) for name in ("speech_other", "accented")]
    broken = 0
    for turn, (name, condition) in enumerate(conditions(options.audio).items()):
        chosen = [each for folder in folders for each in list(enumerate(folder))[turn % options.share :: options.share]]
        ours = stock = words = 0
        for index, recording in chosen:
            samples = condition(recording.samples(), index)
            settled = hearing.settle(hearing.hear(samples)).text
            hearing.forget()
            stock_text = cached_stock_text(hearing.settings.stt.accurate_model, samples)
            ours += word_errors(recording.text, settled)
            stock += word_errors(recording.text, stock_text)
            words += len(plain_words(recording.text))
            if _cut_short_or_looped(recording, settled, stock_text):
                broken += 1
                print(f"  {name} {recording.path.name}: {settled!r}; stock: {stock_text!r}")
        figure = f"{ours / words:.1%}, stock {stock / words:.1%}"
        met = ours - stock <= ALLOWED_EXCESS * words
        figures.check(f"word errors, {name} ({len(chosen)} clips, {words} words)", figure, "stock + 0.5 at most", met)
    figures.check("clips cut short or looped", str(broken), "none", broken == 0)


def _cut_short_or_looped(recording: Recording, settled: str, stock: str) -> bool:
    """Far fewer or far more words than were said, and than the stock recogniser could make out."""
    lengths = [len(plain_words(text)) for text in (recording.text, stock)]
    return not 0.7 * min(lengths) - 1 <= len(plain_words(settled)) <= 1.3 * max(lengths) + 3


def measure_words(hearing: Hearing, figures: Figures, options: argparse.Namespace) -> None:
    answers = right = doubtful = false_yes = 0
    for recording in load_manifest(options.audio / "words"):
        heard = [each for each in hearing.hear(recording.samples()) if each.text]
        hearing.forget()
        routes = [route_of(each.text) for each in heard]
        wanted = ANSWERS.get(recording.text)
        mistaken_for_yes = wanted is not Route.YES and Route.YES in routes
        answers += wanted is not None
        right += wanted is not None and routes == [wanted]
        doubtful += wanted is Route.YES and routes == [wanted] and not heard[0].confident
        false_yes += mistaken_for_yes
        if mistaken_for_yes or (wanted and routes != [wanted]):
            print(f"  {recording.path.name}: {[each.text for each in heard]}")
    figure = f"{right / answers:.1%} ({right} of {answers})"
    figures.check("yes, no and stop heard right", figure, "at least 97%", right >= 0.97 * answers)
    figures.check("other words taken for yes", str(false_yes), "none", false_yes == 0)
    figures.note("a yes too doubtful to consent on", str(doubtful))


def measure_noise(hearing: Hearing, figures: Figures, options: argparse.Namespace) -> None:
    recordings = load_manifest(options.audio / "noise")
    onsets = worded = 0
    for recording in recordings:
        heard = hearing.hear(recording.samples())
        hearing.forget()
        onsets += len(heard)
        for each in heard:
            if each.text:
                worded += 1
                print(f"  {recording.path.name}: {each.text!r}{'' if each.confident else ' (doubtful)'}")
    minutes = sum(recording.seconds for recording in recordings) / 60
    figures.check(f"words from {minutes:.1f} minutes of noise", f"{worded} of {onsets} onsets", "none", worded == 0)


def route_of(text: str) -> Route | None:
    intent = match_phrase(text, Context(asking=Asking.PERMISSION))
    return intent.route if intent else None


PARTS = {"words": measure_words, "noise": measure_noise, "sentences": measure_sentences}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--audio", type=Path, required=True, metavar="DIR")
    parser.add_argument("--only", choices=PARTS, nargs="+", default=list(PARTS))
    parser.add_argument("--share", type=int, choices=range(1, 31), default=1, metavar="N")
    options, figures = parser.parse_args(), Figures()
    with Hearing() as hearing:
        for part in options.only:
            PARTS[part](hearing, figures, options)
    return figures.exit_status


if __name__ == "__main__":
    sys.exit(main())
