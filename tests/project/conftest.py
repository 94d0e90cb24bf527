import subprocess
from pathlib import Path

import pytest

from voice_agent.agents.files import AgentFiles
from voice_agent.agents.host.write_intervals import WriteIntervals
from voice_agent.domain import events as ev
from voice_agent.domain.agents import AgentInfo, CommandRun, FileEdit
from voice_agent.project.undo import Snapshots

POEM = "".join(f"line {number}\n" for number in range(20))


class Project:
    def __init__(self, folder, paths):
        self.folder, self.paths, self.snapshots = folder, paths, Snapshots(paths)
        self.agent, self.second = (AgentInfo(name, name, "claude_code", folder) for name in ("first", "second"))

    def sh(self, script):
        identity = "git config user.name Tests; git config user.email tests@example.com; "
        script = f"git init -q; {identity}set -e; {script}"
        return subprocess.run(["sh", "-c", script], cwd=self.folder, check=True, capture_output=True).stdout

    def files(self):
        found = [path for path in self.folder.rglob("*") if ".git" not in path.parts]
        links = {path: path.readlink() for path in found if path.is_symlink()}
        return {path: (path.read_bytes(), path.stat().st_mode) for path in found if path.is_file()} | links

    def git_state(self):
        refs = self.sh("git for-each-ref; git rev-parse HEAD; git stash list; git count-objects")
        return refs, (self.folder / ".git/index").read_bytes()

    async def begin(self, agent=None):
        self.snapshots.observe(agent or self.agent, ev.TurnStarted("", ""))
        await self.snapshots.caught_up()

    async def end(self, agent=None, event=None):
        agent = agent or self.agent
        self.snapshots.observe(
            agent, event or ev.TurnEnded("", "", ""), AgentFiles(self.paths, agent.id).write_intervals
        )
        await self.snapshots.caught_up()

    def tool(self, script, edits="", agent=None, meanwhile=""):
        """A command, or with `edits`, an edit tool. `meanwhile` is what the person does while it runs."""
        intervals = WriteIntervals(AgentFiles(self.paths, (agent or self.agent).id))
        intervals.begin("Edit" if edits else "Bash", {"command": script})
        self.sh(f"sleep 0.01; {script}")
        if meanwhile:
            self.sh(meanwhile)
        intervals.end(FileEdit(Path(edits)) if edits else CommandRun(script, 0, ""))

    def person(self, script):
        self.sh(f"sleep 0.03; {script}; sleep 0.25")

    async def turn(self, script):
        await self.begin()
        self.tool(script)
        await self.end()

    async def step(self):
        await self.end(event=ev.StepTaken("", "reading"))

    async def review(self):
        return await self.snapshots.review(self.agent)

    async def undo(self, **how):
        return await self.snapshots.undo(self.agent, **how)


@pytest.fixture
def project(tmp_path, paths, monkeypatch):
    monkeypatch.setattr("voice_agent.agents.host.write_intervals.LAG_S", 0.2)
    folder = tmp_path / 'Bob\'s "new" shop'
    folder.mkdir()
    project = Project(folder, paths)
    (folder / "poem.txt").write_text(POEM)
    (folder / "logo.png").write_bytes(bytes(range(256)))
    (folder / "dos.txt").write_bytes(b"one\r\ntwo\r\n")
    project.sh("""mkdir src; echo 'def pay(): pass' > src/app.py; echo 'echo hi' > run.sh; chmod +x run.sh
        printf '.env\nbuild/\n' > .gitignore; echo '* text=auto' > .gitattributes; echo KEY=1 > .env
        git add -A; git commit -qm start""")
    yield project
    project.snapshots.close()
