"""How well the speaker check tells the enrolled person from everyone else, on real recordings.

Each speaker with `enrol` clips is enrolled alone, and judged against their own `test` clips and everyone else's.
"""

import argparse
import hashlib
import shelve
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tests.support.cache import CACHE, MODELS
from tests.support.recordings import Recording, kitchen_noise, load_manifest, mix_noise, through_room, trim
from voice_agent.audio.speaker_id import embedding
from voice_agent.audio.speaker_id.embedding import Embed, SpeakerModel, Vectors
from voice_agent.audio.speaker_id.enrolment import build_profile, usable_speech
from voice_agent.audio.speaker_id.verdict import MeasuredVoice, compare, decide, holds_another, measure, measure_ends
from voice_agent.domain.audio import PIPED, SAMPLE_RATE, Samples
from voice_agent.domain.failure import Failure
from voice_agent.domain.intents import Speaker
from voice_agent.storage.models import ModelStore
from voice_agent.storage.paths import private_folder
from voice_agent.storage.voice_profiles import ME, VoiceProfile

SNR_DB = 10
WORD_S, PHRASE_S = 0.5, 1.2
WORDS_PER_CLIP = 4
PAUSE_BELOW_CLIP_DB = 6  # a "yes" is all speech, so an excerpt that is mostly a pause stands for none


@dataclass(frozen=True)
class Trial:
    speaker: str
    condition: str
    voice: MeasuredVoice | None
    ends: list[MeasuredVoice]


Verdicts = dict[tuple[str, bool], list[Speaker]]  # by condition, and whether it was the enrolled person


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audio", type=Path, required=True, help="the folder that holds speech/, noise/ and the rest")
    parser.add_argument("--model", default="wespeaker", help="as [speaker_id] model")
    parser.add_argument("--seed", type=int, default=0, help="picks the excerpts and the noise")
    options = parser.parse_args()
    try:
        model = SpeakerModel(ModelStore(MODELS).speaker(options.model), ModelStore(MODELS).derived)
        with shelve.open(_cache_file(model)) as cache:
            verdicts = run(options.audio, _cached(model.embed, cache), options.seed)
    except Failure as failure:
        sys.exit(str(failure))
    sys.exit(0 if report(verdicts) else 1)


def run(audio: Path, embed: Embed, seed: int) -> Verdicts:
    recordings = [
        each for manifest in sorted(audio.glob("*/manifest.jsonl")) for each in load_manifest(manifest.parent)
    ]
    people = sorted({each.speaker for each in recordings if each.details.get("role") == "enrol"})
    if not people:
        raise Failure(f"No manifest under {audio} has clips with the role enrol.")
    trials = [
        Trial(who, condition, measure(samples, embed), measure_ends(samples, embed))
        for who, condition, samples in _hear(audio, recordings, seed)
    ]
    verdicts: Verdicts = defaultdict(list)
    for person in people:
        clips = [each.samples() for each in recordings if (each.speaker, each.details.get("role")) == (person, "enrol")]
        profile = build_profile(ME, PIPED, "", embed, usable_speech(ME, clips))
        for trial in trials:
            verdicts[trial.condition, trial.speaker == person].append(_judge(trial, profile))
    print(f"{len(people)} enrolled speakers, {len({trial.speaker for trial in trials})} voices")
    return verdicts


def _judge(trial: Trial, profile: VoiceProfile) -> Speaker:
    microphone = "another" if trial.condition == "new room" else PIPED
    verdict = decide(compare(trial.voice, [profile], microphone)) if trial.voice else Speaker.UNSURE
    return Speaker.UNSURE if verdict is Speaker.ME and holds_another(trial.ends, [profile], microphone) else verdict


def _hear(audio: Path, recordings: list[Recording], seed: int) -> Iterator[tuple[str, str, Samples]]:
    """Every trial's speaker, condition and sound. Each noisy word has a second try of either length."""
    noise, random = kitchen_noise(audio), np.random.default_rng(seed)
    rooms = [each.samples() for each in recordings if each.path.parent.name == "rooms"]

    def noisy(samples: Samples) -> Samples:
        return mix_noise(samples, noise, SNR_DB, int(random.integers(1 << 30)))

    tests = [(each.speaker, trim(each.samples())) for each in recordings if each.details.get("role") == "test"]
    for index, (who, clip) in enumerate(tests):
        yield who, "clip", clip
        yield who, "clip in noise", noisy(clip)
        if rooms:
            yield who, "new room", through_room(clip, rooms[index % len(rooms)])
        for _ in range(WORDS_PER_CLIP):
            word, phrase = _spoken(clip, WORD_S, random), _spoken(clip, PHRASE_S, random)
            yield from [(who, "word", word), (who, "word in noise", noisy(word))]
            yield from [(who, "phrase", phrase), (who, "phrase in noise", noisy(phrase))]
    for who, clip in tests:
        for _ in range(WORDS_PER_CLIP):
            cut = _excerpts(clip, WORD_S, random)[0]
            yield from [(who, "blind cut", cut), (who, "blind cut in noise", noisy(cut))]
    for recording in recordings:
        if recording.label == "yes":
            yield recording.speaker, "a stranger's yes", recording.samples()


