"""Audio that does not come from a microphone: a pipe, or a recording played in real time. Both block until done."""

import os
import select
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO

from voice_agent.audio.recordings import from_pcm, stream_recording
from voice_agent.domain.protocols import SAMPLE_RATE, Samples

Feed = Callable[[Samples], None]

BYTES_PER_SAMPLE = 2
MAX_READ_BYTES = 4096
BLOCK_SAMPLES = 256
STOP_CHECK_S = 0.2
FAR_AHEAD_S = 1.0  # a live source also arrives in bursts, and those must never be held back


def read_pipe(stream: IO[bytes], feed: Feed, in_real_time: Callable[[], bool], stop: threading.Event) -> None:
    """Raw 16-bit mono at SAMPLE_RATE, passed on as it arrives, and never dropped.

    A file that is piped in arrives all at once. While `in_real_time()` holds, because a reply is being spoken or an
    answer timed, it is held to its real pace; otherwise it runs ahead as fast as `feed` takes it.
    """
    odd_byte = b""
    due = time.monotonic()  # when the next audio would come from a microphone
    while not stop.is_set():
        if not select.select([stream], [], [], 0)[0]:
            due = min(due, time.monotonic())  # we have caught up with the source, so it is not ahead
            select.select([stream], [], [], STOP_CHECK_S)
            continue
        if not (data := os.read(stream.fileno(), MAX_READ_BYTES)):
            return
        data = odd_byte + data
        whole = len(data) - len(data) % BYTES_PER_SAMPLE
        samples, odd_byte = from_pcm(data[:whole]), data[whole:]
        now = time.monotonic()
        due = min(due, now + FAR_AHEAD_S) + len(samples) / SAMPLE_RATE
        feed(samples)
        if due > now + FAR_AHEAD_S and in_real_time():
            stop.wait(due - FAR_AHEAD_S - time.monotonic())


def play_recording(path: Path, feed: Feed, stop: threading.Event) -> None:
    due = time.monotonic()
    for samples in stream_recording(path):
        for start in range(0, len(samples), BLOCK_SAMPLES):
            block = samples[start : start + BLOCK_SAMPLES]
            due += len(block) / SAMPLE_RATE
            if stop.wait(due - time.monotonic()):
                return
            feed(block)
