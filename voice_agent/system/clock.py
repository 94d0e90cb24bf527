"""The time that waits are measured in. Setting the system's clock does not move it, and it runs on during sleep."""

import sys
import time

# `time.monotonic` stands still while the machine sleeps, so a question from last night would still seem fresh.
if sys.platform == "linux":
    _CLOCK = time.CLOCK_BOOTTIME
else:
    _CLOCK = time.CLOCK_MONOTONIC
_OFFSET = time.time() - time.clock_gettime(_CLOCK)


def now() -> float:
    """Seconds that equal Unix time until the system's clock is set. Compare them only within one process."""
    return _OFFSET + time.clock_gettime(_CLOCK)
