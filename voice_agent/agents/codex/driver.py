"""Runs Codex, and follows the thread that its screen shows."""

import asyncio
import contextlib
import json
import logging
from collections.abc import Coroutine
from dataclasses import replace
from functools import partial
from subprocess import DEVNULL

from voice_agent.agents.board import Board
from voice_agent.agents.codex import approvals, items, modes, screen
from voice_agent.agents.codex.server import AppServer, Refused
from voice_agent.agents.driver import NEEDS_KEYBOARD, TAKE_PROMPT_S, Driver, api_problem, new_id, running
from voice_agent.agents.files import Launch, Session
from voice_agent.agents.link import Json
from voice_agent.domain.agents import AgentState, Allow, Answer, Choice, Deny, Picks, Plan
from voice_agent.domain.failure import Failure

log = logging.getLogger(__name__)

INTERRUPT_S = 15
MENU_POLL_S = 0.3
RETRIES_WORTH_A_WORD = 2
NEW_THREAD_COMMANDS = ("/clear", "/new")


class Codex(Driver):
    _server: AppServer

    def __init__(self, launch: Launch, board: Board) -> None:
        super().__init__(launch, board)
        self._tasks = asyncio.TaskGroup()
        self._thread = ""
        self._seen_threads: set[str] = set()
        self._examining = asyncio.Lock()
        self._started = False
        self._mode = launch.mode
        self._turns: dict[str, str] = {}  # thread -> its turn in progress; any but ours is a subagent's
        self._steps: dict[str, Json] = {}  # items in progress: a file approval names only its item
        self._asked: dict[int | str, str | None] = {}  # the server's request -> ours, if we can ask it
        self._reply = self._plan = ""
        self._retries = 0

    async def run(self) -> int:
        files = self.board.files
        files.program_socket.unlink(missing_ok=True)
        address = f"unix://{files.program_socket}"
        with files.log.open("ab") as errors:
            serving = running(
                *self.launch.command, "app-server", "--listen", address, stdin=DEVNULL, stdout=errors, stderr=errors
            )
            async with serving as process:
                if not (server := await AppServer.join(files.program_socket, process)):
                    raise Failure(f"could not start its app server; see {files.log}")
                self._server = server
                async with running(
                    *self.launch.command, "--remote", address, *modes.screen_arguments(self.launch)
                ) as program:
                    return await self.follow(program, self._follow())

    async def send(self, text: str) -> None:
        turns_before = self.board.turns_started
        await self._say(text)
        # The server has accepted it. Waiting for its echo only keeps the next sender from finding us ready.
        await self.board.until(lambda: self.board.turns_started > turns_before, TAKE_PROMPT_S)

    async def run_slash_command(self, command: str) -> None:
        before = self._thread
        await screen.type_command(self.pane, command)
        if command.split()[0] in NEW_THREAD_COMMANDS:  # or the next prompt could go to the old one
            await self.board.until(lambda: self._thread != before, TAKE_PROMPT_S)

    async def refresh(self) -> None:
        async with self._examining:
            pass

    async def interrupt(self) -> list[str]:
        for thread, turn in list(self._turns.items()):
            with contextlib.suppress(Refused):  # it has just ended
                await self._server.call("turn/interrupt", threadId=thread, turnId=turn)
        if not await self.board.until(lambda: self._thread not in self._turns, INTERRUPT_S):
            raise Failure("Codex has not stopped. Run `vybespk attach` to look, or `vybespk stop` to end it.")
        await screen.answer_plan(self.pane, approved=False)
        self.board.close_all()
        return await self.background_tasks()

    async def background_tasks(self) -> list[str]:
        terminals = await self._server.call("thread/backgroundTerminals/list", threadId=self._thread)
        return [items.unwrapped(each["command"]) for each in terminals["data"]]

    async def mode(self) -> str:
        return self._mode

    async def switch_mode(self, mode: str) -> bool:
        if not self._started:
            raise Failure("Codex is waiting for an answer. Give it first, and then change the mode.")
        await self._server.call("thread/settings/update", threadId=self._thread, **modes.settings_for(mode))
        self._mode = mode
        return True

    async def _follow(self) -> None:
        async with self._tasks:
            self._tasks.create_task(self._server.listen(self._on_message))
            await self.until_started(self._has_started, screen.asks_for_trust, partial(screen.answer_trust, self.pane))
            if self.launch.conversation:
                model = {"model": self.launch.model} if self.launch.model else {}
                settings = modes.settings_for(self.launch.mode) | model
                await self._server.call("thread/settings/update", threadId=self._thread, **settings)
                await self._subscribe(self._thread)
            self._started = True
            self._show()

    def _has_started(self, shown: str) -> bool:
        return bool(self._thread) and screen.box_text(shown) is not None

    async def _say(self, text: str) -> None:
        """Starts a turn, or joins the one in progress."""
        await self._server.call("turn/start", threadId=self._thread, input=[{"type": "text", "text": text}])

    def _spawn(self, work: Coroutine[None, None, None]) -> None:
        async def logged() -> None:
            try:
                await work
            except (Failure, LookupError):
                log.exception("the app server behaved in an unknown way")

        self._tasks.create_task(logged())

    async def _examine(self, thread_id: str) -> None:
        """The screen has opened this thread, or it is a subagent's, or Codex's own for naming a conversation."""
        async with self._examining:
            thread = (await self._server.call("thread/read", threadId=thread_id))["thread"]
            if thread["ephemeral"]:
                return
            if thread["parentThreadId"]:
                await self._server.call("thread/resume", threadId=thread_id, excludeTurns=True)
            else:
                await self._adopt(thread_id, is_new=not thread["preview"])

    async def _adopt(self, thread: str, is_new: bool) -> None:
        if is_new:
            # Subscribing fails until a thread is on disk. Asking for its turns puts it there.
            await self._server.call("thread/read", threadId=thread, includeTurns=True)
        self._seen_threads.discard(self._thread)  # the person may go back to it
        self._thread = thread
        self.board.drop_turn()
        self.board.remember(Session("" if is_new else thread))
        await self._subscribe(thread)
        self._show()

    async def _subscribe(self, thread: str) -> None:
        self._note_settings(await self._server.call("thread/resume", threadId=thread, excludeTurns=True))

    def _note_settings(self, settings: Json) -> None:
        self._mode = modes.mode_of(settings)
        self.board.remember(replace(self.board.session, model=settings["model"]))

    def _show(self) -> None:
        if None in self._asked.values():
            self.board.show_obstacle(NEEDS_KEYBOARD)
        elif self._started:
            self.board.show(AgentState.BUSY if self._thread in self._turns else AgentState.READY)

    def _on_message(self, message: Json) -> None:
        params = message.get("params") or {}
        try:
            if "id" in message:
                self._on_request(message["id"], message["method"], params)
            else:
                self._on_notification(message["method"], params, params.get("threadId", ""))
        except (LookupError, TypeError, AttributeError):
            log.exception("%s was not understood", message["method"])
        self._show()

    def _on_notification(self, method: str, params: Json, thread: str) -> None:
        ours = thread == self._thread
        match method:
            case "thread/started" | "thread/status/changed" if params.get("status") != {"type": "notLoaded"}:
                if (thread := thread or params["thread"]["id"]) not in self._seen_threads:
                    self._seen_threads.add(thread)
                    self._spawn(self._examine(thread))
            case "thread/settings/updated" if ours:
                self._note_settings(params["threadSettings"])
            case "turn/started":
                self._turns[thread] = params["turn"]["id"]
            case "item/started":
                self._on_step(params["item"], ours)
            case "item/completed":
                self._on_step_done(params["item"], ours)
            case "error" if ours and params["willRetry"]:
                self._retries += 1
                if self._retries >= RETRIES_WORTH_A_WORD:
                    self.board.report_retries(_problem(params["error"]))
            case "turn/completed":
                self._turns.pop(thread, None)
                if ours:
                    self._on_turn_done(params["turn"])
            case "serverRequest/resolved":
                self.board.close(self._asked.pop(params["requestId"], None) or "")

    def _on_step(self, item: Json, ours: bool) -> None:
        self._retries = 0
        if call := items.tool_call(item):
            self._steps[item["id"]] = item
            self.board.step(*call)
        elif item["type"] == "userMessage" and ours:
            for request in self.board.requests():
                if request.id not in self._asked.values():  # a plan or an inline question, which this answers
                    self.board.close(request.id)
            if not self.board.turn:
                self.board.remember(replace(self.board.session, conversation=self._thread))
                self.board.start_turn(items.text_of(item))

    def _on_step_done(self, item: Json, ours: bool) -> None:
        self._steps.pop(item["id"], None)
        for run in items.tool_runs(item):
            self.board.record(run)
        if ours and item["type"] == "plan":
            self._plan = item["text"]
        elif ours and item["type"] == "agentMessage" and item.get("questions"):
            choice = approvals.inline_choice(item["questions"])
            self.board.open(choice, partial(self._answer_inline, choice))
        elif ours and item["type"] == "agentMessage":
            self._reply = item["text"]

    def _on_turn_done(self, turn: Json) -> None:
        if turn["status"] == "failed":
            self.board.fail_turn(_problem(turn["error"]))
        elif turn["status"] == "interrupted" or not self.board.turn:
            self.board.drop_turn()
        elif self._plan:
            plan = Plan(new_id(), self._plan)
            self.board.drop_turn()
            self.board.open(plan, self._answer_plan)
            self._spawn(self._follow_plan_menu(plan))
        else:
            self.board.end_turn(self._reply)
        self._reply = self._plan = ""

    async def _follow_plan_menu(self, plan: Plan) -> None:
        if await self.pane.text_when(screen.offers_plan):
            while self.board.is_open(plan.id) and screen.offers_plan(await self.pane.text()):
                await asyncio.sleep(MENU_POLL_S)
        elif self.board.is_open(plan.id):  # no menu comes while there is text in the box
            self.board.end_turn(plan.markdown)
        self.board.close(plan.id)

    async def _answer_plan(self, answer: Answer) -> bool:
        turns_before = self.board.turns_started
        await self.pane.text_when(lambda shown: screen.offers_plan(shown) or not self.board.requests())
        if not await screen.answer_plan(self.pane, approved=isinstance(answer, Allow)):
            return False
        if isinstance(answer, Allow):  # or a waiting prompt could slip in before the work begins
            await self.board.until(lambda: self.board.turns_started > turns_before, TAKE_PROMPT_S)
        elif isinstance(answer, Deny) and answer.message:
            await self.send(answer.message)
        return True

    async def _answer_inline(self, choice: Choice, answer: Answer) -> bool:
        if isinstance(answer, Picks):
            rows = (f"{poll.text} {', '.join(picks)}" for poll, picks in zip(choice.polls, answer.answers, strict=True))
            await self._say("\n".join(rows))
        elif isinstance(answer, Deny) and answer.message:
            await self._say(answer.message)
        return True

    def _on_request(self, number: int | str, method: str, params: Json) -> None:
        if number in self._asked:  # subscribing again repeats it
            return
        self._asked[number] = None
        if approval := approvals.approval(method, params, self._steps.get(params.get("itemId", "")), self.folder):
            self._asked[number] = approval.request.id
            self.board.open(approval.request, partial(self._answer, number, approval))

    async def _answer(self, number: int | str, approval: approvals.Approval, answer: Answer) -> bool:
        if isinstance(answer, Deny) and answer.message:  # first, so that the model reads it with the refusal
            await self._say(answer.message)
        await self._server.reply(number, approval.result(answer))
        return True


def _problem(error: Json) -> str:
    return api_problem(json.dumps([error.get(key) for key in ("message", "codexErrorInfo", "additionalDetails")]))
