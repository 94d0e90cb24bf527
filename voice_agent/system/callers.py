"""Who is at the other end of a socket. What an agent started may not consent, send or change a mode."""

import contextlib
import socket
import struct
import sys
from asyncio import BaseTransport, StreamWriter
from pathlib import Path

import psutil

from voice_agent.system.marks import LIMIT, VARIABLE, finite, own_limit


def peer_pid(connection: StreamWriter | BaseTransport) -> int:
    peer = connection.get_extra_info("socket")
    if sys.platform == "linux":
        return int(struct.unpack("3i", peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0])
    return int(peer.getsockopt(0, 2))  # SOL_LOCAL and LOCAL_PEERPID, from <sys/un.h>


class Callers:
    """Create it before `mark_as_agent`: it takes this process's limit to be the unmarked one."""

    def __init__(self, state: Path) -> None:
        self._state, self._persons_limit = str(state), own_limit()

    def is_agent(self, pid: int, stated_limit: int) -> bool:
        """macOS cannot read another process's limits, so our commands also state their own."""
        try:
            process = psutil.Process(pid)
            return stated_limit < self._persons_limit or any(map(self._is_marked, [process, *process.parents()]))
        except psutil.NoSuchProcess:
            return True  # it left before it could be identified

    def _is_marked(self, process: psutil.Process) -> bool:
        with contextlib.suppress(psutil.AccessDenied, psutil.ZombieProcess):
            if sys.platform == "linux" and finite(process.rlimit(LIMIT)[1]) < self._persons_limit:
                return True
        with contextlib.suppress(psutil.AccessDenied, psutil.ZombieProcess):
            return process.environ().get(VARIABLE) == self._state
        return False
