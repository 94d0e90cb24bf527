from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.recordings import room_tone, silence
from tests.support.speech import synthesise
from voice_agent.audio.io.devices.choice import Device, DeviceChoice, DevicePreferences, Devices, Link, Reason, choose
from voice_agent.audio.io.devices.health import MicrophoneHealth
from voice_agent.audio.io.stream_process import device_number

SPEAKERS = Device("speakers", "MacBook Pro Speakers", Link.BUILT_IN)
DISPLAY = Device("display", "DELL U2720Q", Link.CABLE, form="hdmi")
AIRPODS = Device("airpods", "AirPods Pro", Link.BLUETOOTH, 48_000)
SONY = Device("sony", "WF-1000XM5", Link.BLUETOOTH, 44_100)
JBL = Device("jbl", "JBL Flip 6", Link.BLUETOOTH, 44_100)
WIRED = Device("wired", "USB Headphones", Link.CABLE)
BLACKHOLE = Device("blackhole", "BlackHole 2ch", Link.VIRTUAL)
LAPTOP = Device("laptop", "MacBook Pro Microphone", Link.BUILT_IN)
YETI = Device("yeti", "Yeti Stereo Microphone", Link.CABLE)
MONITOR = Device("null.monitor", "Monitor of Null Output", Link.VIRTUAL, loopback=True)
PREFERENCES = DevicePreferences(output_only=("wf-1000xm5",))


def plugged(microphones=(LAPTOP,), outputs=(SPEAKERS,)):
    """The first of each is the system's default."""
    return Devices(microphones, outputs, *(devices[0].id if devices else "" for devices in (microphones, outputs)))


def outputs_chosen(*steps):
    choice, chosen = DeviceChoice(), []
    for outputs in steps:
        choice = choose(plugged(outputs=outputs), PREFERENCES, choice)
        chosen.append(choice.output)
    return chosen


@pytest.mark.parametrize(
    ("requested", "microphones", "output", "expected"),
    [
        ("auto", (AIRPODS, LAPTOP), AIRPODS, (AIRPODS, Reason.SYSTEM_DEFAULT)),
        ("auto", (SONY, YETI, LAPTOP), SONY, (LAPTOP, Reason.MUSIC_MODE)),
        ("auto", (YETI, SONY, LAPTOP), SONY, (YETI, Reason.MUSIC_MODE)),
        ("auto", (SONY, MONITOR), SONY, (SONY, Reason.SYSTEM_DEFAULT)),
        ("auto", (SONY, BLACKHOLE), SONY, (SONY, Reason.SYSTEM_DEFAULT)),
        ("blackhole", (LAPTOP, BLACKHOLE), SPEAKERS, (BLACKHOLE, Reason.ASKED_FOR)),
        ("earbuds", (LAPTOP, JBL), JBL, (JBL, Reason.ASKED_FOR)),
        ("auto", (MONITOR, LAPTOP), SPEAKERS, (MONITOR, Reason.SYSTEM_DEFAULT)),
        ("earbuds", (LAPTOP, SONY), SONY, (SONY, Reason.ASKED_FOR)),
        ("laptop", (AIRPODS, LAPTOP), AIRPODS, (LAPTOP, Reason.ASKED_FOR)),
        ("yeti", (LAPTOP, YETI), SPEAKERS, (YETI, Reason.ASKED_FOR)),
        ("yeti", (LAPTOP,), SPEAKERS, (LAPTOP, Reason.STAND_IN)),
    ],
)
def test_which_microphone_and_why(requested, microphones, output, expected):
    choice = choose(plugged(microphones, (output,)), replace(PREFERENCES, microphone=requested), DeviceChoice())
    assert (choice.microphone, choice.reason) == expected


def test_lost_earbuds_are_awaited_and_used_again_even_if_the_system_stays_with_the_loudspeaker():
    steps = (AIRPODS, SPEAKERS), (SPEAKERS,), (DISPLAY, SPEAKERS), (SPEAKERS, AIRPODS), (SPEAKERS, AIRPODS)
    assert outputs_chosen(*steps) == [AIRPODS, None, None, AIRPODS, AIRPODS]


def test_other_earbuds_end_the_wait():
    assert outputs_chosen((AIRPODS, SPEAKERS), (SPEAKERS,), (SONY, SPEAKERS)) == [AIRPODS, None, SONY]
    assert outputs_chosen((AIRPODS, SPEAKERS), (SPEAKERS,), (SONY, AIRPODS)) == [AIRPODS, None, SONY]


