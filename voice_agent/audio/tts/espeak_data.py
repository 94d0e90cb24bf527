"""A path to Piper's pronunciation data that espeak-ng can hold.

On macOS it keeps the path in 160 bytes, and ends the whole process when the cut path leads nowhere.
"""

import atexit
import functools
import os
import shutil
import tempfile
from pathlib import Path

from piper.phonemize_espeak import ESPEAK_DATA_DIR

LONGEST_PATH_BYTES = 140  # it first tries the path with "/espeak-ng-data" added


@functools.cache
def espeak_data() -> Path:
    if len(os.fsencode(ESPEAK_DATA_DIR)) <= LONGEST_PATH_BYTES:
        return ESPEAK_DATA_DIR
    folder = tempfile.mkdtemp(prefix="vybespk-", dir="/tmp")  # TMPDIR may be long too
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    link = Path(folder, ESPEAK_DATA_DIR.name)
    link.symlink_to(ESPEAK_DATA_DIR)
    return link
