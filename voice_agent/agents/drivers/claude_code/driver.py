"""Runs Claude Code, and settles its state from the hooks, the status file and the screen."""

import asyncio
import contextlib
import json
import logging
import signal
import time

from voice_agent.agents.drivers.base import NEEDS_KEYBOARD, TAKE_PROMPT_S, Driver, api_problem, running
from voice_agent.agents.drivers.claude_code import opening, screen, tools
from voice_agent.agents.drivers.claude_code.calls import ToolCalls
from voice_agent.agents.drivers.claude_code.command import command_line, starting_mode
from voice_agent.agents.drivers.claude_code.dialogs import Dialog, Dialogs
from voice_agent.agents.drivers.claude_code.interrupt import escape_until
from voice_agent.agents.drivers.claude_code.keyboard import Keyboard
from voice_agent.agents.drivers.claude_code.status import Status, StatusFile
from voice_agent.agents.drivers.claude_code.turns import PromptInFlight, TurnTracker
from voice_agent.agents.files import Launch
from voice_agent.agents.host.state import HostState, Responder
from voice_agent.agents.kinds import MODEL_FLAGS, split_flags
from voice_agent.agents.prompts import not_a_command
from voice_agent.agents.protocol import MAX_LINE_BYTES, Json, line
from voice_agent.domain.agents import AgentState, Allow, Answer, Interruption, Request
from voice_agent.domain.failure import Failure
from voice_agent.domain.ports import AgentBusy
from voice_agent.system.child import family_of, signal_all

log = logging.getLogger(__name__)

POLL_S = {AgentState.BUSY: 0.03, AgentState.DIALOG: 0.1}  # for the status file; hooks need no polling
IDLE_POLL_S = 0.5
SCREEN_POLL_S = 1.5
HOOK_LAG_S = 2  # how far a hook and the status file may trail each other
OWN_HOOKS_S = 70  # Claude Code gives up on the person's own hooks sooner
TRANSCRIPT_LAG_S = 0.5
QUEUED_START_S = 0.3
REDRAW_S = 0.1
COMMAND_REDRAW_S = 0.4
OPENED_MENU = "has opened a menu. Ask what's on the screen, or say stop to close it"
NO_HOOKS = "runs no hooks, so I can't follow it. Turn off disableAllHooks in its settings, and restart it"
NO_STATUS = "is a version that I can't follow, so I will press no keys. Update Vybespk and Claude Code"
NOT_STOPPED = (
    "Claude did not take my keys, perhaps because an editor is open on its screen. It will run no more tools in this "
    "turn. Run `vybespk attach` to look."
)
SAFE_TO_CYCLE = ("manual", "accept_edits", "plan", "auto")


