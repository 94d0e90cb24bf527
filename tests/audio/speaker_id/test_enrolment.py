import numpy as np
import pytest

from tests.support.recordings import room_tone, silence
from tests.support.speech import JOHN, LJSPEECH, synthesise
from voice_agent.audio.speaker_id.enrolment import usable_speech
from voice_agent.commands import match_phrase
from voice_agent.domain.failure import Failure
from voice_agent.domain.intents import Asking, Context
from voice_agent.english.sentences.about_voices import SENTENCES, SENTENCES_FOR_OTHERS
from voice_agent.storage.voice_profiles import load_profiles


def read(sentences, voice=JOHN):
    return [synthesise(sentence, voice) for sentence in sentences]


def hum():
    return np.sin(np.arange(20 * 16_000, dtype=np.float32) * 0.05) / 4


@pytest.mark.parametrize(
    ("clips", "reason"),
    [
        (list, "silent"),
        (lambda: [silence(20), room_tone(20), silence(0)], "silent"),
        (lambda: [room_tone(20, level=0.1)], "no speech"),
        (lambda: [hum()], "no speech"),
        (lambda: [*read(SENTENCES[:2]), silence(30)], "too short"),
        (lambda: [np.clip(clip * 12, -1, 1) for clip in read(SENTENCES)], "clipped"),
        (lambda: [np.clip(clip * 12, -1, 1) / 4 for clip in read(SENTENCES)], "clipped"),
        (lambda: [silence(601)], "over 10 minutes"),
    ],
)
def test_a_bad_recording_is_refused_with_the_reason(clips, reason):
    with pytest.raises(Failure, match=reason):
        usable_speech("me", clips())


def test_two_voices_are_refused_and_the_old_profile_stays(speakers, paths):
    before = load_profiles(paths)
    with pytest.raises(Failure, match="more than one voice"):
        speakers.enroll("", [np.concatenate(read(SENTENCES[:7]) + read(SENTENCES[:3], LJSPEECH))])
    assert load_profiles(paths) == before


def test_the_persons_own_voice_cannot_be_enrolled_as_someone_elses(speakers):
    with pytest.raises(Failure, match="your own voice"):
        speakers.enroll("wife", read(SENTENCES_FOR_OTHERS))


def test_nobody_else_is_enrolled_before_the_person(open_speakers):
    with pytest.raises(Failure, match="your own voice before"):
        open_speakers("wespeaker").enroll("wife", [])


@pytest.mark.parametrize("name", ["../up", "a" * 41, "two\x1b[0m"])
def test_an_odd_name_is_refused(open_speakers, name):
    with pytest.raises(Failure, match="A name is"):
        open_speakers("wespeaker").check_name(name)


def test_profiles_are_private(johns_home):
    [file] = johns_home.glob("voice_profiles/*")
    assert (file.stat().st_mode & 0o777, file.parent.stat().st_mode & 0o777) == (0o600, 0o700)


@pytest.mark.parametrize("asking", [None, Asking.DESTRUCTIVE])
def test_no_sentence_is_a_command_or_an_answer(asking):
    assert [sentence for sentence in SENTENCES if match_phrase(sentence, Context(asking=asking))] == []
