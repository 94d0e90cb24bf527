"""The first words of a piece, or the verdict that it has none. Doubtful sounds go to the accurate model too."""

from collections.abc import Callable

from voice_agent.audio.stt import evidence
from voice_agent.audio.stt.dereverberation import clarify
from voice_agent.audio.stt.final_pass import CAREFUL_WINDOW
from voice_agent.audio.stt.passes import is_flawed, one_pass, unlooped
from voice_agent.audio.stt.serial_worker import Checkpoint
from voice_agent.audio.stt.speech import NO_WORDS, Segment, Transcription, is_distant
from voice_agent.audio.stt.whisper import FULL_WINDOW, Whisper, Window
from voice_agent.domain.audio import SAMPLE_RATE

SecondModel = Callable[[], Whisper | None]

GUESS_WINDOW = Window(margin_s=0.5, padding_stride=4)
QUICK_WINDOW = Window(margin_s=2, padding_stride=2)
SECOND_OPINION_WINDOW = Window(margin_s=1.5, padding_stride=3)
WORD_OR_TWO_S = 1.0


def guess(whisper: Whisper, piece: Segment, checkpoint: Checkpoint) -> str:
    """The cheapest pass, with no second try."""
    decoding = one_pass(whisper, piece.samples, GUESS_WINDOW, checkpoint)
    unfit = decoding.ran_out or evidence.is_noise(decoding, piece.voice) or evidence.is_garbled(decoding, piece.voice)
    return "" if unfit else decoding.text


def recognise_quickly(whisper: Whisper, accurate: SecondModel, piece: Segment, checkpoint: Checkpoint) -> Transcription:
    if piece.voiced_s <= WORD_OR_TWO_S and len(piece.samples) <= 2 * WORD_OR_TWO_S * SAMPLE_RATE:
        return _recognise_answer(whisper, accurate, piece, checkpoint)
    distant = is_distant((piece,))
    samples = clarify(piece.samples) if distant else piece.samples
    decoding = one_pass(whisper, samples, QUICK_WINDOW, checkpoint, name_sounds=piece.voice < evidence.PLAIN_VOICE)
    if evidence.is_noise(decoding, piece.voice):
        return NO_WORDS
    if evidence.is_garbled(decoding, piece.voice):
        # A sentence from across a room can be beyond the quick model, and not beyond the other.
        model = accurate()
        second = one_pass(model, samples, CAREFUL_WINDOW, checkpoint, name_sounds=True) if model else decoding
        return evidence.far_words(unlooped(decoding), unlooped(second), piece.voiced_s)
    if is_flawed(decoding, piece.voiced_s):
        decoding = one_pass(whisper, samples, FULL_WINDOW, checkpoint)
    return evidence.as_heard(unlooped(decoding), evidence.FLUENT_FROM_AFAR if distant else evidence.FLUENT)


def _recognise_answer(whisper: Whisper, accurate: SecondModel, piece: Segment, checkpoint: Checkpoint) -> Transcription:
    """A word or two has no context to lean on and may be consent, so a doubtful one goes to the other model too."""
    first = second = one_pass(whisper, piece.samples, QUICK_WINDOW, checkpoint, name_sounds=True)
    verdict = evidence.first_opinion(first, piece.voice)
    if verdict and not (verdict.text and is_flawed(first, piece.voiced_s)):
        return verdict
    if model := accurate():
        second = one_pass(model, piece.samples, SECOND_OPINION_WINDOW, checkpoint, name_sounds=True)
    first, second = unlooped(first), unlooped(second)
    verdict = evidence.second_opinion(first, second, piece.voice)
    return verdict if verdict.text else evidence.far_words(first, second, piece.voiced_s)
