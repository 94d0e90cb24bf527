"""The one way that git is run. A repository's settings cannot make it start a pager or a file monitor."""

import asyncio
import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from voice_agent.system.child import piped

MAX_READ_BYTES = 2**20
_GIT = ("git", "--no-pager", "-c", "core.fsmonitor=false")


def without_git_variables() -> dict[str, str]:
    """Our environment, without the variables that could point git at another repository."""
    return {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}


@dataclass(frozen=True, slots=True)
class GitRunner:
    folder: Path
    environment: Mapping[str, str]
    options: tuple[str, ...] = ()  # these go before the subcommand
    timeout_s: float | None = None  # for `run`

    def run(self, *arguments: str, feed: bytes = b"", umask: int = -1, **variables: str) -> bytes:
        """Blocks. Raises OSError or subprocess's errors."""
        command, env = [*_GIT, *self.options, *arguments], {**self.environment, **variables}
        return subprocess.check_output(
            command, cwd=self.folder, input=feed, env=env, umask=umask, timeout=self.timeout_s, stderr=subprocess.PIPE
        )

    def fields(self, *arguments: str) -> list[str]:
        """The output of a command that is given `-z`."""
        return os.fsdecode(self.run(*arguments)).split("\0")[:-1]

    async def read(self, *arguments: str) -> tuple[bool, str]:
        """Whether it worked, and then its output up to a limit, or else its error. Cancelling this kills git."""
        async with piped([*_GIT, *self.options, *arguments], self.folder, self.environment) as child:
            child.input.close()
            try:
                return True, (await child.output.readexactly(MAX_READ_BYTES)).decode(errors="replace")
            except asyncio.IncompleteReadError as ended:
                if await child.process.wait() == 0 or ended.partial:
                    return True, ended.partial.decode(errors="replace")
                return False, child.error_tail()
