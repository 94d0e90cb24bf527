from hypothesis import given
from hypothesis import strategies as st

from voice_agent.audio.vad.activity import FRAME_S
from voice_agent.audio.vad.endpoints import Began, Ended, Endpoints, Paused, Resumed, StayedQuiet
from voice_agent.storage.settings import default_settings

PAUSES = default_settings().pauses
VOICE, QUIET, CLATTER = (0.95, -20), (0.0, -70), (0.02, -30)


def marks(*stretches):
    """Each mark with its time, from (frame, seconds) pairs."""
    endpoints = Endpoints(PAUSES)
    frames = [frame for frame, seconds in stretches for _ in range(round(seconds / FRAME_S))]
    return [(mark, (index + 1) * FRAME_S) for index, frame in enumerate(frames) for mark in endpoints.step(*frame)]


def kinds(timed):
    return [type(mark) for mark, _ in timed]


def test_a_breath_is_a_pause_and_not_an_end():
    timed = marks((QUIET, 1), (VOICE, 0.5), (QUIET, 0.25), (VOICE, 1), (QUIET, 0.4))
    assert kinds(timed) == [Began, Paused, Resumed, Paused, Ended]


def test_each_silence_is_reported_once_and_never_early():
    timed = marks((VOICE, 0.32), (QUIET, 5))
    silences = [(mark.seconds, at - 0.32) for mark, at in timed if isinstance(mark, StayedQuiet)]
    assert [seconds for seconds, _ in silences] == [0.7, 1.2, 1.5]
    assert all(0 <= waited - seconds <= FRAME_S for seconds, waited in silences)


def test_a_sound_that_may_be_speech_holds_back_the_silence():
    timed = marks((QUIET, 1), (VOICE, 0.4), (QUIET, 0.64), (CLATTER, 0.13), (VOICE, 0.3))
    assert kinds(timed) == [Began, Paused, Ended, Began]
    assert timed[-1][0].gap_s < PAUSES.breath_gap_s


def test_the_hiss_that_ends_a_yes_is_no_part_of_the_breath_gap():
    timed = marks((QUIET, 1), (VOICE, 0.3), ((0.05, -50), 0.25), (QUIET, 0.6), (VOICE, 0.3))
    assert kinds(timed) == [Began, Paused, Ended, Began]
    assert timed[2][1] < 1.3 + 0.35
    assert timed[-1][0].gap_s < PAUSES.breath_gap_s


def test_noise_that_could_hide_that_hiss_lengthens_the_breath_gap():
    noise = (0.0, -35)
    timed = marks((noise, 3), (VOICE, 0.3), (noise, 0.85), (VOICE, 0.3))
    assert kinds(timed) == [Began, Paused, Ended, Began]


def test_endless_clatter_cannot_hold_it_back_for_ever():
    timed = marks((QUIET, 1), (VOICE, 0.4), *[(QUIET, 0.06), (CLATTER, 0.06)] * 20)
    assert kinds(timed).count(StayedQuiet) == 3


def test_a_far_voice_is_followed_where_silero_loses_it():
    hinted, lost = (0.2, -20), (0.03, -22)
    timed = marks((QUIET, 3), (hinted, 0.5), (VOICE, 1), (lost, 0.8), (VOICE, 0.5), (QUIET, 0.4))
    assert kinds(timed) == [Began, Paused, Ended]
    assert abs(timed[0][0].frame * FRAME_S - 3) <= FRAME_S


def test_a_tap_that_is_turned_on_cannot_keep_an_answer_open():
    timed = marks((QUIET, 3), (VOICE, 0.4), ((0.0, -22), 10))
    assert next(at for mark, at in timed if isinstance(mark, Ended)) < 3.4 + 1.5


@given(st.lists(st.tuples(st.floats(0, 1), st.floats(-100, 0), st.integers(1, 15)), max_size=30))
def test_whatever_the_sound_each_beginning_has_one_end(stretches):
    endpoints = Endpoints(PAUSES)
    seen = [mark for *frame, count in stretches for _ in range(count) for mark in endpoints.step(*frame)]
    follows = {Ended: {Began}, Began: {Paused}, Paused: {Resumed, Ended}, Resumed: {Paused}}
    state = Ended
    for mark in seen + endpoints.finish():
        if isinstance(mark, StayedQuiet):
            assert state is Ended
        else:
            assert type(mark) in follows[state]
            assert not isinstance(mark, Began) or mark.gap_s >= 0
            state = type(mark)
    assert state is Ended
