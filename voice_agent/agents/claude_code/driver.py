"""Runs Claude Code, and settles its state from the hooks, the status file and the screen."""

import asyncio
import contextlib
import json
import logging
import time

from voice_agent.agents.board import Board
from voice_agent.agents.claude_code import screen, tools
from voice_agent.agents.claude_code.command import command_line
from voice_agent.agents.claude_code.dialogs import Dialog, Dialogs
from voice_agent.agents.claude_code.keyboard import Keyboard
from voice_agent.agents.claude_code.status import Status, StatusFile
from voice_agent.agents.claude_code.turns import Turns
from voice_agent.agents.driver import NEEDS_KEYBOARD, TAKE_PROMPT_S, Driver, api_problem, new_id, permission, running
from voice_agent.agents.files import Launch, fingerprint
from voice_agent.agents.kinds import MODEL_FLAGS, split_flags
from voice_agent.agents.link import MAX_LINE_BYTES, Json
from voice_agent.agents.prompts import not_a_command
from voice_agent.domain.agents import AgentState, Plan, Request
from voice_agent.domain.failure import Failure
from voice_agent.domain.protocols import AgentBusy

log = logging.getLogger(__name__)

POLL_S = {AgentState.BUSY: 0.03, AgentState.DIALOG: 0.1}  # for the status file; hooks need no polling
IDLE_POLL_S = 0.5
SCREEN_POLL_S = 1.5
HOOK_LAG_S = 2  # how far a hook and the status file may trail each other
INTERRUPT_S = 5
REDRAW_S = 0.1
COMMAND_REDRAW_S = 0.4
OPENED_MENU = "has opened a menu. Ask what's on the screen, or say stop to close it"
NO_HOOKS = "runs no hooks, so I can't follow it. Turn off disableAllHooks in its settings, and restart it"
NO_STATUS = "is a version that I can't follow, so I will press no keys. Update Vybespk and Claude Code"
SAFE_TO_CYCLE = ("manual", "accept_edits", "plan", "auto")


