"""Claude Code's turns, as its hooks report them. A turn lasts until the background tasks that it began have ended.

The person's own hooks run beside ours, and may block a prompt or a Stop. So neither counts until the transcript, the
status file or a later hook has confirmed it.
"""

import re
import time
from dataclasses import dataclass, replace
from pathlib import Path

from voice_agent.agents.conversations import last_claude_model
from voice_agent.agents.drivers.base import TAKE_PROMPT_S
from voice_agent.agents.drivers.claude_code import tools
from voice_agent.agents.drivers.claude_code.status import Status
from voice_agent.agents.drivers.claude_code.transcript import PromptRefused, TranscriptFile, TranscriptMark
from voice_agent.agents.files import ResumePoint, fingerprint
from voice_agent.agents.host.state import HostState
from voice_agent.agents.protocol import Json
from voice_agent.domain.agents import CommandRun
from voice_agent.english.narration.speakable import gist
from voice_agent.english.sentences import about_drivers

TASK_NOTIFICATION = "<task-notification>"
PASTE_WRAPPER = re.compile(r"</?pasted_content[^>]*>\n?")
INTERIM_REPLY_S = 15


@dataclass
class PromptInFlight:
    """A prompt of ours on its way to the model."""

    pasted: str
    text: str  # as the person gave it
    submitted: str | None = None  # what the turn will be called, once the hooks have begun
    taken: bool = False
    refusal: PromptRefused | None = None


