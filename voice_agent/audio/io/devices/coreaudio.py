"""macOS: devices from CoreAudio, and the microphone permission from AVFoundation, through ctypes."""

import ctypes
import re
import threading
from collections.abc import Callable
from functools import cache

from voice_agent.audio.io.devices.choice import Device, Devices, Link
from voice_agent.audio.io.stream_messages import StreamTarget
from voice_agent.english.sentences import about_devices as say

SYSTEM_OBJECT = 1
UTF_8 = 0x08000100
LINKS = {b"bltn": Link.BUILT_IN, b"blue": Link.BLUETOOTH, b"blea": Link.BLUETOOTH, b"virt": Link.VIRTUAL}
# By data source or transport. Several sources can be in use at once, and then the first here counts.
FORMS = {b"ispk": "speaker", b"hdpn": "headphones", b"hdmi": "hdmi", b"dprt": "display", b"airp": "speaker"}
# These only carry the computer's sound into a meeting, yet macOS may fall back on one as the default.
MEETING_APP = re.compile(r"Microsoft Teams Audio|ZoomAudioDevice")
PERMISSION_PROBLEMS = {0: say.ASKING, 1: say.RESTRICTED, 2: say.DENIED}  # by AVAuthorizationStatus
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
        defaults = [_text(_number(SYSTEM_OBJECT, selector), b"uid ") for selector in (b"dIn ", b"dOut")]
        # A stream that was opened before the person allowed the microphone may go on giving zeros.
        return Devices(_devices(b"inpt"), _devices(b"outp"), defaults[0], defaults[1], routing=str(_authorisation()))

    def route(self, microphone: Device | None, output: Device | None) -> StreamTarget:
        # The output never rests: stopping a CoreAudio stream can deadlock PortAudio.
        return StreamTarget(
            MICROPHONE_BUFFER_S, microphone.name if microphone else None, output.name if output else None
        )

    def watch(self, changed: Callable[[], None]) -> None:
        def poll() -> None:
            known = None
            while not self._closed.wait(POLL_S):
                if (devices := self.devices()) != known:
                    known = devices
                    changed()

        threading.Thread(target=poll, name="CoreAudio", daemon=True).start()

    def permission_problem(self) -> str:
        return PERMISSION_PROBLEMS.get(_authorisation(), "")

    def close(self) -> None:
        self._closed.set()


def _authorisation() -> int:
    audio = ctypes.c_void_p.in_dll(_framework("AVFoundation"), "AVMediaTypeAudio")
    runtime = _objective_c()
    question = runtime.sel_registerName(b"authorizationStatusForMediaType:")
    status: int = runtime.objc_msgSend(runtime.objc_getClass(b"AVCaptureDevice"), question, audio)
    return status


@cache
def _objective_c() -> ctypes.CDLL:
    runtime = ctypes.CDLL("/usr/lib/libobjc.A.dylib")
    runtime.objc_getClass.restype = runtime.sel_registerName.restype = ctypes.c_void_p
    runtime.objc_msgSend.argtypes, runtime.objc_msgSend.restype = [ctypes.c_void_p] * 3, ctypes.c_long
    return runtime


def _devices(scope: bytes) -> tuple[Device, ...]:
    devices = (
        _device(number, scope) for number in _numbers(SYSTEM_OBJECT, b"dev#") if _property(number, b"stm#", scope)
    )
    return tuple(device for device in devices if not MEETING_APP.match(device.name))


def _device(number: int, scope: bytes) -> Device:
    transport = _number(number, b"tran").to_bytes(4)
    codes = {transport, *(source.to_bytes(4) for source in _numbers(number, b"ssrc", scope))}
    rates = memoryview(_property(number, b"nsrt")).cast("d")
    return Device(
        id=_text(number, b"uid "),
        name=_text(number, b"lnam"),
        link=LINKS.get(transport, Link.CABLE),
        rate_hz=round(rates[0]) if rates else 0,
        form=next((form for code, form in FORMS.items() if code in codes), ""),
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


def _numbers(owner: int, selector: bytes, scope: bytes = b"glob") -> list[int]:
    return list(memoryview(_property(owner, selector, scope)).cast("I"))


def _text(owner: int, selector: bytes) -> str:
    if not (string := ctypes.c_void_p(_number(owner, selector))):
        return ""
    foundation, text = _framework("CoreFoundation"), ctypes.create_string_buffer(1024)
    foundation.CFStringGetCString(string, text, ctypes.c_long(len(text)), UTF_8)
    foundation.CFRelease(string)
    return text.value.decode(errors="replace")
