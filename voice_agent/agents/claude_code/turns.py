"""Claude Code's turns, as its hooks tell them. A turn lasts until the background tasks that it began have ended."""

import re
import time
from dataclasses import replace
from pathlib import Path

from voice_agent.agents.board import Board
from voice_agent.agents.claude_code import tools
from voice_agent.agents.conversations import last_claude_model
from voice_agent.agents.driver import api_problem
from voice_agent.agents.files import Session, fingerprint
from voice_agent.agents.link import Json
from voice_agent.domain.agents import CommandRun
from voice_agent.language.speakable import gist

TASK_NOTIFICATION = "<task-notification>"
PASTE_WRAPPER = re.compile(r"</?pasted_content[^>]*>\n?")
INTERIM_REPLY_S = 15


class Turns:
    def __init__(self, board: Board, model: str) -> None:
        self._board = board
        self._launched_on = model
        self.hooks_work = False
        self.working_since: float | None = None  # set from a prompt until the Stop that answers it
        self.sending: tuple[str, str] | None = None  # a prompt of ours: as pasted, and as the person gave it
        self.tasks: dict[str, Json] = {}
        self._older_tasks: set[str] = set()  # a server left running must not hold up every later result
        self._held: tuple[str, float] | None = None  # a reply that awaits background tasks, and since when
        self._interim_told = False

    def task_names(self) -> list[str]:
        return [task.get("description") or task.get("command") or "a task" for task in self.tasks.values()]

    def on_hook(self, payload: Json) -> None:
        self._note_session(payload)
        match payload["hook_event_name"]:
            case "UserPromptSubmit":
                self._on_prompt(payload["prompt"])
            case "PreToolUse":
                self._board.step(payload["tool_name"], payload["tool_input"])
            case "PostToolUse" | "PostToolUseFailure":
                if run := tools.tool_run(payload):
                    self._board.record(run)
                if task := tools.started_task(payload):
                    self.tasks[task["id"]] = task
            case "Stop":
                self._on_stop(payload)
            case "StopFailure" if "agent_id" not in payload:
                self.working_since = self._held = None
                gave_up = self._board.turn and self._board.turn.trouble_told
                problem = api_problem(f"{payload.get('error')} {payload.get('last_assistant_message')}")
                self._board.fail_turn(f"{problem} and gave up" if gave_up else problem)

    def on_interrupt(self) -> None:
        self.working_since = self._held = None
        self._board.drop_turn()

    def on_no_tasks(self) -> None:
        """Tasks that are ended from the keyboard send no notification."""
        self.tasks.clear()
        if self._held:
            self._finish(self._held[0])

    def tell_interim_reply(self) -> None:
        """A server may never end, and the person would hear nothing."""
        if self._held and not self._interim_told and time.time() > self._held[1] + INTERIM_REPLY_S:
            self._interim_told = True
            running = " and ".join(self.task_names())
            self._board.notice(f"still has this running in the background: {running}. So far: {gist(self._held[0])}")

    def _note_session(self, payload: Json) -> None:
        session, event = self._board.session, payload["hook_event_name"]
        if event == "SessionStart":
            self.hooks_work = True
            transcript = Path(payload["transcript_path"])
            resumed = payload["source"] in ("resume", "compact")
            model = payload.get("model") or self._launched_on or session.model or last_claude_model(transcript)
            session, self._launched_on = Session(payload["session_id"] if resumed else "", model), ""
        elif event == "UserPromptSubmit":
            session = replace(session, conversation=payload["session_id"])
        elif event in ("PostModelSwitch", "Stop"):
            session = replace(session, model=payload.get("to_model") or payload.get("model") or session.model)
        self._board.remember(session)

    def _on_prompt(self, prompt: str) -> None:
        self.working_since, self._held = time.time(), None
        if prompt.startswith(TASK_NOTIFICATION):
            self._on_tasks_ended(prompt)
            return
        self._older_tasks, self._interim_told = set(self.tasks), False
        if self.sending and fingerprint(prompt) == fingerprint(self.sending[0]):
            prompt = self.sending[1]
        self._board.start_turn(PASTE_WRAPPER.sub("", prompt).strip())

    def _on_tasks_ended(self, notifications: str) -> None:
        for notification in notifications.split(TASK_NOTIFICATION):
            task_id = re.search(r"<task-id>(.*?)<", notification)
            task = self.tasks.pop(task_id[1], {}) if task_id else {}
            if task.get("command") and (status := re.search(r"exit code (\d+)", notification)):
                self._board.record(CommandRun(task["command"], int(status[1]), ""))

    def _on_stop(self, payload: Json) -> None:
        self.working_since = None
        self.tasks = {task["id"]: task for task in payload.get("background_tasks", []) if task["status"] == "running"}
        reply = payload.get("last_assistant_message") or ""
        if self.tasks.keys() - self._older_tasks:
            self._held = reply, time.time()
        else:
            self._finish(reply)

    def _finish(self, reply: str) -> None:
        self._held = None
        self._board.end_turn(reply)
