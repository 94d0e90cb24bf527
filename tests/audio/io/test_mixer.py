import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voice_agent.audio.io.mixer import BLOCK, DUCKED_GAIN, Mixer
from voice_agent.audio.tts.cues import cue_sound
from voice_agent.domain.audio import PLAY_RATE, Chime, CutPlayback, End, Lower, PlaybackBegan, PlaybackEnded, Say
from voice_agent.domain.effects import Cue

STEADY = np.full(PLAY_RATE, 0.5, np.float32)
CLICK = 0.005  # a step between two samples


def saying(samples):
    mixer = Mixer()
    mixer.order(Say(1, samples))
    mixer.order(End(1))
    return mixer


def play_out(mixer):
    rendered = []
    while not mixer.idle:
        rendered.append(mixer.render(BLOCK))
    return np.concatenate([block for block, _ in rendered]), [mark for _, marks in rendered for mark in marks]


@given(st.lists(st.integers(1, 3000), min_size=1, max_size=5))
def test_parts_of_any_length_play_as_one_sentence(lengths):
    sound, mixer = np.linspace(0.1, 0.9, sum(lengths), dtype=np.float32), Mixer()
    for part in np.split(sound, np.cumsum(lengths)[:-1]):
        mixer.order(Say(1, part))
    mixer.order(End(1))
    played, marks = play_out(mixer)
    assert np.array_equal(np.trim_zeros(played), sound)
    assert marks == [PlaybackBegan(1), PlaybackEnded(1)]


@pytest.mark.parametrize(("order", "level"), [(Lower(True), 0.5 * DUCKED_GAIN), (CutPlayback(), 0)])
def test_ducking_and_cutting_are_done_within_a_block_and_do_not_click(order, level):
    mixer = saying(STEADY)
    before, _ = mixer.render(BLOCK)
    mixer.order(order)
    after, _ = mixer.render(BLOCK)
    assert after[-1] == pytest.approx(level)
    assert np.abs(np.diff(np.concatenate([before, after]))).max() < CLICK


def test_a_cut_sentence_does_not_end_even_in_its_last_moment():
    mixer = saying(STEADY[: BLOCK + 10])
    mixer.render(BLOCK)
    mixer.order(CutPlayback())
    assert play_out(mixer)[1] == []


def test_a_cue_mixes_over_speech_at_full_volume_while_it_is_ducked():
    mixer, cue = saying(STEADY), cue_sound(Cue.TICK)
    mixer.order(Lower(True))
    mixer.order(Chime(cue))
    assert play_out(mixer)[0][: len(cue)] == pytest.approx(cue + 0.5 * DUCKED_GAIN, abs=1e-6)


def test_the_cues_are_short_and_smooth_and_no_two_are_alike():
    sounds = [cue_sound(cue) for cue in Cue]
    assert all(len(sound) < PLAY_RATE and max(abs(sound[0]), abs(sound[-1])) < CLICK for sound in sounds)
    assert all(0.1 < np.abs(sound).max() < 0.7 for sound in sounds)
    spectra = np.array([np.abs(np.fft.rfft(sound, PLAY_RATE)) for sound in sounds])
    spectra /= np.linalg.norm(spectra, axis=1, keepdims=True)
    assert np.triu(spectra @ spectra.T, 1).max() < 0.7
