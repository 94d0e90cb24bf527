"""faster-whisper as it comes, on our weights: what speed and accuracy are measured against."""

import functools
import hashlib
from typing import Any

from tests.support.cache import CACHE, MODELS
from voice_agent.audio.stt.whisper.files import fetch_whisper
from voice_agent.domain.audio import Samples
from voice_agent.storage.models import ModelStore
from voice_agent.storage.paths import write_private


@functools.cache
def load_stock(name: str, threads: int = 0) -> Any:
    from faster_whisper import WhisperModel

    return WhisperModel(
        str(fetch_whisper(name, ModelStore(MODELS))), device="cpu", compute_type="int8", cpu_threads=threads
    )


def stock_text(model: Any, samples: Samples) -> str:
    segments, _ = model.transcribe(samples, language="en")
    return "".join(segment.text for segment in segments).strip()


def cached_stock_text(name: str, samples: Samples) -> str:
    """On one thread, which wastes the least, and kept on disk: it is most of the cost of an accuracy run."""
    file = CACHE / "stock" / f"{hashlib.sha256(name.encode() + samples.tobytes()).hexdigest()[:24]}.txt"
    if not file.exists():
        write_private(file, stock_text(load_stock(name, threads=1), samples))
    return file.read_text()
