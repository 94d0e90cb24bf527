"""The speaker model: speech in, a unit vector out. Nothing else here knows which model it is, or its scale."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from voice_agent.domain.audio import SAMPLE_RATE, Samples
from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_voices as say
from voice_agent.storage.onnx_edits import edited_model

Vectors: TypeAlias = NDArray[np.float32]  # one vector, or one a row
Embed: TypeAlias = Callable[[Samples], Vectors]

LEVEL_RMS = 0.05  # not every model ignores loudness, and people walk about
# Models learn on seconds of speech. They recognise one word far better if it is repeated.
LOOPED_TO_S = 1.5


class SpeakerModel:
    """Safe to use from several threads at once. Each call takes one core."""

    def __init__(self, path: Path, cache: Path) -> None:
        import sherpa_onnx  # slow to import, and unneeded until someone enrols

        try:
            self.fingerprint = hashlib.sha256(path.read_bytes()).hexdigest()[:16]
            with edited_model(path, cache, f"{__package__}.model_metadata") as file:
                config = sherpa_onnx.SpeakerEmbeddingExtractorConfig(model=file, num_threads=1)
                self._extractor = sherpa_onnx.SpeakerEmbeddingExtractor(config)
        except (OSError, RuntimeError, ValueError) as error:
            raise Failure(say.NOT_A_MODEL.format(file=path.name)) from error

    def embed(self, samples: Samples) -> Vectors:
        samples = np.resize(samples, max(len(samples), int(LOOPED_TO_S * SAMPLE_RATE)))
        stream = self._extractor.create_stream()
        stream.accept_waveform(SAMPLE_RATE, samples * (LEVEL_RMS / (samples.std() + 1e-9)))
        stream.input_finished()
        return unit(np.array(self._extractor.compute(stream), dtype=np.float32))


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
    return scaled
