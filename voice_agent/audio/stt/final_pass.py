"""The settled words of a passage: a beam search on a short window, with Whisper's full window behind it."""

from collections.abc import Sequence
from dataclasses import replace

from voice_agent.audio.stt import evidence
from voice_agent.audio.stt.dereverberation import clarify
from voice_agent.audio.stt.passes import encode, is_flawed, unlooped
from voice_agent.audio.stt.serial_worker import Checkpoint
from voice_agent.audio.stt.speech import Passage, Transcription, is_distant, is_noisy, joined, with_lead_in
from voice_agent.audio.stt.whisper import FULL_WINDOW, Decoding, Whisper, Window, words_of
from voice_agent.domain.audio import SAMPLE_RATE, Samples
from voice_agent.english.dictation.fragments import mend_breaks

CAREFUL_WINDOW = Window(margin_s=3, padding_stride=4, shortest_s=9, silent=True)
REFEREE_WINDOW = Window(margin_s=3, padding_stride=6, silent=True)

# Each beam slows every token. A long sentence has the most tokens, and its own context settles most of them.
BEAMS, FEWER_BEAMS = 5, 3
SELF_EXPLAINING_S = 4.9
CLOSE_CALL = 1.5  # in log probability; past this, the referee hardly ever overturns the best reading
REFEREE_SAY = 0.25  # against the accurate model's 1


def recognise_carefully(whisper: Whisper, referee: Whisper, passage: Passage, checkpoint: Checkpoint) -> Transcription:
    samples = clarify(with_lead_in(passage)) if is_distant(passage) else joined(passage)
    beams = FEWER_BEAMS if len(samples) > SELF_EXPLAINING_S * SAMPLE_RATE else BEAMS
    readings = whisper.search(encode(whisper, samples, CAREFUL_WINDOW, checkpoint), beams)
    if _falls_short(readings[0], passage):
        readings = whisper.search(encode(whisper, samples, FULL_WINDOW, checkpoint), BEAMS)
    rivals = close_rivals([each for each in readings if not _falls_short(each, passage)] or readings[:1])
    best = _refereed(rivals, referee, samples, checkpoint) if len(rivals) > 1 and is_noisy(passage) else rivals[0]
    return evidence.as_heard(unlooped(replace(best, text=mend_breaks(best.text))))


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
    encoding = encode(referee, samples, REFEREE_WINDOW, checkpoint)
    return max(rivals, key=lambda each: each.log_probability + REFEREE_SAY * referee.weigh(encoding, each.text))


def _falls_short(decoding: Decoding, passage: Passage) -> bool:
    """Two models seldom stop short at the same place, so the quick transcript tells how much there is to hear."""
    expected = sum(len(words_of(piece.heard.text)) for piece in passage)
    fewest = max(0.8 * expected - 2, expected / 2)  # Whisper may also glue a whole phrase into one file name
    return len(decoding.words) < fewest or is_flawed(decoding, sum(piece.voiced_s for piece in passage))
