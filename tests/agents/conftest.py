import contextlib
import os
import zlib

import pytest

from tests.support.sandbox import Sandbox
from tests.support.supervision import Supervised, supervisor_of
from voice_agent.domain.agents import AgentState

AWKWARD_FOLDER = 'it\'s a "#{project}" $x;'


@pytest.fixture
async def stack():
    async with contextlib.AsyncExitStack() as exits:
        yield exits


@pytest.fixture
def open_sandbox(stack, request):
    """Unless a test chooses, its name picks one of four set-ups, so that all are used and no test runs twice.

    VYBESPK_TEST_SETUP gives every test the same one: 0 is plain, 1 lived-in, 2 the new tmux, and 3 both.
    """
    setup = int(os.environ.get("VYBESPK_TEST_SETUP") or zlib.crc32(request.node.name.encode()))

    def open_one(*kinds, project="project", lived_in=bool(setup & 1), new_tmux=bool(setup & 2), **settings):
        sandbox = stack.enter_context(Sandbox(*kinds, project=project, lived_in=lived_in, new_tmux=new_tmux))
        sandbox.configure(agent={"claude_code_mode": "manual", "codex_mode": "read_only"} | settings)
        stack.enter_context(sandbox.as_environment())
        return sandbox

    return open_one


@pytest.fixture
def start(stack, open_sandbox):
    """A real agent in a new sandbox, ready for a prompt. Unless `listen` is off, its events are being collected."""

    async def start_one(kind, *flags, listen=True, awkward=False, **settings):
        sandbox = open_sandbox(kind, project=AWKWARD_FOLDER if awkward else "project", **settings)
        run = Supervised(sandbox, await supervisor_of(sandbox).start(sandbox.project, flags=flags))
        if listen:
            await stack.enter_async_context(run.listening())
        await run.reaches(AgentState.READY)
        return run

    return start_one
