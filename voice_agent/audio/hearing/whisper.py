"""One pass of Whisper, on a window no longer than the speech needs.

Whisper was trained on 30 s windows, and nearly all of its time goes on encoding their padding. Given a short window
it loops or stops early, because the decoder looks at the padding to know that the speech is over. But encoded
padding hardly depends on the speech before it. So we encode it once, and append it to every short encoding.
"""

import hashlib
import io
import math
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import ctranslate2
import numpy as np
import tokenizers
from faster_whisper.feature_extractor import FeatureExtractor
from faster_whisper.tokenizer import Tokenizer
from numpy.typing import NDArray

from voice_agent.domain.failure import Failure
from voice_agent.domain.protocols import SAMPLE_RATE, Samples
from voice_agent.storage.paths import write_private

Encoding = NDArray[np.float32]  # 1 x positions x width

FULL_WINDOW_S = 30
POSITIONS_PER_S = 50
FEATURES_PER_POSITION = 2
PADDING_FORMAT = 1
PADDING_STRIDE = 4  # a sample of the padding serves as well as all of it, and the decoder reads it for every token
MAX_THREADS = 4
MAX_TOKENS_PER_S = 9
SPARE_TOKENS = 10
MAX_CONTEXT_TOKENS = 24


@dataclass(frozen=True, slots=True)
class Decoding:
    text: str
    tokens: tuple[int, ...]
    log_probability: float  # per token
    no_speech: float  # Whisper's own probability that nobody spoke
    ran_out: bool  # it was still writing when it had used more tokens than anyone could say in the time


class Whisper:
    def __init__(self, folder: Path, cache: Path) -> None:
        # Half the cores each, so that the two recognisers never wait for one another.
        threads = max(1, min(MAX_THREADS, _usable_cores() // 2))
        try:
            self._model = ctranslate2.models.Whisper(str(folder), compute_type="int8", intra_threads=threads)
            vocabulary = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # both libraries raise bare ones
            raise Failure(f"The recogniser in {folder} is damaged; delete that folder and start again.") from error
        self._tokenizer = Tokenizer(vocabulary, self._model.is_multilingual, task="transcribe", language="en")
        self._features = FeatureExtractor(feature_size=self._model.n_mels)
        self._padding_file = cache / f"padding-v{PADDING_FORMAT}-{_fingerprint(folder / 'model.bin')}.npy"

    def warm_up(self) -> None:
        self.decode(self.encode(np.zeros(SAMPLE_RATE // 2, np.float32), margin_s=0.5), seconds=0)

    def encode(self, samples: Samples, margin_s: float) -> Encoding:
        """`margin_s` of real padding follows the speech; FULL_WINDOW_S gives Whisper's own window."""
        positions = math.ceil(min(len(samples) / SAMPLE_RATE + margin_s, FULL_WINDOW_S) * POSITIONS_PER_S)
        rest = self._padding[:, math.ceil(positions / PADDING_STRIDE) :]
        return np.concatenate([self._encode(samples, positions), rest], axis=1)

    def decode(self, encoding: Encoding, seconds: float, beams: int = 1, context: str = "") -> Decoding:
        """`context` is what was said just before."""
        tokenizer = self._tokenizer
        before = [tokenizer.sot_prev, *tokenizer.encode(f" {context}")[-MAX_CONTEXT_TOKENS:]] if context else []
        prompt = [*before, *tokenizer.sot_sequence, tokenizer.no_timestamps]
        limit = SPARE_TOKENS + math.ceil(seconds * MAX_TOKENS_PER_S)
        [result] = self._model.generate(
            ctranslate2.StorageView.from_array(encoding),
            [prompt],
            beam_size=beams,
            max_length=min(448, max(2 * limit, limit + len(prompt))),  # CTranslate2 writes at most half of this
            return_scores=True,
            return_no_speech_prob=True,
        )
        tokens = tuple(result.sequences_ids[0])
        return Decoding(
            text=tokenizer.decode(list(tokens)).strip(),
            tokens=tokens,
            log_probability=result.scores[0] * len(tokens) / (len(tokens) + 1),
            no_speech=result.no_speech_prob,
            ran_out=len(tokens) >= limit,
        )

    def _encode(self, samples: Samples, positions: int) -> Encoding:
        features = self._features(samples)[:, : positions * FEATURES_PER_POSITION]
        window = np.zeros((1, len(features), positions * FEATURES_PER_POSITION), np.float32)
        window[0, :, : features.shape[1]] = features
        return np.array(self._model.encode(ctranslate2.StorageView.from_array(window), to_cpu=True))

    @cached_property
    def _padding(self) -> Encoding:
        with suppress(OSError, ValueError, EOFError):
            return np.asarray(np.load(self._padding_file), np.float32)
        # Hiss, since words here could leak into transcripts.
        hiss = np.random.default_rng(0).normal(0, 0.01, SAMPLE_RATE).astype(np.float32)
        padding = self._encode(hiss, FULL_WINDOW_S * POSITIONS_PER_S)[:, ::PADDING_STRIDE].copy()
        np.save(saved := io.BytesIO(), padding)
        with suppress(OSError):  # a read-only models folder costs this pass at every start, and nothing else
            write_private(self._padding_file, saved.getvalue())
        return padding


def _fingerprint(weights: Path) -> str:
    with weights.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(size * 7 // 8)
        return hashlib.sha256(b"%d" % size + file.read(1 << 16)).hexdigest()[:16]


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
