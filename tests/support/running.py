"""A real `vybespk listen --headless` in a sandbox, seen from outside: its events, and typing into it."""

import json
import subprocess
import sys
import threading
from collections.abc import Mapping
from typing import Any, Self

from tests.support.sandbox import Sandbox
from tests.support.waiting import PATIENCE_S, until
from voice_agent.runtime.control import request
from voice_agent.storage.shown_notices import first_time

Event = dict[str, Any]
TYPING_ONLY = ("--input", "-", "--output", "none")


class RunningListener:
    def __init__(
        self, sandbox: Sandbox, options: tuple[str, ...] = TYPING_ONLY, environment: Mapping[str, str] | None = None
    ) -> None:
        self._paths = sandbox.paths
        self.events: list[Event] = []
        first_time(sandbox.paths, "enrolment")
        self.process = subprocess.Popen(
            [sys.executable, "-m", "voice_agent", "listen", "--headless", *options],
            env=sandbox.env | dict(environment or {}),
            cwd=sandbox.project,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self) -> Self:
        try:
            self.wait_for("ready")
        except TimeoutError:
            self.kill()
            raise
        return self

    def __exit__(self, *error: object) -> None:
        self.process.terminate()
        try:
            self.process.wait(20)
        finally:
            self.kill()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        self._reader.join()

    def mark(self) -> int:
        """For `since`: only events from now on."""
        return len(self.events)

    def find(self, event: str, since: int = 0, saying: str = "", **fields: object) -> list[Event]:
        return [
            each
            for each in self.events[since:]
            if each["event"] == event and saying in each.get("text", "") and fields.items() <= each.items()
        ]

    def wait_for(
        self, event: str, since: int = 0, saying: str = "", patience_s: float = PATIENCE_S, **fields: object
    ) -> Event:
        def missing() -> str:
            return f"No {event} {saying!r} {fields} in:\n" + "\n".join(map(json.dumps, self.events[since:]))

        return until(lambda: self.find(event, since, saying, **fields), patience_s, missing)[0]

    def tell(self, text: str) -> int:
        """Returns the mark from just before."""
        mark = self.mark()
        if not request(self._paths, {"do": "tell", "text": text}):
            raise ConnectionError("The listener is not running.")
        return mark

    def confirm(self, text: str, kind: str = "send", answer: str = "yes") -> int:
        """Type a command, wait for its question, and answer that."""
        self.wait_for("asking", self.tell(text), kind=kind)
        return self.tell(answer)

    def _read(self) -> None:
        for line in self.process.stdout or ():
            self.events.append(json.loads(line))
