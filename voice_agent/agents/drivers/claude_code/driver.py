"""Runs Claude Code, and works out its state from the hooks, the status file and the screen."""

import asyncio
import contextlib
import signal
import time

from voice_agent.agents.drivers.base import TAKE_PROMPT_S, Driver, running
from voice_agent.agents.drivers.claude_code import opening, screen
from voice_agent.agents.drivers.claude_code.command import command_line, starting_mode
from voice_agent.agents.drivers.claude_code.dialogs import Dialogs
from voice_agent.agents.drivers.claude_code.hook_handler import HookHandler
from voice_agent.agents.drivers.claude_code.interrupt import escape_until
from voice_agent.agents.drivers.claude_code.keyboard import Keyboard
from voice_agent.agents.drivers.claude_code.status import Status, StatusFile
from voice_agent.agents.drivers.claude_code.turns import PromptInFlight, TurnTracker
from voice_agent.agents.drivers.startup import StartupQuestion, until_started
from voice_agent.agents.files import Launch
from voice_agent.agents.host.state import HostState
from voice_agent.agents.kinds import MODEL_FLAGS, split_flags
from voice_agent.agents.prompts import not_a_command
from voice_agent.agents.protocol import Json
from voice_agent.domain.agents import AgentState, Interruption
from voice_agent.domain.failure import Failure
from voice_agent.domain.ports import AgentBusy
from voice_agent.english.sentences import about_drivers
from voice_agent.system.child import family_of, signal_all
from voice_agent.system.json_lines import serving

POLL_S = {AgentState.BUSY: 0.03, AgentState.DIALOG: 0.1}  # for the status file; hooks need no polling
IDLE_POLL_S = 0.5
SCREEN_POLL_S = 1.5
HOOK_LAG_S = 2  # how far a hook and the status file may trail each other
OWN_HOOKS_S = 70  # Claude Code gives up on the person's own hooks sooner
TRANSCRIPT_LAG_S = 0.5
QUEUED_START_S = 0.3
REDRAW_S = 0.1
COMMAND_REDRAW_S = 0.4
SAFE_TO_CYCLE = ("manual", "accept_edits", "plan", "auto")


