import os
import threading
import wave

import numpy as np
import pytest

from voice_agent.audio.recordings import from_pcm, read_recording, to_pcm, write_recording
from voice_agent.audio.sources import play_recording, read_pipe
from voice_agent.domain.failure import Failure
from voice_agent.domain.protocols import SAMPLE_RATE

RAMP = from_pcm(np.arange(-24000, 24000, dtype="<i2").tobytes())


class Waits(threading.Event):
    """Notes how long it was asked to wait, and does not."""

    longest_s = 0

    def wait(self, timeout=None):
        self.longest_s = max(self.longest_s, timeout)
        return False


def test_a_pipe_loses_nothing_however_its_bytes_are_split():
    reader, writer = os.pipe()
    fed, pcm = [], to_pcm(RAMP)

    def write():
        with os.fdopen(writer, "wb", buffering=0) as pipe:
            for start in range(0, len(pcm), 333):
                pipe.write(pcm[start : start + 333])

    threading.Thread(target=write).start()
    with os.fdopen(reader, "rb") as stream:
        read_pipe(stream, fed.append, lambda: False, threading.Event())
    assert np.array_equal(np.concatenate(fed), RAMP)


@pytest.mark.parametrize("in_real_time", [True, False])
def test_audio_that_runs_ahead_is_held_only_while_time_matters(tmp_path, in_real_time):
    (file := tmp_path / "raw").write_bytes(to_pcm(RAMP))
    with file.open("rb") as stream:
        read_pipe(stream, len, lambda: in_real_time, stop := Waits())
    assert (stop.longest_s > 0) is in_real_time


def test_an_idle_pipe_can_be_stopped():
    reader, writer = os.pipe()
    stop, fed = threading.Event(), []
    threading.Timer(0.05, stop.set).start()
    with os.fdopen(reader, "rb") as stream, os.fdopen(writer, "wb"):
        read_pipe(stream, fed.append, lambda: False, stop)
    assert fed == []


def test_a_recording_plays_whole_and_paced(tmp_path):
    write_recording(file := tmp_path / "ramp.wav", RAMP)
    fed = []
    play_recording(file, fed.append, stop := Waits())
    assert np.array_equal(np.concatenate(fed), RAMP)
    assert stop.longest_s > 0


def test_any_rate_and_channel_count_is_read(tmp_path):
    tone = np.sin(2 * np.pi * 440 * np.arange(44100) / 44100) / 2
    with wave.open(str(file := tmp_path / "http: it's stereo.wav"), "wb") as recording:
        recording.setparams((2, 2, 44100, 0, "NONE", ""))
        recording.writeframes(to_pcm(np.repeat(tone, 2)))
    samples = read_recording(file)
    assert len(samples) == SAMPLE_RATE
    assert np.abs(np.fft.rfft(samples)).argmax() == 440


@pytest.mark.parametrize("content", [b"", b"not audio at all", None])
def test_what_is_not_a_recording_is_refused_by_name(tmp_path, content):
    file = tmp_path / "broken.wav"
    if content is not None:
        file.write_bytes(content)
    with pytest.raises(Failure, match=r"broken\.wav"):
        read_recording(file)
