"""Linux: devices as `pactl` lists them, for PulseAudio and PipeWire. With neither, ALSA's default device is all."""

import os
import re
import subprocess
import threading
from collections.abc import Callable
from dataclasses import replace

from voice_agent.audio.io.devices.choice import Device, Devices, Link
from voice_agent.audio.io.stream_messages import StreamTarget

ALSA_DEFAULT = Device("default", "default device", Link.BUILT_IN)
PLACEHOLDER = "auto_null"  # what the server offers when it has no output
LINKS = {"bluetooth": Link.BLUETOOTH, "pci": Link.BUILT_IN, "platform": Link.BUILT_IN, "usb": Link.CABLE}
FIELD = re.compile(r'^\s*([\w. ]+?)(?::| =) "?(.*?)"?$', re.MULTILINE)
EVENT = re.compile(rb"Event '\w+' on (sink|source|server|card) #")
MICROPHONE_BUFFER_S = 0.15  # how late we may be before sound is lost; it adds no delay
TIMEOUT_S = 5
RECONNECT_S = 5
# The shell ends pactl when our pipe closes, so that it does not outlive a crash.
SUBSCRIBE = "pactl subscribe & exec >&-; read _; kill $!"


class PulseAudio:
    def __init__(self) -> None:
        self._closed = threading.Event()
        self._subscription: subprocess.Popen[bytes] | None = None
        self._had_server = False

    def devices(self) -> Devices:
        try:
            info, sources, sinks = _pactl("info"), _pactl("list", "sources"), _pactl("list", "sinks")
        except (OSError, subprocess.SubprocessError):
            only = () if self._had_server else (ALSA_DEFAULT,)
            return Devices(only, only, ALSA_DEFAULT.id, ALSA_DEFAULT.id)
        self._had_server = True
        devices = parse_devices(info, sources, sinks)
        return replace(
            devices,
            default_microphone=os.environ.get("PULSE_SOURCE") or devices.default_microphone,
            default_output=os.environ.get("PULSE_SINK") or devices.default_output,
        )

    def route(self, microphone: Device | None, output: Device | None) -> StreamTarget:
        wanted = {"PULSE_SOURCE": microphone, "PULSE_SINK": output}
        environment = {name: device.id for name, device in wanted.items() if device and device != ALSA_DEFAULT}
        return StreamTarget(
            MICROPHONE_BUFFER_S,
            pinned_output=output.id if output and output.may_be_worn else None,
            # Playing silence costs more than listening does, but resting earbuds miss the next first word.
            output_rests=bool(output and output.link is not Link.BLUETOOTH),
            environment=environment,
        )

    def watch(self, changed: Callable[[], None]) -> None:
        threading.Thread(target=self._follow, args=(changed,), name="pactl", daemon=True).start()

    def permission_problem(self) -> str:
        return ""

    def close(self) -> None:
        self._closed.set()
        if self._subscription and self._subscription.stdin:
            self._subscription.stdin.close()

    def _follow(self, changed: Callable[[], None]) -> None:
        while not self._closed.is_set():
            pipe = subprocess.PIPE
            with subprocess.Popen(
                ["/bin/sh", "-c", SUBSCRIBE], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=_in_english()
            ) as self._subscription:
                if self._closed.is_set():
                    return
                changed()
                for _ in filter(EVENT.match, self._subscription.stdout or ()):
                    changed()
            changed()
            self._closed.wait(RECONNECT_S)


def parse_devices(info: str, sources: str, sinks: str) -> Devices:
    server, outputs = dict(FIELD.findall(info)), _parse(sinks)
    # The monitor of a virtual output is how a virtual microphone is made. That of real hardware is no microphone.
    hardware = {f"{output.id}.monitor" for output in outputs if output.link is not Link.VIRTUAL}
    microphones = tuple(source for source in _parse(sources) if source.id not in hardware)
    defaults = server.get("Default Source", ""), server.get("Default Sink", "")
    return Devices(microphones, outputs, *defaults, routing=" ".join(defaults))


def _parse(listing: str) -> tuple[Device, ...]:
    """The plain listing, because pactl 16 garbles names outside ASCII in its JSON."""
    devices = (_device(entry) for entry in re.split(r"^(?:Sink|Source) #", listing, flags=re.MULTILINE)[1:])
    return tuple(device for device in devices if not device.id.startswith(PLACEHOLDER))


def _device(entry: str) -> Device:
    fields = dict(FIELD.findall(entry))
    rate = re.search(r"(\d+)Hz", fields.get("Sample Specification", ""))
    unknown_link = Link.BUILT_IN if fields["Name"].startswith("alsa_") else Link.VIRTUAL
    return Device(
        id=fields["Name"],
        name=fields.get("Description") or fields["Name"],
        link=LINKS.get(fields.get("device.bus", ""), unknown_link),
        rate_hz=int(rate[1]) if rate else 0,
        form=f"{fields.get('device.form_factor', '')} {fields.get('Active Port', '')}".strip(),
        serial=int(entry.partition("\n")[0]),
        muted=fields.get("Mute") == "yes",
        loopback=fields.get("device.class") == "monitor",
    )


def _pactl(*arguments: str) -> str:
    done = subprocess.run(["pactl", *arguments], env=_in_english(), capture_output=True, check=True, timeout=TIMEOUT_S)
    return done.stdout.decode(errors="replace")


def _in_english() -> dict[str, str]:
    return os.environ | {"LC_ALL": "C.UTF-8", "LANGUAGE": "C"}
