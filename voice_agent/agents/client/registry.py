"""The list of agents on disk, most recently used last. Reading it needs no lock and no settings."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from voice_agent.agents.protocol import Json
from voice_agent.domain.agents import AgentInfo
from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_launching
from voice_agent.storage.paths import Paths, write_private

VERSION = 1


class NoAgent(Failure):
    pass


@dataclass(frozen=True)
class RegistryEntry:
    info: AgentInfo
    flags: tuple[str, ...] = ()
    named: bool = False  # by the person, so the name stays when the agent moves


class Registry:
    def __init__(self, paths: Paths) -> None:
        self.file = paths.state / "agents.json"

    def entries(self) -> list[RegistryEntry]:
        try:
            content = json.loads(self.file.read_bytes())
            if content["version"] != VERSION:
                raise Failure(about_launching.REGISTRY_IS_NEWER.format(file=self.file))
            return [_entry(row) for row in content["agents"]]
        except FileNotFoundError:
            return []
        except (ValueError, KeyError, TypeError) as error:
            raise Failure(about_launching.REGISTRY_IS_DAMAGED.format(file=self.file)) from error

    def replace(self, agent_id: str, *new: RegistryEntry) -> None:
        """Remove this agent's entry, and put any `new` one last."""
        from filelock import FileLock  # it loads asyncio, which `vybespk state` avoids

        with FileLock(self.file.with_name("agents.lock"), mode=0o600):
            entries = [*(entry for entry in self.entries() if entry.info.id != agent_id), *new]
            rows = [asdict(entry.info) | {"flags": entry.flags, "named": entry.named} for entry in entries]
            write_private(self.file, json.dumps({"version": VERSION, "agents": rows}, indent=1, default=str))

    def entry(self, agent_id: str) -> RegistryEntry:
        for entry in self.entries():
            if entry.info.id == agent_id:
                return entry
        raise NoAgent(about_launching.ALREADY_CLOSED)

    def find(self, name: str | None, folder: Path) -> AgentInfo:
        """The agent with this name; with none given, the one whose folder holds `folder`, or the only one."""
        agents = [entry.info for entry in self.entries()]
        if not agents:
            raise NoAgent("No agent is running. Start one with `vybespk start`.")
        if name is not None:
            found = [agent for agent in agents if agent.name.casefold() == name.casefold()]
            if not found:
                raise NoAgent(f"No agent is called {name!r}. There is {_names(agents, 'and')}.")
        else:
            holding = [agent for agent in agents if folder.resolve().is_relative_to(agent.folder)]
            nearest = max((agent.folder for agent in holding), default=None)
            found = [agent for agent in holding if agent.folder == nearest] or agents
        if len(found) > 1:
            raise Failure(f"Say which agent with --agent: {_names(found, 'or')}.")
        return found[0]


def _entry(row: Json) -> RegistryEntry:
    info = AgentInfo(row["id"], row["name"], row["kind"], Path(row["folder"]))
    return RegistryEntry(info, tuple(row["flags"]), row["named"])


def _names(agents: list[AgentInfo], conjunction: str) -> str:
    return f" {conjunction} ".join(agent.name for agent in agents)
