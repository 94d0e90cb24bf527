"""The agents, as the listener deals with them: following each one, and carrying out orders to it."""

import asyncio
from pathlib import Path

from voice_agent.agents.handle import Handle
from voice_agent.agents.roster import Roster
from voice_agent.domain import effects as fx
from voice_agent.domain import events as ev
from voice_agent.domain.agents import AgentInfo
from voice_agent.domain.failure import Failure
from voice_agent.domain.protocols import Agent, AgentBusy, Post
from voice_agent.language import lines
from voice_agent.project.turns import TurnKeeper
from voice_agent.runtime.tasks import Tasks, explain

REWATCH_AFTER_S = 2


class Crew:
    def __init__(self, roster: Roster, turns: TurnKeeper, post: Post, tasks: Tasks) -> None:
        self.roster, self.turns = roster, turns
        self._post, self._tasks = post, tasks
        self._agents: dict[str, Handle] = {}

    def agent(self, key: str) -> Agent:
        if key not in self._agents:
            raise Failure(lines.NO_AGENT)
        return self._agents[key]

    def info(self, key: str) -> AgentInfo | None:
        return self._agents[key].info if key in self._agents else None

    def folder(self, key: str) -> Path:
        return self._agents[key].info.folder if key in self._agents else Path.cwd()

    def muster(self, focus: str | None = None) -> ev.RosterChanged:
        """Read the roster, and follow whoever is new on it."""
        before, self._agents = self._agents, {agent.info.id: agent for agent in self.roster.agents()}
        for key in before.keys() - self._agents.keys():
            self._tasks.cancel(("watch", key))
            self.turns.stop_sampling(key)
        for key, agent in self._agents.items():
            self.turns.warm(agent.info)
            if key not in before:
                self._tasks.spawn(self._watch(agent), key=("watch", key))
        return ev.RosterChanged(tuple(agent.info for agent in self._agents.values()), focus)

    async def follow_roster(self) -> None:
        async for _ in self.roster.changes():
            self._post(self.muster())

    async def deliver(self, order: fx.Deliver) -> ev.JobFailed | None:
        agent = self.agent(order.agent)
        try:
            if order.slash_command:
                await agent.run_slash_command(order.text)
            else:
                async with self.turns.sending(agent.info):
                    await agent.send(order.text)
        except AgentBusy:
            return ev.JobFailed(order.job, "")
        return None

    async def check_delivery(self, order: fx.CheckDelivery) -> ev.JobFailed | None:
        return None if await self.agent(order.agent).took(order.text, order.since) else ev.JobFailed(order.job, "")

    async def answer(self, order: fx.AnswerRequest) -> ev.JobFailed | None:
        in_time = await self.agent(order.agent).answer(order.request, order.answer)
        return None if in_time else ev.JobFailed(order.job, "")

    async def interrupt(self, order: fx.Interrupt) -> ev.Interrupted:
        return ev.Interrupted(order.job, await self.agent(order.agent).interrupt())

    async def _watch(self, agent: Handle) -> None:
        while True:
            try:
                async for event in agent.watch():
                    self._post(event)
                    self.turns.observe(agent.info, event, agent.files.stints)
            except Exception as error:
                self._post(ev.Problem(explain(error)))
            await asyncio.sleep(REWATCH_AFTER_S)
