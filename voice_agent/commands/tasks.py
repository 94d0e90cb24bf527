"""Handlers that need I/O. The core only requests them; the listener runs them, and reports back what they return."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from voice_agent.core.commands import Invocation
from voice_agent.domain.failure import Failure
from voice_agent.domain.intents import Intent
from voice_agent.domain.ports import Agent
from voice_agent.english.sentences import about_agents

if TYPE_CHECKING:  # so that a replay of the core loads no adapter
    from voice_agent.agents.client.supervisor import AgentSupervisor
    from voice_agent.audio.io.devices.supervisor import DeviceSupervisor
    from voice_agent.project.undo import Snapshots
    from voice_agent.storage.history import History


@dataclass(frozen=True)
class Adapters:
    supervisor: "AgentSupervisor"
    snapshots: "Snapshots"
    history: "History"
    devices: "DeviceSupervisor"
    refresh_agents: Callable[[str | None], None]  # given the id of the one to talk to from now on


@dataclass(frozen=True)
class TaskCall:
    adapters: Adapters
    intent: Intent
    target: Agent | None
    preview: bool  # change nothing, and return the action for the question to name

    @property
    def agent(self) -> Agent:
        if self.target is None:
            raise Failure(about_agents.NO_AGENT)
        return self.target

    @property
    def folder(self) -> Path:
        return self.target.info.folder if self.target else Path.cwd()


@dataclass(frozen=True)
class Task:
    run: Callable[[TaskCall], Awaitable[str]]  # raises Failure if it can't
    then: Callable[[Invocation, str], None] = Invocation.reply

    def __call__(self, call: Invocation) -> None:
        call.run_task(lambda result: self.then(call, result))
