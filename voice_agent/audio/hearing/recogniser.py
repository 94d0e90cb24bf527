"""Words from speech: a short window first, checked, with Whisper's full window behind it."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from voice_agent.audio.hearing import evidence
from voice_agent.audio.hearing.clarity import clarify
from voice_agent.audio.hearing.lane import Checkpoint
from voice_agent.audio.hearing.speech import (
    NO_WORDS,
    Passage,
    Piece,
    Transcript,
    is_distant,
    is_noisy,
    joined,
    with_lead_in,
)
from voice_agent.audio.hearing.whisper import FULL_WINDOW, Decoding, Encoding, Whisper, Window, words_of
from voice_agent.domain.protocols import SAMPLE_RATE, Samples
from voice_agent.language.fragments import mend_breaks

SecondModel = Callable[[], Whisper | None]

GUESS_WINDOW = Window(margin_s=0.5, padding_stride=4)
QUICK_WINDOW = Window(margin_s=2, padding_stride=2)
SECOND_OPINION_WINDOW = Window(margin_s=1.5, padding_stride=3)
CAREFUL_WINDOW = Window(margin_s=3, padding_stride=4, shortest_s=9, silent=True)
REFEREE_WINDOW = Window(margin_s=3, padding_stride=6, silent=True)

# Each beam slows every token. A long sentence has the most tokens, and its own context settles most of them.
BEAMS, FEWER_BEAMS = 5, 3
SELF_EXPLAINING_S = 4.9
CLOSE_CALL = 1.5  # in log probability; past this, the referee hardly ever overturns the best reading
REFEREE_SAY = 0.25  # against the accurate model's 1

WORD_OR_TWO_S = 1.0
SLOWEST_WORDS_PER_S = 0.8
FASTEST_WORDS_PER_S = 8
LOOP = re.compile(r"\b(.+? )\1{3}|\b((?:\S+ ){3,}?)\2")  # anything four times running, or a phrase twice


def guess(whisper: Whisper, piece: Piece, checkpoint: Checkpoint) -> str:
    """The cheapest pass, with no second try."""
    decoding = _pass(whisper, piece.samples, GUESS_WINDOW, checkpoint)
    unfit = decoding.ran_out or evidence.is_noise(decoding, piece.voice) or evidence.is_garbled(decoding, piece.voice)
    return "" if unfit else decoding.text


def recognise_quickly(whisper: Whisper, accurate: SecondModel, piece: Piece, checkpoint: Checkpoint) -> Transcript:
    if piece.voiced_s <= WORD_OR_TWO_S and len(piece.samples) <= 2 * WORD_OR_TWO_S * SAMPLE_RATE:
        return _recognise_answer(whisper, accurate, piece, checkpoint)
    distant = is_distant((piece,))
    samples = clarify(piece.samples) if distant else piece.samples
    decoding = _pass(whisper, samples, QUICK_WINDOW, checkpoint, name_sounds=piece.voice < evidence.PLAIN_VOICE)
    if evidence.is_noise(decoding, piece.voice):
        return NO_WORDS
    if evidence.is_garbled(decoding, piece.voice):
        # A sentence from across a room can be beyond the quick model, and not beyond the other.
        model = accurate()
        second = _pass(model, samples, CAREFUL_WINDOW, checkpoint, name_sounds=True) if model else decoding
        return evidence.far_words(_unlooped(decoding), _unlooped(second), piece.voiced_s)
    if is_flawed(decoding, piece.voiced_s):
        decoding = _pass(whisper, samples, FULL_WINDOW, checkpoint)
    return evidence.as_heard(_unlooped(decoding), evidence.FLUENT_FROM_AFAR if distant else evidence.FLUENT)


def _recognise_answer(whisper: Whisper, accurate: SecondModel, piece: Piece, checkpoint: Checkpoint) -> Transcript:
    """A word or two has no context to lean on and may be consent, so a doubtful one goes to the other model too."""
    first = second = _pass(whisper, piece.samples, QUICK_WINDOW, checkpoint, name_sounds=True)
    verdict = evidence.first_opinion(first, piece.voice)
    if verdict and not (verdict.text and is_flawed(first, piece.voiced_s)):
        return verdict
    if model := accurate():
        second = _pass(model, piece.samples, SECOND_OPINION_WINDOW, checkpoint, name_sounds=True)
    first, second = _unlooped(first), _unlooped(second)
    verdict = evidence.second_opinion(first, second, piece.voice)
    return verdict if verdict.text else evidence.far_words(first, second, piece.voiced_s)


def recognise_carefully(whisper: Whisper, referee: Whisper, passage: Passage, checkpoint: Checkpoint) -> Transcript:
    samples = clarify(with_lead_in(passage)) if is_distant(passage) else joined(passage)
    beams = FEWER_BEAMS if len(samples) > SELF_EXPLAINING_S * SAMPLE_RATE else BEAMS
    readings = whisper.search(_encode(whisper, samples, CAREFUL_WINDOW, checkpoint), beams)
    if _falls_short(readings[0], passage):
        readings = whisper.search(_encode(whisper, samples, FULL_WINDOW, checkpoint), BEAMS)
    rivals = close_rivals([each for each in readings if not _falls_short(each, passage)] or readings[:1])
    best = _refereed(rivals, referee, samples, checkpoint) if len(rivals) > 1 and is_noisy(passage) else rivals[0]
    return evidence.as_heard(_unlooped(replace(best, text=mend_breaks(best.text))))


def close_rivals(readings: Sequence[Decoding]) -> list[Decoding]:
    """The best reading, and those with other words that are nearly as likely."""
    best = readings[0]
    rivals = {tuple(best.words): best}
    for each in readings:
        if best.text and each.text and (best.log_probability - each.log_probability) * best.tokens < CLOSE_CALL:
            rivals.setdefault(tuple(each.words), each)
    return list(rivals.values())


def _refereed(rivals: Sequence[Decoding], referee: Whisper, samples: Samples, checkpoint: Checkpoint) -> Decoding:
    """The quick model hears worse, but noise misleads it in other places, so the two together beat either."""
    encoding = _encode(referee, samples, REFEREE_WINDOW, checkpoint)
    return max(rivals, key=lambda each: each.log_probability + REFEREE_SAY * referee.weigh(encoding, each.text))


def is_flawed(decoding: Decoding, voiced_s: float) -> bool:
    """Whether it looped, stopped short or ran on."""
    words = decoding.words
    plausible = (voiced_s - 1) * SLOWEST_WORDS_PER_S <= len(words) <= (voiced_s + 0.3) * FASTEST_WORDS_PER_S
    return decoding.ran_out or not plausible or bool(LOOP.search(" ".join(words) + " "))


def _falls_short(decoding: Decoding, passage: Passage) -> bool:
    """Two models seldom stop short at the same place, so the quick transcript tells how much there is to hear."""
    expected = sum(len(words_of(piece.heard.text)) for piece in passage)
    return len(decoding.words) < 0.8 * expected - 2 or is_flawed(decoding, sum(piece.voiced_s for piece in passage))


def _pass(
    whisper: Whisper, samples: Samples, window: Window, checkpoint: Checkpoint, name_sounds: bool = False
) -> Decoding:
    return whisper.decode(_encode(whisper, samples, window, checkpoint), name_sounds)


def _encode(whisper: Whisper, samples: Samples, window: Window, checkpoint: Checkpoint) -> Encoding:
    checkpoint()
    encoding = whisper.encode(samples, window)
    checkpoint()
    return encoding


def _unlooped(decoding: Decoding) -> Decoding:
    """The last resort for a loop: keep its first turn."""
    if not decoding.ran_out:
        return decoding
    return replace(decoding, text=re.sub(r"(.+?)\1{2,}.*", r"\1", decoding.text).strip(), log_probability=-math.inf)
