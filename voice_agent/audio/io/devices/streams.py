"""The listener's end of the process that owns the streams."""

import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue

from voice_agent.audio.io.devices.choice import Device
from voice_agent.audio.io.devices.system import SoundSystem
from voice_agent.audio.io.stream_messages import Exchanged, Opened, StreamPlan
from voice_agent.domain.audio import Mark, Order

OPEN_TIMEOUT_S = 20
NO_ANSWER = "it did not answer"


class Streams:
    """Opening blocks until the streams run or have failed. `microphone` and `output` are those that run."""

    def __init__(self, system: SoundSystem, microphone: Device | None, output: Device | None) -> None:
        route = system.route(microphone, output)
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                # -P, because the working folder is the person's project, whose modules must not be imported.
                [sys.executable, "-P", "-m", "voice_agent.audio.io.stream_process", str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                env=os.environ | route.environment | {"OPENBLAS_NUM_THREADS": "1"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,  # ALSA's chatter would tear the window
            )
        self._connection = Connection(ours.detach())
        self._orders: SimpleQueue[Order | None] = SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._killed = False
        self.opened = self._open(StreamPlan(bool(microphone), bool(output), route))
        self.microphone = None if self.opened.microphone_error else microphone
        self.output = None if self.opened.output_error else output
        self._in_background(self._send_all)

    @property
    def ended(self) -> bool:
        return self._process.poll() is not None

    def reports(self) -> Iterator[Exchanged | Mark]:
        with suppress(EOFError, OSError):
            while not self._killed:
                yield self._connection.recv()

    def forward_reports(self, receive: Callable[[Exchanged | Mark], None]) -> None:
        """Pass each report to `receive`, on a thread of its own."""

        def receive_all() -> None:
            for report in self.reports():
                receive(report)

        self._in_background(receive_all)

    def order(self, order: Order) -> None:
        self._orders.put(order)

    def kill(self) -> None:
        """Silent at once. Safe from any thread."""
        self._killed = True
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._orders.put(None)
        self._process.wait()
        for thread in self._threads:
            thread.join()
        self._connection.close()

    def _open(self, plan: StreamPlan) -> Opened:
        with suppress(EOFError, OSError):
            self._connection.send(plan)
            if self._connection.poll(OPEN_TIMEOUT_S):
                opened: Opened = self._connection.recv()
                return opened
        return Opened(NO_ANSWER, NO_ANSWER)

    def _in_background(self, work: Callable[[], None]) -> None:
        self._threads.append(threading.Thread(target=work, name="streams", daemon=True))
        self._threads[-1].start()

    def _send_all(self) -> None:
        with suppress(OSError):
            while order := self._orders.get():
                self._connection.send(order)
