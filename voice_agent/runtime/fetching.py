"""Downloading the models that the settings call for."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from voice_agent.domain.failure import Failure
from voice_agent.domain.settings import Settings
from voice_agent.storage.models import ModelStore
from voice_agent.storage.paths import Paths


def fetch_models(settings: Settings, paths: Paths, speaker_model: bool = False) -> list[str]:
    """Raise if the quick recogniser can't be had. For each other model that can't, return why and what follows."""
    store = ModelStore(paths.models, progress=True)
    store.whisper(settings.stt.model)
    optional: dict[str, Callable[[], Path]] = {}
    if settings.stt.accurate_model:
        optional["Dictation will be less accurate."] = partial(store.whisper, settings.stt.accurate_model)
    if settings.tts.voice != "system":
        optional["The system's voice will speak."] = partial(store.voice, settings.tts.voice)
    if settings.llm.decisions != "none":
        optional["All speech but commands will be dictation."] = store.sentence_encoder
    if speaker_model:
        optional["Voices can't be enrolled without it."] = partial(store.speaker, settings.speaker_id.model)
    missing = []
    for consequence, fetch in optional.items():
        try:
            fetch()
        except Failure as failure:
            missing.append(f"{failure} {consequence}")
    return missing
