"""Keeping the listener's memory small, where the C library is glibc."""

import ctypes
import platform

import psutil

M_ARENA_MAX = -8
SPARE_BYTES = 60_000_000  # what a usual sentence needs; giving that back would only slow the next one

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def share_one_heap() -> None:
    """glibc gives each thread a heap of its own, and each model's thread would keep its own peak for ever."""
    if _glibc:
        _glibc.mallopt(M_ARENA_MAX, 1)


class Heap:
    """Long speech leaves holes in the heap, which glibc keeps until it is asked."""

    def __init__(self) -> None:
        self._trimmed_size = 0

    def trim_if_grown(self) -> None:
        if _glibc and _size() > self._trimmed_size + SPARE_BYTES:
            _glibc.malloc_trim(0)
            self._trimmed_size = _size()


def _size() -> int:
    return int(psutil.Process().memory_info().rss)
