"""Real streams, through sounddevice, on a PulseAudio server whose devices come and go."""

import os
import subprocess
import sys

import numpy as np
import psutil
import pytest

from tests.support.recordings import rms, room_tone
from tests.support.speech import synthesise
from voice_agent.audio.io.devices import health, supervisor
from voice_agent.audio.io.devices.once import record
from voice_agent.domain.events import MicrophoneChanged, Notice, OutputChanged, Problem, VoiceFinished, VoiceStarted
from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_devices
from voice_agent.storage.settings import default_settings

SUMMARY = "I added a retry to the upload client, and all of the tests pass now, though two of them are still slow."
WORDS = "Don't delete the cache."


@pytest.fixture
def laptop(pulse):
    pulse.add_output("speakers", bus="pci", description="Laptop Speakers")
    pulse.add_microphone("internal", bus="pci", description="Laptop Microphone")
    return pulse


def connect_earbuds(pulse, name="AirPods", rate=48_000):
    pulse.add_output("buds", bus="bluetooth", description=name, rate=rate)
    pulse.add_microphone("buds-microphone", bus="bluetooth", description=name, rate=rate)


def assert_heard_whole(running, pulse, microphone):
    """The words arrive at their own speed and pitch, from the first to the last."""
    since, words = len(running.heard()), synthesise(WORDS)
    pulse.play(microphone, words).wait()
    running.listen_for(0.5)
    heard = running.heard(since)
    for part in (words[:3000], words[-6000:]):
        assert np.correlate(heard, part).max() > 0.6 * (part @ part)
    assert np.square(heard).sum() == pytest.approx(np.square(words).sum(), rel=0.15)


def stream_processes(parent=None):
    children = psutil.Process(parent).children()
    return [child for child in children if child.status() != "zombie" and "stream_process" in " ".join(child.cmdline())]


def wait_until_settled(running):
    """Plugging in is several changes, and each may reopen the streams."""
    before = None
    while (now := stream_processes()) != before or len(now) != 1:
        before = now
        running.listen_for(1.5)


def test_the_ready_cue_waits_for_real_signal_and_the_first_word_after_it_is_kept(pulse, start_audio):
    connect_earbuds(pulse)
    earpiece = pulse.record("buds")
    running = start_audio()
    running.listen_for(2)
    assert not earpiece.samples.any()

    pulse.play("buds-microphone", room_tone(30))
    running.until(lambda: rms(earpiece.samples[-1600:]) > 0.01)
    assert_heard_whole(running, pulse, "buds-microphone")
    assert running.events == [MicrophoneChanged("AirPods")]


def test_speech_is_heard_the_same_after_the_microphone_changes_its_rate(pulse, start_audio):
    connect_earbuds(pulse)
    running = start_audio()
    assert_heard_whole(running, pulse, "buds-microphone")
    assert "music mode" in running.devices.describe_microphone()

    pulse.remove("buds")
    pulse.remove("buds-microphone")
    connect_earbuds(pulse, rate=24_000)
    running.until(lambda: "headset mode" in running.devices.describe_microphone())
    wait_until_settled(running)
    assert "headset mode" in running.devices.describe_microphone()
    assert_heard_whole(running, pulse, "buds-microphone")


def test_listening_falls_back_to_the_laptop_and_returns_to_the_headset(laptop, start_audio):
    laptop.add_microphone("headset", bus="bluetooth", description="Headset")
    running = start_audio()
    laptop.remove("headset")
    running.expect(MicrophoneChanged("Laptop Microphone"))
    laptop.add_microphone("headset", bus="bluetooth", description="Headset")
    running.expect(Notice("Listening on Headset."))
    wait_until_settled(running)

    assert_heard_whole(running, laptop, "headset")
    assert running.texts(Notice) == ["Listening on Laptop Microphone.", "Listening on Headset."]


def test_when_the_earbuds_drop_nothing_moves_to_the_loudspeaker(laptop, start_audio):
    connect_earbuds(laptop)
    loudspeaker, earpiece = laptop.record("speakers"), laptop.record("buds")
    running = start_audio()
    running.voice.speak(1, SUMMARY)
    running.until(lambda: earpiece.samples.any())
    laptop.remove("buds")
    running.expect(OutputChanged(available=False))
    running.voice.speak(2, "This crossed with the news.")
    running.listen_for(1)

    laptop.add_output("buds", bus="bluetooth", description="AirPods", default=False)
    running.expect(OutputChanged(available=True))
    earpiece = laptop.record("buds")
    running.voice.speak(3, "Here it is again.")
    running.expect(VoiceFinished(3))
    assert earpiece.samples.any()
    assert VoiceFinished(1) not in running.events
    assert VoiceStarted(2) not in running.events
    assert len(loudspeaker.samples)
    assert not loudspeaker.samples.any()


def test_when_the_earbuds_are_taken_out_nothing_moves_to_the_loudspeaker(laptop, start_audio):
    connect_earbuds(laptop)
    loudspeaker = laptop.record("speakers")
    running = start_audio()
    running.voice.speak(1, SUMMARY)
    running.expect(VoiceStarted(1))
    laptop.pactl("set-default-sink", "speakers")  # what macOS does, with the earbuds still connected
    running.until(lambda: OutputChanged(available=False) in running.events or loudspeaker.samples.any())
    running.listen_for(0.5)
    assert not loudspeaker.samples.any()
    laptop.pactl("set-default-sink", "buds")
    running.expect(OutputChanged(available=True))


