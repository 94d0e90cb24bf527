"""What one agent keeps on disk, so that it outlasts both the listener and the host."""

import contextlib
import hashlib
import json
import time
import unicodedata
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from voice_agent.agents.protocol import VERSION, Json
from voice_agent.domain.agents import AgentKind
from voice_agent.domain.write_intervals import WriteInterval
from voice_agent.storage.paths import Paths, write_private

KEPT_RESULTS = 50
KEPT_PROMPTS = 50
KEPT_WRITE_INTERVALS = 1000


@dataclass(frozen=True)
class Launch:
    """How a host starts its agent."""

    kind: AgentKind
    folder: str
    command: list[str]
    flags: list[str]  # the person's own
    environment: dict[str, str] = field(repr=False)
    mode: str = ""
    model: str = ""  # empty: the agent's own default
    conversation: str = ""  # empty: a new one
    mode_is_default: bool = False  # the person never chose `mode`, so a stricter one in the agent's settings wins


@dataclass(frozen=True)
class ResumePoint:
    """Where the agent last was, for a restart to pick up from. `conversation` is empty until it has a prompt."""

    conversation: str = ""
    model: str = ""


class AgentFiles:
    def __init__(self, paths: Paths, agent_id: str) -> None:
        self.id = agent_id
        self.folder = paths.state / "agents" / agent_id
        self.log = self.folder / "host.log"
        self.socket = paths.socket(f"agent-{agent_id}.sock")
        self.program_socket = paths.socket(f"agent-{agent_id}.program.sock")  # between the host and the agent
        self._outbox = self.folder / "outbox"
        self._unsaved: dict[str, Json] = {}  # while the disk is full

    def leave_launch(self, launch: Launch) -> None:
        self._save("launch.json", asdict(launch))

    def take_launch(self) -> Launch:
        """It holds the environment, and so perhaps keys: it stays on disk only until the host has read it."""
        launch = Launch(**self._read("launch.json"))
        self.discard_launch()
        return launch

    def discard_launch(self) -> None:
        (self.folder / "launch.json").unlink(missing_ok=True)

    def resume_point(self) -> ResumePoint:
        return ResumePoint(**self._read("session.json"))

    def save_resume_point(self, resume_point: ResumePoint) -> None:
        self._write("session.json", asdict(resume_point))

    def note_prompt(self, text: str) -> None:
        prompts = [*self._read("prompts.json").get("taken", []), (time.time(), fingerprint(text))]
        self._write("prompts.json", {"taken": prompts[-KEPT_PROMPTS:]})

    def took(self, text: str, since: float) -> bool:
        wanted = fingerprint(text)
        return any(at >= since and taken == wanted for at, taken in self._read("prompts.json").get("taken", []))

    def note_write_interval(self, interval: WriteInterval) -> None:
        """The file and its key keep the name that hosts from the first release write."""
        self._write("stints.json", {"stints": [*self.write_intervals(), interval][-KEPT_WRITE_INTERVALS:]})

    def write_intervals(self) -> list[WriteInterval]:
        return [WriteInterval(*row) for row in self._read("stints.json").get("stints", [])]

    def post_result(self, event: object) -> None:
        """Raises OSError if the disk is full."""
        newest = max((int(file.stem) for file in self._results()), default=0)  # the clock may have gone back
        self._save(f"outbox/{max(time.time_ns(), newest + 1)}.json", {"event": event})
        for stale in self._results()[:-KEPT_RESULTS]:
            stale.unlink(missing_ok=True)

    def collect_results(self) -> Iterator[object]:
        """Whoever removes a result's file has it, so no two listeners get the same one."""
        for file in self._results():
            with contextlib.suppress(FileNotFoundError):
                result = self._read(f"outbox/{file.name}")
                file.unlink()
                if result:
                    yield result["event"]

    def _results(self) -> list[Path]:
        return sorted(self._outbox.glob("[0-9]*.json"))

    def _write(self, name: str, content: Json) -> None:
        """A full disk must not stop the agent being followed. What does not fit is kept, and tried with the next."""
        self._unsaved[name] = content
        with contextlib.suppress(OSError):
            for each in list(self._unsaved):
                self._save(each, self._unsaved[each])
                del self._unsaved[each]

    def _save(self, name: str, content: Json) -> None:
        write_private(self.folder / name, json.dumps({"version": VERSION, **content}))

    def _read(self, name: str) -> Json:
        if name in self._unsaved:
            return self._unsaved[name]
        try:
            content: Json = json.loads((self.folder / name).read_bytes())
        except (FileNotFoundError, ValueError):
            return {}
        return content if content.pop("version") == VERSION else {}


def fingerprint(text: str) -> str:
    """Ignores what input boxes change: white space, control characters and how accents are composed."""
    visible = "".join(filter(str.isprintable, text.replace(" ", "")))
    return hashlib.sha256(unicodedata.normalize("NFC", visible).encode()).hexdigest()
