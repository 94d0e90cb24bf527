import json

import numpy as np
import pytest
from typer.testing import CliRunner

from tests.support.recordings import room_tone
from tests.support.speech import synthesise
from voice_agent.audio.io.recordings import read_recording, write_recording
from voice_agent.cli.main import build_app
from voice_agent.domain.failure import Failure
from voice_agent.storage.barge_ins import FILE, KEPT, recent_barge_ins, record_barge_in


def run(*arguments):
    result = CliRunner().invoke(build_app(only=arguments[0]), list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def current_voice():
    return [row["name"] for row in json.loads(run("voices", "--json")) if row["current"]]


def test_a_voice_is_switched_by_its_short_name_and_a_wrong_name_changes_nothing():
    run("voice", "john")
    with pytest.raises(Failure, match="vybespk voices"):
        run("voice", "nobody")
    assert current_voice() == ["en_US-john-medium"]
    assert "* en_US-john-medium" in run("voices")


def test_a_voice_is_tried_without_switching_to_it(tmp_path):
    run("voice-test", "system", "--output", tmp_path / "sample.wav")
    assert len(read_recording(tmp_path / "sample.wav")) > 2 * 16_000
    assert current_voice() == ["en_US-ljspeech-medium"]


def test_a_voice_is_tried_on_the_output_device(pulse):
    with pytest.raises(Failure, match="no sound output"):
        run("voice-test", "system")
    pulse.add_output("speakers")
    recording = pulse.record("speakers")
    run("voice-test", "system", "--text", "Hello.")
    assert np.abs(recording.samples).max() > 0.3


def test_interruptions_are_listed_and_a_damaged_line_is_passed_over(paths):
    assert "No interruptions" in run("barge-ins")
    (paths.state / FILE).write_text('{"t": 1, "spea')
    record_barge_in(paths, 1e9, "me", "aside", "resumed")
    assert "we stopped, then resumed" in run("barge-ins")
    assert [row["route"] for row in json.loads(run("barge-ins", "--json"))] == ["aside"]


def test_the_record_of_interruptions_is_private_and_bounded(paths):
    for t in range(KEPT + 5):
        record_barge_in(paths, t, "me", "stop", "dropped")
    assert [each.t for each in recent_barge_ins(paths)] == list(range(5, KEPT + 5))
    assert (paths.state / FILE).stat().st_mode & 0o077 == 0


def test_the_noise_test_counts_a_voice_in_the_room_and_not_its_hiss(tmp_path):
    hiss = room_tone(2, level=0.003)
    write_recording(tmp_path / "room.wav", np.concatenate([hiss, synthesise("And now the weather for today."), hiss]))
    found = json.loads(run("noise-test", 30, "--input", tmp_path / "room.wav", "--json"))
    assert (found["lowered"], found["cut_off"], found["words"]) == (1, 1, 1)
