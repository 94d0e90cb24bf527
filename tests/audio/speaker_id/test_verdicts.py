from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.support.cache import MODELS
from tests.support.recordings import mix_noise, room_tone, silence
from tests.support.speech import CORI, JOHN, LJSPEECH, synthesise
from voice_agent.audio.speaker_id.embedding import SpeakerModel
from voice_agent.audio.speaker_id.verdict import MAX_SPEECH_S, Match, MeasuredVoice, compare, decide, measure
from voice_agent.audio.speaker_id.voicing import find_speech
from voice_agent.domain.audio import SAMPLE_RATE
from voice_agent.domain.events import EnrolmentChanged, Problem
from voice_agent.domain.failure import Failure
from voice_agent.domain.intents import Speaker
from voice_agent.storage.models import ModelStore
from voice_agent.storage.voice_profiles import Thresholds, VoiceProfile, load_profiles, save_profile

REQUEST = "Please add a retry to the upload and run the tests again."
PODCAST = "Welcome back to the show. Today we ask whether you should really send it, or just say yes."
# Entries of `metadata_props`, as they appear in an ONNX file.
WESPEAKER = b"r\x16\n\tframework\x12\twespeaker"
SUBTRACT_MEAN = b"r%\n\x16feature_normalize_type\x12\x0bglobal-mean"


def problems(events):
    return [event.text for event in events if isinstance(event, Problem)]


def test_only_the_enrolled_voice_can_say_that_it_is_sure(speakers):
    verdicts = {voice: speakers.judge(synthesise("Yes, I'm sure.", voice)) for voice in (JOHN, LJSPEECH, CORI)}
    assert [voice for voice, verdict in verdicts.items() if verdict.may_consent] == [JOHN]


@pytest.mark.parametrize("theirs_first", [False, True])
def test_another_voice_cannot_consent_in_the_same_breath_as_the_person(speakers, theirs_first):
    parts = [synthesise("Let me think about that for a moment."), silence(0.15), synthesise("Allow it.", CORI)]
    assert speakers.judge(np.concatenate(parts[::-1] if theirs_first else parts)) is Speaker.UNSURE


def test_a_podcast_and_our_own_question_are_other_voices(speakers):
    assert speakers.judge(synthesise(PODCAST, CORI)) is Speaker.OTHER
    assert speakers.judge(synthesise("Claude wants to push. Allow it?", LJSPEECH)) is Speaker.OTHER
    assert not speakers.judge(synthesise("Allow it?", LJSPEECH)).may_consent


def test_the_person_is_known_when_quiet_in_noise_or_after_a_pause(speakers):
    speech = synthesise(REQUEST)
    versions = [speech / 50, mix_noise(speech, room_tone(5), 10), np.concatenate([room_tone(3), speech, room_tone(2)])]
    assert [speakers.judge(version) for version in versions] == [Speaker.ME] * 3


def test_sound_without_speech_is_unsure(speakers):
    sounds = [silence(0), silence(0.01), silence(2), room_tone(2, level=0.1), silence(1) * np.nan]
    assert {speakers.judge(sound) for sound in sounds} == {Speaker.UNSURE}


def test_several_threads_get_the_same_verdicts(speakers):
    clips = [synthesise(REQUEST), synthesise(PODCAST, CORI)] * 4
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(speakers.judge, clips)) == [Speaker.ME, Speaker.OTHER] * 4


def test_a_new_microphone_is_judged_with_the_nearest_profile(speakers):
    speakers.use_microphone("AirPods")
    duller = np.convolve(synthesise(REQUEST), np.ones(3, np.float32) / 3)
    assert speakers.judge(duller) is Speaker.ME
    assert speakers.judge(synthesise(PODCAST, CORI)) is Speaker.OTHER


