"""What Claude Code runs for each hook: `hook.py SOCKET [wait]` hands the payload to the host.

It runs many times a turn, under `python -I -S`, so it imports next to nothing. With no host it does nothing.
"""

import _socket
import sys


def forward(path: str, wait: bool) -> None:
    payload = sys.stdin.buffer.read().replace(b"\n", b" ")
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    connection.settimeout(3)
    connection.connect(path)
    connection.sendall(payload + b"\n")
    connection.settimeout(None)
    while wait and (decision := connection.recv(1 << 16)):
        sys.stdout.buffer.write(decision)


if __name__ == "__main__":
    try:  # noqa: SIM105 - contextlib takes longer to import than the rest takes to run
        forward(sys.argv[1], wait="wait" in sys.argv[2:])
    except OSError:
        pass
