import sys

import pytest

from voice_agent.domain.agents import AgentState, Interruption
from voice_agent.domain.events import TurnEnded, TurnFailed
from voice_agent.domain.failure import Failure
from voice_agent.domain.ports import AgentBusy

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

# Opens a menu once a line has been typed, or when a file appears, and logs every key that reaches the menu.
ASKS_LATER = r"""
import os, select, tty
tty.setraw(0)
while True:
    os.write(1, b"\x1bc> ")
    while not select.select([0], [], [], 0.02)[0] and not os.path.exists("ask"):
        pass
    os.remove("ask") if os.path.exists("ask") else os.read(0, 999)
    os.write(1, b"\r\nDelete everything?\r\n> 1. Yes\r\n  2. No\r\n")
    key = b""
    while key != b"n":
        key = os.read(0, 1)
        with open("keys", "ab") as log:
            log.write(key)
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
    assert (await run.next(TurnFailed)).problem == "{agent} has exited."


async def test_a_line_that_the_terminal_would_cut_short_is_refused(start):
    run = await start("terminal", command="cat")
    with pytest.raises(Failure, match="cannot read a line"):
        await run.send("x" * 5000)
    assert (await run.turn("short")).reply == "short"


async def test_no_key_reaches_a_question_by_any_path(start):
    run = await start("terminal", command=[sys.executable, "-c", ASKS_LATER])
    project = run.sandbox.project
    with pytest.raises(AgentBusy, match="keyboard"):  # it appears as the command is typed
        await run.agent.run_slash_command("help")
    run.press("n")
    for act in (run.agent.run_slash_command, run.agent.send):
        await run.reaches(AgentState.READY)
        (project / "ask").touch()  # it appears while the program is idle
        await run.shows("Delete everything?")
        with pytest.raises(AgentBusy, match="keyboard"):
            await act("yes")
        with pytest.raises(AgentBusy, match="keyboard"):
            await run.agent.interrupt()
        run.press("n")
    await run.reaches(AgentState.READY)
    assert (project / "keys").read_text() == "nnn"


async def test_a_prompt_that_quotes_a_question_does_not_hide_a_real_one(start):
    run = await start("terminal", command=[sys.executable, "-c", ASKS])
    with pytest.raises(AgentBusy, match="keyboard"):
        await run.send("make the installer print [Y/n] first")
    assert not (run.sandbox.project / "deleted").exists()


async def test_a_stop_is_reported_only_if_it_happened(start):
    run = await start("terminal", command="env PS1='ready> ' bash --norc")
    assert await run.agent.interrupt() == Interruption(stopped=False)
    await run.send("sleep 300")
    await run.reaches(AgentState.READY)  # silent for so long that it passes for idle
    assert await run.agent.interrupt() == Interruption(stopped=True)
    await run.until(lambda: "sleep 300" not in run.command_lines())
    await run.send("(trap '' INT; while sleep 0.1; do echo $RANDOM; done)")
    await run.until(lambda: "sleep 0.1" in run.command_lines())
    with pytest.raises(Failure, match="has not stopped"):
        await run.agent.interrupt()


async def test_reading_the_screen_leaves_the_programs_terminal_non_blocking(start):
    program = "import os, time\nos.set_blocking(0, False)\nprint('> ')\nwhile not os.get_blocking(0): time.sleep(0.01)"
    run = await start("terminal", command=[sys.executable, "-c", program])
    assert await run.agent.screen() == ">"
    assert await run.agent.state() == AgentState.READY
