"""The process that runs one agent, in its tmux pane, and serves the handles on it.

It shares the pane's terminal with the agent, so it never reads from it and writes its own errors to a log.
"""

import asyncio
import contextlib
import json
import logging
import math
import os
import pkgutil
import signal
import sys
import time
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path

from voice_agent.agents.codec import decode, encode
from voice_agent.agents.drivers.base import Driver, new_id
from voice_agent.agents.files import AgentFiles, Launch
from voice_agent.agents.host.model_rank import is_weaker
from voice_agent.agents.host.state import HostState
from voice_agent.agents.kinds import KINDS, MODEL_FLAGS, split_flags
from voice_agent.agents.protocol import MAX_LINE_BYTES, REVISION, VERSION, Json, line
from voice_agent.domain.agents import AgentState, Allow, Answer, Choice, Interruption, Picks, Request, Trust
from voice_agent.domain.events import AgentEvent
from voice_agent.domain.failure import Failure
from voice_agent.domain.ports import AgentBusy
from voice_agent.english.sentences import about_agents, about_listener
from voice_agent.storage.logs import log_to
from voice_agent.storage.paths import Paths
from voice_agent.system.callers import Callers, peer_pid
from voice_agent.system.marks import UNLIMITED, mark_as_agent
from voice_agent.text.spoken import count

log = logging.getLogger(__name__)
caller: ContextVar[int] = ContextVar("caller")  # the process whose call is being served

RESTART_S = 60
REFUSAL_NOTICE_S = 600
OPEN_TO_AGENTS = ("state", "requests", "took", "mode", "screen", "is_at_rest", "obstacle")
FROM_THE_PANE = ("TERM", "TMUX", "TMUX_PANE")
NOT_READY = {
    AgentState.STARTING: "The agent is still starting.",
    AgentState.TRUST: "The agent is asking whether you trust its folder.",
    AgentState.BUSY: "The agent is busy.",
    AgentState.DIALOG: "The agent is waiting for an answer.",
    AgentState.STOPPED: "The agent has stopped.",
}


