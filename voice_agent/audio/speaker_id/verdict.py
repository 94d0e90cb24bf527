"""Decides who spoke. A wrong ME can consent and a wrong OTHER drops the person's words, so between them is UNSURE."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voice_agent.audio.speaker_id.augmentation import EXCERPTS
from voice_agent.audio.speaker_id.embedding import Embed, Vectors
from voice_agent.audio.speaker_id.voicing import find_speech
from voice_agent.domain.audio import SAMPLE_RATE, Samples
from voice_agent.domain.intents import Speaker
from voice_agent.storage.voice_profiles import ME, VoiceProfile

MIN_SPEECH_S = 0.2
MAX_SPEECH_S = max(EXCERPTS)
MAX_SEARCHED_S = 9
PARTS = 3
# Features are normalised by the clip's mean, which one vowel estimates poorly. So a single word keeps a wider margin.
WORD_S, ROOM_AROUND_A_WORD_S = 0.8, 0.3
# Another's word at either end hardly moves the score of the whole, yet it may be the word that consents.
END_S = 0.5
# A pitch that strays further than this many of the person's spreads costs up to one impostors' deviation.
PITCH_SPREADS = (2, 4.5)
# Another microphone lowers the person's scores, so it takes this many deviations more to call them someone else.
NEW_MICROPHONE_ALLOWANCE = 0.7


@dataclass(frozen=True, slots=True)
class MeasuredVoice:
    vector: Vectors
    seconds: float
    pitch_hz: float


@dataclass(frozen=True, slots=True)
class Match:
    """How a voice compares with one profile."""

    name: str
    score: float
    same: float
    different: float

    @property
    def recognised(self) -> bool:
        return self.score >= self.same


def measure(samples: Samples, embed: Embed) -> MeasuredVoice | None:
    """None if there is no speech. However long the recording, the cost is that of a few seconds."""
    searched = _sampled(samples, MAX_SEARCHED_S)
    speech = find_speech(searched)
    if speech.seconds < MIN_SPEECH_S or speech.pitch_hz is None:
        return None
    heard = find_speech(searched, ROOM_AROUND_A_WORD_S) if speech.seconds < WORD_S else speech
    return MeasuredVoice(
        embed(_sampled(heard.samples, MAX_SPEECH_S)), min(speech.seconds, MAX_SPEECH_S), speech.pitch_hz
    )


def measure_ends(samples: Samples, embed: Embed) -> list[MeasuredVoice]:
    """The first and last word of anything longer than two."""
    speech, length = find_speech(_sampled(samples, MAX_SEARCHED_S)).samples, int(END_S * SAMPLE_RATE)
    ends = (speech[:length], speech[-length:]) if len(speech) >= 2 * length else ()
    return [voice for end in ends if (voice := measure(end, embed))]


def holds_another(voices: Sequence[MeasuredVoice], profiles: Sequence[VoiceProfile], microphone: str) -> bool:
    return any(decide(compare(voice, profiles, microphone)) is Speaker.OTHER for voice in voices)


def compare(voice: MeasuredVoice, profiles: Sequence[VoiceProfile], microphone: str) -> dict[str, Match]:
    """For each person, by their profile for this microphone, or else by their nearest."""
    here = {profile.name for profile in profiles if profile.microphone == microphone}
    usable = [profile for profile in profiles if profile.microphone == microphone or profile.name not in here]
    matches = [_match(voice, profile, microphone) for profile in usable]
    return {match.name: match for match in sorted(matches, key=lambda match: match.score - match.same)}


def decide(matches: dict[str, Match]) -> Speaker:
    mine = matches[ME]
    nearer = [match for match in matches.values() if match.score > max(mine.score, match.different)]
    if mine.recognised:
        return Speaker.UNSURE if nearer else Speaker.ME
    if mine.score < mine.different or any(match.recognised for match in nearer):
        return Speaker.OTHER
    return Speaker.UNSURE


def _match(voice: MeasuredVoice, profile: VoiceProfile, microphone: str) -> Match:
    lengths, *columns = np.array([(t.seconds, t.same, t.different, t.spread) for t in profile.thresholds]).T
    same, different, spread = (float(np.interp(voice.seconds, lengths, column)) for column in columns)
    strays = abs(math.log2(voice.pitch_hz / profile.pitch_hz)) / profile.pitch_spread_octaves
    score = float(voice.vector @ np.array(profile.centre) - spread * np.interp(strays, PITCH_SPREADS, (0, 1)))
    allowance = 0 if profile.microphone == microphone else NEW_MICROPHONE_ALLOWANCE * spread
    return Match(profile.name, score, same, different - allowance)


def _sampled(samples: Samples, seconds: float) -> Samples:
    """At most `seconds`, from the beginning, middle and end: a word from someone else must not decide it all."""
    part = int(seconds * SAMPLE_RATE / PARTS)
    if len(samples) <= part * PARTS:
        return samples
    starts = np.linspace(0, len(samples) - part, PARTS).astype(int)
    return np.concatenate([samples[start : start + part] for start in starts])
