"""Keeps the machine from idle sleep."""

import logging
import subprocess
import sys

log = logging.getLogger(__name__)

# Each holds until its command ends, and `cat` ends when our pipe closes: so also when we crash.
MACOS_HOLD = ["caffeinate", "-i", "cat"]
LINUX_HOLD = ["systemd-inhibit", "--what=idle", "--who=Vybespk", "--why=Listening", "cat"]


class SleepInhibitor:
    def __init__(self) -> None:
        self._holder: subprocess.Popen[bytes] | None = None

    def hold(self, wanted: bool) -> None:
        if wanted and not self._holder:
            command = MACOS_HOLD if sys.platform == "darwin" else LINUX_HOLD
            try:
                self._holder = subprocess.Popen(
                    command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
                )
            except FileNotFoundError:
                log.info("%s is not installed, so the machine may sleep", command[0])
        elif self._holder and not wanted:
            self._holder.terminate()
            self._holder.communicate()
            self._holder = None
