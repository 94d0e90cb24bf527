"""Playing with no device: sound takes its real time, and is written to a WAV file if one is given."""

import os
import struct
import threading
import time
from collections.abc import Callable
from pathlib import Path

from voice_agent.audio.io.mixer import BLOCK, Mixer
from voice_agent.audio.io.recordings import to_pcm
from voice_agent.domain.audio import PLAY_RATE, Mark, Order, Samples
from voice_agent.domain.failure import Failure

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
        return Failure(f"Can't write speech to {self._path}: {error.strerror}. Choose another output file.")


class ClockedOutput:
    """Sleeps while there is nothing to play, so the silence between sounds is not handed on."""

    def __init__(self, played: Callable[[Samples], None], marked: Callable[[Mark], None]) -> None:
        self._played, self._marked = played, marked
        self._mixer = Mixer()
        self._ordered = threading.Event()
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="clocked output", daemon=True)
        self._thread.start()

    def order(self, order: Order) -> None:
        self._mixer.order(order)
        self._ordered.set()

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
                self._played(block)
                for mark in marks:
                    self._marked(mark)
                due += BLOCK / PLAY_RATE
                time.sleep(max(0, due - time.monotonic()))
