"""macOS: devices from CoreAudio, and the microphone permission from AVFoundation, through ctypes."""

import ctypes
import threading
from collections.abc import Callable
from functools import cache

from voice_agent.audio.devices.choice import Device, Devices, Link
from voice_agent.audio.stream_messages import Route

SYSTEM_OBJECT = 1
UTF_8 = 0x08000100
LINKS = {b"bltn": Link.BUILT_IN, b"blue": Link.BLUETOOTH, b"blea": Link.BLUETOOTH, b"virt": Link.VIRTUAL}
FORMS = {b"hdpn": "headphones", b"ispk": "speaker", b"hdmi": "hdmi", b"dprt": "display", b"airp": "speaker"}
ALLOWED = 3
MICROPHONE_BUFFER_S = 0.064  # PortAudio sizes the device's own buffer by this, so all of it is delay
POLL_S = 1


class CoreAudio:
    def __init__(self) -> None:
        self._closed = threading.Event()
        # Unless it is told that we have no run loop, CoreAudio waits for ours to bring its lists up to date.
        none = ctypes.c_void_p()
        _framework("CoreAudio").AudioObjectSetPropertyData(
            SYSTEM_OBJECT, _address(b"rnlp"), 0, None, ctypes.sizeof(none), ctypes.byref(none)
        )

    def devices(self) -> Devices:
        numbers = memoryview(_property(SYSTEM_OBJECT, b"dev#")).cast("I")
        microphones, outputs = (
            tuple(_device(number, scope) for number in numbers if _property(number, b"stm#", scope))
            for scope in (b"inpt", b"outp")
        )
        defaults = (_text(_number(SYSTEM_OBJECT, selector), b"uid ") for selector in (b"dIn ", b"dOut"))
        return Devices(microphones, outputs, *defaults)

    def route(self, microphone: Device | None, output: Device | None) -> Route:
        # The output never rests: stopping a CoreAudio stream can deadlock PortAudio.
        return Route(MICROPHONE_BUFFER_S, microphone.name if microphone else None, output.name if output else None)

    def watch(self, changed: Callable[[], None]) -> None:
        def poll() -> None:
            known = None
            while not self._closed.wait(POLL_S):
                if (devices := self.devices()) != known:
                    known = devices
                    changed()

        threading.Thread(target=poll, name="CoreAudio", daemon=True).start()

    def microphone_denied(self) -> bool:
        """Also if it was never asked for: some terminals do not show the prompt."""
        audio = ctypes.c_void_p.in_dll(_framework("AVFoundation"), "AVMediaTypeAudio")
        runtime = ctypes.CDLL("/usr/lib/libobjc.A.dylib")
        runtime.objc_getClass.restype = runtime.sel_registerName.restype = ctypes.c_void_p
        runtime.objc_msgSend.argtypes, runtime.objc_msgSend.restype = [ctypes.c_void_p] * 3, ctypes.c_long
        question = runtime.sel_registerName(b"authorizationStatusForMediaType:")
        status: int = runtime.objc_msgSend(runtime.objc_getClass(b"AVCaptureDevice"), question, audio)
        return status != ALLOWED

    def close(self) -> None:
        self._closed.set()


def _device(number: int, scope: bytes) -> Device:
    transport, source = _number(number, b"tran").to_bytes(4), _number(number, b"ssrc", scope).to_bytes(4)
    rates = memoryview(_property(number, b"nsrt")).cast("d")
    return Device(
        id=_text(number, b"uid "),
        name=_text(number, b"lnam"),
        link=LINKS.get(transport, Link.CABLE),
        rate_hz=round(rates[0]) if rates else 0,
        form=FORMS.get(source) or FORMS.get(transport, ""),
        serial=number,
        muted=bool(_number(number, b"mute", scope)),
    )


@cache
def _framework(name: str) -> ctypes.CDLL:
    return ctypes.CDLL(f"/System/Library/Frameworks/{name}.framework/{name}")


def _address(selector: bytes, scope: bytes = b"glob") -> ctypes.Array[ctypes.c_uint32]:
    return (ctypes.c_uint32 * 3)(int.from_bytes(selector), int.from_bytes(scope), 0)


def _property(owner: int, selector: bytes, scope: bytes = b"glob") -> bytes:
    """Empty if the owner has no such property, or has just been unplugged."""
    core_audio, address, size = _framework("CoreAudio"), _address(selector, scope), ctypes.c_uint32()
    if core_audio.AudioObjectGetPropertyDataSize(owner, address, 0, None, ctypes.byref(size)) or not size.value:
        return b""
    value = ctypes.create_string_buffer(size.value)
    failed = core_audio.AudioObjectGetPropertyData(owner, address, 0, None, ctypes.byref(size), value)
    return b"" if failed else value.raw[: size.value]


def _number(owner: int, selector: bytes, scope: bytes = b"glob") -> int:
    return int.from_bytes(_property(owner, selector, scope), "little")


def _text(owner: int, selector: bytes) -> str:
    if not (string := ctypes.c_void_p(_number(owner, selector))):
        return ""
    foundation, text = _framework("CoreFoundation"), ctypes.create_string_buffer(1024)
    foundation.CFStringGetCString(string, text, ctypes.c_long(len(text)), UTF_8)
    foundation.CFRelease(string)
    return text.value.decode(errors="replace")
