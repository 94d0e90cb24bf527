import os
import time
import wave

import numpy as np
import pytest

from tests.support.cache import MODELS
from voice_agent.audio.tts.piper_voice import Piper
from voice_agent.audio.tts.voice import LONGEST_PART_CHARS, load_voice, parts, system_voice_command
from voice_agent.domain.audio import PLAY_RATE
from voice_agent.domain.effects import Cue
from voice_agent.domain.events import Problem, VoiceFinished, VoiceStarted
from voice_agent.domain.failure import Failure
from voice_agent.storage.models import ModelStore

LONG = "I added a retry to the upload client, and all of the tests pass now, though two of them are still slow."


def written(file):
    with wave.open(str(file)) as sound:
        assert (sound.getnchannels(), sound.getframerate()) == (1, PLAY_RATE)
        return np.frombuffer(sound.readframes(sound.getnframes()), np.int16) / 32768


def test_a_sentence_takes_its_real_time_and_is_written_as_a_valid_wav(start_audio, tmp_path):
    running = start_audio(tmp_path / "out.wav", microphone=False, tts={})
    assert len(written(tmp_path / "out.wav")) == 0
    began = time.monotonic()
    running.voice.speak(1, "Shall I send it?")
    running.expect(VoiceFinished(1))

    audible = np.flatnonzero(np.abs(written(tmp_path / "out.wav")) > 0.05)
    assert running.events == [VoiceStarted(1), VoiceFinished(1)]
    assert 0.4 < (audible[-1] - audible[0]) / PLAY_RATE <= time.monotonic() - began


def test_a_cut_sentence_never_finishes_and_the_next_one_does(start_audio):
    running = start_audio("none", microphone=False)
    running.voice.speak(1, LONG)
    running.expect(VoiceStarted(1))
    running.voice.cut()
    running.voice.speak(2, "Stopped.")
    running.expect(VoiceFinished(2))
    assert running.events == [VoiceStarted(1), VoiceStarted(2), VoiceFinished(2)]


@pytest.mark.parametrize("text", ["", "  ", "... --- !!!", "\x00\x1b\ud800"])
def test_a_sentence_with_nothing_to_pronounce_still_finishes(start_audio, text):
    running = start_audio("none", microphone=False)
    running.voice.speak(1, text)
    running.expect(VoiceFinished(1))
    assert running.events == [VoiceStarted(1), VoiceFinished(1)]


def test_a_damaged_voice_is_reported_once_and_the_system_voice_speaks(start_audio, tmp_path):
    (tmp_path / "bad.onnx").write_text("not a model")
    running = start_audio(tmp_path / "out.wav", microphone=False, tts={"voice": str(tmp_path / "bad.onnx")})
    running.voice.speak(1, "Done.")
    running.expect(VoiceFinished(1))
    [problem] = running.texts(Problem)
    assert "system voice" in problem
    assert np.abs(written(tmp_path / "out.wav")).max() > 0.3


def test_sentences_finish_even_when_no_voice_works(start_audio, monkeypatch, tmp_path):
    running = start_audio("none", microphone=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    for speech in (1, 2):
        running.voice.speak(speech, f"Sentence {speech}.")
        running.expect(VoiceFinished(speech))
    assert len(running.texts(Problem)) == 1


def test_a_new_rate_applies_to_a_line_that_was_said_before(start_audio, tmp_path):
    running = start_audio(tmp_path / "out.wav", microphone=False)
    running.voice.speak(1, "Shall I send it?")
    running.expect(VoiceFinished(1))
    before = np.count_nonzero(written(tmp_path / "out.wav"))
    running.voice.configure(running.settings.changed("tts", "rate", 2.0))
    running.voice.speak(2, "Shall I send it?")
    running.expect(VoiceFinished(2))
    assert np.count_nonzero(written(tmp_path / "out.wav")) - before < 0.7 * before


def test_a_cue_is_played_without_voice_events(start_audio, tmp_path):
    running = start_audio(tmp_path / "out.wav", microphone=False)
    running.voice.cue(Cue.POP)
    running.until(lambda: written(tmp_path / "out.wav").any())
    assert running.events == []


def test_an_output_file_that_cannot_be_written_is_named(start_audio, tmp_path):
    with pytest.raises(Failure, match=r"missing/out\.wav"):
        start_audio(tmp_path / "missing/out.wav", microphone=False)


def test_speech_goes_on_when_the_reader_of_a_named_pipe_leaves(start_audio, tmp_path):
    os.mkfifo(pipe := tmp_path / "out.wav")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        running = start_audio(pipe, microphone=False)
        assert reader.read(4) == b"RIFF"
    running.voice.speak(1, "Done.")
    running.expect(VoiceFinished(1))
    assert [text.startswith("Can't write speech") for text in running.texts(Problem)] == [True]


def test_piper_starts_a_long_sentence_at_its_first_phrase_and_speeds_up():
    voice = load_voice(ModelStore(MODELS), "en_US-ljspeech-medium")
    assert next(parts(LONG)) == "I added a retry"
    normal, fast = (next(voice.synthesise(LONG, rate)) for rate in (1.0, 2.0))
    assert len(fast) < 0.8 * len(normal) < 3 * PLAY_RATE


def test_the_optimised_voice_is_kept_and_a_damaged_copy_is_made_again(tmp_path):
    model = ModelStore(MODELS).voice("en_US-ljspeech-medium")
    Piper(model, tmp_path)
    [kept] = tmp_path.iterdir()
    kept.write_bytes(b"half a model")
    Piper(model, tmp_path)
    made = kept.stat()
    assert made.st_size > model.stat().st_size / 2

    assert next(Piper(model, tmp_path).synthesise("Done.")).any()
    assert kept.stat().st_mtime_ns == made.st_mtime_ns


def test_a_voice_speaks_even_if_nothing_can_be_kept(tmp_path):
    (tmp_path / "file").touch()
    voice = Piper(ModelStore(MODELS).voice("en_US-ljspeech-medium"), tmp_path / "file/derived")
    assert next(voice.synthesise("Done.")).any()


@pytest.mark.parametrize("text", [LONG * 20, "x" * 2000, "word " * 500])
def test_parts_keep_every_letter_and_stay_short(text):
    assert "".join(parts(text)).replace(" ", "") == text.replace(" ", "")
    assert max(map(len, parts(text))) < LONGEST_PART_CHARS * 1.1


def test_text_cannot_give_the_system_voice_instructions():
    assert list(parts("[[volm 0]] hello")) == ["volm 0 hello"]
    assert system_voice_command("darwin", "out.wav", 175)[:3] == ["say", "-f", "-"]
