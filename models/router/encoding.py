"""MiniLM's vectors for the training sentences, kept on disk so that training again takes seconds."""

import sqlite3

import numpy as np

from evals.harness.cache import CACHE, MODELS
from voice_agent.routing.encoder import MAX_TOKENS, SentenceEncoder, Vectors
from voice_agent.storage.models import ModelStore

WIDTH = 384


class CachedEncoder:
    def __init__(self) -> None:
        self._encoder = SentenceEncoder(ModelStore(MODELS, progress=True).sentence_encoder())
        CACHE.mkdir(parents=True, exist_ok=True)
        self._cache = sqlite3.connect(CACHE / f"router-vectors-{MAX_TOKENS}.sqlite", isolation_level=None)
        self._cache.execute("pragma synchronous = off")
        self._cache.execute("create table if not exists vectors (text primary key, tokens)")

    def encode(self, text: str) -> Vectors:
        row = self._cache.execute("select tokens from vectors where text = ?", (text,)).fetchone()
        if row is None:
            row = (self._encoder.encode(text).astype(np.float16).tobytes(),)
            self._cache.execute("insert into vectors values (?, ?)", (text, *row))
        return np.frombuffer(row[0], dtype=np.float16).reshape(-1, WIDTH).astype(np.float32)