def test_choosing_the_laptop_goes_on_without_the_earbuds(laptop, start_audio):
    connect_earbuds(laptop)
    running = start_audio()
    laptop.remove("buds")
    running.expect(OutputChanged(available=False))
    loudspeaker = laptop.record("speakers")

    assert running.devices.use_microphone("laptop") == "Using Laptop Microphone."
    running.expect(OutputChanged(available=True))
    running.voice.speak(1, "Going on.")
    running.until(lambda: rms(loudspeaker.samples[-1600:]) > 0.05)
    assert running.texts(Notice) == []


def test_output_only_earbuds_stay_in_music_mode_until_their_microphone_is_asked_for(laptop, start_audio):
    connect_earbuds(laptop, "WF-1000XM5")
    running = start_audio()
    assert running.events == [MicrophoneChanged("Laptop Microphone")]
    assert running.devices.describe_microphone().endswith("sound quality. The earbuds are in music mode.")
    assert "no microphone called Yeti" in running.devices.use_microphone("Yeti")
    assert "headset mode" in running.devices.use_microphone("earbuds")
    running.expect(MicrophoneChanged("WF-1000XM5"))


def test_a_stream_that_yields_only_zeros_is_reopened_and_hears_the_next_sentence(laptop, start_audio):
    laptop.play("internal", room_tone(120))
    running = start_audio("none")
    running.until(lambda: running.heard().any())
    running.listen_for(2)  # long enough to know that it hisses
    ours = laptop.pactl("list", "short", "source-outputs").splitlines()[-1].split()[0]
    laptop.pactl("set-source-output-mute", ours, "1")
    running.until(lambda: not running.blocks[-1].any())
    running.until(lambda: running.blocks[-1].any())

    assert_heard_whole(running, laptop, "internal")
    assert running.events == [MicrophoneChanged("Laptop Microphone")]


def test_a_microphone_that_stays_silent_after_reopening_is_reported(laptop, start_audio, monkeypatch):
    monkeypatch.setattr(health, "FIRST_RETRY_S", 0)
    running = start_audio("none")
    running.until(lambda: running.texts(Problem))
    assert running.texts(Problem)[0].startswith("No sound is coming from Laptop Microphone")


@pytest.mark.parametrize("accident", ["kill", "suspend"])
def test_a_sentence_survives_the_stream_process_dying_or_hanging(laptop, start_audio, accident):
    running = start_audio(microphone=False)
    [process] = stream_processes()
    getattr(process, accident)()
    running.voice.speak(1, "Done.")
    running.expect(VoiceFinished(1))
    assert running.events.count(VoiceStarted(1)) == 1
    assert ["I restarted it" in text for text in running.texts(Problem)] == [True]
    assert not process.is_running()


def test_a_later_accident_is_told_of_again(laptop, start_audio, monkeypatch):
    monkeypatch.setattr(supervisor, "RECOVERED_AFTER_S", 0)
    running = start_audio(microphone=False)
    for speech in (1, 2):
        stream_processes()[0].kill()
        running.until(lambda speech=speech: len(running.texts(Problem)) == speech)
        running.until(lambda: not running.devices._last_problem)
    assert running.texts(Problem) == [about_devices.RESTARTED] * 2


def test_with_no_devices_speech_takes_its_time_and_a_microphone_is_used_once_it_comes(pulse, start_audio):
    running = start_audio()
    running.voice.speak(1, "Done.")
    running.expect(VoiceFinished(1))
    assert running.events[0] == MicrophoneChanged(None)
    assert ["you can type" in text for text in running.texts(Problem)] == [True]

    pulse.add_microphone("usb", bus="usb", description="Büro-Mikrofon")
    running.expect(Notice("Listening on Büro-Mikrofon."))


def test_missing_portaudio_is_explained_and_not_fatal(laptop, start_audio, monkeypatch, tmp_path):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    running = start_audio()
    running.voice.speak(1, "Done.")
    running.expect(VoiceFinished(1))
    assert [text.startswith("PortAudio is not installed") for text in running.texts(Problem)] == [True]


def test_the_monitor_of_a_null_sink_named_in_the_environment_is_the_microphone(laptop, monkeypatch):
    laptop.add_output("virtual.air", default=False)
    monkeypatch.setenv("PULSE_SOURCE", "virtual.air.monitor")
    laptop.play("virtual", room_tone(30, level=0.1))
    name, samples = record(0.5, default_settings())
    assert (name, len(samples)) == ("Monitor of virtual.air", 8000)
    assert rms(samples[-2000:]) == pytest.approx(0.1, rel=0.3)


def test_recording_with_no_microphone_is_refused(pulse):
    with pytest.raises(Failure, match="no microphone"):
        record(0.5, default_settings())


LISTENER = """
import sys
from voice_agent.runtime.audio_pipeline import AudioPipeline, Wiring
from voice_agent.storage.settings import default_settings
audio = AudioPipeline(default_settings(), None, None, lambda event: None, Wiring())
audio.speech_input.feed = len
audio.start()
print(flush=True)
sys.stdin.read()
audio.close()
"""


@pytest.mark.parametrize("ending", ["exit", "crash"])
def test_the_hold_on_sleep_and_the_streams_end_with_the_listener(laptop, tmp_path, ending):
    inhibit = tmp_path / "systemd-inhibit"  # the real one needs a login session
    inhibit.write_text('#!/bin/sh\n[ "$1" = --what=idle ] && shift 3 && exec "$@"\n')
    inhibit.chmod(0o700)
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", LISTENER], stdin=pipe, stdout=pipe, env=environment) as listener:
        listener.stdout.readline()
        helpers = psutil.Process(listener.pid).children(recursive=True)
        assert stream_processes(listener.pid)
        assert "cat" in [helper.name() for helper in helpers]
        if ending == "crash":
            listener.kill()
    _, left = psutil.wait_procs(helpers, timeout=20)
    assert [helper for helper in left if helper.status() != "zombie"] == []
