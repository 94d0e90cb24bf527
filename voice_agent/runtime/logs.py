"""The listener's two logs: `listener.log` for the detail of failures, and `spoken.log` for everything that we said."""

import logging

from voice_agent.storage.logs import SPOKEN_LOG, log_to
from voice_agent.storage.paths import Paths

spoken_log = logging.getLogger("spoken")


def open_logs(paths: Paths) -> None:
    spoken_log.propagate = False
    spoken_log.setLevel(logging.INFO)
    log_to(paths.state / "listener.log", logging.getLogger())
    log_to(paths.state / SPOKEN_LOG, spoken_log)
