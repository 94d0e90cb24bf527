"""Playing with no device: sound takes its real time, and is written to a WAV file if one is given."""

import threading
import time
import wave
from collections.abc import Callable
from pathlib import Path

import numpy as np

from voice_agent.audio.playback import BLOCK, PLAY_RATE, Mark, Mixer, Order
from voice_agent.domain.failure import Failure
from voice_agent.domain.protocols import Samples


class WavFile:
    """Valid after every write, so it can be read while it grows and survives a crash."""

    def __init__(self, path: Path) -> None:
        try:
            self._file = path.open("wb", buffering=0)
            self._wave = wave.Wave_write(self._file)
            self._wave.setparams((1, 2, PLAY_RATE, 0, "NONE", ""))
            self._wave.writeframes(b"")
        except OSError as error:
            raise Failure(f"Can't write speech to {path}: {error.strerror}. Choose another output file.") from error

    def write(self, samples: Samples) -> None:
        self._wave.writeframes((samples * 32767).astype(np.int16).tobytes())

    def close(self) -> None:
        with self._file:
            self._wave.close()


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
