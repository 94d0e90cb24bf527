"""Downloading the models that the settings call for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from voice_agent.domain.failure import Failure
from voice_agent.domain.settings import Settings
from voice_agent.storage.models import ModelStore
from voice_agent.storage.paths import Paths

TOUR_VOICE = "en_US-john-medium"


@dataclass(frozen=True)
class Model:
    fetch: Callable[[], Path]
    without_it: str = ""  # empty if we can't do without


def needed_models(settings: Settings, store: ModelStore) -> list[Model]:
    models = [Model(partial(store.whisper, settings.stt.model))]
    if settings.stt.accurate_model:
        models.append(Model(partial(store.whisper, settings.stt.accurate_model), "Dictation will be less accurate."))
    if settings.tts.voice != "system":
        models.append(Model(partial(store.voice, settings.tts.voice), "The system's voice will speak."))
    if settings.llm.decisions != "none":
        models.append(Model(store.sentence_encoder, "All speech but commands will be dictation."))
    return models


def fetch_models(settings: Settings, paths: Paths, for_every_command: bool = False) -> list[str]:
    """For each optional model that can't be had, returns why, and what follows."""
    store = ModelStore(paths.models, progress=True)
    models = needed_models(settings, store)
    if for_every_command:
        models.append(Model(partial(store.speaker, settings.speaker_id.model), "Until then, no voice can be enrolled."))
        models.append(Model(partial(store.voice, TOUR_VOICE), "The demo will use the system's voice."))
    missing = []
    for model in models:
        try:
            model.fetch()
        except Failure as failure:
            if not model.without_it:
                raise
            missing.append(f"{failure} {model.without_it}")
    return missing
