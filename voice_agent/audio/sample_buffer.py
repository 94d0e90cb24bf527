"""The recent past of a stream of samples."""

from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Value = TypeVar("Value", np.float32, np.uint8)


class SampleBuffer(Generic[Value]):
    """The latest values of a stream, by position. Those that are older, or yet to come, read as zero."""

    def __init__(self, kind: type[Value], length: int) -> None:
        self.end = 0
        self._ring: NDArray[Value] = np.zeros(length, kind)

    def append(self, values: NDArray[Value]) -> None:
        kept = values[-len(self._ring) :]
        at = (self.end + len(values) - len(kept)) % len(self._ring)
        room = len(self._ring) - at
        self._ring[at : at + len(kept)] = kept[:room]
        if len(kept) > room:
            self._ring[: len(kept) - room] = kept[room:]
        self.end += len(values)

    def span(self, start: int, end: int) -> NDArray[Value]:
        values = np.zeros(max(0, end - start), self._ring.dtype)
        first, last = max(start, self.end - len(self._ring), 0), min(end, self.end)
        if first < last:
            values[first - start : last - start] = self._ring.take(np.arange(first, last), mode="wrap")
        return values
