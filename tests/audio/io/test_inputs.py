import io
import os
import threading
import wave

import av
import numpy as np
import pytest

from tests.support.waiting import until
from voice_agent.audio.io.inputs import play_recording, read_pipe
from voice_agent.audio.io.recordings import from_pcm, read_recording, to_pcm, write_recording
from voice_agent.domain.audio import SAMPLE_RATE
from voice_agent.domain.failure import Failure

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


def encoded(container, codec, seconds=1, **options):
    """A 440 Hz tone, in stereo at 48 kHz."""
    tone = np.sin(2 * np.pi * 440 * np.arange(48000 * seconds, dtype=np.float32) / 48000) / 2
    with av.open(file := io.BytesIO(), "w", container, options=options) as recording:
        stream = recording.add_stream(codec, 48000, layout="stereo")
        frame = av.AudioFrame.from_ndarray(np.stack([tone, tone]), "fltp", "stereo")
        frame.sample_rate = 48000
        recording.mux(stream.encode(frame) + stream.encode())
    return file.getvalue()


def piped(tmp_path, content):
    (file := tmp_path / "piped").write_bytes(content)
    fed = []
    with file.open("rb") as stream:
        read_pipe(stream, fed.append, lambda: False, threading.Event())
    return np.concatenate([RAMP[:0], *fed])


@pytest.mark.parametrize(
    ("container", "codec", "options"),
    [
        ("wav", "pcm_s16le", {}),
        ("wav", "pcm_f32le", {}),
        ("aiff", "pcm_s16be", {}),
        ("au", "pcm_s16be", {}),
        ("caf", "pcm_s16le", {}),
        ("flac", "flac", {}),
        ("ogg", "libopus", {}),
        ("webm", "libopus", {}),
        ("mp3", "mp3", {}),
        ("mp3", "mp3", {"id3v2_version": "0"}),
        ("adts", "aac", {}),
    ],
)
def test_a_piped_recording_is_decoded(tmp_path, container, codec, options):
    samples = piped(tmp_path, encoded(container, codec, **options))
    assert len(samples) == pytest.approx(SAMPLE_RATE, rel=0.05)
    assert np.abs(np.fft.rfft(samples, SAMPLE_RATE)).argmax() == 440


def test_a_wav_that_follows_another_is_not_dropped(tmp_path):
    write_recording(file := tmp_path / "ramp.wav", RAMP)
    assert np.array_equal(piped(tmp_path, 2 * file.read_bytes())[-len(RAMP) :], RAMP)


@pytest.mark.parametrize("start", [b"", b"\xff\xfb\x90\x00", b"\xff\xf1\x4c\x80"])
@pytest.mark.parametrize("length", [0, 1, 20_000])
def test_raw_audio_stays_raw_however_it_starts(tmp_path, start, length):
    pcm = start + to_pcm(RAMP[:length])
    assert to_pcm(piped(tmp_path, pcm)) == pcm


def test_a_piped_recording_that_cannot_be_decoded_is_refused_with_the_format_wanted(tmp_path):
    for content in (b"RIFF\0\0\0\0WAVE" + bytes(99), encoded("mp4", "aac", seconds=20)):  # its index comes last
        with pytest.raises(Failure, match="raw 16 kHz mono"):
            piped(tmp_path, content)


def test_a_live_wav_is_heard_as_it_comes_and_can_be_stopped():
    reader, writer = os.pipe()
    stop, fed = threading.Event(), []
    with os.fdopen(reader, "rb") as stream, os.fdopen(writer, "wb", buffering=0) as pipe:
        reading = threading.Thread(target=read_pipe, args=(stream, fed.append, lambda: False, stop), daemon=True)
        reading.start()
        with wave.open(file := io.BytesIO(), "wb") as recording:
            recording.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
            recording.writeframes(to_pcm(RAMP))
        pipe.write(file.getvalue()[: 5 * SAMPLE_RATE])  # 2.5 s; FFmpeg looks through the first 64 kB before it starts
        until(lambda: sum(map(len, fed)) > 2.35 * SAMPLE_RATE)
        stop.set()
        reading.join()
    heard = np.concatenate(fed)
    assert np.array_equal(heard, RAMP[: len(heard)])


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
