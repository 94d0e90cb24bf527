import sys

import pytest

from voice_agent.domain.agents import AgentState
from voice_agent.domain.events import TurnEnded, TurnFailed
from voice_agent.domain.failure import Failure
from voice_agent.domain.protocols import AgentBusy

# Takes an Enter within 120 ms of other input for a new line, and logs each prompt.
HASTY = r"""
import json, os, time, tty
tty.setraw(0)
os.write(1, b"> ")
text, last = b"", 0
while True:
    key = os.read(0, 1)
    if key == b"\r" and time.monotonic() - last > 0.12:
        print(json.dumps(text.decode()), file=open("prompts", "a"), flush=True)
        os.write(1, b"\r\nGot %d lines.\r\n> " % len(text.splitlines()))
        text = b""
    else:
        text += key.replace(b"\r", b"\n")
    last = time.monotonic()
"""

# Opens a question as soon as anything is typed, and takes Enter for a yes.
ASKS = r"""
import os, tty
tty.setraw(0)
os.write(1, b"> ")
os.read(0, 1)
os.write(1, b"\r\nDelete everything? [Y/n] ")
while os.read(0, 1) != b"\r":
    pass
open("deleted", "w")
"""


async def test_a_prompt_of_several_lines_is_submitted_exactly_once(start):
    run = await start("terminal", command=[sys.executable, "-c", HASTY], awkward=True)
    for _ in range(2):
        assert (await run.turn("one\ntwo\nthrée")).reply == "Got 3 lines."
    assert (run.sandbox.project / "prompts").read_text() == '"one\\ntwo\\nthr\\u00e9e"\n' * 2
    assert (await run.turn("word " * 5000)).reply == "Got 1 lines."


async def test_enter_is_never_pressed_over_a_question(start):
    run = await start("terminal", command=[sys.executable, "-c", ASKS])
    with pytest.raises(AgentBusy, match="keyboard"):
        await run.send("hello")
    assert await run.agent.state() == AgentState.DIALOG
    assert not (run.sandbox.project / "deleted").exists()


async def test_the_reply_is_the_new_text_and_a_turn_can_be_interrupted(start):
    run = await start("terminal", command="env PS1='ready> ' bash --norc")
    assert (await run.turn("seq 100")).reply.split() == [str(number) for number in range(1, 101)]
    await run.send("while sleep 0.1; do date +%s.$RANDOM; done")
    assert await run.agent.state() == AgentState.BUSY
    await run.agent.interrupt()
    assert (await run.turn("echo again")).reply == "again"
    assert len(run.seen(TurnEnded)) == 2
    run.press("exit", "Enter")
    assert (await run.next(TurnFailed)).problem == "has exited"


async def test_a_line_that_the_terminal_would_cut_short_is_refused(start):
    run = await start("terminal", command="cat")
    with pytest.raises(Failure, match="cannot read a line"):
        await run.send("x" * 5000)
    assert (await run.turn("short")).reply == "short"
