"""A microphone for a process that reads raw audio from a pipe: in real time, with a quiet room between the clips."""

import contextlib
import itertools
import queue
import threading
import time
from concurrent.futures import Future
from typing import IO, Self

import numpy as np

from tests.support.loudspeaker import LiveEcho
from tests.support.recordings import room_tone
from voice_agent.audio.io.recordings import to_pcm
from voice_agent.domain.audio import SAMPLE_RATE, Samples

BLOCK = SAMPLE_RATE // 100
PATIENCE_S = 60


class Talker:
    def __init__(self, pipe: IO[bytes] | None, echo: LiveEcho | None = None) -> None:
        assert pipe
        self._pipe, self._echo = pipe, echo
        self._clips: queue.SimpleQueue[tuple[Samples, Future[float]]] = queue.SimpleQueue()
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._feed, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join(PATIENCE_S)

    def play(self, *parts: Samples) -> float:
        """Returns once they have played, with the Unix time of their last sample."""
        played: Future[float] = Future()
        samples = np.concatenate(parts)
        self._clips.put((samples, played))
        return played.result(len(samples) / SAMPLE_RATE + PATIENCE_S)

    def _feed(self) -> None:
        """Each block is written when a microphone would have finished recording it."""
        quiet = itertools.cycle(room_tone(2).reshape(-1, BLOCK))
        due = time.time()
        with contextlib.suppress(BrokenPipeError):
            while not self._done.is_set():
                samples, played = (next(quiet), None) if self._clips.empty() else self._clips.get()
                for start in range(0, len(samples), BLOCK):
                    block = samples[start : start + BLOCK]
                    due += len(block) / SAMPLE_RATE
                    time.sleep(max(0, due - time.time()))
                    self._pipe.write(to_pcm(block + self._echo.take(len(block)) if self._echo else block))
                    self._pipe.flush()
                if played:
                    played.set_result(due)
