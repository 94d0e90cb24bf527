"""The `AudioInput`s: the microphone, a pipe, and a recording played in real time."""

import asyncio
import io
import os
import select
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

from voice_agent.audio.io.devices.supervisor import DeviceSupervisor
from voice_agent.audio.io.recordings import decode, from_pcm, is_encoded, stream_recording
from voice_agent.domain.audio import PIPED, SAMPLE_RATE, AudioInput, Feed, Samples
from voice_agent.domain.events import MicrophoneChanged
from voice_agent.domain.failure import Failure
from voice_agent.domain.ports import Post
from voice_agent.english.sentences import about_devices

BYTES_PER_SAMPLE = 2
MAX_READ_BYTES = 4096
BLOCK_SAMPLES = 256
STOP_CHECK_S = 0.2
FAR_AHEAD_S = 1.0  # a live source also arrives in bursts, and those must never be held back


class Microphone(AudioInput):
    is_microphone = True

    def __init__(self, devices: DeviceSupervisor) -> None:
        self._devices = devices

    def open(self, feed: Feed, post: Post) -> None:
        self._devices.feed = feed

    async def run(self, in_real_time: Callable[[], bool]) -> None:
        await asyncio.Event().wait()


class RecordedInput(AudioInput):
    """A file, played in real time, or a pipe."""

    def __init__(self, source: Path | IO[bytes]) -> None:
        self._source, self._stop = source, threading.Event()

    def open(self, feed: Feed, post: Post) -> None:
        self._feed = feed
        post(MicrophoneChanged(self._source.name if isinstance(self._source, Path) else PIPED))

    async def run(self, in_real_time: Callable[[], bool]) -> None:
        if isinstance(self._source, Path):
            await asyncio.to_thread(play_recording, self._source, self._feed, self._stop)
        else:
            await asyncio.to_thread(read_pipe, self._source, self._feed, in_real_time, self._stop)

    def close(self) -> None:
        self._stop.set()


def read_pipe(stream: IO[bytes], feed: Feed, in_real_time: Callable[[], bool], stop: threading.Event) -> None:
    """Raw 16-bit mono at SAMPLE_RATE, or a recording in any common format, passed on as it arrives and never dropped.

    A file that is piped in arrives all at once. While `in_real_time()` holds, because a reply is being spoken or an
    answer timed, it is held to its real pace; otherwise it runs ahead as fast as `feed` takes it.
    """
    pipe = _Pipe(stream, stop)
    due = time.monotonic()  # when the next audio would come from a microphone
    try:
        for samples in _decoded(pipe) if is_encoded(pipe.peek) else _raw(pipe):
            if pipe.ran_dry_at:  # we had caught up with the source, so it is not ahead
                due, pipe.ran_dry_at = min(due, pipe.ran_dry_at), 0
            now = time.monotonic()
            due = min(due, now + FAR_AHEAD_S) + len(samples) / SAMPLE_RATE
            feed(samples)
            if due > now + FAR_AHEAD_S and in_real_time():
                stop.wait(due - FAR_AHEAD_S - time.monotonic())
    except Failure:
        if not stop.is_set():  # stopping cuts a recording short
            raise


class _Pipe(io.RawIOBase):
    """Gives what has arrived, and ends early at `stop`."""

    def __init__(self, stream: IO[bytes], stop: threading.Event) -> None:
        self.ran_dry_at = 0.0
        self._stream, self._stop, self._peeked = stream, stop, b""

    def readable(self) -> bool:
        return True

    def peek(self, size: int) -> bytes:
        while len(self._peeked) < size and (more := self._next(size - len(self._peeked))):
            self._peeked += more
        return self._peeked

    def read(self, size: int = MAX_READ_BYTES) -> bytes:
        data, self._peeked = self._peeked[:size], self._peeked[size:]
        return data or self._next(min(size, MAX_READ_BYTES))

    def _next(self, size: int) -> bytes:
        wait_s = 0.0
        while not self._stop.is_set():
            if select.select([self._stream], [], [], wait_s)[0]:
                return os.read(self._stream.fileno(), size)
            self.ran_dry_at, wait_s = self.ran_dry_at or time.monotonic(), STOP_CHECK_S
        return b""


def _raw(pipe: _Pipe) -> Iterator[Samples]:
    data = b""
    while more := pipe.read():
        data += more
        whole = len(data) - len(data) % BYTES_PER_SAMPLE
        yield from_pcm(data[:whole])
        data = data[whole:]


def _decoded(pipe: _Pipe) -> Iterator[Samples]:
    blocks = decode(pipe, about_devices.PIPE_UNREADABLE, live=True)
    if (first := next(blocks, None)) is None:  # an M4A with its index at the end gives nothing, and no error
        raise Failure(about_devices.PIPE_UNREADABLE)
    yield first
    yield from blocks


def play_recording(path: Path, feed: Feed, stop: threading.Event) -> None:
    due = time.monotonic()
    for samples in stream_recording(path):
        for start in range(0, len(samples), BLOCK_SAMPLES):
            block = samples[start : start + BLOCK_SAMPLES]
            due += len(block) / SAMPLE_RATE
            if stop.wait(due - time.monotonic()):
                return
            feed(block)
