"""The `AudioOutput`s: none, a WAV file, and the sound device."""

import os
import struct
import threading
import time
from pathlib import Path

from voice_agent.audio.io.devices.choice import Device
from voice_agent.audio.io.devices.supervisor import DeviceSupervisor
from voice_agent.audio.io.mixer import BLOCK, Mixer
from voice_agent.audio.io.recordings import to_pcm
from voice_agent.domain.audio import PLAY_RATE, AudioOutput, CutPlayback, Order, PlaybackObserver, Samples
from voice_agent.domain.events import Problem
from voice_agent.domain.failure import Failure
from voice_agent.domain.ports import Post
from voice_agent.english.sentences import about_devices as say

LONGEST_WAV_BYTES = 2**32 - 38


class WavFile:
    """Valid after every write, so it can be read while it grows and survives a crash."""

    def __init__(self, path: Path) -> None:
        self._path, self._bytes = path, 0
        try:
            self._file = path.open("wb", buffering=0)
        except OSError as error:
            raise self._failure(error) from error
        self._append(self._header())

    def write(self, samples: Samples) -> None:
        self._bytes += 2 * len(samples)
        self._append(to_pcm(samples))

    def close(self) -> None:
        self._file.close()

    def _append(self, content: bytes) -> None:
        try:
            self._file.write(content)
            if self._file.seekable():
                os.pwrite(self._file.fileno(), self._header(), 0)
        except OSError as error:
            self._file.close()
            raise self._failure(error) from error

    def _header(self) -> bytes:
        """The standard library's writer cannot write to a named pipe, whose length stays open."""
        size = min(self._bytes, LONGEST_WAV_BYTES) if self._file.seekable() else LONGEST_WAV_BYTES
        mono_16_bit = struct.pack("<IHHIIHH", 16, 1, 1, PLAY_RATE, 2 * PLAY_RATE, 2, 16)
        return b"RIFF%bWAVEfmt %bdata%b" % (struct.pack("<I", 36 + size), mono_16_bit, struct.pack("<I", size))

    def _failure(self, error: OSError) -> Failure:
        return Failure(say.WRITE_FAILED.format(path=self._path, reason=error.strerror))


class ClockedOutput(AudioOutput):
    """Mixes in real time and plays nowhere. To send the sound somewhere, override `write`."""

    may_echo = False

    def open(self, observer: PlaybackObserver, post: Post) -> None:
        self._observer, self._post = observer, post
        self._mixer = Mixer()
        self._ordered = threading.Event()
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="clocked output", daemon=True)
        self._thread.start()

    def order(self, order: Order) -> None:
        self._mixer.order(order)
        self._ordered.set()

    def write(self, block: Samples) -> None:
        """Not called while there is nothing to play, so the silence between sounds is left out."""

    def close(self) -> None:
        self._closed = True
        self._ordered.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._closed:
            self._ordered.wait()
            self._ordered.clear()
            due = time.monotonic()
            while not (self._mixer.idle or self._closed):
                block, marks = self._mixer.render(BLOCK)
                self._observer.played(block)
                self.write(block)
                for mark in marks:
                    self._observer.marked(mark)
                due += BLOCK / PLAY_RATE
                time.sleep(max(0, due - time.monotonic()))


class WavOutput(ClockedOutput):
    may_echo = True  # another program may be playing the file as it grows

    def __init__(self, path: Path) -> None:
        self._path = path

    def open(self, observer: PlaybackObserver, post: Post) -> None:
        self._file: WavFile | None = WavFile(self._path)
        super().open(observer, post)

    def write(self, block: Samples) -> None:
        try:
            if self._file:
                self._file.write(block)
        except Failure as failure:
            self._file = None
            self._post(Problem(str(failure)))

    def close(self) -> None:
        super().close()
        if self._file:
            self._file.close()


class DeviceOutput(ClockedOutput):
    """While there is no device, it plays nowhere, so that sentences still take their time and finish."""

    def __init__(self, devices: DeviceSupervisor) -> None:
        self._devices, devices.on_reopened = devices, self._reopened

    def order(self, order: Order) -> None:
        if not self._devices.play(order):
            super().order(order)

    def _reopened(self, microphone: Device | None, output: Device | None) -> None:
        super().order(CutPlayback())
        route, may_echo = (microphone and microphone.id, output and output.id), bool(output and not output.is_worn)
        self._observer.rerouted(route, may_echo=may_echo, suspended=self._devices.choice.awaited is not None)
