"""Where things are kept, and how a file is written so that a crash leaves the old one or the new one."""

import errno
import hashlib
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from voice_agent.domain.failure import Failure

MAX_SOCKET_PATH_BYTES = 103  # macOS


@dataclass(frozen=True)
class Paths:
    config: Path
    state: Path
    models: Path

    @classmethod
    def from_environment(cls) -> "Paths":
        if home := os.environ.get("VYBESPK_HOME"):
            config = state = Path(home).expanduser().resolve()
        else:
            config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "vybespk"
            state = platformdirs.user_data_path("Vybespk")
        models = Path(os.environ.get("VYBESPK_MODELS") or state / "models").expanduser().resolve()
        return cls(private_folder(config), private_folder(state), models)

    @property
    def settings_file(self) -> Path:
        return self.config / "config.toml"

    def socket(self, name: str) -> Path:
        """A place for a Unix socket: in the state folder if the path fits, else in a private one under /tmp."""
        if len(os.fsencode(self.state / name)) <= MAX_SOCKET_PATH_BYTES:
            return self.state / name
        digest = hashlib.sha256(os.fsencode(self.state)).hexdigest()[:12]
        folder = private_folder(Path(f"/tmp/vybespk-{os.getuid()}-{digest}"))
        if folder.lstat().st_uid != os.getuid():
            raise Failure(f"{folder} belongs to another user. Remove it, or choose a shorter VYBESPK_HOME.")
        return folder / name


def private_folder(folder: Path) -> Path:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except FileExistsError:
        raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), str(folder)) from None
    return folder


def write_private(path: Path, content: str | bytes) -> None:
    """Replace `path` atomically with a file that only its owner can read. A link to it stays a link."""
    path = path.resolve()
    descriptor, name = tempfile.mkstemp(dir=private_folder(path.parent), prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
        Path(name).replace(path)
    except OSError as error:
        error.filename = str(path)  # a failed write names no file
        raise
    finally:
        Path(name).unlink(missing_ok=True)
