"""What an agent runs for a hook: `forward_hook.py SOCKET [guard]` sends the host its payload, and prints the reply.

It runs many times a turn, under `python -I -S`, so it imports next to nothing. With no host it does nothing, unless
it is the guard, which then blocks the tool call.
"""

import _socket
import sys

GUARD_TIMEOUT_S = 30  # below the agent's own limit, at which it would let the call through
BLOCK = 2


def forward(path: str, timeout_s: float | None) -> None:
    payload = sys.stdin.buffer.read().replace(b"\n", b" ")
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    connection.settimeout(timeout_s or 3)
    connection.connect(path)
    connection.sendall(payload + b"\n")
    connection.settimeout(timeout_s)
    while decision := connection.recv(1 << 16):
        sys.stdout.buffer.write(decision)


if __name__ == "__main__":
    guards = "guard" in sys.argv[2:]
    try:
        forward(sys.argv[1], GUARD_TIMEOUT_S if guards else None)
    except OSError:
        if guards:
            sys.stderr.write("Vybespk could not check this call, so it was not run. Ask the user to restart you.\n")
            sys.exit(BLOCK)
