import os

import pytest
from hypothesis import settings

from tests.support.cache import MODELS
from voice_agent.storage.paths import Paths

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def paths(tmp_path_factory, monkeypatch):
    """Every test gets an empty home, and none can see the developer's own keys or agent settings."""
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "OPENAI_", "TYPESAFE_", "JEV_", "CLAUDE", "CODEX_", "TMUX", "VYBESPK_LLM_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("VYBESPK_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("VYBESPK_MODELS", str(MODELS))
    return Paths.from_environment()
