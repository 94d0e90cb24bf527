import os
import shutil
from pathlib import Path

import pytest

from tests.support.cache import MODELS
from tests.support.speech import JOHN, synthesise
from voice_agent.audio.speaker_id.speakers import Speakers
from voice_agent.domain.failure import Failure
from voice_agent.english.sentences.about_voices import SENTENCES
from voice_agent.storage.models import ModelStore
from voice_agent.storage.paths import Paths
from voice_agent.storage.settings import default_settings


@pytest.fixture(scope="session")
def model():
    if given := os.environ.get("VYBESPK_TEST_SPEAKER_MODEL"):
        return Path(given)
    try:
        return ModelStore(MODELS).speaker("wespeaker")
    except Failure as failure:
        reason = f"{failure} Set VYBESPK_TEST_SPEAKER_MODEL to any speaker model that sherpa-onnx loads."
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def johns_home(model, tmp_path_factory):
    home = tmp_path_factory.mktemp("john")
    settings = default_settings(speaker_id={"model": str(model)})
    speakers = Speakers(settings, Paths(home, home, MODELS), ModelStore(MODELS), lambda _: None)
    speakers.enroll("", [synthesise(sentence, JOHN) for sentence in SENTENCES])
    return home


@pytest.fixture
def john_enrolled(johns_home, paths):
    shutil.copytree(johns_home, paths.state, dirs_exist_ok=True)


@pytest.fixture
def events():
    return []


@pytest.fixture
def open_speakers(paths, events):
    def open_with(model, models=MODELS):
        speakers = Speakers(
            default_settings(speaker_id={"model": str(model)}), paths, ModelStore(models), events.append
        )
        speakers.load()
        return speakers

    return open_with


@pytest.fixture
def speakers(john_enrolled, open_speakers, model):
    return open_speakers(model)
