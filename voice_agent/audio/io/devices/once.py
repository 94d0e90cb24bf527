"""Recording or playing once, for commands, on the devices that the listener would choose."""

import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

import numpy as np

from voice_agent.audio.io.devices.choice import Device, DeviceChoice, DevicePreferences, choose
from voice_agent.audio.io.devices.streams import Streams
from voice_agent.audio.io.devices.system import SoundSystem, sound_system
from voice_agent.audio.io.stream_messages import Exchanged
from voice_agent.domain.audio import PLAY_RATE, SAMPLE_RATE, End, PlaybackEnded, Samples, Say
from voice_agent.domain.failure import Failure
from voice_agent.domain.settings import Settings
from voice_agent.english.sentences import about_devices as say

GRACE_S = 10
PERMISSION_WAIT_S = 30
DRAIN_S = 0.4  # of silence, so that the last word has left the device's buffers before the stream is killed
NO_MICROPHONE = "There is no microphone to open. Connect one, and check that the system lists it."


def record(seconds: float, settings: Settings) -> tuple[str, Samples]:
    """The microphone's name, and what it heard."""
    system = sound_system()
    if not (microphone := _choice(system, settings).microphone):
        raise Failure(NO_MICROPHONE)
    if problem := _await_permission(system, microphone):
        raise Failure(problem)
    wanted = round(seconds * SAMPLE_RATE)
    heard = bytearray()
    with _for_at_most(seconds, Streams(system, microphone, None)) as streams:
        if not streams.microphone:
            raise Failure(NO_MICROPHONE)
        for report in streams.reports():
            heard += report.heard if isinstance(report, Exchanged) else b""
            if len(heard) >= 4 * wanted:
                break
    samples = np.frombuffer(heard, np.float32)[:wanted]
    if len(samples) < wanted:
        raise Failure(f"{microphone.name} stopped during the recording. Check it, and try again.")
    return microphone.name, samples


def play(parts: Iterable[Samples], settings: Settings) -> None:
    """Returns when this sound, at PLAY_RATE, has been heard."""
    sound = np.concatenate([*parts, np.zeros(round(DRAIN_S * PLAY_RATE), np.float32)])
    system = sound_system()
    output = _choice(system, settings).output
    with _for_at_most(len(sound) / PLAY_RATE, Streams(system, None, output)) as streams:
        if not streams.output:
            raise Failure("There is no sound output to open. Connect one, and check that the system lists it.")
        streams.order(Say(0, sound))
        streams.order(End(0))
        if PlaybackEnded(0) not in streams.reports():
            raise Failure(f"{streams.output.name} stopped while playing. Check it, and try again.")


def _choice(system: SoundSystem, settings: Settings) -> DeviceChoice:
    preferences = DevicePreferences(settings.audio.microphone, tuple(settings.audio.output_only_devices))
    return choose(system.devices(), preferences, DeviceChoice())


def _await_permission(system: SoundSystem, microphone: Device) -> str:
    """Opening the microphone makes macOS ask the person, if it never has. This waits for their answer."""
    if system.permission_problem() == say.ASKING:
        print(say.ASKING, file=sys.stderr)
        with closing(Streams(system, microphone, None)):
            for _ in range(PERMISSION_WAIT_S):
                if system.permission_problem() != say.ASKING:
                    break
                time.sleep(1)
    return system.permission_problem()


@contextmanager
def _for_at_most(seconds: float, streams: Streams) -> Iterator[Streams]:
    watchdog = threading.Timer(seconds + GRACE_S, streams.kill)
    watchdog.start()
    try:
        with closing(streams):
            yield streams
    finally:
        watchdog.cancel()
