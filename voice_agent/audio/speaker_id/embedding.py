"""The speaker model: speech in, a unit vector out. Nothing else here knows which model it is, or its scale."""

import hashlib
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from voice_agent.domain.audio import SAMPLE_RATE, Samples
from voice_agent.domain.failure import Failure

Vectors: TypeAlias = NDArray[np.float32]  # one vector, or one a row
Embed: TypeAlias = Callable[[Samples], Vectors]

LEVEL_RMS = 0.05  # not every model ignores loudness, and people walk about
# Models learn on seconds of speech. One word is mostly edges to them, and is known far better if it is repeated.
LOOPED_TO_S = 1.5


def _metadata(key: bytes, value: bytes) -> bytes:
    """One of an ONNX file's `metadata_props`, as protobuf writes it. Appending one to the file adds it."""
    entry = bytes([0x0A, len(key)]) + key + bytes([0x12, len(value)]) + value
    return bytes([0x72, len(entry)]) + entry


WESPEAKER, *OTHER_FRAMEWORKS = (_metadata(b"framework", name) for name in (b"wespeaker", b"3d-speaker", b"nemo"))
SUBTRACT_MEAN = _metadata(b"feature_normalize_type", b"global-mean")


class SpeakerModel:
    """Safe to use from several threads at once. Each call takes one core."""

    def __init__(self, path: Path) -> None:
        import sherpa_onnx  # slow to import, and unneeded until someone enrols

        try:
            model = path.read_bytes()
            self.fingerprint = hashlib.sha256(model).hexdigest()[:16]
            with _as_trained(path, model) as file:
                config = sherpa_onnx.SpeakerEmbeddingExtractorConfig(model=file, num_threads=1)
                self._extractor = sherpa_onnx.SpeakerEmbeddingExtractor(config)
        except (OSError, RuntimeError, ValueError) as error:
            raise Failure(
                f"{path.name} is not a speaker model that sherpa-onnx can load. Run vybespk doctor."
            ) from error

    def embed(self, samples: Samples) -> Vectors:
        samples = np.resize(samples, max(len(samples), int(LOOPED_TO_S * SAMPLE_RATE)))
        stream = self._extractor.create_stream()
        stream.accept_waveform(SAMPLE_RATE, samples * (LEVEL_RMS / (samples.std() + 1e-9)))
        stream.input_finished()
        return unit(np.array(self._extractor.compute(stream), dtype=np.float32))


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
    return scaled


@contextmanager
def _as_trained(path: Path, model: bytes) -> Iterator[str]:
    """WeSpeaker learned on features less their mean, which sherpa-onnx subtracts only if the file asks.

    The published files do not ask, and then the microphone counts for as much as the voice.
    """
    if not any(framework in model for framework in (WESPEAKER, *OTHER_FRAMEWORKS)):
        raise ValueError("no known framework in its metadata")  # sherpa-onnx would end the whole process
    if WESPEAKER not in model or SUBTRACT_MEAN in model:
        yield str(path)
        return
    with tempfile.NamedTemporaryFile(suffix=".onnx") as copy:
        copy.write(model + SUBTRACT_MEAN)
        copy.flush()
        yield copy.name
