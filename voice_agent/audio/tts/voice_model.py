"""Opens a Piper model. Optimising its graph is half of that work, so the result is kept for the next start."""

import hashlib
import logging
import platform
import tempfile
from pathlib import Path

import onnxruntime
from onnxruntime import GraphOptimizationLevel, InferenceSession

from voice_agent.storage.paths import private_folder

log = logging.getLogger(__name__)

PORTABLE = GraphOptimizationLevel.ORT_ENABLE_EXTENDED  # the level above lays weights out for one processor


def open_voice_model(model: Path, cache: Path) -> InferenceSession:
    """A cache that is damaged or read-only costs time, and nothing else."""
    source = model.stat()
    owner = f"voice-{_digest(model.resolve())}"
    made_from = _digest(source.st_size, source.st_mtime_ns, onnxruntime.__version__, platform.machine())
    optimised = cache / f"{owner}-{made_from}.onnx"
    try:
        if optimised.exists():
            return _session(optimised, GraphOptimizationLevel.ORT_DISABLE_ALL)
    except Exception:  # onnxruntime's errors share no narrower base
        log.warning("%s is damaged, and will be made again", optimised, exc_info=True)
    try:
        for stale in cache.glob(f"{owner}-*.onnx"):
            stale.unlink()
        with tempfile.TemporaryDirectory(dir=private_folder(cache)) as folder:  # nobody may read half of it
            unfinished = Path(folder) / optimised.name
            session = _session(model, PORTABLE, save_as=str(unfinished))
            unfinished.replace(optimised)
            return session
    except Exception:
        log.warning("%s could not be saved", optimised, exc_info=True)
    return _session(model, PORTABLE)


def _session(model: Path, level: GraphOptimizationLevel, save_as: str = "") -> InferenceSession:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level, options.optimized_model_filepath = level, save_as
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # it would take hearing's cores
    options.enable_cpu_mem_arena = False  # the arena never gives back what the longest sentence needed
    return InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _digest(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:12]
