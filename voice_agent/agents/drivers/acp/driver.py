"""Runs an ACP agent over its standard streams, as its one client."""

import asyncio
import contextlib
import logging
import sys
from subprocess import PIPE
from typing import Any, cast

from acp import PROTOCOL_VERSION, Client, RequestError, connect_to_agent
from acp.core import ClientSideConnection
from acp.schema import (
    AllowedOutcome,
    DeniedOutcome,
    PermissionOption,
    RequestPermissionResponse,
    TextContentBlock,
    ToolCallUpdate,
)
from pydantic import BaseModel

from voice_agent.agents.drivers.acp import calls
from voice_agent.agents.drivers.base import Driver, running
from voice_agent.agents.drivers.requests import AwaitedRequests, permission
from voice_agent.agents.files import Launch, ResumePoint
from voice_agent.agents.host.state import HostState
from voice_agent.agents.prompts import not_a_command
from voice_agent.agents.protocol import Json
from voice_agent.domain.agents import AgentState, Allow, Answer, Deny, Interruption
from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_drivers
from voice_agent.system.json_lines import MAX_LINE_BYTES
from voice_agent.text.printable import printable

log = logging.getLogger(__name__)

START_S = 120
INTERRUPT_S = 15
SILENCE_S = 30
REFUSAL_S = 1  # the protocol has no receipt for a prompt, but an agent that won't take one says so at once
INTERNAL_ERROR = -32603  # any other code is about the request itself


