"""Turns recordings into a profile, or says why they will not do.

Nothing here is a similarity. Each threshold is placed between two measured groups of scores, the person's and their
impostors', so it follows the scale of whichever model made them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voice_agent.audio.speaker_id.embedding import Embed, Vectors, unit
from voice_agent.audio.speaker_id.rehearsal import EXCERPTS, rehearse
from voice_agent.audio.speaker_id.speech import Speech, find_speech
from voice_agent.domain.audio import SAMPLE_RATE, Samples
from voice_agent.domain.failure import Failure
from voice_agent.storage.voice_profiles import ME, Thresholds, VoiceProfile

MIN_SPEECH_S, MIN_OTHERS_SPEECH_S = 8, 5
MAX_RECORDING_S = 600
PIECE = 30 * SAMPLE_RATE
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
class _Rehearsal:
    """One row for each excerpt."""

    vectors: Vectors
    seconds: NDArray[np.float64]
    middles_s: NDArray[np.float64]
    own: NDArray[np.bool_]


def build_profile(name: str, microphone: str, model: str, embed: Embed, speech: Speech) -> VoiceProfile:
    excerpts = list(rehearse(speech.samples))
    rehearsal = _Rehearsal(
        vectors=np.array([embed(excerpt.samples) for excerpt in excerpts]),
        seconds=np.array([excerpt.seconds for excerpt in excerpts]),
        middles_s=np.array([excerpt.middle_s for excerpt in excerpts]),
        own=np.array([excerpt.own for excerpt in excerpts]),
    )
    if _holds_two_voices(rehearsal):
        raise Failure("I heard more than one voice; try again with only one person speaking.")
    scores = _held_out_scores(rehearsal)
    pitch_hz, pitch_spread = _usual_pitch(speech)
    return VoiceProfile(
        name=name,
        microphone=microphone,
        model=model,
        speech_s=speech.seconds,
        pitch_hz=pitch_hz,
        pitch_spread_octaves=pitch_spread,
        thresholds=tuple(_thresholds(rehearsal, scores, seconds) for seconds in EXCERPTS),
        centre=tuple(_centre(rehearsal.vectors[rehearsal.own]).tolist()),
    )


def usable_speech(name: str, clips: Sequence[Samples]) -> Speech:
    """The speech of all the clips, joined. Needs no speaker model, so a bad recording is refused at once."""
    check_length(sum(map(len, clips)))
    pieces = [clip[start : start + PIECE] for clip in clips for start in range(0, len(clip), PIECE)]
    heard = [piece for piece in pieces if np.abs(piece).max() > SILENT_PEAK]
    if not heard:
        raise Failure("The recording is silent; check the microphone and try again.")
    found = [speech for speech in map(find_speech, heard) if speech.seconds]
    voice_s = sum(_voice_s(speech.samples) for speech in found)
    if not voice_s:
        raise Failure("I heard no speech in the recording; try again closer to the microphone.")
    if _clipped_share(found) > MAX_CLIPPED_SHARE:
        raise Failure("The recording is clipped; turn the microphone down or move back, and try again.")
    needed_s = MIN_SPEECH_S if name == ME else MIN_OTHERS_SPEECH_S
    if voice_s < needed_s:
        raise Failure(f"The recording is too short: it has {voice_s:.1f} seconds of speech, and I need {needed_s}.")
    return Speech(np.concatenate([each.samples for each in found]), np.concatenate([each.pitches_hz for each in found]))


def check_length(samples: int) -> None:
    if samples > MAX_RECORDING_S * SAMPLE_RATE:
        raise Failure(f"That is over {MAX_RECORDING_S // 60} minutes of sound; a minute of speech is plenty.")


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


def _held_out_scores(rehearsal: _Rehearsal) -> Vectors:
    """Each excerpt against a centre made without its part of the recording, as new speech will be."""
    folds = (rehearsal.middles_s / rehearsal.middles_s.max() * FOLDS).astype(int).clip(max=FOLDS - 1)
    centres = np.array([_centre(rehearsal.vectors[rehearsal.own & (folds != fold)]) for fold in range(FOLDS)])
    scores: Vectors = (rehearsal.vectors * centres[folds]).sum(axis=1)
    return scores


def _thresholds(rehearsal: _Rehearsal, scores: Vectors, seconds: float) -> Thresholds:
    own = scores[(rehearsal.seconds == seconds) & rehearsal.own]
    impostors = scores[(rehearsal.seconds == seconds) & ~rehearsal.own]
    gap = own.mean() - impostors.mean()
    if not gap > 0:
        raise Failure("I couldn't tell this voice from others; try again somewhere quieter.")
    deviations, share = SAME[seconds]
    return Thresholds(
        seconds=seconds,
        same=impostors.mean() + max(deviations * impostors.std(), share * gap),
        different=min(impostors.mean() + DIFFERENT_SHARE * gap, own.mean() - DIFFERENT_DEVIATIONS * own.std()),
        spread=impostors.std(),
    )


def _holds_two_voices(rehearsal: _Rehearsal) -> bool:
    long = rehearsal.seconds > min(EXCERPTS)
    vectors, middles_s = rehearsal.vectors[long & rehearsal.own], rehearsal.middles_s[long & rehearsal.own]
    side = _split_in_two(vectors)
    if not MIN_SECOND_VOICE < side.mean() < 1 - MIN_SECOND_VOICE:
        return False
    similarity = vectors @ vectors.T
    together = side[:, None] == side
    apart_in_time = np.abs(middles_s[:, None] - middles_s) > 2  # excerpts that overlap are alike whoever spoke
    impostors = (vectors @ rehearsal.vectors[long & ~rehearsal.own].T).mean()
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
