"""The process that runs one agent, in its tmux pane, and serves the clients that call it.

It shares the pane's terminal with the agent, so it never reads from it and writes its own errors to a log. Its
standard output must stay the pane, which the driver gives to the agent's program.
"""

import asyncio
import logging
import math
import os
import pkgutil
import signal
import sys
import time
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path

from voice_agent.agents.codec import decode_for, encode
from voice_agent.agents.drivers.base import Driver
from voice_agent.agents.drivers.requests import new_id
from voice_agent.agents.files import AgentFiles, Launch
from voice_agent.agents.host.model_rank import is_weaker
from voice_agent.agents.host.state import HostState
from voice_agent.agents.kinds import KINDS, MODEL_FLAGS, split_flags
from voice_agent.agents.protocol import REVISION, VERSION, WATCH, CallLine, HostCalls, ReplyLine
from voice_agent.domain.agents import (
    AgentState,
    Allow,
    Answer,
    Choice,
    Deny,
    Interruption,
    Permission,
    Picks,
    Request,
    Trust,
)
from voice_agent.domain.failure import Failure
from voice_agent.domain.ports import AgentBusy
from voice_agent.english.sentences import about_hosts, about_listener
from voice_agent.english.sentences.common import THE_AGENT, mode_name
from voice_agent.storage.logs import log_to
from voice_agent.storage.paths import Paths
from voice_agent.system.callers import Callers, peer_pid
from voice_agent.system.json_lines import JsonConnection, serving
from voice_agent.system.marks import UNLIMITED, mark_as_agent
from voice_agent.text.spoken import count

log = logging.getLogger(__name__)
caller: ContextVar[int] = ContextVar("caller")  # the process whose call is being served

RESTART_S = 60
REFUSAL_NOTICE_S = 600
CALLS = {name: call for name, call in vars(HostCalls).items() if not name.startswith("_")}
OPEN_TO_AGENTS = ("state", "requests", "took", "mode", "screen", "is_at_rest", "obstacle")
IN_EVERY_VERSION = ("state", "stop")
FROM_THE_PANE = ("TERM", "TMUX", "TMUX_PANE")
HOME_FOLDER_ON_SCREEN = "This is your whole home folder. To start the agent here, run: vybespk answer yes --sure"