class Acp(Driver):
    _agent: ClientSideConnection

    def __init__(self, launch: Launch, host: HostState) -> None:
        super().__init__(launch, host)
        self._session = ""
        self._prompts: asyncio.Queue[str] = asyncio.Queue()
        self._calls: dict[str, Json] = {}  # each update holds only what changed
        self._requests = AwaitedRequests(host)
        self._reply: list[str] = []
        self._has_responded = asyncio.Event()
        self._interrupted = False
        self._offered: tuple[str, asyncio.Future[str]] | None = None  # a prompt, and why it was refused if it was

    async def run(self) -> int:
        command = (*self.launch.command, *self.launch.flags)
        async with running(*command, stdin=PIPE, stdout=PIPE, limit=MAX_LINE_BYTES) as program:
            self._agent = connect_to_agent(cast(Client, self), program.stdin, program.stdout)
            return await self.follow(program, self._converse())

    async def send(self, text: str) -> None:
        await self._offer(text, not_a_command(text))

    async def run_slash_command(self, command: str) -> None:
        await self._offer(command, command)

    async def interrupt(self) -> Interruption:
        stopped = self._interrupted = self.host.state != AgentState.READY
        # An agent may ignore a cancel that comes before it has begun the turn.
        for _ in range(INTERRUPT_S):
            if self.host.state == AgentState.READY:
                return Interruption(stopped)
            await self._agent.cancel(self._session)
            self._requests.withdraw_all()
            await self.host.until(lambda: self.host.state == AgentState.READY, 1)
        self._interrupted = False  # so its result is still reported
        raise Failure(about_drivers.ACP_NOT_STOPPED)

    async def session_update(self, session_id: str, update: BaseModel, **extra: Any) -> None:
        change = update.model_dump(by_alias=True, exclude_none=True)
        if change["sessionUpdate"].startswith(("agent_", "tool_call", "plan")):
            self._resolve_offer()
        if not self.host.turn:  # the replay of a loaded conversation
            return
        match change["sessionUpdate"]:
            case "agent_message_chunk":
                self._reply.append(change["content"].get("text", ""))
                _transcribe(self._reply[-1])
            case "tool_call" | "tool_call_update":
                self._on_call(change)
            case "agent_thought_chunk" | "plan":
                pass
            case _:
                return
        self._has_responded.set()

    async def request_permission(
        self, session_id: str, tool_call: ToolCallUpdate, options: list[PermissionOption], **extra: Any
    ) -> RequestPermissionResponse:
        self._resolve_offer()
        call = self._calls.get(tool_call.tool_call_id, {}) | tool_call.model_dump(by_alias=True, exclude_none=True)
        folder = calls.working_folder(call) or calls.working_folder(self._calls.get(tool_call.tool_call_id, {}))
        request = permission(calls.tool_calls(call), self.folder, folder)
        offered = {option.kind: option.option_id for option in options}

        def check(answer: Answer) -> None:
            if isinstance(answer, Allow) and "allow_once" not in offered:
                raise Failure(about_drivers.ACP_ONLY_ALWAYS)

        self._has_responded.set()
        answer = await self._requests.ask(request, check)
        if isinstance(answer, Deny) and answer.message:  # a refusal carries no words, so they are the next prompt
            self._prompts.put_nowait(not_a_command(answer.message))
        if not isinstance(answer, Allow):
            self._calls.setdefault(tool_call.tool_call_id, {})["refused"] = True
        if answer and (option := offered.get("allow_once" if isinstance(answer, Allow) else "reject_once")):
            return RequestPermissionResponse(outcome=AllowedOutcome(outcome="selected", option_id=option))
        return RequestPermissionResponse(outcome=DeniedOutcome(outcome="cancelled"))

    async def _offer(self, text: str, prompt: str) -> None:
        refusal = asyncio.get_running_loop().create_future()
        self._offered = text, refusal
        self._prompts.put_nowait(prompt)
        await asyncio.wait([refusal], timeout=REFUSAL_S)
        self._resolve_offer()
        if refusal.result():
            raise Failure(refusal.result())

    def _resolve_offer(self, refusal: str = "") -> None:
        if self._offered:
            (text, outcome), self._offered = self._offered, None
            outcome.set_result(refusal)
            if not refusal:
                self.host.start_turn(text)

    async def _converse(self) -> None:
        with contextlib.suppress(ConnectionError):  # it has exited, which `follow` reports
            await self._open_session()
            while True:
                if self._prompts.empty():
                    self.host.show(AgentState.READY)
                await self._take_turn(await self._prompts.get())

    async def _open_session(self) -> None:
        try:
            async with asyncio.timeout(START_S):
                able = (await self._agent.initialize(PROTOCOL_VERSION)).agent_capabilities
                if self.launch.conversation and able and able.load_session:
                    with contextlib.suppress(RequestError):
                        await self._agent.load_session(self.launch.folder, self.launch.conversation, mcp_servers=[])
                        self._session = self.launch.conversation
                if not self._session:
                    self._session = (await self._agent.new_session(self.launch.folder, mcp_servers=[])).session_id
        except RequestError as error:
            raise Failure(about_drivers.ACP_NO_SESSION.format(words=str(error).rstrip("."))) from error
        except TimeoutError as error:
            raise Failure(about_drivers.ACP_NO_PROTOCOL) from error
        self.host.remember(ResumePoint(self._session))

    async def _take_turn(self, prompt: str) -> None:
        _transcribe(f"\n\n> {prompt}\n\n")
        self._reply, self._calls = [], {}
        self._has_responded.clear()
        silence = asyncio.create_task(self._report_silence())
        try:
            reason = (await self._agent.prompt(self._session, [TextContentBlock(type="text", text=prompt)])).stop_reason
            problem = about_drivers.ACP_CUT_SHORT.get(reason)
        except RequestError as error:
            log.warning("the turn failed: %s %s", error, error.data)
            if self._offered and error.code != INTERNAL_ERROR:
                why = str(error).rstrip(".") or about_drivers.NO_REASON
                self._resolve_offer(about_drivers.ACP_PROMPT_REFUSED.format(reason=why))
                return
            reason, problem = "end_turn", about_drivers.api_problem(f"{error} {error.data}")
        except ConnectionError:
            self._resolve_offer(about_drivers.ACP_EXITED)
            raise
        finally:
            silence.cancel()
            self._requests.withdraw_all()
        self._resolve_offer()
        if self._interrupted or reason == "cancelled":
            self._interrupted, self._prompts = False, asyncio.Queue()
            self.host.drop_turn()
        elif problem:
            self.host.fail_turn(problem)
        elif self._prompts.empty():
            self.host.end_turn("".join(self._reply).strip())

    async def _report_silence(self) -> None:
        """The protocol does not report that an API call is being retried."""
        try:
            await asyncio.wait_for(self._has_responded.wait(), SILENCE_S)
        except TimeoutError:
            self.host.notice(about_drivers.ACP_SILENT)

    def _on_call(self, change: Json) -> None:
        before = self._calls.get(change["toolCallId"], {})
        call = self._calls[change["toolCallId"]] = before | change
        self._reply.clear()  # the reply is what follows the last tool call
        if call.get("status") in (None, "pending", "in_progress"):  # its input may come with any of these
            self.host.write_intervals.begin(*calls.tool_calls(call)[0])
        if call.get("status") == before.get("status"):
            return
        if call.get("status") == "in_progress":
            step = self.host.step(*calls.tool_calls(call)[0])
            _transcribe(f"\n[{step}]\n")
        elif call.get("status") in ("completed", "failed") and not call.get("refused"):
            for run in calls.tool_runs(call):
                self.host.record(run)


def _transcribe(text: str) -> None:
    sys.stdout.write(printable(text))
    sys.stdout.flush()
