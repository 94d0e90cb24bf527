"""What a host knows about its agent. Its driver updates it, and each change goes to every watcher."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field

from voice_agent.agents.codec import encode
from voice_agent.agents.files import AgentFiles, ResumePoint
from voice_agent.agents.host.write_intervals import LAG_S, WriteIntervals
from voice_agent.agents.protocol import Json
from voice_agent.domain.agents import AgentState, Answer, CommandRun, Deny, Request, ToolRun, Trust
from voice_agent.domain.events import (
    AgentChanged,
    AgentEvent,
    AgentNotice,
    RequestClosed,
    RequestOpened,
    StepTaken,
    TurnEnded,
    TurnFailed,
    TurnStarted,
)
from voice_agent.english.narration.steps import describe_step
from voice_agent.english.sentences import about_hosts

CLOSING_LINES = 40
CLOSING_CHARACTERS = 6000

# Gives the agent an answer. False if it turns out that the agent no longer wants one.
Responder = Callable[[Answer], Awaitable[bool]]
# None tells a watcher to look in the outbox.
Watcher = Callable[[AgentEvent | None], None]


@dataclass
class RunningTurn:
    prompt: str
    runs: list[ToolRun] = field(default_factory=list)
    retries_reported: bool = False


class HostState:
    def __init__(self, files: AgentFiles) -> None:
        self.files = files
        self.state = AgentState.STARTING
        self.turn: RunningTurn | None = None
        self.turns_started = 0
        self.obstacle = ""  # why only the keyboard can move the agent on
        self.resume_point = files.resume_point()
        self.write_intervals = WriteIntervals(files)
        self._activity = AgentState.STARTING
        self._open: dict[str, tuple[Request, Responder]] = {}
        self._will_restart = False
        self._watchers: dict[Watcher, int] = {}  # and the process that each serves
        self._unposted: list[TurnEnded | TurnFailed] = []  # results that the disk had no room for
        self._changed = asyncio.Event()

    @contextlib.contextmanager
    def watched(self, watcher: Watcher, pid: int) -> Iterator[None]:
        watcher(None)
        while self._unposted:
            watcher(self._unposted.pop(0))
        watcher(AgentChanged(self.files.id, self.state, self._will_restart))
        for request in self.requests():
            watcher(RequestOpened(self.files.id, request))
        if self.obstacle:
            watcher(AgentNotice(self.files.id, self.obstacle))
        self._watchers[watcher] = pid
        try:
            yield
        finally:
            del self._watchers[watcher]

    async def until(self, condition: Callable[[], object], timeout_s: float) -> bool:
        """Wait for a condition on this state to hold, and return whether it does."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(timeout_s):
                while not condition():
                    await self._changed.wait()
        return bool(condition())

    def show(self, activity: AgentState, will_restart: bool = False) -> None:
        """What the agent is doing, apart from its open requests."""
        self._activity, self.obstacle = activity, ""
        self._update_state(will_restart)

    def show_obstacle(self, obstacle: str) -> None:
        """A sentence, like a notice. Nothing is typed or pressed until the next `show`."""
        if obstacle != self.obstacle:
            self._activity, self.obstacle = AgentState.DIALOG, obstacle
            self.notice(obstacle)
            self._update_state()

    def remember(self, resume_point: ResumePoint) -> None:
        if resume_point != self.resume_point:
            self.resume_point = resume_point
            self.files.save_resume_point(resume_point)
            self._wake()

    def notice(self, text: str) -> None:
        self._publish(AgentNotice(self.files.id, text))

    def notify_others(self, caller: int, text: str) -> None:
        """A notice of what one process did, for every listener but that one."""
        for watcher, pid in self._watchers.items():
            if pid != caller:
                watcher(AgentNotice(self.files.id, text))

    def start_turn(self, prompt: str) -> None:
        self.turn = RunningTurn(prompt)
        self.turns_started += 1
        self.files.note_prompt(prompt)
        self._publish(TurnStarted(self.files.id, prompt))
        self.show(AgentState.BUSY)

    def step(self, tool: str, given: Json) -> str:
        """A tool call has begun. Returns the words for it."""
        self.write_intervals.begin(tool, given)
        self._publish(StepTaken(self.files.id, step := describe_step(tool, given)))
        return step

    def record(self, run: ToolRun) -> None:
        self.write_intervals.end(run)
        if isinstance(run, CommandRun):
            closing = run.output.rstrip()[-CLOSING_CHARACTERS:].splitlines()[-CLOSING_LINES:]
            run = CommandRun(run.command, run.exit_code, "\n".join(closing))
        if self.turn:
            self.turn.runs.append(run)

    def end_turn(self, reply: str) -> None:
        turn = self.turn or RunningTurn("")
        self._post(TurnEnded(self.files.id, turn.prompt, reply, tuple(turn.runs)))

    def fail_turn(self, problem: str) -> None:
        self.drop_turn()
        self._post(TurnFailed(self.files.id, problem))

    def report_retries(self, problem: str) -> None:
        """Once a turn. It is no failure, because a retry may yet succeed."""
        if self.turn and not self.turn.retries_reported:
            self.turn.retries_reported = True
            self.notice(about_hosts.retrying(problem))

    def drop_turn(self) -> None:
        for request in self.requests():
            self.write_intervals.refused(request)
        self.write_intervals.cut_short()
        self.turn = None

    def requests(self) -> list[Request]:
        return [request for request, _ in self._open.values()]

    def is_open(self, request_id: str) -> bool:
        return request_id in self._open

    def open(self, request: Request, responder: Responder) -> None:
        self._open[request.id] = request, responder
        self._publish(RequestOpened(self.files.id, request))
        self._update_state()

    def close(self, request_id: str) -> None:
        if asked := self._open.pop(request_id, None):
            self.write_intervals.waited(asked[0], until=time.time() - LAG_S)
            self._publish(RequestClosed(self.files.id, request_id))
            self._update_state()

    def close_all(self) -> None:
        for request in self.requests():
            self.close(request.id)

    async def respond(self, request_id: str, answer: Answer) -> bool:
        (request, responder), answered_at = self._open[request_id], time.time()
        taken = await responder(answer)
        self.close(request_id)
        if taken and isinstance(answer, Deny):
            self.write_intervals.refused(request)
        elif taken:
            self.write_intervals.waited(request, until=answered_at)
        return taken

    def _post(self, result: TurnEnded | TurnFailed) -> None:
        self.turn = None
        self.write_intervals.forget()
        try:
            self.files.post_result(encode(result))
            self._publish(None)
        except OSError:
            self._unposted += [] if self._watchers else [result]
            self._publish(result)

    def _update_state(self, will_restart: bool = False) -> None:
        state = self._activity
        if self._open and state != AgentState.STOPPED:
            state = AgentState.TRUST if any(isinstance(r, Trust) for r in self.requests()) else AgentState.DIALOG
        if (state, will_restart) != (self.state, self._will_restart):
            self.state, self._will_restart = state, will_restart
            self._publish(AgentChanged(self.files.id, state, will_restart))

    def _publish(self, event: AgentEvent | None) -> None:
        for watcher in self._watchers:
            watcher(event)
        self._wake()

    def _wake(self) -> None:
        self._changed.set()
        self._changed.clear()
