"""The limit on the work spent on one request, and the error for giving up on it."""


class Unreadable(Exception):
    """The request is too large or too strange to be sure what it does."""


class Budget:
    """Bounds the work on one request, however its loops, globs and nested shells multiply."""

    def __init__(self, steps: int = 20_000) -> None:
        self._steps = steps

    def spend(self, steps: int = 1) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise Unreadable
