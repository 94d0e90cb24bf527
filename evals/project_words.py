"""Identifier errors in spoken coding sentences: stock small.en against the product's recogniser and correction.

Synthetic voices say sentences about names drawn from each repository, and sentences of ordinary English.
Transcripts are cached, so after the first run only the correction is paid for.
"""

import argparse
import functools
import hashlib
import re
import sys
import tempfile
import zlib
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import jiwer
import numpy as np
from faster_whisper import WhisperModel

from evals.project_words_sentences import ORDINARY, Sentence, coding_sentences
from tests.support.cache import CACHE, MODELS
from tests.support.hearing import Hearing
from tests.support.speech import VOICES, synthesise
from voice_agent.audio import stt
from voice_agent.audio.stt.whisper.files import fetch_whisper
from voice_agent.domain.audio import SAMPLE_RATE, Samples
from voice_agent.english.project_words.terms import TermKind
from voice_agent.project.vocabulary import Vocabulary
from voice_agent.storage.models import ModelStore
from voice_agent.storage.paths import Paths, write_private


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repo", type=Path, action="append", required=True, help="a project; give at least two")
    parser.add_argument("--count", type=int, default=100, help="coding sentences for each repository")
    parser.add_argument("--seed", type=int, default=0, help="picks the names")
    parser.add_argument("--verbose", action="store_true", help="print every sentence that came out wrong")
    options = parser.parse_args()
    repositories = [repository.resolve() for repository in options.repo]
    sentences = {each: coding_sentences(each, options.count, options.seed) for each in repositories}
    if empty := [str(repository) for repository, its in sentences.items() if not its]:
        sys.exit(f"{empty[0]} has no files or symbols to talk about.")
    with tempfile.TemporaryDirectory() as home:
        vocabulary = Vocabulary(Paths(Path(home), Path(home), MODELS))
        for repository in repositories:
            vocabulary.index(repository)
            vocabulary.wait(repository)
        halved = report_names([each for its in sentences.values() for each in its], vocabulary, options.verbose)
        unharmed = report_english(repositories, vocabulary, options.verbose)
    if _hearing.cache_info().currsize:
        _hearing().speech_input.close()
    sys.exit(0 if halved and unharmed else 1)


def report_names(sentences: list[Sentence], vocabulary: Vocabulary, verbose: bool) -> bool:
    """A name is right only if it is written exactly. A spoken choice counts as an error, even one that offers it."""
    counts: dict[str, Counter[str]] = {}
    for sentence in sentences:
        heard = product(sentence.spoken)
        text, doubts = vocabulary.correct(sentence.repository, heard)
        wrong = not _has_name(text, sentence)
        outcome = Counter(
            sentences=1,
            stock=not _has_name(stock(sentence.spoken), sentence),
            ours=wrong,
            asked=wrong and bool(doubts),
            rewritten=wrong and text != heard,
        )
        for group in (sentence.repository.name, sentence.kind, "all"):
            counts.setdefault(group, Counter()).update(outcome)
        if wrong and verbose:
            print(f"{sentence.name}: {text}")
    print(f"{'Identifier errors':24} sentences  stock  ours  of which: asked  rewritten")
    for group, count in sorted(
        counts.items(), key=lambda item: (item[0] == "all", isinstance(item[0], TermKind), item[0])
    ):
        print("{:24} {sentences:9} {stock:6} {ours:5} {asked:16} {rewritten:10}".format(group, **count))
    total = counts["all"]
    return _verdict(f"{total['ours']} errors, at most {total['stock'] // 2}", 2 * total["ours"] <= total["stock"])


def report_english(repositories: list[Path], vocabulary: Vocabulary, verbose: bool) -> bool:
    """Each sentence is corrected once for each repository."""
    cases = [(repository, text) for repository in repositories for text in ORDINARY]
    corrected = [vocabulary.correct(repository, product(text))[0] for repository, text in cases]
    changed = [ours for ours, (_, text) in zip(corrected, cases, strict=True) if ours != product(text)]
    if verbose:
        print(*changed, sep="\n")
    said = [_plain(text) for _, text in cases]
    theirs = jiwer.wer(said, [_plain(stock(text)) for _, text in cases])
    ours = jiwer.wer(said, [_plain(text) for text in corrected])
    print(f"Ordinary English: the correction changed {len(changed)} of {len(cases)} sentences")
    return _verdict(f"{ours:.2%} word errors, at most stock's {theirs:.2%}", ours <= theirs)


def stock(text: str) -> str:
    def transcribe(samples: Samples) -> str:
        segments, _ = _stock_model().transcribe(np.pad(samples, SAMPLE_RATE // 4))
        return " ".join(segment.text.strip() for segment in segments)

    return _cached("stock", text, transcribe)


def product(text: str) -> str:
    def transcribe(samples: Samples) -> str:
        hearing = _hearing()
        settled = hearing.settle(hearing.hear(samples)).text
        hearing.forget()
        return settled

    return _cached(_recogniser_version(), text, transcribe)


def _cached(recogniser: str, text: str, transcribe: Callable[[Samples], str]) -> str:
    voice = VOICES[zlib.crc32(text.encode()) % len(VOICES)]
    file = CACHE / "transcripts" / hashlib.sha256(f"{recogniser} {voice} {text}".encode()).hexdigest()[:24]
    if not file.exists():
        write_private(file, transcribe(synthesise(text, voice)))
    return file.read_text(encoding="utf-8")


@functools.cache
def _recogniser_version() -> str:
    """So that a change to recognition is never judged on old transcripts."""
    sources = sorted(Path(stt.__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()


@functools.cache
def _stock_model() -> WhisperModel:
    return WhisperModel(str(fetch_whisper("small.en", ModelStore(MODELS))), compute_type="int8")


@functools.cache
def _hearing() -> Hearing:
    return Hearing()


def _has_name(text: str, sentence: Sentence) -> bool:
    flags = re.IGNORECASE if sentence.kind is TermKind.DEPENDENCY else re.NOFLAG  # as package registries compare them
    return bool(re.search(rf"(?<!\w){re.escape(sentence.name)}(?!\w)", text, flags))


def _plain(text: str) -> str:
    """Keeps underscores, so that English turned into a name counts as errors."""
    return " ".join(re.findall(r"[\w']+", text.lower()))


def _verdict(figure: str, met: bool) -> bool:
    print(f"{figure}{'' if met else '  MISSED'}\n")
    return met


if __name__ == "__main__":
    main()
