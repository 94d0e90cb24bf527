"""Files that may be gone by the time they are looked at."""

import os


def status_of(path: str | os.PathLike[str]) -> os.stat_result | None:
    """Of a link itself, not its target."""
    try:
        return os.lstat(path)
    except OSError:
        return None
