"""The `Agent` that the listener and the commands hold: a client of that agent's host."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from voice_agent.agents.client import connection as client
from voice_agent.agents.codec import decode, encode
from voice_agent.agents.files import AgentFiles
from voice_agent.agents.kinds import KINDS
from voice_agent.agents.prompts import plain_prompt, slash_command
from voice_agent.agents.protocol import REVISION
from voice_agent.domain.agents import MODES, AgentInfo, AgentKind, AgentState, Answer, Interruption, Request
from voice_agent.domain.events import AgentChanged, AgentEvent, RequestClosed, RequestOpened, TurnFailed
from voice_agent.domain.failure import Failure
from voice_agent.domain.ports import AgentBusy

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
            async for event in self._events():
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
                    yield decode(result)
                if state is not None:  # the host was killed before it could say anything
                    yield TurnFailed(self.info.id, "stopped unexpectedly")
                state = AgentState.STOPPED
                yield AgentChanged(self.info.id, state)
            await asyncio.sleep(RECONNECT_S)

    async def state(self) -> AgentState:
        return await client.state_of(self.files.socket)

    async def requests(self) -> list[Request]:
        with contextlib.suppress(client.HostGone):
            return list(await self._call("requests"))
        return []

    async def send(self, text: str) -> None:
        await self.deliver(text)

    async def deliver(self, text: str) -> str:
        """`send`, returning any notice that it led to, for a sender that is not watching."""
        prompt = plain_prompt(text)
        await self._renew(self)
        return str(await self._call("send", text=prompt, floor=self._model_floor(self.info.kind)))

    async def took(self, text: str, since: float) -> bool:
        text = plain_prompt(text)
        with contextlib.suppress(client.HostGone):
            return bool(await self._call("took", text=text, since=since))
        return self.files.took(text, since)

    async def answer(self, request: str, answer: Answer) -> bool:
        with contextlib.suppress(client.HostGone):
            return bool(await self._call("answer", request=request, answer=encode(answer)))
        return False

    async def interrupt(self) -> Interruption:
        outcome = await self._call("interrupt")  # an outdated host names only the tasks
        return outcome if isinstance(outcome, Interruption) else Interruption(stopped=True, tasks=outcome)

    async def mode(self) -> str:
        return str(await self._call("mode"))

    async def set_mode(self, mode: str) -> None:
        modes = MODES[self.info.kind]
        if mode not in modes:
            known = f"Its modes are {', '.join(modes)}." if modes else "It has none."
            raise Failure(f"{KINDS[self.info.kind].title} has no permission mode {mode!r}. {known}")
        await self._call("set_mode", mode=mode)

    async def screen(self) -> str:
        return str(await self._call("screen"))

    async def run_slash_command(self, command: str) -> None:
        await self._call("run_slash_command", command=slash_command(command))

    async def is_at_rest(self) -> bool:
        """Ready, with nothing running in the background, or stopped: ending it would lose no work."""
        with contextlib.suppress(client.HostGone):
            return bool(await self._call("is_at_rest"))
        return True

    async def is_outdated(self) -> bool:
        """Whether its host is from an earlier release, and has run ever since."""
        with contextlib.suppress(client.HostGone):
            return bool((await client.call(self.files.socket, "state")).get("revision", 1) < REVISION)
        return False

    async def check_caller(self) -> None:
        """Raises Failure if an agent started this process."""
        with contextlib.suppress(client.HostGone):
            if (reply := await client.call(self.files.socket, "check_caller")).get("refused"):
                raise Failure(reply["failure"])

    async def obstacle(self) -> str:
        """Why only the keyboard can move the agent on, if that is so. Completes "Claude ..."."""
        return str(await self._call("obstacle"))

    async def _events(self) -> AsyncIterator[AgentEvent]:
        async for message in client.replies(self.files.socket, "watch"):
            if "failure" in message:
                raise Failure(message["failure"])
            for event in [message["event"]] if message["event"] else self.files.collect_results():
                yield decode(event)

    async def _call(self, do: str, **arguments: object) -> Any:
        reply = await client.call(self.files.socket, do, **arguments)
        if "failure" in reply:
            raise (AgentBusy if reply.get("busy") else Failure)(reply["failure"])
        return decode(reply["value"])
