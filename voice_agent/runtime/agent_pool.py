"""The agents, as the listener deals with them: following each one, and carrying out the effects for it."""

import asyncio
from pathlib import Path

from voice_agent.agents.client.handle import AgentHandle
from voice_agent.agents.client.supervisor import AgentSupervisor
from voice_agent.domain import effects as fx
from voice_agent.domain import events as ev
from voice_agent.domain.agents import AgentInfo
from voice_agent.domain.failure import Failure
from voice_agent.domain.ports import Agent, AgentBusy, Post
from voice_agent.english.sentences import about_agents
from voice_agent.project.undo import Snapshots
from voice_agent.runtime.tasks import Tasks, explain

REWATCH_AFTER_S = 2


class AgentPool:
    def __init__(self, supervisor: AgentSupervisor, snapshots: Snapshots, post: Post, tasks: Tasks) -> None:
        self.supervisor, self.snapshots = supervisor, snapshots
        self._post, self._tasks = post, tasks
        self._agents: dict[str, AgentHandle] = {}

    def agent(self, key: str) -> Agent:
        if key not in self._agents:
            raise Failure(about_agents.NO_AGENT)
        return self._agents[key]

    def info(self, key: str) -> AgentInfo | None:
        return self._agents[key].info if key in self._agents else None

    def folder(self, key: str) -> Path:
        return self._agents[key].info.folder if key in self._agents else Path.cwd()

    def refresh(self, focus: str | None = None) -> ev.AgentListChanged:
        """Read the list of agents, and follow any that is new."""
        before, self._agents = self._agents, {agent.info.id: agent for agent in self.supervisor.agents()}
        for key in before.keys() - self._agents.keys():
            self._tasks.cancel(("watch", key))
            self.snapshots.stop_sampling(key)
        for key, agent in self._agents.items():
            self.snapshots.warm(agent.info)
            if key not in before:
                self._tasks.spawn(self._watch(agent), key=("watch", key))
        return ev.AgentListChanged(tuple(agent.info for agent in self._agents.values()), focus)

    async def follow_list(self) -> None:
        async for _ in self.supervisor.changes():
            self._post(self.refresh())

    async def deliver(self, order: fx.Deliver) -> ev.AgentWasBusy | None:
        agent = self.agent(order.agent)
        try:
            if order.slash_command:
                await agent.run_slash_command(order.text)
            else:
                async with self.snapshots.sending(agent.info):
                    await agent.send(order.text)
        except AgentBusy:
            return ev.AgentWasBusy(order.job)
        return None

    async def check_delivery(self, order: fx.CheckDelivery) -> ev.PromptNotFound | None:
        found = await self.agent(order.agent).took(order.text, order.since)
        return None if found else ev.PromptNotFound(order.job)

    async def answer(self, order: fx.AnswerRequest) -> ev.AnsweredElsewhere | None:
        in_time = await self.agent(order.agent).answer(order.request, order.answer)
        return None if in_time else ev.AnsweredElsewhere(order.job)

    async def interrupt(self, order: fx.Interrupt) -> ev.Interrupted:
        return ev.Interrupted(order.job, await self.agent(order.agent).interrupt())

    async def _watch(self, agent: AgentHandle) -> None:
        while True:
            try:
                async for event in agent.watch():
                    self._post(event)
                    self.snapshots.observe(agent.info, event, agent.files.write_intervals)
            except Exception as error:
                self._post(ev.Problem(explain(error)))
            await asyncio.sleep(REWATCH_AFTER_S)
