"""Runs the tour in a home of its own, so that it touches no settings, session, key or running listener."""

import asyncio
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from voice_agent.agents.client.supervisor import AgentSupervisor
from voice_agent.domain.failure import Failure
from voice_agent.domain.ports import Listening, Window
from voice_agent.domain.settings import Settings
from voice_agent.domain.view import Remark
from voice_agent.runtime.audio_pipeline import Wiring
from voice_agent.runtime.demo.scripted_input import ScriptedInput
from voice_agent.runtime.fetching import fetch_models
from voice_agent.runtime.launch import run_until_one_ends
from voice_agent.runtime.listener import Listener
from voice_agent.runtime.logs import open_logs
from voice_agent.storage.models import ModelStore
from voice_agent.storage.paths import Paths, private_folder
from voice_agent.storage.settings import default_settings
from voice_agent.storage.shown_notices import first_time
from voice_agent.text.printable import printable

SCRIPT = (
    "Please make the payment service time out after three seconds.",
    "Sweetie please go and put your shoes on.",
    "Actually make it five seconds.",
    "What folder are we in?",
    "Okay send it.",
    "Yes go ahead and send it.",
)


def give_tour(models: Path, window: Window | None) -> None:
    stand_in = [sys.executable, "-u", str(Path(__file__).with_name("stand_in.py"))]
    settings = default_settings(agent={"name": "terminal", "command": stand_in}, llm={"provider": "none"})
    with tempfile.TemporaryDirectory(prefix="vybespk-") as home:
        paths = Paths(Path(home).resolve(), Path(home).resolve(), models)
        open_logs(paths)
        fetch_models(settings, paths)
        first_time(paths, "enrolment")
        asyncio.run(_tour(settings, paths, window or _print_conversation))
    print("That was the tour. To talk to a real agent, run vybespk in a project's folder.")


async def _tour(settings: Settings, paths: Paths, window: Window) -> None:
    supervisor = AgentSupervisor(paths, settings)
    agent = await supervisor.start(private_folder(paths.state / "projects" / "shop"))
    try:
        person = ScriptedInput(ModelStore(paths.models), settings)
        listener = Listener(settings, paths, Wiring(input=person))
        await run_until_one_ends(listener.run(), window(listener), person.converse(listener, SCRIPT))
    finally:
        with suppress(Failure):
            await supervisor.close(agent.info.id)


async def _print_conversation(listener: Listening) -> None:
    printed: set[int] = set()
    draft = ""
    async for view in listener.views():
        if view.activity in ("hearing", "thinking"):
            continue
        for remark in view.remarks:
            if remark.id not in printed and remark.kind != "result":
                printed.add(remark.id)
                print(printable(_line(remark)), flush=True)
        if view.draft.text != draft and (draft := view.draft.text):
            print(printable(f"{'Draft':>8}: {draft}"), flush=True)


def _line(remark: Remark) -> str:
    return f"{'You':>8}: {remark.text} [{remark.route}]" if remark.kind == "heard" else f"{'Vybespk':>8}: {remark.text}"
