"""Starting the listener as a process: the lock, the logs, the models, the agent, and a clean end on a signal."""

import asyncio
import signal
from collections.abc import Awaitable
from pathlib import Path

from voice_agent.agents.client.supervisor import AgentSupervisor
from voice_agent.domain.events import Notice, Problem
from voice_agent.domain.failure import Failure
from voice_agent.domain.ports import Window
from voice_agent.english.sentences.about_listener import AFTER_A_CRASH
from voice_agent.runtime.audio_pipeline import Wiring
from voice_agent.runtime.control_server import sole_listener
from voice_agent.runtime.fetching import fetch_models
from voice_agent.runtime.listener import Listener
from voice_agent.runtime.logs import open_logs
from voice_agent.runtime.memory import share_one_heap
from voice_agent.runtime.tasks import explain
from voice_agent.storage.paths import Paths
from voice_agent.storage.settings import load_settings


def launch(
    paths: Paths, wiring: Wiring | None = None, window: Window | None = None, start_agent_in: Path | None = None
) -> None:
    async def listen(crashed: bool) -> None:
        listener = Listener(settings, paths, wiring or Wiring(), print_events=window is None)
        if crashed:
            listener.post(Notice(AFTER_A_CRASH))
        supervisor = AgentSupervisor(paths, settings)
        try:
            for agent in supervisor.agents():
                await supervisor.renew(agent)
            if start_agent_in:
                await supervisor.ensure_here(start_agent_in)
        except Failure as error:  # dictating still works, and the draft waits for an agent
            listener.post(Problem(explain(error)))
        await run_until_one_ends(listener.run(), *([window(listener)] if window else []))

    share_one_heap()
    settings = load_settings(paths.settings_file)
    with sole_listener(paths) as crashed:
        open_logs(paths)
        fetch_models(settings, paths)  # here, where progress bars can be seen; the adapters report what is missing
        asyncio.run(listen(crashed))


async def run_until_one_ends(*work: Awaitable[object]) -> None:
    """Or until we are told to quit. Then stop the rest, and raise the first failure."""
    told_to_quit = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, told_to_quit.set)
    tasks = [asyncio.ensure_future(each) for each in (*work, told_to_quit.wait())]
    await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    for task in tasks:
        task.cancel()
    for outcome in await asyncio.gather(*tasks, return_exceptions=True):
        if isinstance(outcome, Exception):
            raise outcome
