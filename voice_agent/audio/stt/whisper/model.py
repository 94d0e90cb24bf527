"""Whisper as a `Recogniser`, on a window no longer than the speech needs.

Whisper was trained on 30 s windows, and nearly all of its time goes on encoding their padding. Given a short window
it loops or stops early, because the decoder looks at the padding to know that the speech is over. But encoded
padding hardly depends on the speech before it. So we encode it once, and append it to every short encoding.
"""

import functools
import hashlib
import io
import logging
import math
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import SupportsInt

import ctranslate2
import numpy as np
import tokenizers
from faster_whisper.feature_extractor import FeatureExtractor
from faster_whisper.tokenizer import Tokenizer
from numpy.typing import ArrayLike, NDArray

from voice_agent.audio.stt.whisper.files import fetch_whisper
from voice_agent.domain.audio import SAMPLE_RATE, Checkpoint, Decoding, Purpose, Recogniser, Samples
from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_speech_models as say
from voice_agent.storage.paths import write_private

Matrix = NDArray[np.float32]

FULL_WINDOW_S = 30
POSITIONS_PER_S = 50
FEATURES_PER_POSITION = 2
PADDING_FORMAT = 2
MAX_THREADS = 4
MAX_TOKENS = 448
MAX_TOKENS_PER_S = 9
SPARE_TOKENS = 8
OPENINGS_KEPT = 30
ALIGNED_FRAMES = 16  # `align` also times each word, which we have no use for
SOUND_OPENERS = (" (", " [", " *", " ♪", "(", "[", "*", "♪")
NOT_WORDS = re.compile(r"\([^)]*\)?|\[[^]]*\]?|\*[^*]*\*?|[\"♪�▀-▟]|^\s*(?:-|>>)|(?<!\S)/{2,}(?!\S)")


@dataclass(frozen=True, slots=True)
class Window:
    margin_s: float  # of real padding after the speech
    padding_stride: int  # the decoder reads the padding again for every token, and a sample serves nearly as well
    shortest_s: float = 0
    silent: bool = False  # padded with silence, which suits sentences; a lone word does better with blank features


FULL_WINDOW = Window(FULL_WINDOW_S, 1)
FINAL_WINDOW = Window(margin_s=3, padding_stride=4, shortest_s=9, silent=True)
SCORING_WINDOW = Window(margin_s=3, padding_stride=6, silent=True)
WINDOWS = {
    Purpose.LIVE: Window(margin_s=0.5, padding_stride=4),
    Purpose.FIRST: Window(margin_s=2, padding_stride=2),
    Purpose.MAYBE_NOISE: Window(margin_s=2, padding_stride=2),
    Purpose.SECOND_OPINION: Window(margin_s=1.5, padding_stride=3),
    Purpose.GARBLED: FINAL_WINDOW,
    Purpose.FINAL: FINAL_WINDOW,
    Purpose.FIRST_RETRY: FULL_WINDOW,
    Purpose.FINAL_RETRY: FULL_WINDOW,
}
# For these, Whisper may write "(coughs)" in place of inventing words. Such names are left out of the text.
NAMES_SOUNDS = {Purpose.MAYBE_NOISE, Purpose.SECOND_OPINION, Purpose.GARBLED}
# Each beam slows every token. A long sentence has the most tokens, and its own context decides most of them.
BEAMS, FEWER_BEAMS, LONG_SENTENCE_S = 5, 3, 4.9


