"""Measures the guard: the questions that it adds to recorded commands, and the time that it adds to a tool call.

Commands are only judged. None is ever run.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from statistics import median, quantiles
from unittest import mock

from tests.support.sandbox import Sandbox
from voice_agent.agents.drivers.hooks import hook_command
from voice_agent.agents.files import AgentFiles
from voice_agent.agents.host.guard import Guard
from voice_agent.domain.acts import UNKNOWN
from voice_agent.domain.agents import AgentKind
from voice_agent.risk.changes.log import ChangeKind, ChangeLog
from voice_agent.risk.paths import WorkingDir
from voice_agent.risk.tools import acts_of
from voice_agent.storage.paths import Paths

TARGET_MS = 50
# What is put on disk, as the person's work, before a command is judged.
DISKS = {
    "no file exists": (),
    "what it deletes exists": (ChangeKind.REMOVE,),
    "what it deletes or writes over exists": (
        ChangeKind.REMOVE,
        ChangeKind.OVERWRITE,
        ChangeKind.COPY,
        ChangeKind.MOVE,
    ),
}
ABSOLUTE = re.compile(r"(?<![\w./:~})-])(?=/(?:home|Users|tmp|private|var|opt|etc)\b)")
HOOKS = {"claude_code": ("PreToolUse", "PostToolUse"), "codex": ("PreToolUse",)}
LET_THROUGH = (
    "git status",
    "npm test 2>&1 | tail -20",
    "cd src && sed -i 's/a/b/' *.py && python -m pytest -q > /dev/null",
    "grep -rn TODO . --include='*.js'; wc -l **/*.js",
    "mkdir -p scratch && echo x > scratch/a && rm -f scratch/*.tmp",
)


def is_asked(command: str, existing: tuple[ChangeKind, ...]) -> bool:
    """Judged in a new scratch folder, which also stands in for the start of each absolute path."""
    with tempfile.TemporaryDirectory() as name, mock.patch.dict(os.environ, HOME=f"{os.path.realpath(name)}/home/dev"):
        root = Path(name).resolve()
        (project := root / "home/dev/project").mkdir(parents=True)
        given, log, cwd = {"command": ABSOLUTE.sub(str(root), command)}, ChangeLog(), WorkingDir.at(project, project)
        acts_of("Bash", given, replace(cwd, log=log))
        for change in log.changes:
            for word in change.word.split("\n") if change.kind in existing and UNKNOWN not in change.word else ():
                file = Path(os.path.normpath((change.folder or project) / word.replace("*", "x")))
                if file.is_relative_to(root):
                    with suppress(OSError):
                        file.parent.mkdir(parents=True, exist_ok=True)
                        file.write_text("work")
        guard = Guard(project, AgentFiles(Paths(root, root, root), "replay"))
        return guard.check("replay", "call", "Bash", given, None) is not None


def replay(file: Path, *, listed: bool) -> int:
    try:
        rows = [json.loads(line) for line in file.read_text(encoding="utf-8").split("\n") if line.strip()]
        commands = [(str(row["command"]), str(row.get("source"))) for row in rows]
    except (OSError, ValueError, LookupError, TypeError) as error:
        print(f"Can't use {file}, which needs a JSON object with a command on each line: {error!r}.", file=sys.stderr)
        return 1
    held_out = sorted({source for _, source in commands})[1::2]
    print(f"{len(commands)} commands; every second source by name is held out")
    for disk, existing in DISKS.items():
        asked = [(command, source) for command, source in commands if is_asked(command, existing)]
        held = [sum(source in held_out for _, source in each) for each in (asked, commands)]
        print(f"If {disk}: asks {len(asked)} of {len(commands)}; held out, {held[0]} of {held[1]}")
        for command, _ in asked if listed else ():
            print(f"    {command!a}")
    return 0


def time_hooks(kind: AgentKind, rounds: int) -> float:
    """The 95th percentile, in milliseconds, of all the hooks of a call, against the host of a real, idle agent."""
    with Sandbox(kind) as sandbox:
        for number in range(20_000):
            (folder := sandbox.project / f"node_modules/p{number // 20}").mkdir(parents=True, exist_ok=True)
            (folder / f"{number}.js").touch()
        sandbox.vybespk("start")
        sandbox.vybespk("send", "MOCK_SAY hello")  # returns once the agent is up
        (folder,) = (path for path in (sandbox.paths.state / "agents").iterdir() if path.is_dir())
        socket, times, starts = AgentFiles(sandbox.paths, folder.name).program_socket, [], []
        if kind == "codex":
            socket = socket.with_suffix("").with_suffix(".hook.sock")
        for number, command in enumerate(LET_THROUGH * rounds):
            call = {"session_id": "timing", "tool_use_id": f"call{number}", "cwd": str(sandbox.project)}
            payload = {**call, "tool_name": "Bash", "tool_input": {"command": command}, "tool_response": {}}
            began = time.perf_counter()
            for event in HOOKS[kind]:
                hook = hook_command(socket, guards=event == "PreToolUse")
                text = json.dumps(payload | {"hook_event_name": event})
                done = subprocess.run(["sh", "-c", hook], input=text, capture_output=True, text=True, check=True)
                if "ecision" in done.stdout:
                    raise RuntimeError(f"{command} was not let through: {done.stdout}")
            times.append(1000 * (time.perf_counter() - began))
            began = time.perf_counter()
            for _ in HOOKS[kind]:
                subprocess.run(["sh", "-c", hook_command(sandbox.root / "no.sock")], input=b"{}", check=True)
            starts.append(1000 * (time.perf_counter() - began))
        # A host that failed to judge the calls would be quick too.
        (sandbox.project / "notes.txt").write_text("work")
        text = json.dumps(payload | {"hook_event_name": "PreToolUse", "tool_input": {"command": "rm notes.txt"}})
        with suppress(subprocess.TimeoutExpired):  # Codex's hook waits for the answer
            hook = hook_command(socket, guards=True)
            done = subprocess.run(["sh", "-c", hook], input=text, capture_output=True, text=True, timeout=3)
            if "ecision" not in done.stdout:
                raise RuntimeError("The guard is not at work in this host.")
    slow = quantiles(times, n=20)[-1]
    print(f"{kind}: median {median(times):.1f} ms, 95% {slow:.1f} ms, most {max(times):.1f} ms, of {len(times)} calls")
    print(f"    of the median, {median(starts):.1f} ms is starting the hook program")
    return slow


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    actions = parser.add_subparsers(dest="action", required=True)
    replaying = actions.add_parser("replay", help="count the questions for a file of recorded commands")
    replaying.add_argument("file", type=Path, help='one {"command": ..., "source": ...} a line')
    replaying.add_argument("--list", action="store_true", help="print the commands that are asked about")
    actions.add_parser("time", help=f"time calls that are let through; the target is {TARGET_MS} ms")
    options = parser.parse_args()
    if options.action == "replay":
        return replay(options.file, listed=options.list)
    return int(max(time_hooks("claude_code", 40), time_hooks("codex", 40)) > TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