class ClaudeCode(Driver):
    def __init__(self, launch: Launch, board: HostState) -> None:
        super().__init__(launch, board)
        self._keyboard = Keyboard(self.pane)
        models = [launch.model, *split_flags(launch.flags, MODEL_FLAGS)[0]]
        self._turns = TurnTracker(board, models[-1])
        self._dialogs = Dialogs(board, self._keyboard)
        self._status_file: StatusFile | None = None
        self._pid = 0
        self._started = False
        self._stirred = asyncio.Event()
        self._last_hook_at = 0.0
        self._mode = starting_mode(launch)
        self._calls = ToolCalls(self.guard, self.folder)
        self._will_restart = False  # by itself, once a usage limit has passed
        self._reading_limit = False

    async def run(self) -> int:
        files = self.board.files
        server = await asyncio.start_unix_server(self._on_hook, files.program_socket, limit=MAX_LINE_BYTES)
        with contextlib.closing(server):
            async with running(*command_line(self.launch, files)) as program:
                self._status_file = StatusFile(program.pid)
                self._pid = program.pid
                return await self.follow(program, self._follow())

    async def refresh(self) -> None:
        if self._started and (status := self._status()):
            self._settle(status)

    async def send(self, text: str) -> None:
        sending = PromptInFlight(not_a_command(text), text)
        await self._wake()
        await self._keyboard.type(sending.pasted)
        self._turns.sending = sending
        try:
            await self._submit()
            await self._until_taken(sending)
        finally:
            if sending.submitted is None:
                self._turns.sending = None

    async def _until_taken(self, sending: PromptInFlight) -> None:
        began = active_at = unsure_at = time.monotonic()
        limit_s = TAKE_PROMPT_S + len(sending.text) / 5000
        while not (sending.taken or sending.refusal):
            await asyncio.sleep(POLL_S[AgentState.BUSY] / 3)
            await self.refresh()
            now = time.monotonic()
            if sending.submitted is None:
                if now > began + limit_s:
                    await self._keyboard.take_back()
                    raise Failure("Claude did not take the prompt. Run `vybespk attach` to see why.")
            elif self.stop_is_waiting and now > began + TRANSCRIPT_LAG_S and not sending.taken:
                raise Failure("You said stop before Claude had confirmed the prompt.")
            elif self._turns.working_since:
                active_at = now
                if now < began + TRANSCRIPT_LAG_S or not screen.works_without_transcript(await self.pane.text()):
                    unsure_at = now
                # The second is for a transcript that cannot be written, as on a full disk.
                if now > unsure_at + TRANSCRIPT_LAG_S or now > began + limit_s + OWN_HOOKS_S:
                    self._turns.on_taken()
            elif now > active_at + HOOK_LAG_S:
                break
        if not sending.taken:
            self._turns.sending = None
            await self._remove_returned_prompt()
            if sending.refusal is None:
                raise Failure("Claude dropped the prompt before the model had it. Run `vybespk attach` to see why.")
            reason = sending.refusal.reason[:300].rstrip(".") or "it gave no reason"
            raise Failure(f"One of your Claude Code hooks blocked the prompt: {reason}.")

    async def run_slash_command(self, command: str) -> None:
        name = command.split()[0]
        self._turns.sending = None
        await self._wake()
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

    async def interrupt(self) -> Interruption:
        turns, status = self._turns, self._status()
        if not self._started or not status or not status.is_known:
            return Interruption(stopped=False)
        # Escape does nothing to background tasks.
        working = bool(turns.working_since) or (status.name == "busy" and not turns.tasks)
        ended_before, was_armed = turns.ended_by_itself, False
        turns.must_stop = working
        self._dialogs.deny_hidden()

        def is_at_rest(shown: str, reached_turn: bool) -> bool:
            nonlocal was_armed
            now, box = self._status() or status, screen.input_box(shown)
            turns.must_stop = working  # also for the turn of a queued prompt
            was_armed |= bool(screen.restart_time(shown))
            if screen.restart_time(shown) or (self._will_restart and not box):
                return False
            if now.name == "busy" and turns.tasks:  # a background subagent keeps it busy, so only the footer tells
                return not turns.working_since or bool(reached_turn and box and "esc to interrupt" not in box.footer)
            # A queued prompt begins a turn of its own a moment after Escape, and no hook says so.
            may_go_on = working and turns.was_queued and time.monotonic() < now.since + QUEUED_START_S
            return now.is_idle and not may_go_on

        await self._until_status_shows_the_turn()
        await self._wake()
        if not await escape_until(self.pane, is_at_rest):
            turns.working_since = turns.working_since or time.monotonic()  # so that its end lifts must_stop
            raise Failure(NOT_STOPPED)
        await self.refresh()
        stopped = working and turns.ended_by_itself == ended_before
        self._will_restart = turns.must_stop = False
        if stopped:
            turns.sending = None
            turns.on_interrupt()
            await self._remove_returned_prompt()
        await self.refresh()
        return Interruption(stopped, tuple(turns.task_names()), was_armed)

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
        if self.board.state == AgentState.READY:
            await self._wake()
            await self._keyboard.uncover()
        return await self._keyboard.cycle_to(mode)

    async def _submit(self) -> None:
        await self.refresh()
        if self.board.state != AgentState.READY:
            await self._keyboard.take_back()
            raise AgentBusy("Claude became busy as the prompt went in, so it was not sent.")
        await self._keyboard.submit()

    async def _remove_returned_prompt(self) -> None:
        if prompt := self._turns.own_prompt:
            await asyncio.sleep(REDRAW_S)
            await self._keyboard.remove_returned(prompt)

    async def _wake(self) -> None:
        """After Ctrl+Z Claude works on but reads no keys, and the pane has no shell in which to type `fg`."""
        if screen.is_suspended(await self.pane.text()):
            signal_all(family_of(self._pid), signal.SIGCONT)
            await self.pane.text_when(screen.input_box)

    async def _until_status_shows_the_turn(self) -> None:
        """Just after a prompt the file still says idle, which would pass for having stopped."""
        began = self._turns.working_since or 0
        while time.monotonic() < began + HOOK_LAG_S and (status := self._status()) and status.is_idle:
            await asyncio.sleep(POLL_S[AgentState.BUSY])

    def _status(self) -> Status | None:
        return self._status_file.read() if self._status_file else None

    def _is_waiting(self) -> bool:
        return (status := self._status()) is not None and status.name == "waiting"

    async def _follow(self) -> None:
        await self.until_started(self._has_started, screen.asks_for_trust, self._answer_trust)
        if opening.auto_mode_offer_is_due():  # it can come after the input box, and a prompt's Enter would accept it
            await self._decline_auto_mode(await self.pane.text_when(opening.offers_auto_mode, wait_s=HOOK_LAG_S) or "")
        self._started, looked_at = True, 0.0
        while True:
            await self.refresh()
            is_still = self.board.state == AgentState.READY and not self._will_restart
            if not is_still and time.monotonic() > looked_at + SCREEN_POLL_S:
                looked_at = time.monotonic()
                await self._look()
            self._turns.tell_interim_reply()
            self._stirred.clear()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(POLL_S.get(self.board.state, IDLE_POLL_S)):
                    await self._stirred.wait()

    def _has_started(self, shown: str) -> bool:
        return bool(screen.input_box(shown) and self._turns.hooks_work and self._status() and not self._is_waiting())

    async def _answer_trust(self, trusted: bool) -> bool:
        return await self._keyboard.answer_menu(screen.asks_for_trust, screen.TRUST_YES if trusted else None)

    async def opening_question(self, shown: str) -> tuple[Request, Responder] | None:
        await self._decline_auto_mode(shown)
        if not (asked := opening.question(shown)):
            return None

        async def respond(answer: Answer) -> bool:
            label = asked[1] if isinstance(answer, Allow) else None
            return await self._keyboard.answer_menu(lambda now: opening.question(now) == asked, label)

        return asked[0], respond

    async def _decline_auto_mode(self, shown: str) -> None:
        """Declining leaves the person's settings as they are."""
        if opening.offers_auto_mode(shown) and await self._keyboard.answer_menu(opening.offers_auto_mode, None):
            await self._until_menu_has_closed()

    async def _until_menu_has_closed(self) -> None:
        """The status file trails the screen, and would pass for a menu that the person had opened."""
        await self.pane.text_when(lambda now: screen.input_box(now) and not self._is_waiting(), wait_s=HOOK_LAG_S)

    def why_not_started(self, shown: str) -> str:
        if screen.input_box(shown) is None:
            return super().why_not_started(shown)
        return NO_STATUS if self._turns.hooks_work else NO_HOOKS

    async def _look(self) -> None:
        """No hook tells of retries, or of a person who has attached and cannot see a subagent's request."""
        shown = await self.pane.text()
        if self.board.state == AgentState.BUSY and (reason := screen.retry_reason(shown)):
            self.board.report_retries(api_problem(reason))
        if self._will_restart and screen.input_box(shown):
            self._will_restart = bool(screen.restart_time(shown))
        if not self.board.turns_started:  # on a slow machine the offer comes later still
            await self._decline_auto_mode(shown)
        if (overdue := self._dialogs.overdue()) and await self.pane.has_keyboard_attached():
            self._dialogs.release(overdue[0])

    def _settle(self, status: Status) -> None:
        now, turns = time.monotonic(), self._turns
        if not status.is_known:
            self.board.show_obstacle(NO_STATUS)
            return
        self._dialogs.follow(status)
        turns.follow(status)
        if status.name == "idle" and now > max(status.since, self._last_hook_at) + HOOK_LAG_S:
            turns.on_no_tasks()
        if status.name == "waiting" and not self.board.requests():
            if status.waiting_for == "dialog open" and not turns.working_since and not self._reading_limit:
                self.board.show(AgentState.DIALOG)  # a menu that the person opened
            elif now > max(status.since, self._dialogs.last_closed_at) + HOOK_LAG_S:
                self.board.show_obstacle(NEEDS_KEYBOARD)
            else:
                self.board.show(AgentState.BUSY)
        elif status.is_idle and not turns.working_since and not self._reading_limit:
            self.board.show(AgentState.READY, will_restart=self._will_restart)
        else:
            self.board.show(AgentState.BUSY)

    async def _on_hook(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer):
            try:
                payload = json.loads(await reader.readuntil())
                self._last_hook_at = time.monotonic()
                self._stirred.set()
                if payload["hook_event_name"] == "PermissionRequest":
                    dialog = Dialog(payload, writer, self._last_hook_at)
                    await self._dialogs.hold(self._calls.request(payload), dialog, reader)
                elif payload["hook_event_name"] == "PreToolUse":
                    self._before_tool(payload, writer)
                else:
                    self._on_news(payload)
                if payload["hook_event_name"] == "StopFailure" and "agent_id" not in payload:
                    writer.close()
                    await self._on_failure(payload)
            except (ValueError, LookupError, TypeError, AttributeError, asyncio.IncompleteReadError):
                log.exception("a hook's payload was not understood")

    def _before_tool(self, payload: Json, hook: asyncio.StreamWriter) -> None:
        if self._turns.must_stop and payload.get("agent_id") not in self._turns.tasks:
            hook.write(line(tools.end_turn()))
            return
        if verdict := self._calls.before(payload):
            hook.write(line(verdict))
        self._turns.on_hook(payload)

    async def _on_failure(self, payload: Json) -> None:
        """Only the screen says that Claude will continue by itself, and it does so a moment after the hook."""
        restart_time = ""
        if payload.get("error") == "rate_limit" and "API Error" not in (payload.get("last_assistant_message") or ""):
            self._reading_limit = True
            try:
                shown = await self.pane.text_when(
                    lambda now: screen.restart_time(now) or screen.offers_limit_options(now), wait_s=HOOK_LAG_S
                )
                if screen.offers_limit_options(shown or ""):  # for a reset that is days away. Escape arms nothing
                    await self._keyboard.answer_menu(screen.offers_limit_options, None)
                    await self._until_menu_has_closed()
                restart_time = screen.restart_time(shown or "")
                self._will_restart = bool(restart_time) or await self._keyboard.box() is None
            finally:
                self._reading_limit = False
        self.board.fail_turn(self._turns.failure(payload, restart_time))
        await self.refresh()

    def _on_news(self, payload: Json) -> None:
        event = payload["hook_event_name"]
        if event in ("PostToolUse", "PostToolUseFailure"):
            self._calls.after(payload)
            self._dialogs.withdraw(lambda dialog: tools.is_same_call(dialog.payload, payload))
        elif event == "Stop":
            self._dialogs.withdraw(lambda dialog: "agent_id" not in dialog.payload)
        self._turns.on_hook(payload)
