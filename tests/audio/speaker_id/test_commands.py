import json
import os
import subprocess
import sys

import av
import numpy as np
import pytest
from typer.testing import CliRunner

from tests.support.pulse import pulse_server
from tests.support.recordings import silence
from tests.support.running import RunningListener
from tests.support.sandbox import Sandbox
from tests.support.speech import JOHN, LJSPEECH, synthesise
from voice_agent.audio.io.recordings import write_recording
from voice_agent.cli.main import build_app
from voice_agent.english.sentences.about_voices import SENTENCES_FOR_OTHERS
from voice_agent.storage.settings import save_setting

REQUEST = "Please add a retry to the upload and run the tests again."


def run(*arguments):
    return CliRunner().invoke(build_app(only=arguments[0]), list(map(str, arguments)))


@pytest.fixture
def enrolled(john_enrolled, paths, model):
    save_setting(paths.settings_file, "speaker_id", "model", str(model))


def test_someone_else_is_enrolled_from_a_file_and_then_recognised(enrolled, tmp_path):
    hers = np.concatenate([synthesise(each, LJSPEECH) for each in SENTENCES_FOR_OTHERS])
    with av.open(tmp_path / "her.flac", "w") as recording:
        stream = recording.add_stream("flac", 44100, layout="stereo")
        frame = av.AudioFrame.from_ndarray(hers[None], "fltp", "mono")
        frame.sample_rate = 16000
        recording.mux(stream.encode(frame) + stream.encode())
    assert "as wife" in run("enroll", "Wife", tmp_path / "her.flac").stdout

    files = {"john.wav": synthesise(REQUEST, JOHN), "wife.wav": synthesise(REQUEST, LJSPEECH), "none.wav": silence(1)}
    for name, samples in files.items():
        write_recording(tmp_path / name, samples)
    lines = run("whois", *(tmp_path / name for name in files)).stdout.splitlines()
    assert [line.split()[-1] for line in lines] == ["me", "other", "unsure"]

    pitches = {each["name"]: each["pitch_hz"] for each in json.loads(run("enroll", "--list", "--json").stdout)}
    assert pitches["me"] < 160 < pitches["wife"]
    assert "wife, on piped audio" in run("enroll", "--list").stdout


def test_whois_listens_to_the_microphone(enrolled):
    with pulse_server() as pulse:
        pulse.add_microphone("desk")
        pulse.play("desk", np.tile(synthesise(REQUEST), 40))
        command = [sys.executable, "-m", "voice_agent", "whois", "2"]
        done = subprocess.run(command, env=os.environ | pulse.environment, capture_output=True, text=True)
    assert done.stdout.startswith("desk: "), done.stderr
    assert done.stdout.endswith(": me\n")


@pytest.mark.skipif(sys.platform != "linux", reason="it would record from the Mac's real microphone")
def test_a_listener_is_muted_before_the_sentences_are_read_aloud(model):
    with Sandbox("terminal") as sandbox:
        sandbox.env["PULSE_SERVER"] = f"unix:{sandbox.root}/none"  # so that the recording ends at once
        sandbox.configure(speaker_id={"model": str(model)}, stt={"accurate_model": ""}, tts={"voice": "system"})
        with RunningListener(sandbox):
            told = sandbox.vybespk("enroll", check=False).stderr
            assert "muted" in sandbox.vybespk("tell", REQUEST, check=False).stderr
    assert "unmute" in told


def test_a_first_argument_that_is_a_file_is_not_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_recording(tmp_path / "wife", silence(10))
    assert "silent" in str(run("enroll", "wife").exception)


def test_a_mistyped_file_does_not_start_the_microphone():
    assert "couldn't read nope.wav" in str(run("enroll", "nope.wav").exception)


def test_with_nobody_enrolled_the_commands_say_so():
    assert run("enroll", "--list").stdout == "Nobody is enrolled.\n"
    assert "Nobody is enrolled" in str(run("whois").exception)


@pytest.mark.parametrize(
    "arguments", [("whois", "0"), ("whois", "nan"), ("whois", "9999"), ("enroll", "--list", "wife")]
)
def test_wrong_usage_exits_with_2(arguments):
    assert run(*arguments).exit_code == 2
