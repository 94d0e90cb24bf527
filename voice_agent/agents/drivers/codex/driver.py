"""Runs Codex, and follows the thread that its screen shows."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Coroutine
from dataclasses import replace
from functools import partial

from voice_agent.agents.drivers.base import TAKE_PROMPT_S, Driver, running
from voice_agent.agents.drivers.codex import approvals, hook_setup, items, modes, opening, plan_menu, screen
from voice_agent.agents.drivers.codex.held_calls import HeldCalls
from voice_agent.agents.drivers.codex.screen_proxy import ScreenProxy
from voice_agent.agents.drivers.codex.server import AppServer, app_server
from voice_agent.agents.drivers.codex.turns import ThreadTracker
from voice_agent.agents.drivers.hooks import hook_command
from voice_agent.agents.drivers.startup import StartupQuestion, until_started
from voice_agent.agents.files import Launch, ResumePoint
from voice_agent.agents.host.state import HostState
from voice_agent.agents.protocol import Json
from voice_agent.domain.agents import (
    UNGUARDED_MODES,
    AgentState,
    Answer,
    Choice,
    Deny,
    Interruption,
    Permission,
    Picks,
)
from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_drivers
from voice_agent.english.sentences.about_hosts import with_title
from voice_agent.system.codex_rpc import RpcError
from voice_agent.system.json_lines import serving

log = logging.getLogger(__name__)

INTERRUPT_S = 15
SEND_S = 300  # the person's hooks run first, and a long conversation may be compacted
POLL_S = 0.02
NEW_THREAD_COMMANDS = ("/clear", "/new")
NEED_THE_GUARD = ("workspace", "auto_review")


class Codex(Driver):
    _server: AppServer
    _proxy: ScreenProxy

    def __init__(self, launch: Launch, host: HostState) -> None:
        super().__init__(launch, host)
        self._hook_socket, self._screen_socket = (
            host.files.program_socket.with_suffix("").with_suffix(f".{name}.sock") for name in ("hook", "screen")
        )
        self._hook = hook_command(self._hook_socket, guards=True)
        self._tasks = asyncio.TaskGroup()
        self._turns = ThreadTracker(host, lambda text: self._spawn(plan_menu.offer(self, text)), self._update_state)
        self._held = HeldCalls(host, self.guard, lambda: self._mode not in UNGUARDED_MODES, self._ask_on_screen)
        self._seen_threads: set[str] = set()
        self._inspecting = asyncio.Lock()
        self._started = False
        self._has_guard = True
        self._mode = launch.mode
        self._asked: dict[int | str, str | None] = {}  # the server's request -> ours, if we can ask it

    @property
    def _thread(self) -> str:
        return self._turns.thread

    async def run(self) -> int:
        async with contextlib.AsyncExitStack() as exits:
            await exits.enter_async_context(serving(self._hook_socket, self._held.on_hook))
            exits.callback(self._turns.drop)
            flags = await hook_setup.server_flags(self._hook, self.launch)
            self._server = await exits.enter_async_context(app_server(self.launch.command, flags))
            self._proxy = ScreenProxy(self._server)
            exits.callback(self._held.requests.withdraw_all)
            config = (await self._server.call("config/read", cwd=self.launch.folder))["config"]
            limits = modes.own_limits(self.launch, config)
            await exits.enter_async_context(self._proxy.serving(self._screen_socket))
            arguments = ("--remote", f"unix://{self._screen_socket}", *modes.screen_arguments(self.launch, limits))
            async with running(*self.launch.command, *arguments) as program:
                self._proxy.screen_pid = program.pid
                return await self.follow(program, self._follow(limits))

    async def send(self, text: str) -> None:
        turns, turns_before, deadline = self._turns, self.host.turns_started, time.monotonic() + SEND_S
        turns.is_sending, turns.refusal = True, ""
        try:
            turn = await self._submit(text)
            while self.host.turns_started == turns_before and turns.last_ended != turn:
                if self.stop_is_waiting or time.monotonic() > deadline:
                    await self._stop_turns()  # or it could go in after we have said that it did not
                    break
                await self.host.until(lambda: self.host.turns_started > turns_before, POLL_S)
        finally:
            turns.is_sending = False
        if self.host.turns_started == turns_before:
            raise Failure(with_title(turns.refusal or about_drivers.CODEX_PROMPT_STOPPED, "Codex"))

    async def run_slash_command(self, command: str) -> None:
        before = self._thread
        await screen.type_command(self.pane, command)
        if command.split()[0] in NEW_THREAD_COMMANDS:  # or the next prompt could go to the old one
            await self.host.until(lambda: self._thread != before, TAKE_PROMPT_S)

    async def refresh(self) -> None:
        async with self._inspecting:
            pass

    async def interrupt(self) -> Interruption:
        was_pursuing_goal = bool(self._turns.goal) and self._turns.is_busy
        if self._turns.goal:  # first, or it would begin another turn
            await self._server.call("thread/goal/set", threadId=self._thread, status="paused")
        stopped = await self._stop_turns()
        self._held.requests.withdraw_all()
        # Codex leaves a turn's commands running, even the one that it was waiting for.
        for thread in stopped | ({self._thread} if was_pursuing_goal else set()):
            for each in await self._commands(thread):
                if each["itemId"] not in self._turns.earlier_steps:
                    ending = {"threadId": thread, "processId": each["processId"]}
                    await self._server.call("thread/backgroundTerminals/terminate", **ending)
        await screen.answer_plan(self.pane, approved=False)
        self._turns.drop()
        self.host.close_all()
        self._update_state()
        return Interruption(bool(stopped) or was_pursuing_goal, tuple(await self.background_tasks()))

    async def background_tasks(self) -> list[str]:
        subagents = ["a subagent"] if await self._turns_in_progress() else []
        return [items.unwrapped(each["command"]) for each in await self._commands(self._thread)] + subagents

    async def mode(self) -> str:
        return self._mode

    async def switch_mode(self, mode: str) -> bool:
        if not self._started:
            raise Failure(about_drivers.ANSWER_BEFORE_MODE.format(name="Codex"))
        if mode in NEED_THE_GUARD and not self._has_guard:
            raise Failure(with_title(about_drivers.CODEX_NO_GUARD, "Codex"))
        await self._update(modes.settings_for(mode))
        self._mode = mode
        return True

    async def _opening_question(self, shown: str) -> StartupQuestion | None:
        if screen.offers(shown, opening.TRUST_FOLDER):
            return opening.folder_trust(self.pane, self.folder)
        if screen.offers(shown, opening.TRUST_HOOKS):
            return opening.hook_review(self.pane, await self._server.hooks(cwds=[self.launch.folder]))
        return opening.model_offer(self.pane, shown) if screen.offers(shown, opening.SAME_MODEL) else None

    async def _follow(self, limits: Json) -> None:
        async with self._tasks:
            self._tasks.create_task(self._server.listen(self._on_message))
            await until_started(self, self._has_started, self._opening_question)
            async with self._inspecting:
                if settings := modes.opening_settings(self.launch, limits, self._mode):
                    await self._update(settings)
                    await self._subscribe(self._thread)
                await self._require_guard()
            self._started = True
            self._update_state()

    def _has_started(self, shown: str) -> bool:
        return bool(self._thread) and screen.box_text(shown) is not None

    async def _submit(self, text: str) -> str:
        """Starts a turn, or joins the one in progress, and returns its id."""
        said = await self._server.call("turn/start", threadId=self._thread, input=[{"type": "text", "text": text}])
        return str(said["turn"]["id"])

    async def _update(self, settings: Json) -> None:
        await self._server.call("thread/settings/update", threadId=self._thread, **settings)

    async def _require_guard(self) -> None:
        if self._mode in NEED_THE_GUARD and not self._has_guard:
            self._mode = "read_only"
            await self._update(modes.settings_for(self._mode))
            self.host.notice(about_drivers.CODEX_NO_GUARD)

    async def _commands(self, thread: str) -> list[Json]:
        return list((await self._server.call("thread/backgroundTerminals/list", threadId=thread))["data"])

    async def _turns_in_progress(self) -> dict[str, str]:
        """From the server, because a subagent's turn can begin before we have subscribed to it."""
        turns = dict(self._turns.running)
        for thread in set((await self._server.call("thread/loaded/list"))["data"]) - {self._thread}:
            turns.pop(thread, None)
            with contextlib.suppress(RpcError):  # it is not on disk: it is empty, or only names a conversation
                latest = await self._server.call("thread/turns/list", threadId=thread, limit=1)
                if latest["data"] and latest["data"][0]["status"] == "inProgress":
                    turns[thread] = latest["data"][0]["id"]
        return turns

    async def _stop_turns(self) -> set[str]:
        """Returns the threads in which we ended one."""
        stopped, deadline = set(), time.monotonic() + INTERRUPT_S
        while turns := await self._turns_in_progress():
            if time.monotonic() > deadline:
                raise Failure(about_drivers.NOT_STOPPED.format(name="Codex"))
            for thread, turn in turns.items():
                with contextlib.suppress(RpcError):  # it has just ended
                    await self._server.call("turn/interrupt", threadId=thread, turnId=turn)
                    stopped.add(thread)
            await asyncio.sleep(POLL_S)
        return stopped

    async def _ask_on_screen(self, asked: Permission) -> bool:
        turn = self._turns.running.get(self._thread, self._turns.last_ended)
        if not (allowed := await self._proxy.ask(asked, self._thread, turn)):
            self.host.close(asked.id)
            await asyncio.shield(self._stop_turns())  # as a no in any other of its dialogs does
        return allowed

    def _spawn(self, work: Coroutine[None, None, None]) -> None:
        async def logged() -> None:
            try:
                await work
            except (Failure, LookupError):
                log.exception("the app server behaved in an unknown way")

        self._tasks.create_task(logged())

    async def _inspect_thread(self, thread_id: str) -> None:
        """The screen has opened this thread, or it is a subagent's, or Codex's own for naming a conversation."""
        async with self._inspecting:
            thread = (await self._server.call("thread/read", threadId=thread_id))["thread"]
            if thread["ephemeral"]:
                return
            if thread["parentThreadId"]:
                await self._server.call("thread/resume", threadId=thread_id, excludeTurns=True)
            else:
                await self._switch_to(thread_id, is_new=not thread["preview"])

    async def _switch_to(self, thread: str, is_new: bool) -> None:
        if is_new:
            # Subscribing fails until a thread is on disk. Asking for its turns puts it there.
            await self._server.call("thread/read", threadId=thread, includeTurns=True)
        self._seen_threads.discard(self._thread)  # the person may go back to it
        self._turns.thread, self._turns.goal = thread, ""
        self._turns.drop()
        self.host.remember(ResumePoint("" if is_new else thread))
        mode = self._mode
        await self._subscribe(thread)
        if self._started and is_new and modes.is_looser(self._mode, mode):  # /clear goes back to Codex's settings
            await self._update(modes.settings_for(mode))
            self._mode = mode
        self._has_guard = hook_setup.is_active(self._hook, await self._server.hooks(threadId=thread))
        if self._started:
            await self._require_guard()
        with contextlib.suppress(RpcError):  # goals can be turned off
            self._turns.note_goal((await self._server.call("thread/goal/get", threadId=thread))["goal"])
        self._update_state()

    async def _subscribe(self, thread: str) -> None:
        self._note_settings(await self._server.call("thread/resume", threadId=thread, excludeTurns=True))

    def _note_settings(self, settings: Json) -> None:
        self._mode = modes.mode_of(settings)
        self.host.remember(replace(self.host.resume_point, model=settings["model"]))

    def _update_state(self) -> None:
        if None in self._asked.values():
            self.host.show_obstacle(about_drivers.NEEDS_KEYBOARD)
        elif self._started:
            self.host.show(AgentState.BUSY if self._turns.is_busy else AgentState.READY)

    def _on_message(self, message: Json) -> None:
        params = message.get("params") or {}
        try:
            if "id" in message:
                self._on_request(message["id"], message["method"], params)
            else:
                self._on_notification(message["method"], params, params.get("threadId", ""))
        except (LookupError, TypeError, AttributeError):
            log.exception("%s was not understood", message["method"])
        self._update_state()

    def _on_notification(self, method: str, params: Json, thread: str) -> None:
        ours = thread == self._thread
        self._turns.on_notification(method, params)
        match method:
            case "thread/started" | "thread/status/changed" if params.get("status") != {"type": "notLoaded"}:
                if (thread := thread or params["thread"]["id"]) not in self._seen_threads:
                    self._seen_threads.add(thread)
                    self._spawn(self._inspect_thread(thread))
            case "thread/settings/updated" if ours:
                self._note_settings(params["threadSettings"])
                if self._started:
                    self._spawn(self._require_guard())
            case "item/started" if ours and params["item"]["type"] == "userMessage":
                for request in self.host.requests():
                    if request.id not in self._asked.values() and request.id not in self._held.requests.waiting:
                        self.host.close(request.id)  # a plan or an inline question, which this answers
            case "item/completed":
                self.guard.ran(params["item"]["id"])
                if ours and params["item"]["type"] == "agentMessage" and params["item"].get("questions"):
                    choice = approvals.inline_choice(params["item"]["questions"])
                    self.host.open(choice, partial(self._answer_inline, choice))
            case "serverRequest/resolved":
                self.host.close(self._asked.pop(params["requestId"], None) or "")

    async def _answer_inline(self, choice: Choice, answer: Answer) -> bool:
        if isinstance(answer, Picks):
            rows = (f"{poll.text} {', '.join(picks)}" for poll, picks in zip(choice.polls, answer.answers, strict=True))
            await self._submit("\n".join(rows))
        elif isinstance(answer, Deny) and answer.message:
            await self._submit(answer.message)
        return True

    def _on_request(self, number: int | str, method: str, params: Json) -> None:
        if number in self._asked:  # subscribing again repeats it
            return
        self._asked[number] = None
        if approvals.asks_only_to_run(method, params) and self._held.take_consent(params["itemId"]):
            self._asked[number] = ""
            self._spawn(self._server.reply(number, {"decision": "accept"}))
        elif approval := approvals.approval(
            method, params, self._turns.steps.get(params.get("itemId", "")), self.folder
        ):
            self._asked[number] = approval.request.id
            self.host.open(approval.request, partial(self._answer, number, approval))

    async def _answer(self, number: int | str, approval: approvals.Approval, answer: Answer) -> bool:
        if isinstance(answer, Deny) and answer.message:  # first, so that the model reads it with the refusal
            await self._submit(answer.message)
        await self._server.reply(number, approval.result(answer))
        return True
