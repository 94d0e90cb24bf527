import asyncio

import numpy as np
import pytest

from tests.support.hearing import Hearing, NoEcho
from tests.support.recordings import mix_noise, room_tone, silence
from tests.support.speech import CORI, JOHN, LJSPEECH, synthesise
from tests.support.waiting import until
from tests.support.wording import plain_words, word_errors
from voice_agent.audio.stt import final_transcriber as final_transcriber
from voice_agent.domain.audio import SAMPLE_RATE
from voice_agent.domain.events import Problem, Silence, SpeechEnded, SpeechStarted, VoiceChecked, WordsGuessed
from voice_agent.domain.intents import Speaker
from voice_agent.english.sentences.about_speech_models import ACCURATE_FAILED

SENTENCE = "Please add a test for the login page and run it."
STORY = (
    "When the upload fails we should try again three times and wait a little longer before each attempt and after that "
    "we should tell the user what went wrong and keep the file on the disk so that nothing is lost and then "
    "write a short note in the log about the number of attempts and the time that they took"
)


@pytest.fixture(scope="module")
def hearing():
    with Hearing() as hearing:
        yield hearing


def words(heard):
    return [plain_words(each.text) for each in heard if each.text]


def burst(rng, seconds, low_hz, high_hz, decay):
    count = round(seconds * SAMPLE_RATE)
    spectrum, hz = np.fft.rfft(rng.normal(size=count)), np.fft.rfftfreq(count, 1 / SAMPLE_RATE)
    sound = np.fft.irfft(spectrum * ((hz > low_hz) & (hz < high_hz)), count) * np.exp(-np.linspace(0, decay, count))
    return (0.4 * sound / np.abs(sound).max()).astype(np.float32)


def test_a_sentence_is_heard_then_settled_then_forgotten(hearing):
    # Processors round int8 products differently, which decides a near tie. In John's voice, base.en has "add a" and
    # "edit" within 0.4 in log probability; in this one, the first wrong reading is 3 behind for both models.
    speech = synthesise(SENTENCE, LJSPEECH)
    [heard] = hearing.hear(speech)
    assert word_errors(SENTENCE, heard.text) <= 1
    assert [each.seconds for each in hearing.of(Silence)] == [0.7, 1.2, 1.5]
    assert word_errors(SENTENCE, hearing.settle([heard]).text) == 0
    assert len(hearing.speech_input.clip([heard.utterance])) > len(speech)
    hearing.forget()
    assert len(hearing.speech_input.clip([heard.utterance])) == 0


@pytest.mark.parametrize("answer", ["yes", "no"])
def test_brisk_answers_register_and_are_never_swapped(hearing, answer):
    clips = [synthesise(f"{answer}.", voice, rate) for voice in (JOHN, LJSPEECH) for rate in (1, 1.1, 1.2, 1.3, 1.4)]
    heard = [words(hearing.hear(clip * gain)) for clip in clips for gain in (1, 0.2)]
    assert heard.count([[answer]]) >= 19
    assert [["yes" if answer == "no" else "no"]] not in heard


def test_water_clatter_breath_and_coughs_have_no_words(hearing):
    rng = np.random.default_rng(0)
    water = burst(rng, 20, 300, 6000, decay=0)
    clatter = [burst(rng, 0.15, 1500, 7000, decay=8) for _ in range(10)]
    breaths = [burst(rng, 0.8, 200, 2500, decay=0) * np.hanning(12800).astype(np.float32) for _ in range(5)]
    coughs = [burst(rng, 0.3, 100, 1800, decay=4) for _ in range(10)]
    sounds = [part for sound in (water, *clatter, *breaths, *coughs) for part in (sound, room_tone(0.6))]
    heard = hearing.hear(silence(30), *sounds)
    assert words(heard) == []
    assert hearing.settle(heard).text == ""


def test_an_answer_is_heard_over_running_water(hearing):
    water = burst(np.random.default_rng(1), 5, 300, 6000, decay=0)
    assert words(hearing.hear(mix_noise(synthesise("No."), water, snr_db=10, margin_s=2))) == [["no"]]


@pytest.mark.parametrize("voice", [JOHN, LJSPEECH, CORI])
def test_a_breath_after_stop_does_not_cut_the_sentence(hearing, voice):
    [heard] = hearing.hear(synthesise("Stop", voice), silence(0.25), synthesise("the server at night.", voice))
    assert plain_words(hearing.settle([heard]).text)[:3] == ["stop", "the", "server"]


def test_second_thoughts_begin_before_the_breath_gap_is_reported(hearing):
    yes, _ = hearing.hear(synthesise("Yes."), silence(0.6), synthesise("Wait no."))[:2]
    assert yes.utterance not in [each.after for each in hearing.of(Silence)]
    assert hearing.of(SpeechStarted)[1].gap_s < 0.7