def test_a_word_is_embedded_as_if_it_had_been_repeated(model):
    word, embed = synthesise(REQUEST)[: SAMPLE_RATE // 2], SpeakerModel(model, ModelStore(MODELS).derived).embed
    assert embed(word) == pytest.approx(embed(np.tile(word, 3)), abs=1e-5)


def test_long_speech_costs_no_more_than_short():
    embedded = []
    measure(np.tile(synthesise(REQUEST), 100), embedded.append)
    assert [len(samples) <= MAX_SPEECH_S * SAMPLE_RATE for samples in embedded] == [True]


def test_a_word_is_embedded_with_some_room_that_does_not_count_as_speech():
    embedded = []
    voice = measure(np.concatenate([room_tone(1), synthesise("Yes."), room_tone(1)]), embedded.append)
    assert voice.seconds + 0.3 < len(embedded[0]) / SAMPLE_RATE < 1.5


@pytest.mark.parametrize("hertz", [85, 130, 220, 330])
def test_pitch_is_found_and_pauses_are_not_counted(hertz):
    time = np.arange(SAMPLE_RATE) / SAMPLE_RATE
    vowel = sum(np.sin(2 * np.pi * hertz * harmonic * time) / harmonic for harmonic in range(1, 9)) / 10
    speech = find_speech(np.concatenate([room_tone(2), vowel, room_tone(2)], dtype=np.float32))
    assert speech.pitch_hz == pytest.approx(hertz, rel=0.03)
    assert speech.seconds == pytest.approx(1.15, abs=0.2)


def profile(microphone, centre):
    thresholds = (Thresholds(seconds=1, same=0.5, different=0.3, spread=0.1),)
    return VoiceProfile(
        name="me", microphone=microphone, model="", speech_s=20, pitch_hz=120, pitch_spread_octaves=0.2,
        thresholds=thresholds, centre=centre,
    )  # fmt: skip


def test_a_microphone_with_its_own_profile_uses_no_other():
    profiles = [profile("laptop", (1, 0)), profile("earbuds", (0, 1))]
    voice = MeasuredVoice(np.array([0, 1], np.float32), 1, 120)
    verdicts = [decide(compare(voice, profiles, microphone)) for microphone in ("laptop", "earbuds", "new")]
    assert verdicts == [Speaker.OTHER, Speaker.ME, Speaker.ME]


def test_a_far_pitch_tips_a_close_call_but_does_not_outvote_the_voice():
    def verdict(score, pitch_hz):
        return decide(compare(MeasuredVoice(np.array([score], np.float32), 1, pitch_hz), [profile("", (1,))], ""))

    assert [verdict(0.55, 120), verdict(0.55, 260), verdict(0.8, 260)] == [Speaker.ME, Speaker.UNSURE, Speaker.ME]


@pytest.mark.parametrize(
    ("mine", "theirs", "verdict"),
    [(0.6, 0.4, Speaker.ME), (0.6, 0.7, Speaker.UNSURE), (0.4, 0.7, Speaker.OTHER), (0.4, 0.45, Speaker.UNSURE)],
)
def test_someone_elses_profile_sharpens_the_verdict(mine, theirs, verdict):
    assert decide({"me": Match("me", mine, 0.5, 0.3), "wife": Match("wife", theirs, 0.5, 0.3)}) is verdict


def test_with_nobody_enrolled_every_voice_counts_and_no_model_is_fetched(open_speakers, events, tmp_path):
    assert open_speakers("wespeaker", models=tmp_path).judge(synthesise(REQUEST)) is Speaker.UNENROLLED
    assert events == [EnrolmentChanged("nobody")]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("fault", ["missing", "damaged", "of another kind"])
def test_a_failed_model_is_reported_once_and_nobody_can_consent(fault, paths, open_speakers, events, tmp_path):
    save_profile(paths, profile("laptop", (1, 0)))
    file = ModelStore(MODELS).voice(JOHN) if fault == "of another kind" else tmp_path / "model.onnx"
    if fault == "damaged":
        file.write_bytes(b"not a model" + WESPEAKER)
    speakers = open_speakers(file)
    speakers.load()
    assert speakers.judge(synthesise(REQUEST)) is Speaker.UNSURE
    assert events[-1] == EnrolmentChanged("broken")
    [problem] = problems(events)
    assert "consent must be typed" in problem


def test_a_profile_from_another_model_is_not_used(johns_home, paths, open_speakers, events, model):
    [john], _ = load_profiles(type(paths)(johns_home, johns_home, MODELS))
    save_profile(paths, john.model_copy(update={"model": "another"}))
    assert open_speakers(model).judge(synthesise(REQUEST)) is Speaker.UNSURE
    assert "another speaker model" in problems(events)[0]


@pytest.mark.parametrize("damage", [lambda text: text[:100], lambda text: text.replace('"version":1', '"version":2')])
def test_an_unreadable_profile_does_not_let_every_voice_in(damage, paths, open_speakers, events):
    save_profile(paths, profile("laptop", (1, 0)))
    [file] = paths.state.glob("voice_profiles/*")
    file.write_text(damage(file.read_text()))
    speakers = open_speakers("wespeaker")
    assert speakers.judge(synthesise(REQUEST)) is Speaker.UNSURE
    assert str(file) in problems(events)[0]
    file.unlink()
    speakers.load()
    assert speakers.judge(synthesise(REQUEST)) is Speaker.UNENROLLED


def test_a_wespeaker_file_gets_the_mean_subtraction_that_it_was_trained_with(model, tmp_path):
    bare = model.read_bytes().replace(SUBTRACT_MEAN, b"")
    (tmp_path / "bare.onnx").write_bytes(bare.replace(b"r\x17\n\tframework\x12\n3d-speaker", WESPEAKER))
    (tmp_path / "asked.onnx").write_bytes(bare + SUBTRACT_MEAN)
    bare_vector, asked = (
        SpeakerModel(tmp_path / name, tmp_path).embed(synthesise(REQUEST)) for name in ("bare.onnx", "asked.onnx")
    )
    assert bare_vector @ asked == pytest.approx(1, abs=1e-4)


def test_a_folder_is_not_a_model(tmp_path):
    with pytest.raises(Failure, match="not a speaker model"):
        SpeakerModel(tmp_path, tmp_path)
