"""Fetches the models, agent CLIs and tmux that tests use, so that no test has to wait for a download."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from tests.support.cache import MODELS
from tests.support.sandbox import PACKAGES, install, install_new_tmux
from tests.support.speech import VOICES
from voice_agent.runtime.fetching import needed_models
from voice_agent.storage.models import ModelStore
from voice_agent.storage.settings import default_settings

if __name__ == "__main__":
    store = ModelStore(MODELS)
    with ThreadPoolExecutor(3) as pool:
        fetching: list[Future[Any]] = [
            *(pool.submit(model.fetch, store) for model in needed_models(default_settings())),
            *(pool.submit(store.voice, voice) for voice in VOICES),
            *(pool.submit(install, kind) for kind in PACKAGES),
            pool.submit(install_new_tmux),
        ]
    for each in fetching:
        each.result()