def test_the_person_may_switch_to_the_loudspeaker_and_a_lost_display_is_not_awaited():
    assert outputs_chosen((WIRED, DISPLAY), (DISPLAY, WIRED), (SPEAKERS,)) == [WIRED, DISPLAY, SPEAKERS]


@pytest.mark.parametrize("room", [SPEAKERS, DISPLAY, JBL])
def test_earbuds_that_are_taken_out_stay_connected_and_are_awaited(room):
    worn, out = (AIRPODS, room), (room, AIRPODS)
    assert outputs_chosen(worn, out, out, worn) == [AIRPODS, None, None, AIRPODS]
    assert outputs_chosen(worn, out, (room,), (room,)) == [AIRPODS, None, None, None]


def test_bluetooth_of_unknown_kind_may_echo_and_is_used_when_the_person_connects_it():
    assert (JBL.is_worn, JBL.may_be_worn, SONY.is_worn) == (False, True, True)
    steps = (AIRPODS, SPEAKERS), (SPEAKERS,), (JBL, SPEAKERS), (SPEAKERS,), (SPEAKERS, JBL)
    assert outputs_chosen(*steps) == [AIRPODS, None, JBL, None, JBL]


def test_a_virtual_microphone_never_stands_in():
    assert choose(Devices((BLACKHOLE,), default_microphone="gone"), PREFERENCES, DeviceChoice()).microphone is None


def test_pulling_out_wired_headphones_is_a_loss_though_the_device_stays():
    jack, bare = (Device("card", "Built-in Audio", Link.BUILT_IN, form=form) for form in ("headphones", "speaker"))
    assert outputs_chosen((bare,), (jack,), (bare,), (jack,)) == [bare, jack, None, jack]


def test_a_new_sample_rate_reopens_the_streams_and_a_mute_switch_does_not():
    before, slower, muted = (
        choose(plugged((replace(AIRPODS, **change),)), PREFERENCES, DeviceChoice()).wiring
        for change in ({}, {"rate_hz": 24_000}, {"muted": True})
    )
    assert slower != before == muted


@given(st.lists(st.lists(st.sampled_from([SPEAKERS, DISPLAY, SONY]), unique=True, min_size=1).map(tuple), max_size=6))
def test_losing_earbuds_never_leads_straight_to_a_loudspeaker(steps):
    chosen = outputs_chosen((AIRPODS,), *steps)
    for before, outputs, after in zip(chosen, steps, chosen[1:], strict=False):
        if before is None or before.is_worn:
            assert after is None or (after.is_worn and after in outputs)


def reopenings(health, sound):
    times = []
    for index, block in enumerate(sound[: len(sound) // 480 * 480].reshape(-1, 480)):
        health.heard(block, now := index * 0.03)
        if health.wants_reopening(now):
            health.reopened(now)
            times.append(round(now))
    return times


def test_a_dead_microphone_is_reopened_less_and_less_often_and_a_quiet_room_never():
    assert reopenings(MicrophoneHealth(virtual=False, now=0), silence(70)) == [3, 7, 15, 31, 63]
    assert reopenings(MicrophoneHealth(virtual=False, now=0), room_tone(70, level=1e-5)) == []


def test_zeros_from_a_virtual_microphone_are_a_fault_only_if_it_used_to_hiss():
    gated, hissing = MicrophoneHealth(virtual=True, now=0), MicrophoneHealth(virtual=True, now=0)
    reopenings(gated, synthesise("Rename the billing module, and then run all of the tests."))
    reopenings(hissing, room_tone(3))
    for health in (gated, hissing):
        health.heard(silence(0.03), now=60)
    assert (gated.dead(now=60), hissing.dead(now=60)) == (False, True)
    assert gated.dead(now=70)  # no blocks at all


def test_portaudio_is_asked_for_the_exact_name_and_of_twins_for_the_default():
    names = ["Studio Display", "Studio Display", "AirPods Max", "Yeti", "Yeti"]
    listed = [{"index": at, "name": name, "max_output_channels": 2 * (at != 3)} for at, name in enumerate(names)]
    portaudio = SimpleNamespace(query_devices=lambda: listed, default=SimpleNamespace(device={"output": 1}))
    assert [device_number(portaudio, name, "output") for name in ("Studio Display", "Yeti", None)] == [1, 4, None]
    with pytest.raises(OSError, match="no output called AirPods"):
        device_number(portaudio, "AirPods", "output")
