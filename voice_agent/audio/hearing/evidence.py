"""Whether there were words at all, and whether they are sure enough to act on. Pure.

Whisper writes something for any sound: a sneeze comes out as "Yeah". But it is rarely sure of it, it would often
rather have written "(sneezes)", two models seldom agree on it, and Silero is lukewarm about it. No one of these tells
noise from a brisk "no"; together they do.
"""

import re

from voice_agent.audio.hearing.speech import NO_WORDS, Transcript
from voice_agent.audio.hearing.whisper import Decoding

# Silero's opinion of the clearest tenth of a second.
PLAIN_VOICE = 0.91
FAINT_VOICE = 0.55

# The probability of the first word.
SURE = 0.62
SURE_OF_CONSENT = 0.75
SURE_SECOND_OPINION = 0.7
BOTH_SURE = 0.4  # the mean of the two opinions
PLAUSIBLE = 0.45
# Noises and clipped words come out as these. "Yes" has too distinct a sound to need the higher bar.
LOOSE_CONSENTS = frozenset({"yeah", "yep", "yup", "ok", "okay", "sure", "right", "correct", "alright", "fine"})

# Whisper learned from subtitles, and this is how they fill a stretch with no speech. Its confidence means nothing.
SUBTITLE_FILLER = re.compile(r"(?:(?:thanks|thank you)(?: very much| for watching)?\W*|you\W*|bye\W*)+", re.IGNORECASE)

MOSTLY_A_SOUND = 0.5
NO_SPEECH = 0.5
FLUENT = -0.7  # mean log probability
GARBLED = -1.0


def first_opinion(decoding: Decoding, voice: float) -> Transcript | None:
    """The verdict on a word or two, or None if it takes a second opinion."""
    if voice < PLAIN_VOICE and _names_no_words(decoding):
        return NO_WORDS
    needed = SURE_OF_CONSENT if decoding.opening in LOOSE_CONSENTS else SURE
    sure = decoding.odds_of(decoding.opening) >= needed and decoding.log_probability >= FLUENT
    return Transcript(decoding.text) if sure and decoding.text and voice >= FAINT_VOICE else None


def second_opinion(first: Decoding, second: Decoding, voice: float) -> Transcript:
    if SUBTITLE_FILLER.fullmatch(second.text):
        return NO_WORDS
    own = second.odds_of(second.opening) if second.text else 0
    shared = (own + first.odds_of(second.opening)) / 2
    agreed = voice >= PLAIN_VOICE and first.words == second.words
    if (agreed or (own >= SURE_SECOND_OPINION and voice >= FAINT_VOICE)) and shared >= BOTH_SURE:
        garbled = second.log_probability < FLUENT <= first.log_probability and first.opening not in {
            "yes",
            *LOOSE_CONSENTS,
        }
        return Transcript(first.text if garbled and first.text else second.text)
    if voice >= PLAIN_VOICE or (own >= PLAUSIBLE and voice >= FAINT_VOICE) or own >= SURE_SECOND_OPINION:
        return Transcript(second.text or first.text, confident=False)
    return NO_WORDS


def is_noise(decoding: Decoding, voice: float) -> bool:
    """For anything longer than a word or two."""
    if voice >= PLAIN_VOICE:
        return False
    unspoken = decoding.no_speech >= NO_SPEECH and (decoding.log_probability < FLUENT or voice < FAINT_VOICE)
    return unspoken or _names_no_words(decoding) or not decoding.text or decoding.log_probability < GARBLED


def as_heard(decoding: Decoding) -> Transcript:
    return Transcript(decoding.text, confident=decoding.log_probability >= FLUENT)


def _names_no_words(decoding: Decoding) -> bool:
    return decoding.sound >= MOSTLY_A_SOUND or bool(SUBTITLE_FILLER.fullmatch(decoding.text))
