"""A real listener in a process of its own, driven from outside as a script would drive it.

with Listener() as listener:
    ended = listener.play(synthesise("Send it."))
    asked = listener.wait_for("asking", kind="send")
"""

import contextlib
import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Self

import numpy as np

from evals.harness.recordings import room_tone
from voice_agent.audio.recordings import to_pcm
from voice_agent.domain.protocols import SAMPLE_RATE, Samples

Event = dict[str, Any]

LISTEN = (sys.executable, "-m", "voice_agent", "listen", "--headless", "--input", "-", "--output", "none")
BLOCK = SAMPLE_RATE // 100
PATIENCE_S = 120


class Listener:
    """From `ready` on it is fed in real time: what `play` is given, and a quiet room in between.

    `command` may be any program that takes the same audio and prints events of the same shape.
    """

    def __init__(
        self, env: Mapping[str, str] | None = None, cwd: Path | None = None, command: Sequence[str] = LISTEN
    ) -> None:
        self.events: list[Event] = []
        self._seen = 0
        self._arrived = threading.Condition()
        self._output_ended = False
        self._clips: queue.SimpleQueue[tuple[Samples, Future[float]]] = queue.SimpleQueue()
        self._input_ends = threading.Event()
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115  (closed on exit)
        self._feeder = threading.Thread(target=self._feed, daemon=True)
        self.launched_at = time.time()
        self.process = subprocess.Popen(
            command, env=env, cwd=cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._errors
        )
        threading.Thread(target=self._read, daemon=True).start()

    def __enter__(self) -> Self:
        try:
            self.ready_at: float = self.wait_for("ready")["t"]
        except BaseException:
            self.__exit__()
            raise
        self._seen = 0  # some events come before `ready`
        self._feeder.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._input_ends.set()
        self.process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(10)
        self.kill()
        self._errors.close()

    def play(self, *parts: Samples) -> float:
        """Returns once they have played, with the Unix time of their last sample."""
        played: Future[float] = Future()
        samples = np.concatenate(parts)
        self._clips.put((samples, played))
        return played.result(len(samples) / SAMPLE_RATE + PATIENCE_S)

    def wait_for(
        self, event: str, where: Callable[[Event], bool] = bool, timeout_s: float = PATIENCE_S, **fields: object
    ) -> Event:
        """The next such event after the one last waited for."""
        deadline = time.monotonic() + timeout_s
        with self._arrived:
            while True:
                for index in range(self._seen, len(self.events)):
                    if _matches(found := self.events[index], event, fields) and where(found):
                        self._seen = index + 1
                        return found
                if self._output_ended or not self._arrived.wait(deadline - time.monotonic()):
                    raise TimeoutError(f"No {event} {fields} among {self.events[-20:]}\n{self.errors()}")

    def wait_until_quiet(self, seconds: float) -> None:
        """Until no event has come for this long. Later waits look only at what follows."""
        with self._arrived:
            while self._arrived.wait(seconds):
                pass
            self._seen = len(self.events)

    def all(self, event: str, since: float = 0, **fields: object) -> list[Event]:
        return [each for each in self.events if each["t"] >= since and _matches(each, event, fields)]

    def finish(self) -> int:
        """End the input, let the listener finish what it heard, and return its exit status."""
        self._input_ends.set()
        with self._arrived:
            self._arrived.wait_for(lambda: self._output_ended, PATIENCE_S)
        return self.process.wait(PATIENCE_S)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def errors(self) -> str:
        return os.pread(self._errors.fileno(), 1 << 16, 0).decode(errors="replace")

    def _read(self) -> None:
        assert self.process.stdout
        with self.process.stdout:
            for line in self.process.stdout:
                with self._arrived:
                    self.events.append(json.loads(line))
                    self._arrived.notify_all()
        with self._arrived:
            self._output_ended = True
            self._arrived.notify_all()

    def _feed(self) -> None:
        """Each block is written when a microphone would have finished recording it."""
        assert self.process.stdin
        quiet = np.split(room_tone(2), 2 * SAMPLE_RATE // BLOCK)
        due, turn = time.time(), 0
        with contextlib.suppress(BrokenPipeError), self.process.stdin as pipe:
            while not self._input_ends.is_set():
                turn += 1
                samples, played = (quiet[turn % len(quiet)], None) if self._clips.empty() else self._clips.get()
                for start in range(0, len(samples), BLOCK):
                    block = samples[start : start + BLOCK]
                    due += len(block) / SAMPLE_RATE
                    time.sleep(max(0, due - time.time()))
                    pipe.write(to_pcm(block))
                    pipe.flush()
                if played:
                    played.set_result(due)


def _matches(found: Event, event: str, fields: Mapping[str, object]) -> bool:
    return found["event"] == event and all(found.get(name) == value for name, value in fields.items())
