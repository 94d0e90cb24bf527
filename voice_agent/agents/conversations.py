"""Earlier conversations, from the agents' own records. Only the ends of a transcript are read."""

import contextlib
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

from voice_agent.agents.protocol import Json
from voice_agent.domain.agents import AgentKind

NEWEST = 200  # of each kind
END_BYTES = 256_000
NAME_CHARACTERS = 60
CLOCK_SLACK_S = 2
ROLLOUT = re.compile(r"/rollout-[^/]*([0-9a-f-]{36})\.jsonl$")  # Codex keeps a loaded thread's file open


@dataclass(frozen=True)
class PastConversation:
    id: str
    name: str
    folder: Path
    kind: AgentKind
    updated: float


def claude_home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def codex_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def is_recorded(kind: AgentKind, conversation: str) -> bool:
    if kind == "claude_code":
        return any(claude_home().glob(f"projects/*/{conversation}.jsonl"))
    if kind == "codex":
        return any(codex_home().glob(f"sessions/*/*/*/rollout-*{conversation}.jsonl*"))
    return True  # only the agent knows


def past_conversations() -> list[PastConversation]:
    return sorted([*_of_claude_code(), *_of_codex()], key=lambda each: each.updated, reverse=True)


def open_conversations() -> set[str]:
    """The ids of those that a running Claude Code or Codex holds, whoever started it."""
    ids = set()
    for file in claude_home().glob("sessions/*.json"):
        with contextlib.suppress(OSError, ValueError, KeyError, psutil.Error):
            # The file outlives a crash, and its process id may since have gone to a younger process.
            process = psutil.Process(int(file.stem))
            if (
                process.status() != psutil.STATUS_ZOMBIE
                and process.create_time() <= file.stat().st_mtime + CLOCK_SLACK_S
            ):
                ids.add(json.loads(file.read_bytes())["sessionId"])
    for process in psutil.process_iter(["name"]):
        if (process.info["name"] or "").startswith("codex"):
            with contextlib.suppress(psutil.Error):
                ids |= {found[1] for file in process.open_files() if (found := ROLLOUT.search(file.path))}
    return ids


def last_claude_model(transcript: Path) -> str:
    models = [entry["message"].get("model", "") for entry in _entries(transcript, b'"type":"assistant"')]
    return next((model for model in reversed(models) if "claude" in model), "")


def _of_claude_code() -> Iterator[PastConversation]:
    for updated, file in _newest(claude_home().glob("projects/*/*.jsonl")):
        prompts = [entry for entry in _entries(file, b'"type":"user"') if entry.get("cwd")]
        if not prompts or prompts[0].get("isSidechain") or prompts[0].get("entrypoint", "").startswith("sdk"):
            continue
        titles = {key: value for entry in _entries(file, b'-title"') for key, value in entry.items()}
        texts = [entry.get("message", {}).get("content") for entry in prompts]
        opening = next((text for text in texts if isinstance(text, str) and not text.startswith("<")), "")
        name = titles.get("customTitle") or titles.get("aiTitle") or opening
        yield PastConversation(file.stem, _short(name), Path(prompts[0]["cwd"]), "claude_code", updated)


def _of_codex() -> Iterator[PastConversation]:
    home = codex_home()
    names = {entry.get("id"): entry.get("thread_name") for entry in _entries(home / "session_index.jsonl", b'"id"')}
    for updated, file in _newest(home.glob("sessions/*/*/*/rollout-*.jsonl")):
        if not any(_entries(file, b'"turn_context"')):  # opened, but never prompted
            continue
        match next(_entries(file, b'"session_meta"'), None):
            case {"payload": {"id": thread, "cwd": folder, "source": str()}}:  # a subagent's source is an object
                yield PastConversation(thread, _short(names.get(thread) or ""), Path(folder), "codex", updated)


def _newest(files: Iterator[Path]) -> list[tuple[float, Path]]:
    return sorted(((file.stat().st_mtime, file) for file in files if file.exists()), reverse=True)[:NEWEST]


def _entries(file: Path, marker: bytes) -> Iterator[Json]:
    """The JSON lines that hold `marker`, near either end of the file."""
    try:
        with file.open("rb") as stream:
            head = stream.read(END_BYTES)
            stream.seek(max(len(head), stream.seek(0, os.SEEK_END) - END_BYTES))
            rows = (head + stream.read()).splitlines()
    except OSError:
        return
    for row in rows:
        if marker in row:
            with contextlib.suppress(ValueError):  # cut where the two ends meet, or still being written
                yield json.loads(row)


def _short(name: str) -> str:
    return " ".join(name.split())[:NAME_CHARACTERS] or "untitled"
