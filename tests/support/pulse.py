"""A private PulseAudio server whose microphones and outputs can be plugged in, played into and listened to."""

import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from voice_agent.domain.audio import SAMPLE_RATE, Samples

RAW = ["--raw", "--format=float32le", "--channels=1", f"--rate={SAMPLE_RATE}"]
START_TIMEOUT_S = 30
LEAD_IN = SAMPLE_RATE // 4  # of silence: a monitor can miss the start of a new stream


class Recording:
    """What an output has played since the recording began."""

    def __init__(self, file: Path) -> None:
        self._file = file

    @property
    def samples(self) -> Samples:
        return np.fromfile(self._file, dtype=np.float32)


class Pulse:
    """Give `environment` to any process that should use these devices."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._modules: dict[str, list[str]] = {}
        self._clients: list[subprocess.Popen[bytes]] = []
        self.environment = {"PULSE_SERVER": f"unix:{folder}/socket", "PULSE_COOKIE": str(folder / "cookie")}

    def pactl(self, *arguments: str) -> str:
        command = ["pactl", *arguments]
        return subprocess.run(command, env=self._whole_environment, check=True, capture_output=True, text=True).stdout

    def add_output(self, name: str, *, default: bool = True, rate: int = 48_000, **properties: str) -> None:
        """`properties` are PulseAudio's `device.*` ones: `bus="bluetooth"`, `description="AirPods"`."""
        self._add_sink(name, name, rate, properties)
        if default:
            self.pactl("set-default-sink", name)

    def add_microphone(self, name: str, *, default: bool = True, rate: int = 48_000, **properties: str) -> None:
        """A source that hears whatever `play` is given. Between plays it delivers exact zeros."""
        self._add_sink(name, f"{name}.air", rate, {"description": "Air"})
        described = f"source_properties={_described(name, properties)}"
        self._load(name, "module-remap-source", f"source_name={name}", f"master={name}.air.monitor", described)
        if default:
            self.pactl("set-default-source", name)

    def remove(self, name: str) -> None:
        for module in reversed(self._modules.pop(name)):
            self.pactl("unload-module", module)

    def play(self, microphone: str, samples: Samples) -> subprocess.Popen[bytes]:
        """Start making this sound at a microphone. Call `.wait()` on the result to wait for its end."""
        file = self._folder / f"played-{len(self._clients)}.raw"
        np.pad(samples, (LEAD_IN, 0)).astype(np.float32).tofile(file)
        # A long buffer, so that a busy machine makes no gaps.
        return self._start("pacat", f"--device={microphone}.air", "--latency-msec=1000", *RAW, str(file))

    def record(self, output: str) -> Recording:
        file = self._folder / f"recorded-{len(self._clients)}.raw"
        with file.open("wb") as recorded:
            self._start("parec", f"--device={output}.monitor", "--latency-msec=30", *RAW, stdout=recorded.fileno())
        return Recording(file)

    def close(self) -> None:
        for client in self._clients:
            client.kill()
            client.wait()

    @property
    def _whole_environment(self) -> dict[str, str]:
        return {"PATH": os.environ["PATH"], "HOME": str(self._folder), **self.environment}

    def _start(self, *command: str, stdout: int | None = None) -> subprocess.Popen[bytes]:
        self._clients.append(subprocess.Popen(command, env=self._whole_environment, stdout=stdout))
        return self._clients[-1]

    def _add_sink(self, device: str, name: str, rate: int, properties: dict[str, str]) -> None:
        # With rewinds, an idle null sink works two seconds ahead, and a new stream waits that long.
        options = [f"sink_name={name}", f"rate={rate}", "channels=1", "norewinds=1"]
        self._load(device, "module-null-sink", *options, f"sink_properties={_described(name, properties)}")

    def _load(self, device: str, *arguments: str) -> None:
        self._modules.setdefault(device, []).append(self.pactl("load-module", *arguments).strip())


def _described(name: str, properties: dict[str, str]) -> str:
    pairs = " ".join(f'device.{key}="{value}"' for key, value in ({"description": name} | properties).items())
    return f"'{pairs}'"


@contextmanager
def pulse_server() -> Iterator[Pulse]:
    """A server with no devices yet."""
    with tempfile.TemporaryDirectory(prefix="pulse-", dir="/tmp") as name:  # short enough for a socket
        folder = Path(name)
        protocol = f"module-native-protocol-unix auth-anonymous=1 socket={shlex.quote(name)}/socket"
        options = ["-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no", "--realtime=no"]
        environment = {"PATH": os.environ["PATH"], "HOME": name, "XDG_RUNTIME_DIR": name}
        # A null sink changes to the alternate rate to suit a stream, as no earbuds do, so that rate must suit none.
        (folder / "daemon.conf").write_text("alternate-sample-rate = 7001\n")
        environment["PULSE_CONFIG"] = str(folder / "daemon.conf")
        server = subprocess.Popen(["pulseaudio", *options, "-L", protocol], env=environment, stderr=subprocess.DEVNULL)
        pulse = Pulse(folder)
        try:
            deadline = time.monotonic() + START_TIMEOUT_S
            while not (folder / "socket").exists():
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError("PulseAudio did not start.")
                time.sleep(0.02)
            yield pulse
        finally:
            pulse.close()
            server.terminate()
            server.wait()
