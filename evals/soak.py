"""The real listener and the real Claude Code, through PulseAudio, under mixed speech, noise and seeded faults.

It needs Linux, and root for the small disk that it fills. It takes `--minutes` of real time.
"""

import argparse
import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from evals.harness.figures import Figures
from evals.harness.kitchen import Kitchen
from tests.support.llm_server import Hang, LlmServer
from tests.support.pulse import pulse_server
from tests.support.sandbox import Sandbox
from tests.support.waiting import until

SPOKEN_WITHIN_S = 30


def kill_listener(kitchen: Kitchen) -> None:
    kitchen.dictate()
    if kitchen.rng.random() < 0.5:
        kitchen.ask_to_send()
    kitchen.restart_listener()


def kill_audio_process(kitchen: Kitchen) -> None:
    children = psutil.Process(kitchen.listener.process.pid).children()
    [audio] = [each for each in children if each.name().startswith("python")]
    audio.kill()


def kill_agent(kitchen: Kitchen) -> None:
    next(each for each in kitchen.sandbox.processes() if each.name().startswith("claude")).kill()


def kill_tmux(kitchen: Kitchen) -> None:
    kitchen.sandbox.processes()[0].kill()


def remove_microphone(kitchen: Kitchen) -> None:
    kitchen.dictate()
    mark = kitchen.listener.mark()
    kitchen.pulse.remove("microphone")
    kitchen.heard_within(SPOKEN_WITHIN_S, "say", mark)
    kitchen.plug_in_microphone()


def remove_earbuds(kitchen: Kitchen) -> None:
    kitchen.pulse.remove("earbuds")
    kitchen.dictate()
    kitchen.plug_in_earbuds()


def hang_model(kitchen: Kitchen) -> None:
    kitchen.model.script(Hang())
    kitchen.say("What is the difference between a process and a thread?")
    kitchen.dictate()


def fill_disk(kitchen: Kitchen) -> None:
    ballast = kitchen.sandbox.paths.state / "ballast"
    subprocess.run(["dd", "if=/dev/zero", f"of={ballast}", "bs=4k"], stderr=subprocess.DEVNULL)
    kitchen.dictate()
    ballast.unlink()


# Each fault, and words of which one must then be spoken.
FAULTS: dict[Callable[[Kitchen], None], tuple[str, ...]] = {
    kill_listener: ("unexpectedly",),
    kill_audio_process: ("sound", "microphone"),
    kill_agent: ("Claude",),
    kill_tmux: ("Claude",),
    remove_microphone: ("microphone",),
    remove_earbuds: ("back",),
    hang_model: ("too long", "in time"),
    fill_disk: ("disk is full",),
}
EVERYDAY = (Kitchen.dictate, Kitchen.dictate, Kitchen.chat, Kitchen.make_noise, Kitchen.send, Kitchen.face_request)


@contextmanager
def small_disk(folder: Path) -> Iterator[None]:
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m,mode=700", "tmpfs", folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def suffer(kitchen: Kitchen, fault: Callable[[Kitchen], None]) -> bool:
    """Whether it was spoken."""
    began = time.time()
    fault(kitchen)

    def spoken() -> bool:
        said = [each["text"] for each in kitchen.events() if each["event"] == "say" and each["t"] >= began]
        return any(words in text for text in said for words in FAULTS[fault])

    try:
        return until(spoken, SPOKEN_WITHIN_S)
    except TimeoutError:
        return False
    finally:
        kitchen.wait_for_quiet()
        kitchen.sandbox.vybespk("start")


def soak(kitchen: Kitchen, minutes: float, figures: Figures) -> None:
    ends_at = time.monotonic() + minutes * 60
    faults: list[Callable[[Kitchen], None]] = []
    suffered, unspoken = Counter[str](), list[str]()
    while time.monotonic() < ends_at:
        for episode in kitchen.rng.sample(EVERYDAY, 3):
            episode(kitchen)
        faults = faults or kitchen.rng.sample(list(FAULTS), len(FAULTS))
        fault = faults.pop()
        suffered[fault.__name__] += 1
        unspoken += [] if suffer(kitchen, fault) else [fault.__name__]
        print(f"{time.strftime('%X')} {fault.__name__}", file=sys.stderr)
    figures.note("faults", ", ".join(f"{name} {times}" for name, times in sorted(suffered.items())))
    figures.check("faults not spoken", f"{len(unspoken)} of {suffered.total()} {unspoken or ''}", "0", not unspoken)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audio", type=Path, help="a folder whose noise/ has recordings; else the room only hums")
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--log", type=Path, help="write every event here")
    options, figures = parser.parse_args(), Figures()
    with (
        Sandbox("claude_code") as sandbox,
        small_disk(sandbox.paths.state),
        pulse_server() as pulse,
        LlmServer() as model,
    ):
        with Kitchen(sandbox, pulse, model, options.audio, random.Random(options.seed), options.log) as kitchen:
            soak(kitchen, options.minutes, figures)
            kitchen.account(figures)
        sandbox.vybespk("stop")
        _, left = psutil.wait_procs(kitchen.ever_started, timeout=10)
        # Process ids wrap round in half an hour, and only is_running tells a reused one.
        names = [each.name() for each in left if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]
        figures.check("processes left behind", f"{len(names)} {names or ''}", "0", not names)
    return figures.exit_status


if __name__ == "__main__":
    sys.exit(main())
