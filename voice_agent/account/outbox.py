"""What waits on disk to be shared: one private file an item, oldest first, within a fixed size."""

import base64
import io
import uuid
import wave
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from voice_agent.domain.audio import SAMPLE_RATE, Samples
from voice_agent.storage.paths import Paths, write_private

MAX_OUTBOX_BYTES = 100_000_000
LEAST_COUNTED_BYTES = 50_000  # so that the number of files is bounded too


class SharedItem(BaseModel):
    version: Literal[1] = 1
    kind: Literal["utterance", "prompt", "answer"]
    at: float
    text: str
    route: str = ""
    audio: str = ""  # a WAV file in base64


def encode_audio(samples: Samples) -> str:
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes((samples.clip(-1, 1) * 32767).astype("<i2").tobytes())
    return base64.b64encode(buffer.getvalue()).decode()


class Outbox:
    """`share off` may empty it from another process at any moment, so every file may already be gone."""

    def __init__(self, paths: Paths, max_bytes: int = MAX_OUTBOX_BYTES) -> None:
        self._folder = paths.state / "outbox"
        self._max_bytes = max_bytes

    def waiting(self) -> list[Path]:
        return sorted(self._folder.glob("[0-9]*.json"))

    def add(self, item: SharedItem) -> None:
        write_private(self._folder / f"{item.at:017.6f}-{uuid.uuid4().hex[:8]}.json", item.model_dump_json())
        self._drop_oldest()

    def read(self, path: Path) -> SharedItem | None:
        try:
            return SharedItem.model_validate_json(path.read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def clear(self) -> int:
        files = list(self._folder.glob("*"))
        for path in files:
            path.unlink(missing_ok=True)
        return len(files)

    def _drop_oldest(self) -> None:
        room = self._max_bytes
        for path in reversed(self.waiting()):
            try:
                room -= max(path.stat().st_size, LEAST_COUNTED_BYTES)
                if room < 0:
                    path.unlink()
            except FileNotFoundError:
                continue