class Host:
    def __init__(self, files: AgentFiles, launch: Launch, callers: Callers) -> None:
        self.board = HostState(files)
        self._callers, self._refused_at = callers, -math.inf
        self.driver = self._new_driver(launch)
        self._acting = asyncio.Lock()  # one thing at a time is typed, pressed or answered
        self._ended = asyncio.Event()
        self._calls: dict[str, Callable[..., Awaitable[object]]] = {
            "state": self.state,
            "requests": self.requests,
            "send": self.send,
            "took": self.took,
            "answer": self.answer,
            "interrupt": self.interrupt,
            "mode": self.mode,
            "set_mode": self.set_mode,
            "screen": self.screen,
            "run_slash_command": self.run_slash_command,
            "is_at_rest": self.is_at_rest,
            "obstacle": self.obstacle,
            "stop": self.stop,
            "check_caller": self.state,  # it only has to be refused
        }

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGQUIT):
            loop.add_signal_handler(number, lambda: None)  # Ctrl+C in the pane is for the agent
        for number in (signal.SIGHUP, signal.SIGTERM):
            loop.add_signal_handler(number, self._die, "was closed")
        socket = self.board.files.socket
        self._following = asyncio.create_task(self._start())
        server = await asyncio.start_unix_server(self._serve, socket, limit=MAX_LINE_BYTES)
        await self._ended.wait()
        await self._end_program()
        self.board.show(AgentState.STOPPED)
        self.board.close_all()
        server.close()
        socket.unlink(missing_ok=True)
        self.board.files.program_socket.unlink(missing_ok=True)

    async def state(self) -> str:
        await self.driver.refresh()
        return self.board.state.value

    async def requests(self) -> list[Request]:
        await self.driver.refresh()
        return self.board.requests()

    async def send(self, text: str, floor: str) -> str:
        """Returns anything that the sender should be told."""
        async with self._acting:
            await self._require_ready()
            notice = ""
            # A restart would end its background tasks, so it waits for a later send.
            if is_weaker(self.board.session.model, floor) and await self.is_at_rest():
                notice = f"was on {self.board.session.model}, so I restarted it on {floor}"
                await self._restart(mode=await self.driver.mode(), model=floor)
                self.board.notice(notice)
                await self._require_ready()
            await self.driver.send(text)
            return notice

    async def took(self, text: str, since: float) -> bool:
        async with self._acting:  # a send goes on here even if its sender crashed
            return self.board.files.took(text, since)

    async def answer(self, request: str, answer: Answer) -> bool:
        async with self._acting:
            asked = next((each for each in await self.requests() if each.id == request), None)
            if asked is None:
                return False
            _check_fit(asked, answer)
            if taken := await self.board.respond(request, answer):
                self.board.tell_others(caller.get(), about_agents.answered_by_script(asked, answer))
            return taken

    async def interrupt(self) -> Interruption:
        self.driver.stop_is_waiting = True  # a send that waits on the person's own hooks gives way
        async with self._acting:
            self.driver.stop_is_waiting = False
            await self.driver.refresh()
            if self.board.state in (AgentState.STARTING, AgentState.TRUST):
                return Interruption(stopped=False)
            return await self.driver.interrupt()

    async def mode(self) -> str:
        await self.board.until(lambda: self.board.state != AgentState.STARTING, RESTART_S)
        return await self.driver.mode()

    async def set_mode(self, mode: str) -> None:
        async with self._acting:
            if await self.mode() == mode:
                return
            if not await self.driver.switch_mode(mode):
                await self._restart_in(mode)
            self.board.tell_others(caller.get(), about_agents.switched_by_script(mode))

    async def screen(self) -> str:
        return "\n".join(row.rstrip() for row in (await self.driver.pane.text()).splitlines()).strip("\n")

    async def run_slash_command(self, command: str) -> None:
        async with self._acting:
            await self._require_ready()
            await self.driver.run_slash_command(command)
            self.board.files.note_prompt(command)

    async def is_at_rest(self) -> bool:
        return await self.state() == AgentState.READY and not await self.driver.background_tasks()

    async def obstacle(self) -> str:
        return self.board.obstacle

    async def stop(self) -> None:
        self._ended.set()

    def _new_driver(self, launch: Launch) -> Driver:
        driver: Driver = pkgutil.resolve_name(KINDS[launch.kind].driver)(launch, self.board)
        return driver

    async def _start(self) -> None:
        if Path.home().resolve().is_relative_to(self.driver.folder) and not await self._may_start_at_home():
            self._die("was not started, because that is your home folder")
        else:
            await self._follow()

    async def _may_start_at_home(self) -> bool:
        answered: asyncio.Future[Answer] = asyncio.Future()

        async def respond(answer: Answer) -> bool:
            answered.set_result(answer)
            return True

        print(about_agents.HOME_FOLDER_ON_SCREEN, flush=True)
        self.board.open(Trust(new_id(), self.driver.folder, holds_home=True), respond)
        return isinstance(await answered, Allow)

    async def _follow(self) -> None:
        try:
            status = await self.driver.run()
            self._die(await self._last_words(status))
        except Exception as error:
            log.exception("the agent was lost")
            self._die(str(error) if isinstance(error, Failure) else "was stopped by a fault in Vybespk; see its log")

    async def _last_words(self, status: int) -> str:
        if self.board.state == AgentState.STARTING and (screen := await self.screen()):
            return f"exited as it started, saying: {' '.join(screen.split())[-300:].rstrip('.')}"
        return "has exited" if status == 0 else "stopped unexpectedly"

    def _die(self, problem: str) -> None:
        if not self._ended.is_set():
            self._ended.set()
            self.board.fail_turn(problem)

    async def _end_program(self) -> None:
        self._following.cancel()
        await asyncio.wait([self._following])

    async def _restart_in(self, mode: str) -> None:
        if not await self.is_at_rest():
            raise Failure("That mode needs a restart, so try again when the agent has finished.")
        self.driver.launch = replace(self.driver.launch, mode_is_default=False)
        await self._restart(mode=mode, model=self.board.session.model)
        if self.board.state != AgentState.READY or await self.driver.mode() != mode:
            raise Failure("The agent did not come back in that mode. Run `vybespk attach` to see why.")

    async def _restart(self, mode: str, model: str) -> None:
        """On the same conversation, in the same pane. The new mode and model replace any in the person's flags."""
        launch, kind = self.driver.launch, KINDS[self.driver.launch.kind]
        conversation = self.board.session.conversation
        await self._end_program()
        self.board.show(AgentState.STARTING)
        self.board.close_all()
        print("\x1bc", end="", flush=True)  # or the old screen would pass for the new one
        flags = kind.without_session_flags(split_flags(launch.flags, MODEL_FLAGS)[1])
        launch = replace(launch, mode=mode, mode_is_default=launch.mode_is_default and mode == launch.mode)
        self.driver = self._new_driver(replace(launch, flags=flags, model=model, conversation=conversation))
        self._following = asyncio.create_task(self._follow())
        await self.board.until(lambda: self.board.state != AgentState.STARTING, RESTART_S)

    async def _require_ready(self) -> None:
        await self.driver.refresh()
        if self.board.obstacle:
            raise AgentBusy(f"The agent {self.board.obstacle}.")
        if self.board.state != AgentState.READY:
            raise AgentBusy(NOT_READY[self.board.state])

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        def tell(event: AgentEvent | None) -> None:
            writer.write(line({"event": encode(event)}))

        # Python 3.11 logs a fault for each connection that is cancelled as the host exits.
        hung_up = contextlib.suppress(ConnectionError, asyncio.IncompleteReadError, asyncio.CancelledError)
        with contextlib.closing(writer), hung_up:
            message = json.loads(await reader.readuntil())
            caller.set(peer_pid(writer))
            if message["do"] not in OPEN_TO_AGENTS and self._refuses(message.get("limit", UNLIMITED)):
                writer.write(line({"failure": about_listener.NOT_FROM_AN_AGENT, "refused": True}))
            elif message["do"] == "watch":
                with self.board.watched(tell, caller.get()):
                    await reader.read()
            else:
                writer.write(line(await self._reply(message) | {"revision": REVISION}))
            await writer.drain()

    def _refuses(self, stated_limit: int) -> bool:
        refused = self._callers.is_agent(caller.get(), stated_limit)
        if refused and time.monotonic() > self._refused_at + REFUSAL_NOTICE_S:
            self._refused_at = time.monotonic()
            self.board.notice(about_agents.ORDER_REFUSED)
        return refused

    async def _reply(self, message: Json) -> Json:
        if message["version"] != VERSION and message["do"] not in ("state", "stop"):
            return {"failure": "This agent was started by another version of Vybespk. Run `vybespk restart`."}
        try:
            arguments = {name: decode(value) for name, value in message["arguments"].items()}
            return {"value": encode(await self._calls[message["do"]](**arguments))}
        except Failure as problem:
            return {"failure": str(problem), "busy": isinstance(problem, AgentBusy)}
        except Exception:
            log.exception("%s failed", message["do"])
            return {"failure": "The agent behaved in a way that I don't know. The detail is in its host.log."}


