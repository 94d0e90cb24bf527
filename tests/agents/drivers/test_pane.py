"""Our keys reach a program as the same bytes on every tmux."""

import os
import sys

import pytest

from tests.support.waiting import eventually
from voice_agent.agents.drivers.pane import Pane
from voice_agent.agents.tmux import tmux

# Asks for extended keys, as the agents do, and prints what it reads.
READER = r"""
import os, tty
tty.setraw(0)
os.write(1, b"\x1b[>4;2mready ")
while True:
    os.write(1, os.read(0, 99).hex().encode())
"""


@pytest.mark.parametrize("new_tmux", [False, True])
async def test_control_keys_arrive_as_plain_bytes(open_sandbox, new_tmux):
    sandbox = open_sandbox("terminal", new_tmux=new_tmux)
    pane_id = await tmux("new-session", "-dPF", "#{pane_id}", "-x", "200", sys.executable, "-c", READER)
    os.environ["TMUX_PANE"] = pane_id.strip()
    pane = Pane()
    assert await pane.text_when(lambda shown: "ready" in shown)
    await pane.press("C-s", "BTab", "C-c", "Escape", "BSpace")
    await pane.press("C-u", times=2)
    await pane.press("Enter")
    await eventually(lambda: sandbox.tmux("capture-pane", "-p").strip().endswith("0d"))
    assert (await pane.text()).split() == ["ready", b"\x13\x1b[Z\x03\x1b\x7f\x15\x15\r".hex()]
