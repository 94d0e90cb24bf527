"""Whether there were words at all, and whether they are sure enough to act on. Pure.

Whisper writes something for any sound: a sneeze comes out as "Yeah". But for noise the first token's probability is
usually low, that of a sound's name such as "(sneezes)" is high, two models seldom agree, and Silero's speech
probability is middling. No one of these tells noise from a short "no"; together they do.
"""

import re

from voice_agent.audio.stt.segments import NO_WORDS, Transcription
from voice_agent.domain.audio import Decoding

# Silero's speech probability over the clearest tenth of a second.
PLAIN_VOICE = 0.91
FAINT_VOICE = 0.55

# The probability of the first word.
SURE = 0.62
SURE_OF_CONSENT = 0.75
SURE_SECOND_OPINION = 0.7
BOTH_SURE = 0.4  # the mean of the two opinions
BOTH_LEAN = 0.25  # enough for "stop", which no noise resembles
PLAUSIBLE = 0.45
# Said alone, these are far likelier than the "now" or "start" that they resemble, and missing one costs the most.
REFUSALS = frozenset({"no", "stop"})
WORTH_CHECKING = 0.04
# Noises and clipped words come out as these. "Yes" has too distinct a sound to need the higher bar.
LOOSE_CONSENTS = frozenset({"yeah", "yep", "yup", "ok", "okay", "sure", "right", "correct", "alright", "fine"})

# Whisper learned from subtitles, and this is how they fill a stretch with no speech. Its confidence means nothing.
SUBTITLE_FILLER = re.compile(r"(?:(?:thanks|thank you)(?: very much| for watching)?\W*|you\W*|bye\W*)+", re.IGNORECASE)

MOSTLY_A_SOUND = 0.5
HARDLY_A_SOUND = 0.1
NO_SOUND = 0.05
NO_SPEECH = 0.5
FLUENT = -0.7  # mean log probability
FLUENT_FROM_AFAR = -0.35  # below this, the fast model has half of a distant voice's words wrong
GARBLED = -1.0

# Seconds of voice. A sneeze or a bark is over sooner.
PHRASE_S = 0.55
SENTENCE_S = 1.5


def first_opinion(decoding: Decoding, voice: float) -> Transcription | None:
    """The verdict on a word or two, or None if it takes a second opinion."""
    if voice < PLAIN_VOICE and _names_no_words(decoding):
        return NO_WORDS
    if any(decoding.odds_of(word) >= WORTH_CHECKING for word in REFUSALS - {decoding.opening}):
        return None
    needed = SURE_OF_CONSENT if decoding.opening in LOOSE_CONSENTS else SURE
    fluent = FLUENT_FROM_AFAR if voice < PLAIN_VOICE and len(decoding.words) > 1 else FLUENT
    sure = decoding.odds_of(decoding.opening) >= needed and decoding.log_probability >= fluent
    return Transcription(decoding.text) if sure and decoding.text and voice >= FAINT_VOICE else None


def second_opinion(first: Decoding, second: Decoding, voice: float) -> Transcription:
    if SUBTITLE_FILLER.fullmatch(second.text):
        return NO_WORDS

    if first.words == second.words and second.opening in REFUSALS and voice >= FAINT_VOICE:
        return Transcription(second.text)  # faint, as over our own echo, but a refusal consents to nothing

    def pooled(reading: Decoding) -> float:
        return (first.odds_of(reading.opening) + second.odds_of(reading.opening)) / 2 if reading.text else 0

    # The accurate model is usually right, but on the shortest words it can run on, or give low probabilities.
    worse = pooled(second) < pooled(first) or second.log_probability < FLUENT <= first.log_probability
    may_overrule = first.text and first.opening not in LOOSE_CONSENTS and second.opening not in REFUSALS
    if voice >= PLAIN_VOICE and worse and may_overrule:
        return Transcription(first.text, confident=pooled(first) >= BOTH_SURE)
    own = second.odds_of(second.opening) if second.text else 0
    agreed = voice >= PLAIN_VOICE and first.words == second.words
    if (agreed or (own >= SURE_SECOND_OPINION and voice >= FAINT_VOICE)) and pooled(second) >= BOTH_SURE:
        return Transcription(second.text)
    if voice >= PLAIN_VOICE or (own >= PLAUSIBLE and voice >= FAINT_VOICE) or own >= SURE_SECOND_OPINION:
        reading = second if second.text else first
        if reading.opening not in LOOSE_CONSENTS or agreed or own >= PLAUSIBLE:
            return Transcription(reading.text, confident=False)
    brisk_stop = (first.odds_of("stop") + second.odds_of("stop")) / 2 >= BOTH_LEAN and len(second.words) == 1
    return Transcription("Stop.", confident=False) if brisk_stop and voice >= FAINT_VOICE else NO_WORDS


def is_noise(decoding: Decoding, voice: float) -> bool:
    """For anything longer than a word or two."""
    return voice < PLAIN_VOICE and (_names_no_words(decoding) or not decoding.text)


def is_garbled(decoding: Decoding, voice: float) -> bool:
    """Far speech, most likely, but a sneeze in an echoing room can look the same."""
    unspoken = decoding.no_speech >= NO_SPEECH and (decoding.log_probability < FLUENT or voice < FAINT_VOICE)
    return voice < PLAIN_VOICE and (unspoken or decoding.log_probability < GARBLED)


def far_words(first: Decoding, second: Decoding, voiced_s: float) -> Transcription:
    """A distant phrase is kept even if its words are wrong, so that it is transcribed again with its neighbours."""
    sound = (first.sound + second.sound) / 2
    phrase = min(len(first.words), len(second.words)) > 1 and sound <= (
        HARDLY_A_SOUND if voiced_s >= PHRASE_S else NO_SOUND
    )
    readings = [each.text for each in (second, first) if each.text and not _names_no_words(each)]
    if readings and (phrase or voiced_s >= SENTENCE_S):
        return Transcription(readings[0], confident=False)
    return NO_WORDS


def as_heard(decoding: Decoding, fluent: float = FLUENT) -> Transcription:
    return Transcription(decoding.text, confident=decoding.log_probability >= fluent)


def _names_no_words(decoding: Decoding) -> bool:
    return decoding.sound >= MOSTLY_A_SOUND or bool(SUBTITLE_FILLER.fullmatch(decoding.text))