def test_pieces_are_settled_as_one_sentence(hearing):
    heard = hearing.hear(synthesise("I would like you to rename the"), silence(0.9), synthesise("second function."))
    assert len(heard) == 2
    assert hearing.settle(heard).text == "I would like you to rename the second function."


def test_long_speech_is_whole_even_after_its_audio_is_let_go(hearing, monkeypatch):
    monkeypatch.setattr(final_transcriber, "PASSAGES_WITH_AUDIO", 1)
    speech = synthesise(STORY)
    heard = hearing.hear(speech)
    settled = hearing.settle(heard).text
    assert word_errors(STORY, settled) <= 3
    assert len(hearing.speech_input.clip([each.utterance for each in heard])) < len(speech)
    assert hearing.settle(heard).text == settled


def test_a_cancelled_settle_can_be_asked_for_again(hearing):
    [heard] = hearing.hear(synthesise("Delete the old folder."))

    async def twice():
        first = asyncio.create_task(hearing.speech_input.settle([heard.utterance]))
        await asyncio.sleep(0)
        first.cancel()
        return await hearing.speech_input.settle([heard.utterance])

    assert asyncio.run(twice()).text == "Delete the old folder."


def test_input_that_ends_in_mid_speech_is_finished():
    with Hearing(accurate_model="") as hearing:
        for block in np.array_split(synthesise("Open the window."), 37):
            hearing.speech_input.feed(block)
        hearing.speech_input.flush()
        assert words(hearing.collect()) == [["open", "the", "window"]]
        assert len(hearing.of(SpeechEnded)) == 1
        assert len(hearing.of(Silence)) == 3


def test_words_show_while_the_person_speaks():
    with Hearing(accurate_model="", live_words=True) as hearing:
        hearing.hear(synthesise("No."))  # so that the recogniser is warm and idle
        assert not hearing.of(WordsGuessed)
        hearing.speech_input.feed(
            synthesise("Remove all the old lines in the main window.")[: round(1.4 * SAMPLE_RATE)]
        )
        until(lambda: hearing.collect() and hearing.of(WordsGuessed))
        assert plain_words(hearing.of(WordsGuessed)[0].text)[:2] == ["remove", "all"]


def test_a_missing_accurate_model_is_one_problem_and_the_fast_words_stand(tmp_path):
    with Hearing(accurate_model=str(tmp_path)) as hearing:
        heard = hearing.hear(synthesise("Open the window."))
        assert hearing.settle(heard).text == "Open the window."
        [problem] = hearing.of(Problem)
        assert "model.bin" in problem.text


def test_a_failure_while_settling_is_spoken_once_and_the_fast_words_stand(hearing, monkeypatch):
    monkeypatch.setattr(final_transcriber, "final_pass", lambda *_: 1 / 0)
    problems = []
    for _ in range(2):
        assert hearing.settle(hearing.hear(synthesise("Open the window."))).text == "Open the window."
        hearing.collect()
        problems += hearing.of(Problem)
    assert problems == [Problem(ACCURATE_FAILED)]


class Verdicts:
    def __init__(self, *verdicts):
        self._verdicts = iter(verdicts)

    def judge(self, speech):
        return next(self._verdicts)


def test_an_unsure_voice_is_checked_again_and_a_failed_check_cannot_consent():
    with Hearing(Verdicts(Speaker.UNSURE, Speaker.OTHER), accurate_model="") as hearing:
        [heard] = hearing.hear(synthesise("Allow all of the new rules in one go."))
        assert [each.speaker for each in hearing.of(VoiceChecked)] == [Speaker.OTHER]
        assert heard.speaker is Speaker.UNSURE


@pytest.mark.parametrize("verdicts", [(Speaker.ME, Speaker.OTHER), (Speaker.OTHER, Speaker.ME)])
def test_long_speech_that_changes_speaker_is_unsure(verdicts):
    class TakingTurns:
        def judge(self, speech):
            return verdicts[int(np.abs(speech[: 2 * SAMPLE_RATE]).max() < 0.1)]

    speech = synthesise(STORY)
    speech[2 * SAMPLE_RATE :] *= 0.15
    with Hearing(TakingTurns(), accurate_model="") as hearing:
        [heard] = hearing.hear(speech)
        assert heard.speaker is Speaker.UNSURE


class AllEcho(NoEcho):
    def explains(self, start, end):
        return True


class OurWords(NoEcho):
    def said(self, text, start, end):
        return "allow" in text.lower()


def test_our_own_voice_is_not_heard():
    with Hearing(own_voice=AllEcho(), accurate_model="") as hearing:
        assert hearing.hear(synthesise("Shall I allow it?")) == []
    with Hearing(own_voice=OurWords(), accurate_model="") as hearing:
        assert [each.text for each in hearing.hear(synthesise("Shall I allow it?"))] == [""]
