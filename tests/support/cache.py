"""Where tests and evals keep what they download, so that a fresh clone need not fetch it again."""

import os
from pathlib import Path

import platformdirs

CACHE = Path(os.environ.get("VYBESPK_TEST_CACHE") or platformdirs.user_cache_path("vybespk-tests"))
MODELS = Path(os.environ.get("VYBESPK_MODELS") or CACHE / "models")
