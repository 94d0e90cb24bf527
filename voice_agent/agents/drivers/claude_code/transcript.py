"""What Claude Code writes in its transcript after a hook. Only there do we learn what the person's own hooks did."""

import contextlib
import json
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from pathlib import Path

from voice_agent.agents.protocol import Json


@dataclass(frozen=True)
class PromptRefused:
    reason: str


class TranscriptMark(Enum):
    PROMPT_TAKEN = auto()
    STOP_BLOCKED = auto()
    TURN_OVER = auto()


class TranscriptFile:
    """Reads on from where the file ended when the hook ran. Lines are written in batches, about 0.1 s late."""

    def __init__(self, payload: Json) -> None:
        self._file = Path(payload["transcript_path"])
        self._prompt_id = payload.get("prompt_id")
        self._began = time.time() - 0.001  # its stamps are in whole ms
        self._offset = 0
        with contextlib.suppress(OSError):  # the first prompt creates it
            self._offset = self._file.stat().st_size

    def new_marks(self) -> list[TranscriptMark | PromptRefused]:
        return [mark for entry in self._entries() if (mark := self._mark(entry))]

    def _entries(self) -> Iterator[Json]:
        with contextlib.suppress(OSError), self._file.open("rb") as file:
            file.seek(self._offset)
            while (row := file.readline()).endswith(b"\n"):
                self._offset += len(row)
                with contextlib.suppress(ValueError):
                    yield json.loads(row)

    def _mark(self, entry: Json) -> TranscriptMark | PromptRefused | None:
        match entry:
            case {"promptSubmitEnding": {"ending": {**ending}}}:
                return PromptRefused(" ".join(str(ending.get("reason") or "").split()))
            case {"type": "user", "promptId": self._prompt_id} if not entry.get("isMeta"):
                return TranscriptMark.PROMPT_TAKEN
            case {"timestamp": str(stamp)} if datetime.fromisoformat(stamp).timestamp() < self._began:
                return None  # from before the hook, and written late
            case {"type": "user", "isMeta": True, "message": {"content": str(text)}}:
                return TranscriptMark.STOP_BLOCKED if text.startswith("Stop hook feedback") else None
            case {"subtype": "turn_duration"}:
                return TranscriptMark.TURN_OVER
        return None