class Host(HostCalls):
    def __init__(self, files: AgentFiles, launch: Launch, callers: Callers) -> None:
        self._state = HostState(files)
        self._callers, self._refused_at = callers, -math.inf
        self._driver = self._new_driver(launch)
        self._acting = asyncio.Lock()  # one thing at a time is typed, pressed or answered
        self._ended = asyncio.Event()

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGQUIT):
            loop.add_signal_handler(number, lambda: None)  # Ctrl+C in the pane is for the agent
        for number in (signal.SIGHUP, signal.SIGTERM):
            loop.add_signal_handler(number, self._end, about_hosts.CLOSED)
        self._following = asyncio.create_task(self._start())
        async with serving(self._state.files.socket, self._serve):
            await asyncio.to_thread(decode_for, HostCalls.send, "text", "")  # or the first send would wait for pydantic
            await self._ended.wait()
            await self._end_program()
            self._state.show(AgentState.STOPPED)
            self._state.close_all()
        self._state.files.program_socket.unlink(missing_ok=True)

    async def state(self) -> AgentState:
        await self._driver.refresh()
        return self._state.state

    async def requests(self) -> list[Request]:
        await self._driver.refresh()
        return self._state.requests()

    async def send(self, *, text: str, floor: str) -> str:
        async with self._acting:
            await self._require_ready()
            notice = ""
            # A restart would end its background tasks, so it waits for a later send.
            if is_weaker(self._state.resume_point.model, floor) and await self.is_at_rest():
                notice = about_hosts.MODEL_RAISED.format(model=self._state.resume_point.model, floor=floor)
                await self._restart(mode=await self._driver.mode(), model=floor)
                self._state.notice(notice)
                await self._require_ready()
            await self._driver.send(text)
            return notice

    async def took(self, *, text: str, since: float) -> bool:
        async with self._acting:  # a send goes on here even if its sender crashed
            return self._state.files.took(text, since)

    async def answer(self, *, request: str, answer: Answer) -> bool:
        async with self._acting:
            asked = next((each for each in await self.requests() if each.id == request), None)
            if asked is None:
                return False
            _check_fit(asked, answer)
            if taken := await self._state.respond(request, answer):
                self._state.notify_others(caller.get(), _answered_by_script(asked, answer))
            return taken

    async def interrupt(self) -> Interruption:
        self._driver.stop_is_waiting = True  # a send that waits on the person's own hooks is abandoned
        async with self._acting:
            self._driver.stop_is_waiting = False
            await self._driver.refresh()
            if self._state.state in (AgentState.STARTING, AgentState.TRUST):
                return Interruption(stopped=False)
            return await self._driver.interrupt()

    async def mode(self) -> str:
        await self._state.until(lambda: self._state.state != AgentState.STARTING, RESTART_S)
        return await self._driver.mode()

    async def set_mode(self, *, mode: str) -> None:
        async with self._acting:
            if await self.mode() == mode:
                return
            if not await self._driver.switch_mode(mode):
                await self._restart_in(mode)
            self._state.notify_others(caller.get(), about_hosts.SWITCHED_BY_SCRIPT.format(mode=mode_name(mode)))

    async def screen(self) -> str:
        return "\n".join(row.rstrip() for row in (await self._driver.pane.text()).splitlines()).strip("\n")

    async def run_slash_command(self, *, command: str) -> None:
        async with self._acting:
            await self._require_ready()
            await self._driver.run_slash_command(command)
            self._state.files.note_prompt(command)

    async def is_at_rest(self) -> bool:
        return await self.state() == AgentState.READY and not await self._driver.background_tasks()

    async def obstacle(self) -> str:
        return self._state.obstacle

    async def stop(self) -> None:
        self._ended.set()

    async def check_caller(self) -> None:
        pass

    def _new_driver(self, launch: Launch) -> Driver:
        driver: Driver = pkgutil.resolve_name(KINDS[launch.kind].driver)(launch, self._state)
        return driver

    async def _start(self) -> None:
        if Path.home().resolve().is_relative_to(self._driver.folder) and not await self._may_start_at_home():
            self._end(about_hosts.NOT_STARTED_AT_HOME)
        else:
            await self._follow()

    async def _may_start_at_home(self) -> bool:
        answered: asyncio.Future[Answer] = asyncio.Future()

        async def respond(answer: Answer) -> bool:
            answered.set_result(answer)
            return True

        print(HOME_FOLDER_ON_SCREEN, flush=True)
        self._state.open(Trust(new_id(), self._driver.folder, holds_home=True), respond)
        return isinstance(await answered, Allow)

    async def _follow(self) -> None:
        try:
            self._end(await self._exit_report(await self._driver.run()))
        except Exception as error:
            log.exception("the agent was lost")
            self._end(str(error) if isinstance(error, Failure) else about_hosts.HOST_FAULT)

    async def _exit_report(self, status: int) -> str:
        if self._state.state == AgentState.STARTING and (screen := await self.screen()):
            return about_hosts.EXITED_AT_START.format(words=" ".join(screen.split())[-300:].rstrip("."))
        return about_hosts.EXITED if status == 0 else about_hosts.STOPPED_UNEXPECTEDLY

    def _end(self, problem: str) -> None:
        if not self._ended.is_set():
            self._ended.set()
            self._state.fail_turn(problem)

    async def _end_program(self) -> None:
        self._following.cancel()
        await asyncio.wait([self._following])

    async def _restart_in(self, mode: str) -> None:
        if not await self.is_at_rest():
            raise Failure(about_hosts.MODE_NEEDS_RESTART)
        self._driver.launch = replace(self._driver.launch, mode_is_default=False)
        await self._restart(mode=mode, model=self._state.resume_point.model)
        if self._state.state != AgentState.READY or await self._driver.mode() != mode:
            raise Failure(about_hosts.MODE_NOT_TAKEN)

    async def _restart(self, mode: str, model: str) -> None:
        """On the same conversation, in the same pane. The new mode and model replace any in the person's flags."""
        launch, kind = self._driver.launch, KINDS[self._driver.launch.kind]
        conversation = self._state.resume_point.conversation
        await self._end_program()
        self._state.show(AgentState.STARTING)
        self._state.close_all()
        print("\x1bc", end="", flush=True)  # or the old screen would pass for the new one
        flags = kind.without_session_flags(split_flags(launch.flags, MODEL_FLAGS)[1])
        launch = replace(launch, mode=mode, mode_is_default=launch.mode_is_default and mode == launch.mode)
        self._driver = self._new_driver(replace(launch, flags=flags, model=model, conversation=conversation))
        self._following = asyncio.create_task(self._follow())
        await self._state.until(lambda: self._state.state != AgentState.STARTING, RESTART_S)

    async def _require_ready(self) -> None:
        await self._driver.refresh()
        if self._state.obstacle:
            raise AgentBusy(about_hosts.with_title(self._state.obstacle, THE_AGENT))
        if self._state.state != AgentState.READY:
            raise AgentBusy(about_hosts.NOT_READY[self._state.state])

    async def _serve(self, client: JsonConnection) -> None:
        message: CallLine = await client.read()
        caller.set(peer_pid(client.writer))
        if message["do"] not in OPEN_TO_AGENTS and self._refuses(message.get("limit", UNLIMITED)):
            client.write(ReplyLine(failure=about_listener.NOT_FROM_AN_AGENT, refused=True))
        elif message["do"] == WATCH:
            with self._state.watched(lambda event: client.write(ReplyLine(event=encode(event))), caller.get()):
                await client.reader.read()
        else:
            client.write(await self._reply(message) | ReplyLine(revision=REVISION))

    def _refuses(self, stated_limit: int) -> bool:
        refused = self._callers.is_agent(caller.get(), stated_limit)
        if refused and time.monotonic() > self._refused_at + REFUSAL_NOTICE_S:
            self._refused_at = time.monotonic()
            self._state.notice(about_hosts.CALLER_REFUSED)
        return refused

    async def _reply(self, message: CallLine) -> ReplyLine:
        name = message["do"]
        if message["version"] != VERSION and name not in IN_EVERY_VERSION:
            return {"failure": about_hosts.OTHER_VERSION}
        try:
            call = CALLS[name]
            arguments = {key: decode_for(call, key, value) for key, value in message["arguments"].items()}
            result = await getattr(self, call.__name__)(**arguments)
            return {"value": result if isinstance(result, AgentState) else encode(result)}  # bare, for `fast_state`
        except Failure as problem:
            return {"failure": str(problem).replace("{agent}", THE_AGENT, 1), "busy": isinstance(problem, AgentBusy)}
        except Exception:
            log.exception("%s failed", name)
            return {"failure": about_hosts.CALL_FAILED}


def _check_fit(request: Request, answer: Answer) -> None:
    match request, answer:
        case Choice(), Allow():
            raise Failure(about_hosts.PICK_AN_OPTION)
        case Choice(polls=polls), Picks(answers) if len(answers) != len(polls) or not all(answers):
            raise Failure(about_hosts.ANSWER_EACH.format(questions=count(len(polls), "question")))
        case _, Picks() if not isinstance(request, Choice):
            raise Failure(about_hosts.YES_OR_NO)


def _answered_by_script(request: Request, answer: Answer) -> str:
    if isinstance(request, Permission) and isinstance(answer, Allow):
        return about_hosts.ALLOWED_BY_SCRIPT.format(effect=request.effect)
    notices = {Allow: about_hosts.YES_BY_SCRIPT, Deny: about_hosts.NO_BY_SCRIPT, Picks: about_hosts.ANSWERED_BY_SCRIPT}
    return notices[type(answer)]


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
