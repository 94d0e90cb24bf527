"""coreaudio.py against a fake of Apple's C functions, and on a Mac against the real ones."""

import ctypes
import struct
import sys
import threading
from contextlib import closing
from ctypes import CFUNCTYPE, POINTER, c_bool, c_int32, c_long, c_uint32, c_void_p
from types import SimpleNamespace

import pytest

from tests.support.recordings import room_tone
from tests.support.waiting import until
from voice_agent.audio.io.devices import coreaudio, once, pulseaudio
from voice_agent.audio.io.devices.choice import Device, DeviceChoice, DevicePreferences, Link, choose
from voice_agent.domain.events import Problem
from voice_agent.domain.failure import Failure
from voice_agent.storage.settings import default_settings

NOT_DETERMINED, RESTRICTED, DENIED, AUTHORIZED = range(4)  # AVAuthorizationStatus
UNKNOWN_PROPERTY = int.from_bytes(b"who?")
ACCESSOR = (c_int32, c_uint32, POINTER(c_uint32), c_uint32, c_void_p)


class Mac:
    """Called through C function pointers, so that ctypes passes the arguments as it would to the frameworks."""

    def __init__(self):
        self.status = AUTHORIZED
        self.properties = {(1, b"dev#", b"glob"): b""}
        self.strings = {}  # those that have been handed out and not released
        self.frameworks = SimpleNamespace(
            AudioObjectGetPropertyDataSize=CFUNCTYPE(*ACCESSOR, POINTER(c_uint32))(self._size),
            AudioObjectGetPropertyData=CFUNCTYPE(*ACCESSOR, POINTER(c_uint32), c_void_p)(self._data),
            AudioObjectSetPropertyData=CFUNCTYPE(*ACCESSOR, c_uint32, c_void_p)(lambda *_: 0),
            CFStringGetCString=CFUNCTYPE(c_bool, c_void_p, c_void_p, c_long, c_uint32)(self._c_string),
            CFRelease=CFUNCTYPE(None, c_void_p)(self.strings.pop),
        )

    def plug(self, number, name, transport, *scopes, sources=(), default=False):
        own = {b"lnam": name, b"uid ": f"uid-{number}", b"tran": transport[::-1], b"nsrt": struct.pack("d", 48_000)}
        self.properties |= {(number, selector, b"glob"): value for selector, value in own.items()}
        for scope in scopes:
            self.properties[number, b"stm#", scope] = struct.pack("I", number + 1000)
            if sources:
                self.properties[number, b"ssrc", scope] = b"".join(source[::-1] for source in sources)
            if default:
                self.properties[1, b"dIn " if scope == b"inpt" else b"dOut", b"glob"] = struct.pack("I", number)
        self.properties[1, b"dev#", b"glob"] += struct.pack("I", number)

    def _find(self, owner, address):
        return self.properties.get((owner, address[0].to_bytes(4), address[1].to_bytes(4)))

    def _size(self, owner, address, _, __, size):
        if (value := self._find(owner, address)) is None:
            return UNKNOWN_PROPERTY
        size[0] = 8 if isinstance(value, str) else len(value)
        return 0

    def _data(self, owner, address, _, __, size, data):
        if isinstance(value := self._find(owner, address), str):
            reference = 2**40 + threading.get_ident()  # too wide for a C int, as real pointers are
            self.strings[reference], value = value, struct.pack("P", reference)
        ctypes.memmove(data, value, size[0])
        return 0

    def _c_string(self, reference, buffer, _, encoding):
        text = self.strings[reference].encode({0x08000100: "utf-8"}[encoding]) + b"\0"
        ctypes.memmove(buffer, text, len(text))
        return True


@pytest.fixture
def mac(monkeypatch):
    mac = Mac()
    monkeypatch.setattr(coreaudio, "_framework", lambda _: mac.frameworks)
    monkeypatch.setattr(coreaudio, "_authorisation", lambda: mac.status)
    monkeypatch.setattr(coreaudio, "POLL_S", 0.01)
    return mac


