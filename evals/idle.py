"""What listening costs: CPU in a quiet room with the window open, and memory over hours replayed at full speed."""

import argparse
import shlex
import statistics
import sys
import time
import wave
from pathlib import Path

import psutil

from evals.harness.figures import Figures
from evals.harness.kitchen import AREAS, ASIDES, PARTS, TASKS
from tests.support.llm_server import LlmServer
from tests.support.pulse import pulse_server
from tests.support.recordings import room_tone
from tests.support.running import RunningListener
from tests.support.sandbox import Sandbox
from tests.support.speech import synthesise
from tests.support.waiting import until
from voice_agent.audio.io.recordings import to_pcm
from voice_agent.domain.audio import SAMPLE_RATE
from voice_agent.english.sentences.about_voices import SENTENCES

SETTLE_S = 25
SPEAK_EVERY_S = 180
MB = 1_000_000


def enrol(sandbox: Sandbox, model: str) -> None:
    """So that the speaker model is loaded too."""
    sandbox.configure(speaker_id={"model": model})
    files = [sandbox.root / f"enrol-{number}.wav" for number in range(len(SENTENCES))]
    for file, sentence in zip(files, SENTENCES, strict=True):
        with wave.open(str(file), "wb") as recording:
            recording.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
            recording.writeframes(to_pcm(synthesise(sentence)))
    sandbox.vybespk("enroll", *map(str, files))


def ours(sandbox: Sandbox) -> list[psutil.Process]:
    """The listener, its helpers and the agent's host; not tmux or the agent itself."""
    return [each for each in sandbox.processes() if each.name().startswith(("python", "vybespk", "pactl", "systemd"))]


def quiet_room(sandbox: Sandbox, model: LlmServer, seconds: float, figures: Figures) -> None:
    sandbox.vybespk("start")
    with pulse_server() as pulse:
        pulse.add_output("earpiece")
        pulse.add_microphone("microphone")
        pulse.play("microphone", room_tone(seconds + 3 * SETTLE_S))
        variables = [f"{name}={value}" for name, value in (sandbox.env | pulse.environment).items()]
        command = shlex.join(["env", *variables, sys.executable, "-m", "voice_agent", "listen"])
        sandbox.tmux("new-session", "-d", "-s", "window", "-x", "120", "-y", "40", command)
        until(lambda: "listening" in sandbox.tmux("capture-pane", "-p", "-t", "window"))
        time.sleep(SETTLE_S)
        before = {each: sum(each.cpu_times()[:4]) for each in ours(sandbox)}
        time.sleep(seconds)
        percent = 100 * sum(sum(each.cpu_times()[:4]) - spent for each, spent in before.items()) / seconds
        megabytes = sum(each.memory_info().rss for each in before) / MB
        listener = [each for each in before if each.status() != psutil.STATUS_ZOMBIE and "listen" in each.cmdline()]
        sandbox.tmux("kill-session", "-t", "window")
        psutil.wait_procs(listener, timeout=10)
    name = f"CPU in a quiet room, {len(before)} processes"
    figures.check(name, f"{percent:.1f}% of a core", "at most 3%", percent <= 3)
    figures.check("model calls meanwhile", str(len(model.requests)), "0", not model.requests)
    figures.check("memory of those processes", f"{megabytes:.0f} MB", "at most 1000 MB", megabytes <= 1000)


def long_afternoon(sandbox: Sandbox, hours: float, figures: Figures) -> None:
    lines = [*(task.format(area, part) for task, area, part in zip(TASKS, AREAS, PARTS, strict=False)), *ASIDES]
    speech, quiet = [to_pcm(synthesise(line)) for line in (*lines, "Start over.")], to_pcm(room_tone(SPEAK_EVERY_S))
    sizes = []
    with RunningListener(sandbox) as listener:
        process, pipe = psutil.Process(listener.process.pid), listener.process.stdin
        assert pipe
        for turn in range(round(hours * 3600 / SPEAK_EVERY_S)):
            pipe.write(speech[turn % len(speech)] + quiet)
            sizes.append(process.memory_info().rss / MB)
        heard = len(listener.find("heard"))
    quarter = len(sizes) // 4
    early, late = statistics.median(sizes[quarter : 2 * quarter]), statistics.median(sizes[-quarter:])
    figures.check(
        f"peak memory over {hours:g} h, {heard} utterances",
        f"{max(sizes):.0f} MB",
        "at most 1000 MB",
        max(sizes) <= 1000,
    )
    figures.check("second quarter, last quarter", f"{early:.0f} MB, {late:.0f} MB", "within 3%", late <= early * 1.03)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="wespeaker", help="the speaker model")
    parser.add_argument("--seconds", type=float, default=60, help="in the quiet room")
    parser.add_argument("--hours", type=float, default=4, help="to replay")
    options, figures = parser.parse_args(), Figures()
    with Sandbox("claude_code") as sandbox, LlmServer() as model:
        sandbox.configure(llm={"provider": "anthropic", "base_url": model.url})
        enrol(sandbox, str(Path(options.model).resolve()) if Path(options.model).exists() else options.model)
        if options.seconds:
            quiet_room(sandbox, model, options.seconds, figures)
        if options.hours:
            long_afternoon(sandbox, options.hours, figures)
    return figures.exit_status


if __name__ == "__main__":
    sys.exit(main())