class TurnTracker:
    def __init__(self, host: HostState, model: str) -> None:
        self._host = host
        self._launched_on = model
        self.hooks_work = False
        self.working_since: float | None = None  # set from a prompt until the Stop that answers it is confirmed
        self.sending: PromptInFlight | None = None
        self.own_prompt = ""  # as pasted, if the turn began with a prompt of ours
        self.was_queued = False  # the last prompt came while Claude worked
        self.ended_by_itself = 0  # counts the turns that did
        self.must_stop = False  # until this turn is over, it may run no more tools
        self._stop: tuple[Json, float] | None = None  # a Stop that is not yet confirmed, and when it came
        self._transcript: TranscriptFile | None = None
        self.tasks: dict[str, Json] = {}
        self._older_tasks: set[str] = set()  # a server left running must not hold up every later result
        self._held: tuple[str, float] | None = None  # a reply that awaits background tasks, and since when
        self._interim_reported = False

    def task_names(self) -> list[str]:
        return [task.get("description") or task.get("command") or "a task" for task in self.tasks.values()]

    def on_hook(self, payload: Json) -> None:
        self._note_session(payload)
        event = payload["hook_event_name"]
        if event.startswith(("PreToolUse", "Stop")) and "agent_id" not in payload:
            self.on_taken()
        match event:
            case "UserPromptSubmit":
                self._read_transcript()
                self._confirm_stop()
                self._transcript = TranscriptFile(payload)
                self._on_prompt(payload["prompt"])
            case "PreToolUse":
                self._host.step(payload["tool_name"], payload["tool_input"])
            case "PostToolUse" | "PostToolUseFailure":
                if run := tools.tool_run(payload):
                    self._host.record(run)
                if task := tools.started_task(payload):
                    self.tasks[task["id"]] = task
            case "Stop":
                if not payload.get("stop_hook_active"):  # a queued prompt has had a turn of its own
                    self._confirm_stop()
                self._stop, self._transcript = (payload, time.monotonic()), TranscriptFile(payload)
                self.working_since = self.working_since or time.monotonic()
            case "StopFailure" if "agent_id" not in payload:
                self.ended_by_itself += 1
                self._clear_turn()

    def failure(self, payload: Json, restart_time: str) -> str:
        """The sentence for a StopFailure."""
        message = payload.get("last_assistant_message") or ""
        if restart_time:
            return about_drivers.CLAUDE_WILL_CONTINUE.format(when=restart_time)
        if reset := re.search(r"limit.* resets ([^(·\n]+)", message):
            return about_drivers.USAGE_LIMIT.format(
                when=f"{'at' if reset[1][0].isdigit() else 'on'} {reset[1].strip()}"
            )
        problem = about_drivers.api_problem(f"{payload.get('error')} {message}")
        return about_drivers.gave_up(problem) if self._host.turn and self._host.turn.retries_reported else problem

    def follow(self, status: Status) -> None:
        """Confirm or drop what the last hook reported."""
        if self._stop and status.is_idle and status.since > self._stop[1] - 0.001:  # its stamp is in whole ms
            self._confirm_stop()
        self._read_transcript()
        began = self.working_since
        if status.is_idle and began and (status.since > began or time.monotonic() > began + TAKE_PROMPT_S):
            self._confirm_stop()
            if self.working_since:
                self.on_interrupt()  # by Escape, or by a hook of the person's that refused the prompt

    def on_interrupt(self) -> None:
        self._clear_turn()
        self._host.drop_turn()

    def on_no_tasks(self) -> None:
        """Tasks that are ended from the keyboard send no notification."""
        self.tasks.clear()
        if self._held:
            self._finish(self._held[0])

    def report_interim_reply(self) -> None:
        """A server may never end, and the person would hear nothing."""
        if self._held and not self._interim_reported and time.monotonic() > self._held[1] + INTERIM_REPLY_S:
            self._interim_reported = True
            running = " and ".join(self.task_names())
            self._host.notice(about_drivers.CLAUDE_INTERIM_REPLY.format(tasks=running, gist=gist(self._held[0])))

    def _note_session(self, payload: Json) -> None:
        session, event = self._host.resume_point, payload["hook_event_name"]
        if event == "SessionStart":
            self.hooks_work = True
            transcript = Path(payload["transcript_path"])
            resumed = payload["source"] in ("resume", "compact")
            model = payload.get("model") or self._launched_on or session.model or last_claude_model(transcript)
            session, self._launched_on = ResumePoint(payload["session_id"] if resumed else "", model), ""
        elif event == "UserPromptSubmit":
            session = replace(session, conversation=payload["session_id"])
        elif event in ("PostModelSwitch", "Stop"):
            session = replace(session, model=payload.get("to_model") or payload.get("model") or session.model)
        self._host.remember(session)

    def _clear_turn(self) -> None:
        self.working_since = self._held = self._stop = None
        self.must_stop = False

    def _read_transcript(self) -> None:
        marks = self._transcript.new_marks() if self._transcript and (self._stop or self._is_submitting()) else []
        # A hook that halts a prompt leaves it in the transcript, just before the refusal.
        for refusal in [each for each in marks if isinstance(each, PromptRefused)][:1]:
            if self.sending and self._is_submitting():
                self.sending.refusal, self.working_since = refusal, None
        if TranscriptMark.PROMPT_TAKEN in marks:
            self.on_taken()
        if TranscriptMark.TURN_OVER in marks:
            self._confirm_stop()
        elif TranscriptMark.STOP_BLOCKED in marks:
            self._stop = None

    def _is_submitting(self) -> bool:
        return bool(self.sending and self.sending.submitted and not (self.sending.taken or self.sending.refusal))

    def _on_prompt(self, prompt: str) -> None:
        self.was_queued, self.working_since = bool(self.working_since), time.monotonic()
        given = PASTE_WRAPPER.sub("", prompt).strip()
        if prompt.startswith(TASK_NOTIFICATION):
            self._held = None
            self._on_tasks_ended(prompt)
        elif (sending := self.sending) and sending.submitted is None:
            sending.submitted = sending.text.strip() if fingerprint(prompt) == fingerprint(sending.pasted) else given
            self.own_prompt = sending.pasted
        else:
            self.sending, self.own_prompt = None, ""
            self._start(given)

    def on_taken(self) -> None:
        if self.sending and self._is_submitting():
            self.sending.taken = True
            self._start(self.sending.submitted or "")

    def _start(self, prompt: str) -> None:
        self._older_tasks, self._interim_reported, self._held = set(self.tasks), False, None
        self._host.start_turn(prompt)

    def _on_tasks_ended(self, notifications: str) -> None:
        for notification in notifications.split(TASK_NOTIFICATION):
            task_id = re.search(r"<task-id>(.*?)<", notification)
            task = self.tasks.pop(task_id[1], {}) if task_id else {}
            if task.get("command") and (status := re.search(r"exit code (\d+)", notification)):
                self._host.record(CommandRun(task["command"], int(status[1]), ""))

    def _confirm_stop(self) -> None:
        if not self._stop:
            return
        payload = self._stop[0]
        self.ended_by_itself += 1
        self._clear_turn()
        self.tasks = {task["id"]: task for task in payload.get("background_tasks", []) if task["status"] == "running"}
        reply = payload.get("last_assistant_message") or ""
        if self.tasks.keys() - self._older_tasks:
            self._held = reply, time.monotonic()
        else:
            self._finish(reply)

    def _finish(self, reply: str) -> None:
        self._held = None
        self._host.end_turn(reply)
