"""Words from speech: a short window first, checked, with Whisper's full window behind it."""

import math
import re
from collections.abc import Callable
from dataclasses import replace

from voice_agent.audio.hearing import evidence
from voice_agent.audio.hearing.lane import Checkpoint
from voice_agent.audio.hearing.speech import NO_WORDS, Passage, Piece, Transcript, with_lead_in
from voice_agent.audio.hearing.whisper import FULL_WINDOW, Decoding, Whisper, Window, words_of
from voice_agent.domain.protocols import SAMPLE_RATE, Samples
from voice_agent.language.fragments import mend_breaks

SecondModel = Callable[[], Whisper | None]

GUESS_WINDOW = Window(margin_s=0.5, padding_stride=4)
QUICK_WINDOW = Window(margin_s=2, padding_stride=2)
SECOND_OPINION_WINDOW = Window(margin_s=1.5, padding_stride=3)
CAREFUL_WINDOW = Window(margin_s=3, padding_stride=2)
BEAMS = 5
# A beam search costs a quarter more than a greedy one, which short speech can afford and unclear speech needs.
ALWAYS_SEARCHED_S = 4.9
UNCLEAR_LOG_PROBABILITY = -0.3

WORD_OR_TWO_S = 1.0
SLOWEST_WORDS_PER_S = 0.8
FASTEST_WORDS_PER_S = 8
LOOP = re.compile(r"\b(.+? )\1{3}|\b((?:\S+ ){3,}?)\2")  # anything four times running, or a phrase twice


def guess(whisper: Whisper, piece: Piece, checkpoint: Checkpoint) -> str:
    """The cheapest pass, with no second try."""
    decoding = _pass(whisper, piece.samples, GUESS_WINDOW, checkpoint)
    return "" if decoding.ran_out or evidence.is_noise(decoding, piece.voice) else decoding.text


def recognise_quickly(whisper: Whisper, accurate: SecondModel, piece: Piece, checkpoint: Checkpoint) -> Transcript:
    if piece.voiced_s <= WORD_OR_TWO_S and len(piece.samples) <= 2 * WORD_OR_TWO_S * SAMPLE_RATE:
        return _recognise_answer(whisper, accurate, piece, checkpoint)
    decoding = _pass(whisper, piece.samples, QUICK_WINDOW, checkpoint, name_sounds=piece.voice < evidence.PLAIN_VOICE)
    if evidence.is_noise(decoding, piece.voice):
        return _rescue(accurate, piece, checkpoint)
    if is_flawed(decoding, piece.voiced_s):
        decoding = _pass(whisper, piece.samples, FULL_WINDOW, checkpoint)
    return evidence.as_heard(_unlooped(decoding))


def _rescue(accurate: SecondModel, piece: Piece, checkpoint: Checkpoint) -> Transcript:
    """A sentence from across a room can be beyond the quick model, and not beyond the other."""
    if piece.voice < evidence.SUSTAINED_VOICE or not (model := accurate()):
        return NO_WORDS
    decoding = _pass(model, piece.samples, CAREFUL_WINDOW, checkpoint, name_sounds=True)
    if evidence.is_noise(decoding, piece.voice) or is_flawed(decoding, piece.voiced_s):
        return NO_WORDS
    return Transcript(decoding.text, confident=False)


def _recognise_answer(whisper: Whisper, accurate: SecondModel, piece: Piece, checkpoint: Checkpoint) -> Transcript:
    """A word or two has no context to lean on and may be consent, so a doubtful one goes to the other model too."""
    first = second = _pass(whisper, piece.samples, QUICK_WINDOW, checkpoint, name_sounds=True)
    verdict = evidence.first_opinion(first, piece.voice)
    if verdict and not (verdict.text and is_flawed(first, piece.voiced_s)):
        return verdict
    if model := accurate():
        second = _pass(model, piece.samples, SECOND_OPINION_WINDOW, checkpoint, name_sounds=True)
    return evidence.second_opinion(_unlooped(first), _unlooped(second), piece.voice)


def recognise_carefully(whisper: Whisper, passage: Passage, checkpoint: Checkpoint) -> Transcript:
    samples = with_lead_in(passage)
    encoding = whisper.encode(samples, CAREFUL_WINDOW)
    checkpoint()
    decoding = whisper.decode(encoding) if encoding.seconds > ALWAYS_SEARCHED_S else None
    if decoding is None or decoding.log_probability < UNCLEAR_LOG_PROBABILITY:
        checkpoint()
        decoding = whisper.decode(encoding, BEAMS)
    if is_flawed(decoding, sum(piece.voiced_s for piece in passage)) or _covers_less(decoding, passage):
        decoding = _pass(whisper, samples, FULL_WINDOW, checkpoint, beams=BEAMS)
    return evidence.as_heard(_unlooped(replace(decoding, text=mend_breaks(decoding.text))))


def is_flawed(decoding: Decoding, voiced_s: float) -> bool:
    """Whether it looped, stopped short or ran on."""
    words = decoding.words
    plausible = (voiced_s - 1) * SLOWEST_WORDS_PER_S <= len(words) <= (voiced_s + 0.3) * FASTEST_WORDS_PER_S
    return decoding.ran_out or not plausible or bool(LOOP.search(" ".join(words) + " "))


def _covers_less(decoding: Decoding, passage: Passage) -> bool:
    """Two models seldom stop short at the same place, so the quick transcript tells how much there is to hear."""
    expected = sum(len(words_of(piece.heard.text)) for piece in passage)
    return len(decoding.words) < 0.8 * expected - 2


def _pass(
    whisper: Whisper,
    samples: Samples,
    window: Window,
    checkpoint: Checkpoint,
    beams: int = 1,
    name_sounds: bool = False,
) -> Decoding:
    checkpoint()
    encoding = whisper.encode(samples, window)
    checkpoint()
    return whisper.decode(encoding, beams, name_sounds)


def _unlooped(decoding: Decoding) -> Decoding:
    """The last resort for a loop: keep its first turn."""
    if not decoding.ran_out:
        return decoding
    return replace(decoding, text=re.sub(r"(.+?)\1{2,}.*", r"\1", decoding.text).strip(), log_probability=-math.inf)
