"""The `Agent` that the listener and the commands hold: a client of that agent's host."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable

from voice_agent.agents.client.connection import HostGone, call, events_of, reply_to, state_of
from voice_agent.agents.codec import decode_event
from voice_agent.agents.files import AgentFiles
from voice_agent.agents.kinds import KINDS
from voice_agent.agents.prompts import plain_prompt, slash_command
from voice_agent.agents.protocol import REVISION, HostCalls, call_line
from voice_agent.domain.agents import MODES, AgentInfo, AgentKind, AgentState, Answer, Interruption, Request
from voice_agent.domain.events import AgentChanged, AgentEvent, RequestClosed, RequestOpened, TurnFailed
from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_hosts

RECONNECT_S = 0.2


class AgentHandle:
    def __init__(
        self,
        info: AgentInfo,
        files: AgentFiles,
        model_floor: Callable[[AgentKind], str],
        renew: Callable[["AgentHandle"], Awaitable[None]],
    ) -> None:
        self.info = info
        self.files = files
        self._model_floor, self._renew = model_floor, renew

    async def watch(self) -> AsyncIterator[AgentEvent]:
        state = None
        open_requests: set[str] = set()
        while True:
            async for event in events_of(self.files):
                match event:
                    case AgentChanged():
                        state = event.state
                    case RequestOpened():
                        open_requests.add(event.request.id)
                    case RequestClosed():
                        open_requests.discard(event.request)
                yield event
            while open_requests:
                yield RequestClosed(self.info.id, open_requests.pop())
            if state != AgentState.STOPPED:
                for result in self.files.collect_results():
                    yield decode_event(result)
                if state is not None:  # the host was killed before it could say anything
                    yield TurnFailed(self.info.id, about_hosts.STOPPED_UNEXPECTEDLY)
                state = AgentState.STOPPED
                yield AgentChanged(self.info.id, state)
            await asyncio.sleep(RECONNECT_S)

    async def state(self) -> AgentState:
        return await state_of(self.files.socket)

    async def requests(self) -> list[Request]:
        with contextlib.suppress(HostGone):
            return await call(self.files.socket, HostCalls.requests)
        return []

    async def send(self, text: str) -> None:
        await self.deliver(text)

    async def deliver(self, text: str) -> str:
        """`send`, returning any notice that it led to, for a sender that is not watching."""
        prompt = plain_prompt(text)
        await self._renew(self)
        return await call(self.files.socket, HostCalls.send, text=prompt, floor=self._model_floor(self.info.kind))

    async def took(self, text: str, since: float) -> bool:
        text = plain_prompt(text)
        with contextlib.suppress(HostGone):
            return await call(self.files.socket, HostCalls.took, text=text, since=since)
        return self.files.took(text, since)

    async def answer(self, request: str, answer: Answer) -> bool:
        with contextlib.suppress(HostGone):
            return await call(self.files.socket, HostCalls.answer, request=request, answer=answer)
        return False

    async def interrupt(self) -> Interruption:
        outcome = await call(self.files.socket, HostCalls.interrupt)
        return outcome if isinstance(outcome, Interruption) else Interruption(stopped=True, tasks=outcome)

    async def mode(self) -> str:
        return await call(self.files.socket, HostCalls.mode)

    async def set_mode(self, mode: str) -> None:
        modes = MODES[self.info.kind]
        if mode not in modes:
            refusal = about_hosts.UNKNOWN_MODE if modes else about_hosts.NO_MODES
            raise Failure(refusal.format(title=KINDS[self.info.kind].title, mode=mode, modes=", ".join(modes)))
        await call(self.files.socket, HostCalls.set_mode, mode=mode)

    async def screen(self) -> str:
        return await call(self.files.socket, HostCalls.screen)

    async def run_slash_command(self, command: str) -> None:
        await call(self.files.socket, HostCalls.run_slash_command, command=slash_command(command))

    async def is_at_rest(self) -> bool:
        """Ready, with nothing running in the background, or stopped: ending it would lose no work."""
        with contextlib.suppress(HostGone):
            return await call(self.files.socket, HostCalls.is_at_rest)
        return True

    async def is_outdated(self) -> bool:
        """Whether an earlier release started its host."""
        with contextlib.suppress(HostGone):
            return (await reply_to(self.files.socket, call_line(HostCalls.state))).get("revision", 1) < REVISION
        return False

    async def check_caller(self) -> None:
        """Raises Failure if an agent started this process."""
        with contextlib.suppress(HostGone):
            if (reply := await reply_to(self.files.socket, call_line(HostCalls.check_caller))).get("refused"):
                raise Failure(reply["failure"])

    async def obstacle(self) -> str:
        """Why only the keyboard can move the agent on, if that is so."""
        return await call(self.files.socket, HostCalls.obstacle)
