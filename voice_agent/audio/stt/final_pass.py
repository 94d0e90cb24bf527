"""The final transcript of a passage, by the accurate recogniser. In noise, the fast one rescores its near ties."""

from collections.abc import Sequence
from dataclasses import replace

from voice_agent.audio.stt import evidence
from voice_agent.audio.stt.dereverberation import dereverberate
from voice_agent.audio.stt.flaws import is_flawed, unlooped
from voice_agent.audio.stt.segments import Passage, Transcription, is_distant, is_noisy, joined, with_lead_in
from voice_agent.domain.audio import Checkpoint, Decoding, Purpose, Recogniser, split_words
from voice_agent.english.dictation.fragments import mend_breaks

NEAR_TIE = 1.5  # in log probability; past this, rescoring hardly ever overturns the best reading
RESCORER_WEIGHT = 0.25  # against the accurate model's 1


def final_pass(accurate: Recogniser, rescorer: Recogniser, passage: Passage, checkpoint: Checkpoint) -> Transcription:
    samples = dereverberate(with_lead_in(passage)) if is_distant(passage) else joined(passage)
    readings = accurate.decode(samples, Purpose.FINAL, checkpoint)
    if _falls_short(readings[0], passage):
        readings = accurate.decode(samples, Purpose.FINAL_RETRY, checkpoint)
    tied = near_ties([each for each in readings if not _falls_short(each, passage)] or readings[:1])
    best = tied[0]
    if len(tied) > 1 and is_noisy(passage):
        # The fast model makes more errors, but noise misleads it in other places, so the two together beat either.
        scores = rescorer.score(samples, [each.text for each in tied], checkpoint)
        best = max(tied, key=lambda each: each.log_probability + RESCORER_WEIGHT * scores[tied.index(each)])
    return evidence.as_heard(unlooped(replace(best, text=mend_breaks(best.text))))


def near_ties(readings: Sequence[Decoding]) -> list[Decoding]:
    """The best reading, and those with other words that are nearly as likely."""
    best = readings[0]
    tied = {tuple(best.words): best}
    for each in readings:
        if best.text and each.text and (best.log_probability - each.log_probability) * best.tokens < NEAR_TIE:
            tied.setdefault(tuple(each.words), each)
    return list(tied.values())


def _falls_short(decoding: Decoding, passage: Passage) -> bool:
    """Two models seldom stop short at the same place, so the fast transcript tells how much there is to hear."""
    expected = sum(len(split_words(segment.heard.text)) for segment in passage)
    fewest = max(0.8 * expected - 2, expected / 2)  # Whisper may also glue a whole phrase into one file name
    return len(decoding.words) < fewest or is_flawed(decoding, sum(segment.voiced_s for segment in passage))
