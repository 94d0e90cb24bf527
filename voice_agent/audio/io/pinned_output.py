"""A PulseAudio output stream that ends with its device.

When earbuds drop out, the server moves their streams to the loudspeaker before it tells anyone. Only a flag of libpulse
forbids that, and neither PortAudio nor `pacat` can set it.
"""

import ctypes
import threading
from collections.abc import Callable
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_uint32, c_void_p

from voice_agent.audio.io.mixer import BLOCK
from voice_agent.domain.audio import PLAY_RATE

BLOCK_BYTES = 4 * BLOCK
BUFFERED_BLOCKS = 4
FLOAT_32, DEFAULT = 5, 2**32 - 1
NO_AUTOSPAWN, DONT_MOVE, EARLY_REQUESTS = 0x1, 0x200, 0x4000
CONTEXT_READY, STREAM_READY = 4, 2  # lower states lead up to these, and higher ones are failures
SIGNATURES = {  # the result, then the arguments
    "pa_mainloop_new": (c_void_p,),
    "pa_mainloop_get_api": (c_void_p, c_void_p),
    "pa_mainloop_iterate": (c_int, c_void_p, c_int, c_void_p),
    "pa_mainloop_wakeup": (None, c_void_p),
    "pa_context_new": (c_void_p, c_void_p, c_char_p),
    "pa_context_connect": (c_int, c_void_p, c_char_p, c_int, c_void_p),
    "pa_context_get_state": (c_int, c_void_p),
    "pa_stream_new": (c_void_p, c_void_p, c_char_p, c_void_p, c_void_p),
    "pa_stream_connect_playback": (c_int, c_void_p, c_char_p, c_void_p, c_int, c_void_p, c_void_p),
    "pa_stream_get_state": (c_int, c_void_p),
    "pa_stream_is_corked": (c_int, c_void_p),
    "pa_stream_cork": (c_void_p, c_void_p, c_int, c_void_p, c_void_p),
    "pa_stream_writable_size": (c_size_t, c_void_p),
    "pa_stream_write": (c_int, c_void_p, c_char_p, c_size_t, c_void_p, c_int64, c_int),
    "pa_operation_unref": (None, c_void_p),
}


class PinnedOutput:
    """Used like a started stream of sounddevice's, and lasts as long as the process. Failure is an OSError."""

    def __init__(self, sink: str, fill: Callable[[bytearray, int], None]) -> None:
        self.stopped = False
        self._fill = fill
        self._pulse = pulse = ctypes.CDLL("libpulse.so.0")
        for name, (result, *arguments) in SIGNATURES.items():
            getattr(pulse, name).restype, getattr(pulse, name).argtypes = result, arguments
        self._loop = pulse.pa_mainloop_new()
        context = pulse.pa_context_new(pulse.pa_mainloop_get_api(self._loop), b"Vybespk")
        refused = pulse.pa_context_connect(context, None, NO_AUTOSPAWN, None)
        if refused or not self._reaches(CONTEXT_READY, lambda: pulse.pa_context_get_state(context)):
            raise OSError("the sound server did not answer")
        mono = (c_uint32 * 3)(FLOAT_32, PLAY_RATE, 1)
        # The most held, the amount aimed for, the least to start with, the least asked for, and one for recording.
        buffering = (c_uint32 * 5)(DEFAULT, BUFFERED_BLOCKS * BLOCK_BYTES, DEFAULT, BLOCK_BYTES, DEFAULT)
        self._stream = stream = pulse.pa_stream_new(context, b"Speech", mono, None)
        flags = DONT_MOVE | EARLY_REQUESTS
        refused = pulse.pa_stream_connect_playback(stream, sink.encode(), buffering, flags, None, None)
        if refused or not self._reaches(STREAM_READY, lambda: pulse.pa_stream_get_state(stream)):
            raise OSError(f"{sink} did not open")
        threading.Thread(target=self._play, daemon=True).start()

    def start(self) -> None:
        self.stopped = False
        self._pulse.pa_mainloop_wakeup(self._loop)  # the one call that is safe from another thread

    def stop(self) -> None:
        self.stopped = True

    def _reaches(self, wanted: int, state: Callable[[], int]) -> bool:
        while state() < wanted:
            self._pulse.pa_mainloop_iterate(self._loop, True, None)
        return state() == wanted

    def _play(self) -> None:
        pulse, stream, block = self._pulse, self._stream, bytearray(BLOCK_BYTES)
        while pulse.pa_stream_get_state(stream) == STREAM_READY:
            if (stopped := self.stopped) != pulse.pa_stream_is_corked(stream):
                pulse.pa_operation_unref(pulse.pa_stream_cork(stream, stopped, None, None))
            while not stopped and pulse.pa_stream_writable_size(stream):
                self._fill(block, BLOCK)
                pulse.pa_stream_write(stream, bytes(block), BLOCK_BYTES, None, 0, 0)
            pulse.pa_mainloop_iterate(self._loop, True, None)