class ClaudeCode(Driver):
    def __init__(self, launch: Launch, host: HostState) -> None:
        super().__init__(launch, host)
        self._keyboard = Keyboard(self.pane)
        models = [launch.model, *split_flags(launch.flags, MODEL_FLAGS)[0]]
        self._turns = TurnTracker(host, models[-1])
        self._dialogs = Dialogs(host, self._keyboard)
        self._hooks = HookHandler(self, self._turns, self._dialogs, self._on_failure)
        self._status_file: StatusFile | None = None
        self._pid = 0
        self._started = False
        self._mode = starting_mode(launch)
        self._will_restart = False  # by itself, once a usage limit has passed
        self._reading_limit = False

    async def run(self) -> int:
        files = self.host.files
        async with (
            serving(files.program_socket, self._hooks.serve),
            running(*command_line(self.launch, files)) as claude,
        ):
            self._status_file, self._pid = StatusFile(claude.pid), claude.pid
            return await self.follow(claude, self._follow())

    async def refresh(self) -> None:
        if self._started and (status := self._status()):
            self._update_state(status)

    async def send(self, text: str) -> None:
        sending = PromptInFlight(not_a_command(text), text)
        await self._resume_if_suspended()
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
                    raise Failure(about_drivers.CLAUDE_PROMPT_NOT_TAKEN)
            elif self.stop_is_waiting and now > began + TRANSCRIPT_LAG_S and not sending.taken:
                raise Failure(about_drivers.CLAUDE_PROMPT_STOPPED)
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
                raise Failure(about_drivers.CLAUDE_PROMPT_DROPPED)
            reason = sending.refusal.reason[:300].rstrip(".") or about_drivers.NO_REASON
            raise Failure(about_drivers.CLAUDE_PROMPT_BLOCKED.format(reason=reason))

    async def run_slash_command(self, command: str) -> None:
        name = command.split()[0]
        self._turns.sending = None
        await self._resume_if_suspended()
        await self._keyboard.type(command)
        await asyncio.sleep(COMMAND_REDRAW_S)
        if other := screen.completed_command(before := await self.pane.text(), name):
            await self._keyboard.take_back()
            raise Failure(about_drivers.CLAUDE_NEAREST_COMMAND.format(name=name, other=other))
        await self._submit()

        def taken(shown: str) -> bool:
            return not ((box := screen.input_box(shown)) and box.text.startswith(command))

        if await self.pane.text_when(taken, styled=True) is None:
            await self._keyboard.take_back()
            raise Failure(about_drivers.CLAUDE_COMMAND_NOT_RUN.format(command=command))
        await asyncio.sleep(COMMAND_REDRAW_S)
        if (await self.pane.text()).count(unknown := f"Unknown command: {name}") > before.count(unknown):
            raise Failure(about_drivers.CLAUDE_NO_COMMAND.format(name=name))
        if self._is_waiting() and not self.host.turn:
            self.host.notice(about_drivers.CLAUDE_OPENED_MENU)

    async def interrupt(self) -> Interruption:
        turns, status = self._turns, self._status()
        if not self._started or not status or not status.is_known:
            return Interruption(stopped=False)
        # Escape does nothing to background tasks.
        working = bool(turns.working_since) or (status.name == "busy" and not turns.tasks)
        ended_before, cancelled_restart = turns.ended_by_itself, False
        turns.must_stop = working
        self._dialogs.deny_hidden()

        def is_at_rest(shown: str, reached_turn: bool) -> bool:
            nonlocal cancelled_restart
            now, box = self._status() or status, screen.input_box(shown)
            turns.must_stop = working  # also for the turn of a queued prompt
            cancelled_restart |= bool(screen.restart_time(shown))
            if screen.restart_time(shown) or (self._will_restart and not box):
                return False
            if (
                now.name == "busy" and turns.tasks
            ):  # a background subagent keeps it busy, so only the footer shows a turn
                return not turns.working_since or bool(reached_turn and box and "esc to interrupt" not in box.footer)
            # A queued prompt begins a turn of its own a moment after Escape, and no hook says so.
            may_go_on = working and turns.was_queued and time.monotonic() < now.since + QUEUED_START_S
            return now.is_idle and not may_go_on

        await self._until_status_shows_the_turn()
        await self._resume_if_suspended()
        if not await escape_until(self.pane, is_at_rest):
            turns.working_since = turns.working_since or time.monotonic()  # so that its end lifts must_stop
            raise Failure(about_drivers.CLAUDE_NOT_STOPPED)
        await self.refresh()
        stopped = working and turns.ended_by_itself == ended_before
        self._will_restart = turns.must_stop = False
        if stopped:
            turns.sending = None
            turns.on_interrupt()
            await self._remove_returned_prompt()
        await self.refresh()
        return Interruption(stopped, tuple(turns.task_names()), cancelled_restart)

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
        if self.host.state not in (AgentState.READY, AgentState.BUSY):
            raise Failure(about_drivers.ANSWER_BEFORE_MODE.format(name="Claude"))
        if self.host.state == AgentState.READY:
            await self._resume_if_suspended()
            await self._keyboard.uncover()
        return await self._keyboard.cycle_to(mode)

    async def _submit(self) -> None:
        await self.refresh()
        if self.host.state != AgentState.READY:
            await self._keyboard.take_back()
            raise AgentBusy(about_drivers.CLAUDE_BECAME_BUSY)
        await self._keyboard.submit()

    async def _remove_returned_prompt(self) -> None:
        if prompt := self._turns.own_prompt:
            await asyncio.sleep(REDRAW_S)
            await self._keyboard.remove_returned(prompt)

    async def _resume_if_suspended(self) -> None:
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
        await until_started(self, self._has_started, self._opening_question, self._why_not_started)
        if opening.auto_mode_offer_is_due():  # it can come after the input box, and a prompt's Enter would accept it
            await self._decline_auto_mode(await self.pane.text_when(screen.offers_auto_mode, wait_s=HOOK_LAG_S) or "")
        self._started, checked_at = True, 0.0
        while True:
            await self.refresh()
            is_idle = self.host.state == AgentState.READY and not self._will_restart
            if not is_idle and time.monotonic() > checked_at + SCREEN_POLL_S:
                checked_at = time.monotonic()
                await self._check_screen()
            self._turns.report_interim_reply()
            self._hooks.arrived.clear()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(POLL_S.get(self.host.state, IDLE_POLL_S)):
                    await self._hooks.arrived.wait()

    def _has_started(self, shown: str) -> bool:
        return bool(screen.input_box(shown) and self._turns.hooks_work and self._status() and not self._is_waiting())

    async def _opening_question(self, shown: str) -> StartupQuestion | None:
        await self._decline_auto_mode(shown)
        return opening.question(self._keyboard, self.folder, shown)

    async def _decline_auto_mode(self, shown: str) -> None:
        """Declining leaves the person's settings as they are."""
        if screen.offers_auto_mode(shown) and await self._keyboard.answer_menu(screen.offers_auto_mode, None):
            await self._until_menu_has_closed()

    async def _until_menu_has_closed(self) -> None:
        """The status file trails the screen, and would pass for a menu that the person had opened."""
        await self.pane.text_when(lambda now: screen.input_box(now) and not self._is_waiting(), wait_s=HOOK_LAG_S)

    def _why_not_started(self, shown: str) -> str | None:
        if screen.input_box(shown) is None:
            return None
        return about_drivers.CLAUDE_NO_STATUS if self._turns.hooks_work else about_drivers.CLAUDE_NO_HOOKS

    async def _check_screen(self) -> None:
        """No hook reports retries, or a person who has attached and cannot see a subagent's request."""
        shown = await self.pane.text()
        if self.host.state == AgentState.BUSY and (reason := screen.retry_reason(shown)):
            self.host.report_retries(about_drivers.api_problem(reason))
        if self._will_restart and screen.input_box(shown):
            self._will_restart = bool(screen.restart_time(shown))
        if not self.host.turns_started:  # on a slow machine the offer comes later still
            await self._decline_auto_mode(shown)
        if (overdue := self._dialogs.overdue()) and await self.pane.has_keyboard_attached():
            overdue.release()

    def _update_state(self, status: Status) -> None:
        now, turns = time.monotonic(), self._turns
        if not status.is_known:
            self.host.show_obstacle(about_drivers.CLAUDE_NO_STATUS)
            return
        self._dialogs.follow(status)
        turns.follow(status)
        if status.name == "idle" and now > max(status.since, self._hooks.last_at) + HOOK_LAG_S:
            turns.on_no_tasks()
        if status.name == "waiting" and not self.host.requests():
            if status.waiting_for == "dialog open" and not turns.working_since and not self._reading_limit:
                self.host.show(AgentState.DIALOG)  # a menu that the person opened
            elif now > max(status.since, self._dialogs.last_closed_at) + HOOK_LAG_S:
                self.host.show_obstacle(about_drivers.NEEDS_KEYBOARD)
            else:
                self.host.show(AgentState.BUSY)
        elif status.is_idle and not turns.working_since and not self._reading_limit:
            self.host.show(AgentState.READY, will_restart=self._will_restart)
        else:
            self.host.show(AgentState.BUSY)

    async def _on_failure(self, payload: Json) -> None:
        """Only the screen says that Claude will continue by itself, and it does so a moment after the hook."""
        restart_time = ""
        if payload.get("error") == "rate_limit" and "API Error" not in (payload.get("last_assistant_message") or ""):
            self._reading_limit = True
            try:
                shown = await self.pane.text_when(
                    lambda now: screen.restart_time(now) or screen.offers_limit_options(now), wait_s=HOOK_LAG_S
                )
                if screen.offers_limit_options(shown or ""):  # for a reset that is days away. Escape sets no restart
                    await self._keyboard.answer_menu(screen.offers_limit_options, None)
                    await self._until_menu_has_closed()
                restart_time = screen.restart_time(shown or "")
                self._will_restart = bool(restart_time) or await self._keyboard.box() is None
            finally:
                self._reading_limit = False
        self.host.fail_turn(self._turns.failure(payload, restart_time))
        await self.refresh()