class ClaudeCode(Driver):
    def __init__(self, launch: Launch, board: Board) -> None:
        super().__init__(launch, board)
        self._keyboard = Keyboard(self.pane)
        models = [launch.model, *split_flags(launch.flags, MODEL_FLAGS)[0]]
        self._turns = Turns(board, models[-1])
        self._dialogs = Dialogs(board, self._keyboard)
        self._status_file: StatusFile | None = None
        self._started = False
        self._stirred = asyncio.Event()
        self._last_hook_at = 0.0
        self._mode = launch.mode

    async def run(self) -> int:
        files = self.board.files
        server = await asyncio.start_unix_server(self._on_hook, files.program_socket, limit=MAX_LINE_BYTES)
        with contextlib.closing(server):
            async with running(*command_line(self.launch, files)) as program:
                self._status_file = StatusFile(program.pid)
                return await self.follow(program, self._follow())

    async def refresh(self) -> None:
        if self._started and (status := self._status()):
            self._settle(status)

    async def send(self, text: str) -> None:
        pasted, turns_before = not_a_command(text), self.board.turns_started
        self._turns.sending = pasted, text
        await self._keyboard.type(pasted)
        await self._submit()
        if not await self.board.until(
            lambda: self.board.turns_started > turns_before, TAKE_PROMPT_S + len(text) / 5000
        ):
            await self._keyboard.take_back()
            raise Failure("Claude did not take the prompt. Run `vybespk attach` to see why.")

    async def run_slash_command(self, command: str) -> None:
        name = command.split()[0]
        await self._keyboard.type(command)
        await asyncio.sleep(COMMAND_REDRAW_S)
        if other := screen.completed_command(before := await self.pane.text(), name):
            await self._keyboard.take_back()
            raise Failure(f"Claude has no command {name}. The nearest is {other}.")
        await self._submit()

        def taken(shown: str) -> bool:
            return not ((box := screen.input_box(shown)) and box.text.startswith(command))

        if await self.pane.text_when(taken, styled=True) is None:
            await self._keyboard.take_back()
            raise Failure(f"Claude did not run {command}.")
        await asyncio.sleep(COMMAND_REDRAW_S)
        if (await self.pane.text()).count(unknown := f"Unknown command: {name}") > before.count(unknown):
            raise Failure(f"Claude has no command {name}.")
        if self._is_waiting() and not self.board.turn:
            self.board.notice(OPENED_MENU)

    async def interrupt(self) -> list[str]:
        prompt = self.board.turn.prompt if self.board.turn else ""
        self._dialogs.deny_hidden()
        # Escape does nothing to background tasks, and two of them while idle open the rewind menu.
        if (
            self._turns.working_since
            or self._is_waiting()
            or (self.board.state == AgentState.BUSY and not self._turns.tasks)
        ):
            await self._until_status_shows_the_turn()
            await self.pane.press("Escape")
            if not await self._until_interrupted():
                raise Failure("Claude has not stopped. Run `vybespk attach` to look, or `vybespk stop` to end it.")
            await self._clear_if_returned(prompt)
        self._turns.on_interrupt()
        return self._turns.task_names()

    async def background_tasks(self) -> list[str]:
        return self._turns.task_names()

    async def mode(self) -> str:
        if (box := await self._keyboard.box()) and box.mode:
            self._mode = box.mode
        return self._mode

    async def switch_mode(self, mode: str) -> bool:
        if mode not in SAFE_TO_CYCLE:
            return False
        await self.refresh()
        if self.board.state not in (AgentState.READY, AgentState.BUSY):
            raise Failure("Claude is waiting for an answer. Give it first, and then change the mode.")
        return await self._keyboard.cycle_to(mode)

    async def _submit(self) -> None:
        await self.refresh()
        if self.board.state != AgentState.READY:
            await self._keyboard.take_back()
            raise AgentBusy("Claude became busy as the prompt went in, so it was not sent.")
        await self._keyboard.submit()

    async def _clear_if_returned(self, prompt: str) -> None:
        """Interrupted before its first word, Claude puts the prompt back in the box."""
        await asyncio.sleep(REDRAW_S)
        box = await self._keyboard.box()
        if box and box.text and fingerprint(box.text) == fingerprint(not_a_command(prompt)):
            await self._keyboard.clear()

    async def _until_status_shows_the_turn(self) -> None:
        """Just after a prompt the file still says idle, which would pass for having stopped."""
        began = self._turns.working_since or 0
        while time.time() < began + HOOK_LAG_S and (status := self._status()) and status.is_idle:
            await asyncio.sleep(POLL_S[AgentState.BUSY])

    async def _until_interrupted(self) -> bool:
        def stopped(shown: str) -> bool:
            # A background subagent keeps the status busy, so then only the footer tells.
            status, box = self._status(), screen.input_box(shown)
            only_tasks = bool(self._turns.tasks and box and "esc to interrupt" not in box.footer)
            return status is not None and (status.is_idle or (only_tasks and status.name == "busy"))

        return await self.pane.text_when(stopped, extra_s=INTERRUPT_S) is not None

    def _status(self) -> Status | None:
        return self._status_file.read() if self._status_file else None

    def _is_waiting(self) -> bool:
        return (status := self._status()) is not None and status.name == "waiting"

    async def _follow(self) -> None:
        await self.until_started(self._has_started, screen.asks_for_trust, self._keyboard.answer_trust)
        self._started, looked_at = True, 0.0
        while True:
            await self.refresh()
            if self.board.state != AgentState.READY and time.time() > looked_at + SCREEN_POLL_S:
                looked_at = time.time()
                await self._look()
            self._turns.tell_interim_reply()
            self._stirred.clear()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(POLL_S.get(self.board.state, IDLE_POLL_S)):
                    await self._stirred.wait()

    def _has_started(self, shown: str) -> bool:
        return bool(screen.input_box(shown) and self._turns.hooks_work and self._status())

    def why_not_started(self, shown: str) -> str:
        if screen.input_box(shown) is None:
            return super().why_not_started(shown)
        return NO_STATUS if self._turns.hooks_work else NO_HOOKS

    async def _look(self) -> None:
        """No hook tells of retries, or of a person who has attached and cannot see a subagent's request."""
        if self.board.state == AgentState.BUSY and (reason := screen.retry_reason(await self.pane.text())):
            self.board.report_retries(api_problem(reason))
        if (overdue := self._dialogs.overdue()) and await self.pane.has_keyboard_attached():
            self._dialogs.release(overdue[0])

    def _settle(self, status: Status) -> None:
        now, turns = time.time(), self._turns
        if not status.is_known:
            self.board.show_obstacle(NO_STATUS)
            return
        self._dialogs.follow(status)
        if status.is_idle and (began := turns.working_since) and (status.since > began or now > began + TAKE_PROMPT_S):
            turns.on_interrupt()  # by Escape, or by a hook of the person's that refused the prompt
        if status.name == "idle" and now > max(status.since, self._last_hook_at) + HOOK_LAG_S:
            turns.on_no_tasks()
        if status.name == "waiting" and not self.board.requests():
            if status.waiting_for == "dialog open" and not turns.working_since:
                self.board.show(AgentState.DIALOG)  # a menu that the person opened
            elif now > max(status.since, self._dialogs.last_closed_at) + HOOK_LAG_S:
                self.board.show_obstacle(NEEDS_KEYBOARD)
            else:
                self.board.show(AgentState.BUSY)
        else:
            self.board.show(AgentState.READY if status.is_idle and not turns.working_since else AgentState.BUSY)

    async def _on_hook(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer):
            try:
                payload = json.loads(await reader.readuntil())
                self._last_hook_at = time.time()
                self._stirred.set()
                if payload["hook_event_name"] == "PermissionRequest":
                    dialog = Dialog(payload, writer, self._last_hook_at)
                    await self._dialogs.hold(self._request(payload), dialog, reader)
                else:
                    self._on_news(payload)
            except (ValueError, LookupError, TypeError, AttributeError, asyncio.IncompleteReadError):
                log.exception("a hook's payload was not understood")

    def _on_news(self, payload: Json) -> None:
        event = payload["hook_event_name"]
        if event in ("PostToolUse", "PostToolUseFailure"):
            self._dialogs.withdraw(lambda dialog: tools.is_same_call(dialog.payload, payload))
        elif event == "Stop":
            self._dialogs.withdraw(lambda dialog: "agent_id" not in dialog.payload)
        self._turns.on_hook(payload)

    def _request(self, payload: Json) -> Request:
        tool, given = payload["tool_name"], payload["tool_input"]
        if tool == tools.QUESTION_TOOL:
            return tools.choice(given)
        if tool == tools.PLAN_TOOL:
            return Plan(new_id(), given.get("plan", ""))
        return permission([(tool, given)], self.folder, payload.get("cwd"))
