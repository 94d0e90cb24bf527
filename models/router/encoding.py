"""MiniLM's vectors for the training sentences, kept on disk so that training again takes seconds."""

import hashlib
import inspect
import sqlite3

import numpy as np

from tests.support.cache import CACHE, MODELS
from voice_agent.routing import encoder
from voice_agent.routing.encoder import WIDTH, SentenceEncoder, Vectors
from voice_agent.storage.models import ModelStore


class CachedEncoder:
    def __init__(self) -> None:
        self._encoder = SentenceEncoder(ModelStore(MODELS, progress=True).sentence_encoder())
        CACHE.mkdir(parents=True, exist_ok=True)
        recipe = hashlib.sha256(inspect.getsource(encoder).encode()).hexdigest()[:12]
        self._cache = sqlite3.connect(CACHE / f"router-vectors-{recipe}.sqlite", isolation_level=None)
        self._cache.execute("pragma synchronous = off")
        self._cache.execute("create table if not exists vectors (text primary key, vectors)")

    def encode(self, text: str) -> Vectors:
        row = self._cache.execute("select vectors from vectors where text = ?", (text,)).fetchone()
        if row is None:
            row = (self._encoder.encode(text).astype(np.float16).tobytes(),)
            self._cache.execute("insert into vectors values (?, ?)", (text, *row))
        return np.frombuffer(row[0], dtype=np.float16).reshape(-1, WIDTH).astype(np.float32)
