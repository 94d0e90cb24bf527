from dataclasses import replace

import pytest

from voice_agent.audio.stt.evidence import far_words, first_opinion, is_garbled, is_noise, second_opinion
from voice_agent.audio.stt.final_pass import near_ties
from voice_agent.audio.stt.flaws import is_flawed, unlooped
from voice_agent.audio.stt.segments import NO_WORDS, Transcription
from voice_agent.domain.audio import Decoding

PLAIN, UNCERTAIN = 0.96, 0.78


def decoded(text, odds=0.9, sound=0.0, **others):
    opening = text.split()[0].strip(".!").lower()
    return Decoding(text, -0.4, 0.2, opening=opening, openings={opening: odds} | others, sound=sound)


def test_a_clear_answer_needs_no_second_opinion():
    assert first_opinion(decoded("Yes."), PLAIN) == Transcription("Yes.")


def test_a_casual_consent_takes_more_certainty_than_refusal():
    assert first_opinion(decoded("No.", 0.65), PLAIN) == Transcription("No.")
    assert first_opinion(decoded("Okay.", 0.65), PLAIN) is None


def test_a_sure_first_word_does_not_vouch_for_the_rest_from_across_a_room():
    assert first_opinion(decoded("Go again."), UNCERTAIN) is None


def test_a_word_that_may_have_been_no_is_checked():
    assert first_opinion(decoded("Now.", 0.7, no=0.1), PLAIN) is None


def test_a_sound_that_whisper_would_rather_name_has_no_words():
    assert first_opinion(decoded("Yeah.", 0.1, sound=0.6), UNCERTAIN) == NO_WORDS


def test_a_sneeze_that_both_models_half_take_for_okay_has_no_words():
    assert second_opinion(decoded("Okay.", 0.3), decoded("Okay.", 0.35), UNCERTAIN) == NO_WORDS


def test_a_doubtful_word_in_a_plain_voice_is_kept_but_cannot_consent():
    assert second_opinion(decoded("Yes.", 0.3), decoded("Yes.", 0.35), PLAIN) == Transcription("Yes.", confident=False)


def test_two_models_that_agree_on_a_plain_voice_are_believed():
    assert second_opinion(decoded("Yes.", 0.7), decoded("Yes.", 0.35), PLAIN) == Transcription("Yes.")


def test_the_accurate_model_corrects_the_fast_one():
    assert second_opinion(decoded("Step.", 0.5, stop=0.2), decoded("Stop."), PLAIN) == Transcription("Stop.")


def test_a_brisk_stop_that_both_models_lean_to_is_not_dropped():
    first, second = decoded("Stop.", 0.5), decoded("Stock.", 0.38, stop=0.3)
    assert second_opinion(first, second, UNCERTAIN) == Transcription("Stop.", confident=False)


def test_subtitle_filler_is_noise_however_sure_whisper_is():
    assert is_noise(decoded("Thanks for watching!"), UNCERTAIN)
    assert not is_noise(decoded("Thanks, now add a test."), UNCERTAIN)


def test_far_speech_that_is_garbled_is_not_noise():
    garbled = replace(decoded("A marina's tingle sick.", sound=0.03), log_probability=-1.2, no_speech=0.6)
    assert is_garbled(garbled, UNCERTAIN)
    assert not is_noise(garbled, UNCERTAIN)
    assert far_words(garbled, decoded("Maria's still missing."), 1.2) == Transcription("Maria's still missing.", False)


@pytest.mark.parametrize(("sound", "voiced_s"), [(0.2, 1.3), (0.07, 0.4)])
def test_a_sneeze_in_an_echoing_room_is_no_phrase(sound, voiced_s):
    assert (
        far_words(decoded("The pain in the air.", sound=sound), decoded("Next dinner!", sound=sound), voiced_s)
        == NO_WORDS
    )


def test_only_likely_readings_with_other_words_are_rivals():
    scored = {"Time to cut it.": -0.2, "Time to cut it": -0.21, "Time to get it.": -0.3, "Tim took it.": -0.9, "": -0.2}
    readings = [Decoding(text, score, 0, tokens=5) for text, score in scored.items()]
    assert [each.text for each in near_ties(readings)] == ["Time to cut it.", "Time to get it."]


@pytest.mark.parametrize(
    ("text", "voiced_s", "flawed"),
    [
        ("Add a retry to the upload job.", 2, False),
        ("No, no, no.", 1, False),
        ("Yes. Yes. Yes. Yes.", 0.4, True),
        ("Run the tests and run the tests and", 2, True),
        ("Add a retry.", 8, True),
        ("Stop it and then he went to the shop", 0.4, True),
    ],
)
def test_loops_short_stops_and_run_ons_are_caught(text, voiced_s, flawed):
    assert is_flawed(decoded(text), voiced_s) is flawed


@pytest.mark.parametrize(
    ("looped", "kept"),
    [
        ("Set the timeout to 1000 and retry retry retry retry", "Set the timeout to 1000 and retry"),
        (
            "Well... no, no, no, go and run it and run it and run it and run it and",
            "Well... no, no, no, go and run it",
        ),
        ("Yes. Yes. Yes. Yes. Ye", "Yes."),
        ("An-An-An-An-An", "An-"),
        ("A long sentence with no loop", "A long sentence with no loop"),
    ],
)
def test_only_the_loop_that_ran_out_is_cut(looped, kept):
    assert unlooped(Decoding(looped, 0, 0, ran_out=True)).text == kept