def test_devices_are_read_and_their_strings_released(mac):
    assert coreaudio.CoreAudio().devices().microphones == ()
    mac.plug(40, "Büro-Mikrofon", b"usb ", b"inpt", default=True)
    mac.plug(41, "Built-in Output", b"bltn", b"outp", sources=[b"hdpn"], default=True)
    mac.properties[40, b"mute", b"inpt"] = struct.pack("I", 1)
    mac.properties[1, b"dev#", b"glob"] += struct.pack("I", 99)  # unplugged while we ask
    devices = coreaudio.CoreAudio().devices()
    assert devices.microphones == (Device("uid-40", "Büro-Mikrofon", Link.CABLE, 48_000, serial=40, muted=True),)
    assert [(output.name, output.is_worn) for output in devices.outputs] == [("Built-in Output", True)]
    assert (devices.default_microphone, devices.default_output) == ("uid-40", "uid-41")
    assert mac.strings == {}


def test_an_output_that_plays_on_headphones_and_speakers_at_once_is_a_loudspeaker(mac):
    mac.plug(40, "Built-in Output", b"bltn", b"outp", sources=[b"hdpn", b"ispk"])
    [output] = coreaudio.CoreAudio().devices().outputs
    assert output.is_loudspeaker


@pytest.mark.parametrize("name", ["Microsoft Teams Audio", "ZoomAudioDevice"])
def test_a_meeting_apps_device_is_passed_over_even_as_the_default(mac, name):
    mac.plug(40, name, b"virt", b"inpt", b"outp", default=True)
    mac.plug(41, "Studio Display", b"usb ", b"inpt", b"outp")
    choice = choose(coreaudio.CoreAudio().devices(), DevicePreferences(), DeviceChoice())
    assert choice.microphone.name == choice.output.name == "Studio Display"


def test_a_new_device_is_noticed(mac):
    changes = []
    with closing(coreaudio.CoreAudio()) as system:
        system.watch(lambda: changes.append(system.devices().outputs))
        until(lambda: changes)
        mac.plug(40, "AirPods", b"blue", b"outp")
        until(lambda: changes[-1])
    [watcher] = [thread for thread in threading.enumerate() if thread.name == "CoreAudio"]
    watcher.join()
    assert changes[-1][0].link is Link.BLUETOOTH


def test_each_permission_has_its_own_words_and_an_answer_reopens_the_streams(mac):
    system, told, wirings = coreaudio.CoreAudio(), [], set()
    for mac.status in (NOT_DETERMINED, RESTRICTED, DENIED, AUTHORIZED):
        told.append(system.permission_problem())
        wirings.add(choose(system.devices(), DevicePreferences(), DeviceChoice()).wiring)
    assert "is asking" in told[0] and "administrator" in told[1] and "System Settings" in told[2] and not told[3]
    assert len(wirings) == 4


@pytest.fixture
def guarded_microphone(mac, pulse, monkeypatch):
    """Real streams, which give zeros until something is played, with the fake Mac's permission."""
    pulse.add_microphone("virtual")
    monkeypatch.setattr(pulseaudio.PulseAudio, "permission_problem", coreaudio.CoreAudio.permission_problem)
    mac.status = NOT_DETERMINED


def test_the_listener_says_at_once_that_macos_is_asking(guarded_microphone, start_audio):
    [problem] = start_audio("none").texts(Problem)
    assert "is asking" in problem


def test_a_recording_waits_for_the_answer_to_macos(guarded_microphone, mac, pulse, monkeypatch):
    def answer(_):
        mac.status = answers.pop(0)
        pulse.play("virtual", room_tone(60)) if mac.status == AUTHORIZED else None

    monkeypatch.setattr(once, "time", SimpleNamespace(sleep=answer))
    answers = [NOT_DETERMINED, DENIED]
    with pytest.raises(Failure, match="System Settings"):
        once.record(0.1, default_settings())
    mac.status, answers = NOT_DETERMINED, [AUTHORIZED]
    assert once.record(1, default_settings())[1].any()


@pytest.mark.skipif(sys.platform != "darwin", reason="needs a Mac")
def test_the_real_frameworks_answer_and_agree_with_portaudio():
    import sounddevice

    with closing(coreaudio.CoreAudio()) as system:
        devices = system.devices()
    assert coreaudio._number(coreaudio.SYSTEM_OBJECT, b"clas").to_bytes(4) == b"asys"  # also with no device
    assert coreaudio._authorisation() in (NOT_DETERMINED, RESTRICTED, DENIED, AUTHORIZED)
    for ours, channels in ((devices.microphones, "max_input_channels"), (devices.outputs, "max_output_channels")):
        theirs = {each["name"] for each in sounddevice.query_devices() if each[channels]}
        assert {device.name for device in ours} == {name for name in theirs if not coreaudio.MEETING_APP.match(name)}
        assert all(device.id and device.rate_hz for device in ours)
