"""The two logs: `listener.log` for the detail of failures, and `spoken.log` for everything that we said."""

import logging
from logging.handlers import RotatingFileHandler

from voice_agent.storage.paths import Paths

LOG_BYTES = 2_000_000
spoken_log = logging.getLogger("spoken")


def open_logs(paths: Paths) -> None:
    logging.raiseExceptions = False  # on a full disk, a complaint on stderr would wreck the window
    logging.captureWarnings(True)
    spoken_log.propagate = False
    spoken_log.setLevel(logging.INFO)
    for logger, name in ((logging.getLogger(), "listener.log"), (spoken_log, "spoken.log")):
        (paths.state / name).touch(mode=0o600)
        handler = RotatingFileHandler(paths.state / name, maxBytes=LOG_BYTES, backupCount=1, encoding="utf-8")
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        logger.addHandler(handler)
