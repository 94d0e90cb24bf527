"""Turns recordings into a profile, or says why they will not do.

Nothing here is a similarity. Each threshold is placed between two measured groups of scores, the person's and their
impostors', so it follows the scale of whichever model made them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voice_agent.audio.speaker_id.augmentation import EXCERPTS, augmented_excerpts
from voice_agent.audio.speaker_id.embedding import Embed, Vectors, unit
from voice_agent.audio.speaker_id.voicing import Speech, find_speech
from voice_agent.domain.audio import SAMPLE_RATE, Samples
from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_voices as say
from voice_agent.storage.voice_profiles import ME, Thresholds, VoiceProfile

MIN_SPEECH_S, MIN_OTHERS_SPEECH_S = 8, 5
MAX_RECORDING_S = 600
CHUNK = 30 * SAMPLE_RATE
SILENT_PEAK = 0.002
MAX_CLIPPED_SHARE = 0.01
MIN_PITCH_SPREAD_OCTAVES = 0.15
PITCHES_IN_A_WORD = 15
FOLDS = 5

# How far above the impostors' mean the person begins, by seconds of speech: the larger of so many of the impostors'
# deviations, and such a share of the way to the person's own mean. One word is where consent is given, and where
# voices are most alike; longer speech is given room to differ from the day of the enrolment.
SAME = {0.5: (1.3, 0.52), 1.2: (1.2, 0.42), 2.4: (1.2, 0.36)}
# Someone else begins at the lower of such a share of that way, and so many of the person's deviations below their mean.
DIFFERENT_SHARE, DIFFERENT_DEVIATIONS = 0.1, 2.6
# Two groups of excerpts are two voices if they are nearer to being each other's impostors than to being alike.
ONE_VOICE_SHARE = 0.45
MIN_SECOND_VOICE = 0.1


@dataclass(frozen=True)
class _Trials:
    """The embedded excerpts, one a row."""

    vectors: Vectors
    seconds: NDArray[np.float64]
    middles_s: NDArray[np.float64]
    own: NDArray[np.bool_]


def build_profile(name: str, microphone: str, model: str, embed: Embed, speech: Speech) -> VoiceProfile:
    excerpts = list(augmented_excerpts(speech.samples))
    trials = _Trials(
        vectors=np.array([embed(excerpt.samples) for excerpt in excerpts]),
        seconds=np.array([excerpt.seconds for excerpt in excerpts]),
        middles_s=np.array([excerpt.middle_s for excerpt in excerpts]),
        own=np.array([excerpt.own for excerpt in excerpts]),
    )
    if _holds_two_voices(trials):
        raise Failure(say.TWO_VOICES)
    scores = _held_out_scores(trials)
    pitch_hz, pitch_spread = _usual_pitch(speech)
    return VoiceProfile(
        name=name,
        microphone=microphone,
        model=model,
        speech_s=speech.seconds,
        pitch_hz=pitch_hz,
        pitch_spread_octaves=pitch_spread,
        thresholds=tuple(_thresholds(trials, scores, seconds) for seconds in EXCERPTS),
        centre=tuple(_centre(trials.vectors[trials.own]).tolist()),
    )


def usable_speech(name: str, clips: Sequence[Samples]) -> Speech:
    """The speech of all the clips, joined. Needs no speaker model, so a bad recording is refused at once."""
    check_length(sum(map(len, clips)))
    chunks = [clip[start : start + CHUNK] for clip in clips for start in range(0, len(clip), CHUNK)]
    heard = [chunk for chunk in chunks if np.abs(chunk).max() > SILENT_PEAK]
    if not heard:
        raise Failure(say.SILENT)
    found = [speech for speech in map(find_speech, heard) if speech.seconds]
    voice_s = sum(_voice_s(speech.samples) for speech in found)
    if not voice_s:
        raise Failure(say.NO_SPEECH)
    if _clipped_share(found) > MAX_CLIPPED_SHARE:
        raise Failure(say.CLIPPED)
    needed_s = MIN_SPEECH_S if name == ME else MIN_OTHERS_SPEECH_S
    if voice_s < needed_s:
        raise Failure(say.TOO_SHORT.format(voice_s=voice_s, needed_s=needed_s))
    return Speech(np.concatenate([each.samples for each in found]), np.concatenate([each.pitches_hz for each in found]))


def check_length(samples: int) -> None:
    if samples > MAX_RECORDING_S * SAMPLE_RATE:
        raise Failure(say.TOO_LONG.format(minutes=MAX_RECORDING_S // 60))


def _voice_s(samples: Samples) -> float:
    """Hum, music and barking have a pitch too, so ask Silero."""
    from faster_whisper.vad import get_speech_timestamps

    spans = get_speech_timestamps(samples / np.abs(samples).max(), min_silence_duration_ms=500, speech_pad_ms=100)
    return float(sum(span["end"] - span["start"] for span in spans) / SAMPLE_RATE)


def _clipped_share(found: list[Speech]) -> float:
    """Against each clip's own peak, since a recording may have been turned down after it clipped."""
    sizes = [np.abs(speech.samples) for speech in found]
    return float(sum((size > 0.95 * size.max()).sum() for size in sizes) / sum(map(len, sizes)))