def _excerpts(clip: Samples, seconds: float, random: np.random.Generator) -> list[Samples]:
    length = min(len(clip), int(seconds * SAMPLE_RATE))
    return [clip[start : start + length] for start in random.integers(len(clip) - length + 1, size=50)]


def _spoken(clip: Samples, seconds: float, random: np.random.Generator) -> Samples:
    candidates = _excerpts(clip, seconds, random)
    loud = (each for each in candidates if each.std() > clip.std() / 10 ** (PAUSE_BELOW_CLIP_DB / 20))
    return next(loud, candidates[0])


def _cache_file(model: SpeakerModel) -> Path:
    """Named for the code too, so that a change to it is never judged on old vectors."""
    code = hashlib.sha256(Path(embedding.__file__).read_bytes()).hexdigest()[:8]
    return private_folder(CACHE) / f"embeddings-{model.fingerprint}-{code}"


def _cached(embed: Embed, cache: "shelve.Shelf[Vectors]") -> Embed:
    def embed_once(samples: Samples) -> Vectors:
        key = hashlib.sha256(samples.tobytes()).hexdigest()
        if key not in cache:
            cache[key] = embed(samples)
        return cache[key]

    return embed_once


def report(verdicts: Verdicts) -> bool:
    def judged(verdict: Speaker, condition: str, own: bool) -> list[bool]:
        return [each is verdict for each in verdicts[condition, own]]

    rows: list[tuple[str, list[bool], float | None, float | None]] = []  # name, outcomes, at least, at most
    for condition in ("clip", "clip in noise", "phrase", "phrase in noise", "new room"):
        counts = condition != "new room"
        least = 90 if condition in ("clip", "phrase") else None
        rows += [
            (f"{condition}: others judged me", judged(Speaker.ME, condition, False), None, 1 if counts else None),
            (f"{condition}: others judged other", judged(Speaker.OTHER, condition, False), None, None),
            (f"{condition}: own judged other", judged(Speaker.OTHER, condition, True), None, 2 if counts else None),
            (f"{condition}: own judged me", judged(Speaker.ME, condition, True), least, None),
        ]
    for condition in ("word", "word in noise", "blind cut", "blind cut in noise", "a stranger's yes"):
        rows.append((f"{condition}: others consent", judged(Speaker.ME, condition, False), None, 1))
    for condition, least, least_in_two in (("word", 80, 95), ("blind cut", None, None)):
        noisy = judged(Speaker.ME, f"{condition} in noise", True)
        another = np.roll(np.reshape(noisy, (-1, WORDS_PER_CLIP)), 1, axis=1).ravel()
        rows += [
            (f"{condition}: own consents", judged(Speaker.ME, condition, True), least, None),
            (f"{condition} in noise: own consents", noisy, None, None),
            (
                f"{condition} in noise: own judged other",
                judged(Speaker.OTHER, f"{condition} in noise", True),
                None,
                None,
            ),
            (f"{condition} in noise: own, in two tries", list(noisy | another), least_in_two, None),
        ]
    first, longer = judged(Speaker.ME, "word in noise", True), judged(Speaker.ME, "phrase in noise", True)
    rows.append(("word in noise, then the phrase we ask for", list(np.logical_or(first, longer)), 95, None))
    print(f"A clip is a whole sentence, a phrase {PHRASE_S} s of it and a word {WORD_S} s. Noise is at {SNR_DB} dB.")
    print(f"Words and phrases hold speech. A blind cut is any {WORD_S} s of a clip, even a pause.")
    return all([_print_row(*row) for row in rows if row[1]])  # noqa: C419  (print every row, even after a miss)


def _print_row(name: str, outcomes: list[bool], least: float | None, most: float | None) -> bool:
    percent = 100 * sum(outcomes) / len(outcomes)
    met = (least or 0) <= percent <= (most or 100)
    target = f"at least {least}%" if least else f"at most {most}%" if most else ""
    print(f"{name:44} {percent:6.2f}% of {len(outcomes):<6} {target}{'' if met else '  MISSED'}")
    return met


if __name__ == "__main__":
    main()
