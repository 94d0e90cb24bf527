"""What macOS does under Desktop, Documents and Downloads, brought about by other means."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support.sandbox import Sandbox

ROOT = Path(__file__).parents[2]
SHELL = "env PS1='ready> ' bash --norc"


def test_voicectl_starts_an_agent_when_python_skips_the_pth_files(tmp_path):
    checkout = tmp_path / "My Documents"
    venv.create(checkout / ".venv", symlinks=True)
    shutil.copy(ROOT / "voicectl", checkout)
    for name in ("scripts", "voice_agent", "uv.lock"):
        (checkout / name).symlink_to(ROOT / name)
    (checkout / ".venv/synced.lock").symlink_to(ROOT / "uv.lock")
    [packages] = checkout.glob(".venv/lib/*/site-packages")
    for installed in Path(sysconfig.get_path("purelib")).iterdir():
        if installed.suffix != ".pth" and not installed.is_symlink():
            (packages / installed.name).symlink_to(installed)
    program = checkout / ".venv/bin/vybespk"
    program.write_text(f'#!/bin/sh\nexec "{checkout}/.venv/bin/python" -P -m voice_agent "$@"\n')
    program.chmod(0o700)

    with Sandbox("terminal") as sandbox:
        sandbox.configure(agent={"command": SHELL})
        command = [checkout / "voicectl", "start"]
        done = subprocess.run(command, env=sandbox.env, cwd=sandbox.project, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert str(checkout) in sandbox.tmux("list-panes", "-a", "-F", "#{pane_start_command}")


@pytest.mark.skipif(sys.platform != "linux", reason="doctor would open the Mac's real microphone")
def test_doctor_and_start_say_when_the_tmux_server_may_not_read_the_project():
    def folder_access():
        findings = json.loads(sandbox.vybespk("doctor", "--json", check=False).stdout)
        return next(finding for finding in findings if finding["name"] == "folder access")

    with Sandbox("terminal", project='it\'s "#{here}" $(exit 1) 100%;') as sandbox:
        sandbox.env["PULSE_SERVER"] = f"unix:{sandbox.root}/none"
        sandbox.configure(agent={"command": SHELL})
        assert folder_access()["status"] == "ok"

        # Root can go on reading the folder, while a server without root's exemption cannot.
        weaker = [] if os.geteuid() else ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
        subprocess.run([*weaker, "tmux", "-L", "vybespk", "new-session", "-d", "cat"], env=sandbox.env, check=True)
        sandbox.project.chmod(0o100)
        finding, start = folder_access(), sandbox.vybespk("start", check=False)
        sandbox.project.chmod(0o700)
        assert (finding["status"], start.returncode) == ("failed", 1)
        for told in (finding["detail"], start.stderr):
            assert f"may not read {sandbox.project}." in told and "Full Disk Access" in told
        assert len(sandbox.tmux("list-sessions").splitlines()) == 1
