"""MiniLM, which turns a sentence into a few vectors.

Its last layer keeps the topic and little else, so "fix the cache" and "is the cache fixed?" come out alike. The middle
layers still know an order from a question, and most of the router's accuracy comes from reading those too.
"""

from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_routing as say
from voice_agent.storage.onnx_edits import edited_model

Vectors = NDArray[np.float32]

WIDTH = 384
MAX_TOKENS = 48  # what an utterance is for shows in its opening


class SentenceEncoder:
    def __init__(self, folder: Path) -> None:
        # One thread that never spins: the recognisers need the cores.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            with edited_model(folder / "model.onnx", folder.parent / "derived", f"{__package__}.inner_layers") as model:
                self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        except Exception as error:  # both libraries raise plain Exceptions
            raise Failure(say.MODEL_DAMAGED) from error
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def encode(self, text: str) -> Vectors:
        """One row for each pooling of a layer. The first, the last layer's mean, is the usual embedding."""
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        last, early, middle, late = (tokens[0] for tokens in self._session.run(None, inputs))
        means = [tokens.mean(axis=0) for tokens in (last, early, middle, late, middle[1:3])]
        return np.stack([*means, middle.max(axis=0)])
