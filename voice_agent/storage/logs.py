"""The log files: `listener.log`, `spoken.log` and each agent's `host.log`. No secret reaches one."""

import logging
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from logging.handlers import RotatingFileHandler
from pathlib import Path

from voice_agent.storage.paths import Paths
from voice_agent.text.secrets import masked

LOG_BYTES = 2_000_000
SPOKEN_LOG = "spoken.log"
_STAMP = re.compile(r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", re.MULTILINE)


class _MaskingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return masked(super().format(record))  # with its traceback


def log_to(path: Path, logger: logging.Logger, line: str = "%(message)s") -> None:
    logging.raiseExceptions = False  # on a full disk, a complaint on stderr would wreck the screen
    logging.captureWarnings(True)
    path.touch(mode=0o600)
    handler = RotatingFileHandler(path, maxBytes=LOG_BYTES, backupCount=1, encoding="utf-8", errors="replace")
    handler.setFormatter(_MaskingFormatter(f"%(asctime)s {line}"))
    logger.addHandler(handler)


def all_logs(paths: Paths) -> list[Path]:
    return [*spoken_logs(paths), *paths.state.glob("listener.log*"), *paths.state.glob("agents/*/host.log*")]


def spoken_logs(paths: Paths) -> list[Path]:
    return list(paths.state.glob(f"{SPOKEN_LOG}*"))


def rewrite_logs(logs: list[Path], change: Callable[[str], str]) -> None:
    """In place, because a running process holds its log open and goes on appending to it."""
    for path in logs:
        with suppress(FileNotFoundError), path.open("r+", encoding="utf-8", errors="replace") as file:
            text = file.read()
            if (changed := change(text)) != text:
                file.seek(0)
                file.write(changed)
                file.truncate()


def entries_since(t: float, log: str) -> str:
    since = f"{datetime.fromtimestamp(max(t, 0)):%Y-%m-%d %H:%M:%S}"
    return next((log[stamp.start() :] for stamp in _STAMP.finditer(log) if stamp[0] >= since), "")