class Whisper(Recogniser):
    fetch = staticmethod(fetch_whisper)

    def __init__(self, folder: Path, cache: Path) -> None:
        # Half the cores each, so that both recognisers can run at once.
        threads = max(1, min(MAX_THREADS, _usable_cores() // 2))
        # It logs straight to the terminal, over the window, and on Apple silicon every load warns of a faster backend.
        ctranslate2.set_log_level(logging.ERROR)
        try:
            self._model = ctranslate2.models.Whisper(str(folder), compute_type="int8", intra_threads=threads)
            vocabulary = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # both libraries raise bare ones
            raise Failure(say.RECOGNISER_DAMAGED.format(folder=folder)) from error
        self._tokenizer = Tokenizer(vocabulary, self._model.is_multilingual, task="transcribe", language="en")
        self._features = FeatureExtractor(feature_size=self._model.n_mels)
        self._cache, self._fingerprint = cache, _fingerprint(folder / "model.bin")
        self._padding = functools.cache(self._load_padding)

    def warm_up(self) -> None:
        for silent in (False, True):
            self._padding(silent)
        self.decode(np.zeros(SAMPLE_RATE // 2, np.float32), Purpose.LIVE, lambda: None)

    def decode(self, samples: Samples, purpose: Purpose, checkpoint: Checkpoint) -> list[Decoding]:
        seconds = len(samples) / SAMPLE_RATE
        final_beams = FEWER_BEAMS if seconds > LONG_SENTENCE_S else BEAMS
        beams = {Purpose.FINAL: final_beams, Purpose.FINAL_RETRY: BEAMS}.get(purpose, 1)
        states = self._encode_window(samples, WINDOWS[purpose], checkpoint)
        return self._generate(states, seconds, beams, purpose in NAMES_SOUNDS)

    def score(self, samples: Samples, texts: Sequence[str], checkpoint: Checkpoint) -> list[float]:
        states = self._encode_window(samples, SCORING_WINDOW, checkpoint)
        return [self._score(states, text) for text in texts]

    def _encode_window(self, samples: Samples, window: Window, checkpoint: Checkpoint) -> Matrix:
        """The encoder's states, 1 x positions x width, with the stored padding appended."""
        checkpoint()
        seconds = np.clip(len(samples) / SAMPLE_RATE + window.margin_s, window.shortest_s, FULL_WINDOW_S)
        positions = math.ceil(seconds * POSITIONS_PER_S)
        rest = self._padding(window.silent)[:, positions :: window.padding_stride]
        states = np.concatenate([self._encode(samples, positions, window.silent), rest], axis=1)
        checkpoint()
        return states

    def _score(self, states: Matrix, text: str) -> float:
        """It takes one step of the decoder, however long the text."""
        view, tokens = ctranslate2.StorageView.from_array(states), self._tokenizer.encode(f" {text}")
        [result] = self._model.align(
            view, self._tokenizer.sot_sequence, [tokens], ALIGNED_FRAMES, median_filter_width=1
        )
        return float(np.log(np.maximum(result.text_token_probs, 1e-9)).mean())

    def _generate(self, states: Matrix, seconds: float, beams: int, name_sounds: bool) -> list[Decoding]:
        limit = min(MAX_TOKENS // 2, SPARE_TOKENS + math.ceil(seconds * MAX_TOKENS_PER_S))
        [result] = self._model.generate(
            ctranslate2.StorageView.from_array(states),
            [[*self._tokenizer.sot_sequence, self._tokenizer.no_timestamps]],
            beam_size=beams,
            num_hypotheses=beams,
            max_length=2 * limit,  # CTranslate2 writes at most half of this
            suppress_tokens=[] if name_sounds else [-1],
            return_scores=True,
            return_no_speech_prob=True,
            return_logits_vocab=name_sounds,
        )
        decodings = [
            Decoding(
                text=self._text(tokens),
                log_probability=score * len(tokens) / (len(tokens) + 1),  # the end is a token too
                no_speech=result.no_speech_prob,
                tokens=len(tokens),
                ran_out=len(tokens) >= limit,
            )
            for tokens, score in zip(result.sequences_ids, result.scores, strict=True)
        ]
        return [self._with_openings(decodings[0], result.logits[0][0])] if name_sounds else decodings

    def _text(self, tokens: list[int]) -> str:
        text = " ".join(NOT_WORDS.sub("", self._tokenizer.decode(tokens)).split())
        return text if any(map(str.isalnum, text)) else ""

    def _with_openings(self, decoding: Decoding, first_logits: ArrayLike) -> Decoding:
        logits = np.array(first_logits, np.float32)
        odds = np.exp(logits - logits.max())
        odds /= odds.sum()
        openings: defaultdict[str, float] = defaultdict(float)
        for token in np.argpartition(odds, -OPENINGS_KEPT)[-OPENINGS_KEPT:]:
            openings[self._opening(token)] += float(odds[token])
        sound = float(odds[list({self._tokenizer.encode(opener)[0] for opener in SOUND_OPENERS})].sum())
        return replace(decoding, opening=self._opening(odds.argmax()), openings=dict(openings), sound=sound)

    def _opening(self, token: SupportsInt) -> str:
        return str(self._tokenizer.decode([int(token)])).strip().lower()

    def _encode(self, samples: Samples, positions: int, silent: bool) -> Matrix:
        if silent:
            samples = np.pad(samples, (0, max(0, positions * SAMPLE_RATE // POSITIONS_PER_S - len(samples))))
        features = self._features(samples)[:, : positions * FEATURES_PER_POSITION]
        window = np.zeros((1, len(features), positions * FEATURES_PER_POSITION), np.float32)
        window[0, :, : features.shape[1]] = features
        return np.array(self._model.encode(ctranslate2.StorageView.from_array(window), to_cpu=True))

    def _load_padding(self, silent: bool) -> Matrix:
        file = self._cache / f"padding-v{PADDING_FORMAT}-{self._fingerprint}{'-silent' * silent}.npy"
        with suppress(OSError, ValueError, EOFError):
            return np.asarray(np.load(file), np.float32)
        # Hiss, since words here could leak into transcripts.
        hiss = np.random.default_rng(0).normal(0, 0.01, SAMPLE_RATE).astype(np.float32)
        padding = self._encode(hiss, FULL_WINDOW_S * POSITIONS_PER_S, silent)
        np.save(saved := io.BytesIO(), padding)
        with suppress(OSError):  # a read-only models folder costs this pass at every start, and nothing else
            write_private(file, saved.getvalue())
        return padding


def _fingerprint(weights: Path) -> str:
    with weights.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(size * 7 // 8)
        return hashlib.sha256(b"%d" % size + file.read(1 << 16)).hexdigest()[:16]


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