def _centre(vectors: Vectors) -> Vectors:
    return unit(vectors.mean(axis=0))


def _held_out_scores(trials: _Trials) -> Vectors:
    """Each excerpt against a centre made without its part of the recording, as new speech will be."""
    folds = (trials.middles_s / trials.middles_s.max() * FOLDS).astype(int).clip(max=FOLDS - 1)
    centres = np.array([_centre(trials.vectors[trials.own & (folds != fold)]) for fold in range(FOLDS)])
    scores: Vectors = (trials.vectors * centres[folds]).sum(axis=1)
    return scores


def _thresholds(trials: _Trials, scores: Vectors, seconds: float) -> Thresholds:
    own = scores[(trials.seconds == seconds) & trials.own]
    impostors = scores[(trials.seconds == seconds) & ~trials.own]
    gap = own.mean() - impostors.mean()
    if not gap > 0:
        raise Failure(say.INDISTINCT)
    deviations, share = SAME[seconds]
    return Thresholds(
        seconds=seconds,
        same=impostors.mean() + max(deviations * impostors.std(), share * gap),
        different=min(impostors.mean() + DIFFERENT_SHARE * gap, own.mean() - DIFFERENT_DEVIATIONS * own.std()),
        spread=impostors.std(),
    )


def _holds_two_voices(trials: _Trials) -> bool:
    long = trials.seconds > min(EXCERPTS)
    vectors, middles_s = trials.vectors[long & trials.own], trials.middles_s[long & trials.own]
    side = _split_in_two(vectors)
    if not MIN_SECOND_VOICE < side.mean() < 1 - MIN_SECOND_VOICE:
        return False
    similarity = vectors @ vectors.T
    together = side[:, None] == side
    apart_in_time = np.abs(middles_s[:, None] - middles_s) > 2  # excerpts that overlap are alike whoever spoke
    impostors = (vectors @ trials.vectors[long & ~trials.own].T).mean()
    alike = similarity[together & apart_in_time].mean()
    return bool(similarity[~together].mean() < impostors + ONE_VOICE_SHARE * (alike - impostors))


def _split_in_two(vectors: Vectors) -> NDArray[np.bool_]:
    """Two-means, begun from the direction in which the vectors differ most."""
    centred = vectors - vectors.mean(axis=0)
    side: NDArray[np.bool_] = centred @ np.linalg.svd(centred, full_matrices=False).Vh[0] > 0
    for _ in range(5):
        side = vectors @ (unit(vectors[side].sum(axis=0)) - unit(vectors[~side].sum(axis=0))) > 0
    return side


def _usual_pitch(speech: Speech) -> tuple[float, float]:
    """The median, and how many octaves one word's pitch strays from it."""
    octaves = np.log2(speech.pitches_hz[~np.isnan(speech.pitches_hz)])
    words = np.array([np.median(word) for word in np.array_split(octaves, 1 + len(octaves) // PITCHES_IN_A_WORD)])
    low, usual, high = np.percentile(words, [16, 50, 84])
    return float(2**usual), max(float(high - low) / 2, MIN_PITCH_SPREAD_OCTAVES)
