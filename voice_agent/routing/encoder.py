"""MiniLM, which turns a sentence into one vector for each of its tokens."""

from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from voice_agent.domain.failure import Failure

Vectors = NDArray[np.float32]

MAX_TOKENS = 48  # what an utterance is for shows in its opening


class SentenceEncoder:
    def __init__(self, folder: Path) -> None:
        # One thread that never spins: the recognisers need the cores.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            self._session = onnxruntime.InferenceSession(folder / "model.onnx", options, ["CPUExecutionProvider"])
        except Exception as error:  # both libraries raise plain Exceptions
            raise Failure(f"The routing model is damaged, so delete {folder} and start again.") from error
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def encode(self, text: str) -> Vectors:
        """A row for each token, between a row for the start and one for the end."""
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens: Vectors = self._session.run(None, inputs)[0][0]
        return tokens
