"""Converts the app server's notifications of turns and their items into the host's turns, steps and results."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import replace

from voice_agent.agents.drivers.codex import items
from voice_agent.agents.host.state import HostState
from voice_agent.agents.protocol import Json
from voice_agent.english.sentences import about_drivers
from voice_agent.system.codex_rpc import spent_windows

RETRIES_BEFORE_NOTICE = 2
NEXT_TURN_S = 3  # a goal's next turn begins at once, if it is going to
PROMPT_HOOKS = ("userPromptSubmit", "sessionStart")
MAX_REASON_CHARACTERS = 300


class ThreadTracker:
    def __init__(self, host: HostState, on_plan: Callable[[str], None], on_idle: Callable[[], None]) -> None:
        self._host = host
        self._on_plan = on_plan
        self._on_idle = on_idle
        self.thread = ""  # the one on the screen
        self.running: dict[str, str] = {}  # thread -> its turn in progress; any but ours is a subagent's
        self.last_ended = ""
        self.steps: dict[str, Json] = {}  # items in progress: a file approval names only its item
        self.earlier_steps: set[str] = set()  # those that were going on before this turn
        self.goal = ""  # while there is one, Codex begins turn after turn by itself
        self.is_sending = False
        self.refusal = ""  # why the last prompt did not reach the model
        self._reply = self._plan = ""
        self._retries = 0
        self._resets_at = 0
        self._next_turn_timer: asyncio.TimerHandle | None = None

    @property
    def is_busy(self) -> bool:
        return self.thread in self.running or self._next_turn_timer is not None

    def drop(self) -> None:
        self._stop_waiting()
        self._host.drop_turn()
        self._reply = self._plan = ""

    def note_goal(self, goal: Json | None) -> None:
        self.goal = goal["objective"] if goal and goal["status"] == "active" else ""

    def on_notification(self, method: str, params: Json) -> None:
        thread = params.get("threadId", "")
        ours = thread == self.thread
        match method:
            case "turn/started":
                self.running[thread] = params["turn"]["id"]
                if ours:
                    self._stop_waiting()
                    if not self._host.turn:
                        self.earlier_steps = set(self.steps)
            case "item/started":
                self._on_step(params["item"], ours)
            case "item/completed":
                self._on_step_done(params["item"], ours)
            case "hook/completed" if ours:
                self._on_hook(params["run"])
            case "thread/goal/updated" | "thread/goal/cleared" if ours:
                self.note_goal(params.get("goal"))
            case "account/rateLimits/updated":
                self._resets_at = max((w["resetsAt"] or 0 for w in spent_windows(params["rateLimits"])), default=0)
            case "error" if ours and params["willRetry"]:
                self._retries += 1
                if self._retries >= RETRIES_BEFORE_NOTICE:
                    self._host.report_retries(self._problem(params["error"]))
            case "turn/completed":
                self.running.pop(thread, None)
                if ours:
                    self._on_turn_done(params["turn"])

    def _on_step(self, item: Json, ours: bool) -> None:
        self._retries = 0
        is_prompt = item["type"] == "userMessage"
        if ours and not self._host.turn and (is_prompt or self.goal):
            self._host.remember(replace(self._host.resume_point, conversation=self.thread))
            self._host.start_turn(items.text_of(item) if is_prompt else self.goal)
        if call := items.tool_call(item):
            self.steps[item["id"]] = item
            self._host.step(*call)

    def _on_step_done(self, item: Json, ours: bool) -> None:
        self.steps.pop(item["id"], None)
        for run in items.tool_runs(item):
            self._host.record(run)
        if ours and item["type"] == "plan":
            self._plan = item["text"]
        elif ours and item["type"] == "agentMessage" and not item.get("questions"):
            self._reply = item["text"]

    def _on_hook(self, run: Json) -> None:
        if run["eventName"] in PROMPT_HOOKS and run["status"] in ("blocked", "stopped"):
            words = " ".join(each["text"] for each in run["entries"] if each["kind"] != "context")
            self.refusal = about_drivers.CODEX_PROMPT_BLOCKED
            if reason := " ".join(words.split())[:MAX_REASON_CHARACTERS].rstrip("."):
                self.refusal = about_drivers.CODEX_PROMPT_BLOCKED_SAYING.format(reason=reason)
            if not self.is_sending:
                self._host.notice(self.refusal)

    def _on_turn_done(self, turn: Json) -> None:
        self.last_ended = turn["id"]
        if turn["status"] == "failed" and self.is_sending and not self._host.turn:
            self.refusal = self._problem(turn["error"])
        elif turn["status"] == "failed":
            self._host.fail_turn(self._problem(turn["error"]))
        elif turn["status"] == "completed" and self._host.turn:
            if self._plan:
                self._on_plan(self._plan)
            elif self.goal:
                self._next_turn_timer = asyncio.get_running_loop().call_later(NEXT_TURN_S, self._on_no_next_turn)
                return
            else:
                self._host.end_turn(self._reply)
        self.drop()

    def _on_no_next_turn(self) -> None:
        self._host.end_turn(self._reply)
        self.drop()
        self._on_idle()

    def _stop_waiting(self) -> None:
        if self._next_turn_timer:
            self._next_turn_timer.cancel()
            self._next_turn_timer = None

    def _problem(self, error: Json) -> str:
        if error.get("codexErrorInfo") == "usageLimitExceeded":
            if self._resets_at:
                return about_drivers.usage_limit(self._resets_at)
            # A workspace's limit, or one model's, comes with no window.
            if reset := error["message"].partition("ry again at ")[2].rstrip("."):
                return about_drivers.USAGE_LIMIT.format(when=f"at {reset}")
        details = [error.get(key) for key in ("message", "codexErrorInfo", "additionalDetails")]
        return about_drivers.api_problem(json.dumps(details))
