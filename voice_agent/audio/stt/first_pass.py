"""The first transcript of a segment, or the verdict that it has no words. Doubtful sounds go to both recognisers."""

from collections.abc import Callable

from voice_agent.audio.stt import evidence
from voice_agent.audio.stt.dereverberation import dereverberate
from voice_agent.audio.stt.flaws import is_flawed, unlooped
from voice_agent.audio.stt.segments import NO_WORDS, Segment, Transcription, is_distant
from voice_agent.domain.audio import SAMPLE_RATE, Checkpoint, Purpose, Recogniser

SecondModel = Callable[[], Recogniser | None]  # waits for the accurate recogniser, if there is one

WORD_OR_TWO_S = 1.0


def first_pass(fast: Recogniser, accurate: SecondModel, segment: Segment, checkpoint: Checkpoint) -> Transcription:
    if segment.voiced_s <= WORD_OR_TWO_S and len(segment.samples) <= 2 * WORD_OR_TWO_S * SAMPLE_RATE:
        return _recognise_answer(fast, accurate, segment, checkpoint)
    distant = is_distant((segment,))
    samples = dereverberate(segment.samples) if distant else segment.samples
    purpose = Purpose.MAYBE_NOISE if segment.voice < evidence.PLAIN_VOICE else Purpose.FIRST
    decoding = fast.decode(samples, purpose, checkpoint)[0]
    if evidence.is_noise(decoding, segment.voice):
        return NO_WORDS
    if evidence.is_garbled(decoding, segment.voice):
        # The accurate model can often decode a sentence from across a room that the fast one cannot.
        second = model.decode(samples, Purpose.GARBLED, checkpoint)[0] if (model := accurate()) else decoding
        return evidence.far_words(unlooped(decoding), unlooped(second), segment.voiced_s)
    if is_flawed(decoding, segment.voiced_s):
        decoding = fast.decode(samples, Purpose.FIRST_RETRY, checkpoint)[0]
    return evidence.as_heard(unlooped(decoding), evidence.FLUENT_FROM_AFAR if distant else evidence.FLUENT)


def _recognise_answer(fast: Recogniser, accurate: SecondModel, segment: Segment, check: Checkpoint) -> Transcription:
    """A word or two has no context and may be consent, so a doubtful one goes to the other model too."""
    first = second = fast.decode(segment.samples, Purpose.MAYBE_NOISE, check)[0]
    verdict = evidence.first_opinion(first, segment.voice)
    if verdict and not (verdict.text and is_flawed(first, segment.voiced_s)):
        return verdict
    if model := accurate():
        second = model.decode(segment.samples, Purpose.SECOND_OPINION, check)[0]
    first, second = unlooped(first), unlooped(second)
    verdict = evidence.second_opinion(first, second, segment.voice)
    return verdict if verdict.text else evidence.far_words(first, second, segment.voiced_s)
