"""The child process that owns PortAudio's streams. It ends when its socket closes, so it cannot outlive the listener.

PortAudio lists devices only once and can deadlock when a stream stops, so a change of device is a new process. The
mixer runs here, where nothing that the listener does can starve it.
"""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any

import numpy as np

from voice_agent.audio.io.mixer import BLOCK, Mixer
from voice_agent.audio.io.pinned_output import PinnedOutput
from voice_agent.audio.io.stream_messages import NO_PORTAUDIO, Exchanged, Opened, StreamPlan
from voice_agent.domain.audio import PLAY_RATE, SAMPLE_RATE, Mark

FRAME = 512  # samples of the microphone, as voice activity detection takes them
OUTPUT_BUFFER_S = 0.06
REST_AFTER_S = 4
BATCH_AFTER_BLOCKS, BATCH_BLOCKS = 80, 8
NOT_QUIET = 3  # times the energy of a quiet block
FLOOR_RISE = 1.01  # a block


class QuietBatching:
    """Waking the listener for each block is most of what a quiet room costs, so those blocks go in batches."""

    def __init__(self) -> None:
        self._floor = float("inf")
        self._blocks = 0

    def may_wait(self, heard: bytes, playing: bool) -> bool:
        samples = np.frombuffer(heard, np.float32)
        energy = float(samples @ samples)
        self._blocks = 0 if playing or energy > NOT_QUIET * self._floor else self._blocks + 1
        self._floor = min(energy, self._floor * FLOOR_RISE + 1e-9)
        return self._blocks > BATCH_AFTER_BLOCKS and self._blocks % BATCH_BLOCKS != 0


class PortAudioStreams:
    def __init__(self, plan: StreamPlan) -> None:
        self.outbox: SimpleQueue[Exchanged | Mark] = SimpleQueue()
        self._plan = plan
        self._mixer = Mixer()
        self._played: deque[bytes | int] = deque()  # a block, or so many samples of silence
        self._heard, self._batching = b"", QuietBatching()
        self._microphone: Any = None
        self._output: Any = None

    def open(self) -> Opened:
        try:
            import sounddevice
        except OSError:
            return Opened(NO_PORTAUDIO, NO_PORTAUDIO)
        microphone_error = output_error = ""
        try:
            self._microphone = self._open_microphone(sounddevice) if self._plan.listen else None
        except (sounddevice.PortAudioError, OSError) as error:
            microphone_error = str(error)
        try:
            self._output = self._open_output(sounddevice) if self._plan.play else None
        except (sounddevice.PortAudioError, OSError) as error:
            output_error = str(error)
        return Opened(microphone_error, output_error)

    def take_orders(self, listener: Connection) -> None:
        while True:
            may_rest = self._output and self._plan.route.output_rests and not self._output.stopped
            was_idle = self._mixer.idle
            if listener.poll(REST_AFTER_S if may_rest else None):
                self._mixer.order(listener.recv())
                if self._output.stopped:
                    self._output.start()
            elif was_idle:
                self._output.stop()

    def _open_microphone(self, sounddevice: Any) -> Any:
        route = self._plan.route
        device = device_number(sounddevice, route.microphone, "input")
        return _start(sounddevice.RawInputStream, device, SAMPLE_RATE, FRAME, route.microphone_buffer_s, self._capture)

    def _open_output(self, sounddevice: Any) -> Any:
        if sink := self._plan.route.pinned_output:
            return PinnedOutput(sink, self._play)
        device = device_number(sounddevice, self._plan.route.output, "output")
        return _start(sounddevice.RawOutputStream, device, PLAY_RATE, BLOCK, OUTPUT_BUFFER_S, self._play)

    def _capture(self, heard: Any, *_: object) -> None:
        block = bytes(heard)
        self._heard += block
        if not self._batching.may_wait(block, playing=not self._mixer.idle):
            self._report(self._heard)
            self._heard = b""

    def _play(self, buffer: Any, count: int, *_: object) -> None:
        if self._mixer.idle:
            buffer[:] = bytes(len(buffer))
            self._played.append(count)
            marks: list[Mark] = []
        else:
            block, marks = self._mixer.render(count)
            buffer[:] = sound = block.tobytes()
            self._played.append(sound)
        if self._microphone is None:
            self._report(b"")
        for mark in marks:
            self.outbox.put(mark)

    def _report(self, heard: bytes) -> None:
        """What was played travels with what was heard, which saves waking the listener for it."""
        played, silence = b"", 0
        for _ in range(len(self._played)):
            if isinstance(block := self._played.popleft(), int):
                silence += block
            else:
                played, silence = played + bytes(4 * silence) + block, 0
        self.outbox.put(Exchanged(played, heard, silence))


def device_number(sounddevice: Any, name: str | None, kind: str) -> int | None:
    """sounddevice's own search refuses twins, such as two displays, and takes "AirPods Max" for absent "AirPods"."""
    if name is None:
        return None
    devices = sounddevice.query_devices()
    named: list[int] = [each["index"] for each in devices if each["name"] == name and each[f"max_{kind}_channels"]]
    if not named:
        raise OSError(f"PortAudio has no {kind} called {name}")
    return min(named, key=lambda number: number != sounddevice.default.device[kind])


def _start(kind: Any, device: int | None, rate: int, block: int, buffer_s: float, callback: Callable[..., None]) -> Any:
    stream = kind(rate, block, device, channels=1, dtype="float32", latency=buffer_s, callback=callback)
    stream.start()
    return stream


def _send_for_ever(outbox: SimpleQueue[Exchanged | Mark], listener: Connection) -> None:
    try:
        while True:
            listener.send(outbox.get())
    finally:
        os._exit(0)


def main() -> None:
    listener = Connection(int(sys.argv[1]))
    try:
        streams = PortAudioStreams(listener.recv())
        listener.send(streams.open())
        threading.Thread(target=_send_for_ever, args=(streams.outbox, listener), daemon=True).start()
        streams.take_orders(listener)
    finally:
        os._exit(0)  # a normal exit would stop the streams, which may never return


if __name__ == "__main__":
    main()
