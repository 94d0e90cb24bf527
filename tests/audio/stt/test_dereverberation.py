import numpy as np
import pytest

from tests.support.hearing import Hearing
from tests.support.recordings import mix_noise, rms, room_tone, through_room
from tests.support.speech import synthesise
from tests.support.wording import word_errors
from voice_agent.audio.stt.dereverberation import dereverberate
from voice_agent.domain.audio import SAMPLE_RATE

SENTENCE = "When the upload fails, try again three times, and then tell the user what went wrong."


def hall(seconds=0.9):
    count = round(seconds * SAMPLE_RATE)
    response = np.random.default_rng(0).normal(0, 0.04, count) * 10 ** np.linspace(0, -3, count)
    response[0] = 1
    return response.astype(np.float32)


def likeness(one, other):
    return np.corrcoef(one[: len(other)], other)[0, 1]


def test_an_echo_is_weakened_and_dry_speech_keeps_its_shape():
    dry = synthesise(SENTENCE)
    wet, early = through_room(dry, hall()), through_room(dry, hall()[: SAMPLE_RATE // 20])[: len(dry)]
    assert likeness(dereverberate(wet), early) > likeness(wet, early) + 0.03
    assert likeness(dereverberate(dry), dry) > 0.97


@pytest.mark.parametrize("count", [1, 500, 19_200, 19_201, 40_000])
@pytest.mark.parametrize("level", [0, 1e-7, 0.3])
def test_any_sound_keeps_its_length_and_a_sane_level(count, level):
    clarified = dereverberate(room_tone(3, level=level)[:count])
    assert (len(clarified), clarified.dtype) == (count, np.float32)
    assert rms(clarified) < 1


def test_a_sentence_is_settled_from_across_a_hall_and_in_noise():
    dry = synthesise(SENTENCE)
    with Hearing() as hearing:
        for samples in (0.1 * through_room(dry, hall()), mix_noise(dry, room_tone(9), snr_db=8, margin_s=1)):
            assert word_errors(SENTENCE, hearing.settle(hearing.hear(samples)).text) <= 1
