"""Copies of ONNX models with changes, made once and kept.

A child process makes them, because importing `onnx` is slow and its memory is never given back.
"""

import hashlib
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from voice_agent.storage.paths import private_folder


@contextmanager
def edited_model(model: Path, cache: Path, editor: str) -> Iterator[str]:
    """The path of a copy to load, written by `python -m EDITOR MODEL COPY`. Raises ValueError if the editor fails."""
    source, owner = model.stat(), hashlib.sha256(f"{editor} {model.resolve()}".encode()).hexdigest()[:12]
    copy = cache / f"edited-{owner}-{source.st_size}-{source.st_mtime_ns}.onnx"
    with ExitStack() as stack:
        if not copy.exists():
            try:
                for stale in cache.glob(f"edited-{owner}-*"):
                    stale.unlink(missing_ok=True)
                folder = stack.enter_context(tempfile.TemporaryDirectory(dir=private_folder(cache)))
            except OSError:  # a read-only models folder costs the edit at every start, and nothing else
                folder = stack.enter_context(tempfile.TemporaryDirectory())
                copy = Path(folder, copy.name)
            command = [sys.executable, "-P", "-m", editor, str(model), f"{folder}/unfinished.onnx"]
            if (done := subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)).returncode:
                raise ValueError(done.stderr)
            Path(command[-1]).replace(copy)
        try:
            yield str(copy)
        except Exception:
            copy.unlink(missing_ok=True)  # it may be damaged, so the next load makes it again
            raise