def _check_fit(request: Request, answer: Answer) -> None:
    match request, answer:
        case Choice(), Allow():
            raise Failure("The agent is asking you to choose, so pick an option.")
        case Choice(polls=polls), Picks(answers) if len(answers) != len(polls) or not all(answers):
            raise Failure(f"The agent asked {count(len(polls), 'question')}; give one answer for each.")
        case _, Picks() if not isinstance(request, Choice):
            raise Failure("The agent is asking for a yes or a no.")


def main(state_folder: str, agent_id: str) -> None:
    state = Path(state_folder)
    files = AgentFiles(Paths(state, state, state), agent_id)
    log_to(files.log, logging.getLogger(), "%(name)s %(message)s")  # masks secrets, and is silent on a full disk
    launch = files.take_launch()
    # Not the tmux server's environment, which is that of whoever happened to start the first agent.
    environment = launch.environment | {name: os.environ[name] for name in FROM_THE_PANE} | {"PWD": launch.folder}
    os.unsetenv("ORT_DISABLE_TELEMETRY")  # our package sets it outside os.environ, and it is not the agent's
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(launch.folder)
    sys.excepthook = lambda *error: log.error("the host failed", exc_info=error)
    callers = Callers(state)
    mark_as_agent(state)
    asyncio.run(Host(files, launch, callers).run())
