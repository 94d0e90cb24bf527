"""Downloading the models that the settings call for, and making sure that they load."""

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
    fetch: Callable[[ModelStore], Path]
    load: Callable[[Path, ModelStore], object]  # as the listener does
    without_it: str = ""  # empty if we can't do without

    def verify(self, paths: Paths) -> None:
        """Fetch it if it is missing, and again if it does not load."""
        store = ModelStore(paths.models, progress=True)
        if self._loads(path := self.fetch(store), store):
            return
        try:
            self.fetch(ModelStore(paths.models, progress=True, afresh=True))
        except Failure as failure:
            raise Failure(f"{path} does not load. {failure}") from failure
        if not self._loads(path, store):
            raise Failure(f"{path} does not load. Replace it, or choose another model in the settings.")

    def _loads(self, path: Path, store: ModelStore) -> bool:
        try:
            self.load(path, store)
        except (Failure, RuntimeError, ValueError, IndexError):  # CTranslate2 finds some damage only as it decodes
            return False
        return True


def needed_models(settings: Settings) -> list[Model]:
    stt, voice = settings.stt, settings.tts.voice
    models = [_recogniser(stt.model)]
    if stt.accurate_model:
        models.append(_recogniser(stt.accurate_model, "Dictation will be less accurate."))
    if voice != "system":
        models.append(_voice(voice, "The system's voice will speak."))
    if settings.llm.decisions != "none":
        models.append(Model(ModelStore.sentence_encoder, _load_encoder, "All speech but commands will be dictation."))
    return models


def speaker_model(settings: Settings) -> Model:
    from voice_agent.audio.speaker_id.embedding import SpeakerModel

    name, without_it = settings.speaker_id.model, "Until then, no voice can be enrolled."
    return Model(lambda store: store.speaker(name), lambda file, store: SpeakerModel(file, store.derived), without_it)


def fetch_models(settings: Settings, paths: Paths, for_every_command: bool = False) -> list[str]:
    """For each optional model that can't be had, returns why, and what follows.

    Models are loaded only `for_every_command`: a listener is about to load its own.
    """
    models = needed_models(settings)
    if for_every_command:
        models += [speaker_model(settings), _voice(TOUR_VOICE, "The demo will use the system's voice.")]
    missing = []
    for model in models:
        try:
            if for_every_command:
                model.verify(paths)
            else:
                model.fetch(ModelStore(paths.models, progress=True))
        except Failure as failure:
            if not model.without_it:
                raise
            missing.append(f"{failure} {model.without_it}")
    return missing


# Each of these imports a heavy library.


def _recogniser(name: str, without_it: str = "") -> Model:
    from voice_agent.audio.stt.recognisers import recogniser_kind

    kind = recogniser_kind(name)
    return Model(partial(kind.fetch, name), lambda folder, store: kind(folder, store.derived).warm_up(), without_it)


def _voice(name: str, without_it: str) -> Model:
    from voice_agent.audio.tts.voice import load_voice

    return Model(lambda store: store.voice(name), lambda _, store: load_voice(store, name), without_it)


def _load_encoder(folder: Path, _: ModelStore) -> None:
    from voice_agent.routing.encoder import SentenceEncoder

    SentenceEncoder(folder)
