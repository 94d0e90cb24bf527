"""Everything but speech, timed through the interface that people use, at the usual size and at ten times it."""

import argparse
import asyncio
import itertools
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial

from evals.harness.figures import Figures
from evals.harness.kitchen import AREAS, PARTS, TASKS
from tests.support.running import RunningListener
from tests.support.sandbox import Sandbox
from tests.support.scenes import StillListener, conversing
from voice_agent.domain import events as ev
from voice_agent.domain.agents import AgentInfo
from voice_agent.project.undo import Snapshots
from voice_agent.storage.history import DAY_S, History
from voice_agent.tui.app import VybespkApp

RECORDS_A_DAY = 400  # a prompt and a result every two minutes, all day
RECALL = "what did we decide about the payment service yesterday?"
COMMANDS = ("state", "sessions", "mode", "config", "usage", "voices", "setup show", "--help")


def median_ms(work: Callable[[], object], times: int = 5) -> str:
    def once() -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    return f"{1000 * statistics.median(once() for _ in range(times)):.0f} ms"


def prose(characters: int, rng: random.Random) -> str:
    task = rng.choice(TASKS)
    return " ".join(task.format(rng.choice(AREAS), rng.choice(PARTS)) for _ in range(1 + characters // len(task)))


def time_commands(sandbox: Sandbox, figures: Figures) -> None:
    for command in COMMANDS:
        figures.note(f"vybespk {command}", median_ms(partial(sandbox.vybespk, *command.split())))


def time_typing(sandbox: Sandbox, figures: Figures) -> None:
    def took(text: str, event: str, **fields: str | bool) -> str:
        began = time.time()
        return f"{1000 * (listener.wait_for(event, listener.tell(text), '', 300, **fields)['t'] - began):.0f} ms"

    with RunningListener(sandbox) as listener:
        figures.note("vybespk tell", median_ms(partial(sandbox.vybespk, "tell", "hang on")))
        for size in (200, 20_000, 200_000):
            draft = prose(size, random.Random(size))[:size].rpartition(".")[0] + ". Wait 30 seconds."
            typed = took(draft, "draft", settled=True)
            added = took("Also log each failure.", "draft", settled=True)
            edited = took("Actually, make it 45 seconds.", "draft", settled=True)
            listener.wait_for("asking", listener.tell("send it"), kind="send")
            sent = took("yes", "sent")
            figures.note(f"{size:,} B draft: typed, added to, edited, sent", f"{typed}, {added}, {edited}, {sent}")
            listener.wait_for("say", listener.mark() - 3, saying="finished")


async def time_window(size: int) -> str:
    talk = conversing()
    for _ in range(100):
        talk.post(ev.Notice("Running the unit tests."))
        talk.wait(2)
    talk.tell(prose(size, random.Random(size)))
    listener, spent = StillListener(talk), []
    async with VybespkApp(listener).run_test(size=(160, 50)) as pilot:
        await pilot.pause(1)
        for number in range(9):
            talk.tell(f"Also check case {number}.")
            began = time.process_time()
            listener.redraw()
            await asyncio.sleep(0.3)  # the pilot's own pause would visit every widget
            spent.append(time.process_time() - began)
    return f"{1000 * statistics.median(spent):.0f} ms of CPU"


def time_recall(sandbox: Sandbox, figures: Figures) -> None:
    history, rng, filled = History(sandbox.paths, keep_days=30), random.Random(0), 0
    for total in (30 * RECORDS_A_DAY, 300 * RECORDS_A_DAY):
        moments = sorted(time.time() - rng.uniform(0, 29.9 * DAY_S) for _ in range(total - filled))
        kinds = itertools.cycle([("prompt", 200), ("result", 1200)])
        history.add(*((t, kind, "shop", prose(size, rng)) for t, (kind, size) in zip(moments, kinds, strict=False)))
        filled = total
        searched = median_ms(partial(sandbox.vybespk, "history", "payment", "service"))
        with RunningListener(sandbox) as listener:
            spoken = median_ms(lambda: listener.wait_for("say", listener.tell(RECALL), saying="Yesterday"))
        figures.note(f"{total:,} records: vybespk history, recall's first audio", f"{searched}, {spoken}")


async def time_snapshots(sandbox: Sandbox, files: int) -> str:
    folder = sandbox.root / f"repository-{files}"
    for number in range(files):
        (file := folder / f"{number // 100}" / f"{number}.py").parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"number = {number}\n")
    commit = (
        "git init -q && git add -A && git -c user.name=Eval -c user.email=eval@example.com -c gc.auto=0 commit -qm 1"
    )
    subprocess.run(commit, shell=True, cwd=folder, check=True)
    snapshots, agent, moments = Snapshots(sandbox.paths), AgentInfo("a", "a", "terminal", folder), [time.perf_counter()]

    async def lap() -> None:
        await snapshots.caught_up()
        moments.append(time.perf_counter())

    snapshots.warm(agent)
    await lap()
    async with snapshots.sending(agent):
        delay_s = time.perf_counter() - moments[-1]
    snapshots.observe(agent, ev.TurnStarted("a", ""))
    await lap()
    file.write_text("changed\n")
    snapshots.observe(agent, ev.TurnEnded("a", "", ""))
    await lap()
    await snapshots.undo(agent, whole=True)
    await lap()
    spans = [later - earlier for earlier, later in itertools.pairwise(moments)]
    return ", ".join(f"{1000 * seconds:.0f} ms" for seconds in (*spans, delay_s))


def main() -> int:
    parts = ("commands", "typing", "window", "recall", "snapshots")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    only, figures = parser.parse_args().only, Figures()
    with Sandbox("claude_code") as sandbox:
        sandbox.vybespk("start")
        for part, measure in {"commands": time_commands, "typing": time_typing, "recall": time_recall}.items():
            if part in only:
                measure(sandbox, figures)
        for size in (200, 20_000, 200_000) if "window" in only else ():
            figures.note(f"window redraw, a full transcript and a {size:,} B draft", asyncio.run(time_window(size)))
        for files in (10_000, 100_000) if "snapshots" in only else ():
            name = f"{files:,} files: first, opening, closing, undo, send delay"
            figures.note(name, asyncio.run(time_snapshots(sandbox, files)))
    return 0


if __name__ == "__main__":
    sys.exit(main())
