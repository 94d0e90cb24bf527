import pytest

from evals.harness.cache import MODELS
from voice_agent.routing.encoder import SentenceEncoder
from voice_agent.routing.head import Head
from voice_agent.routing.local import LocalClassifier
from voice_agent.storage.models import ModelStore


@pytest.fixture(scope="session")
def local():
    return LocalClassifier(SentenceEncoder(ModelStore(MODELS).sentence_encoder()), Head.load())
