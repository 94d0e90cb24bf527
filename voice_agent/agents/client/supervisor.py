"""The agents that Vybespk runs, shared by every process with the same state folder."""

import asyncio
import contextlib
import itertools
import secrets
import shutil
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from pathlib import Path

from filelock import AsyncFileLock

from voice_agent.agents.client import launcher, projects
from voice_agent.agents.client.handle import AgentHandle
from voice_agent.agents.client.registry import Registry, RegistryEntry
from voice_agent.agents.conversations import PastConversation, is_recorded, open_conversations, past_conversations
from voice_agent.agents.files import AgentFiles, Launch
from voice_agent.agents.kinds import KINDS
from voice_agent.domain.agents import MODES, UNGUARDED_MODES, AgentInfo, AgentKind, AgentState
from voice_agent.domain.failure import Failure
from voice_agent.domain.settings import Settings
from voice_agent.english.sentences import about_launching
from voice_agent.storage.paths import Paths
from voice_agent.storage.settings import is_chosen, load_settings, save_setting
from voice_agent.text.names import best_matches

POLL_S = 0.2
MAX_NAME_CHARACTERS = 60
MIN_ID_CHARACTERS = 6


class AgentSupervisor:
    def __init__(self, paths: Paths, settings: Settings) -> None:
        self._paths = paths
        self._settings = settings
        self._registry = Registry(paths)
        self._handles: dict[str, AgentHandle] = {}

    def configure(self, settings: Settings) -> None:
        self._settings = settings

    def agents(self) -> list[AgentHandle]:
        """The most recently started or chosen comes last."""
        return [self._handle(entry.info) for entry in self._registry.entries()]

    async def changes(self) -> AsyncIterator[tuple[AgentInfo, ...]]:
        known = None
        while True:
            if (infos := tuple(agent.info for agent in self.agents())) != known:
                known = infos
                yield infos
            await asyncio.sleep(POLL_S)

    def find(self, name: str | None, folder: Path) -> AgentHandle:
        return self._handle(self._registry.find(name, folder))

    async def start(
        self,
        folder: Path,
        kind: AgentKind | None = None,
        flags: Sequence[str] = (),
        resume: str | None = None,
        name: str | None = None,
    ) -> AgentHandle:
        """Start one more agent, in the place of one that has stopped in this folder if there is one."""
        async with self._launching():
            return await self._start(folder.resolve(), kind or self._settings.agent.name, flags, resume or "", name)

    async def start_once(
        self, folder: Path, kind: AgentKind | None, flags: Sequence[str], name: str | None
    ) -> tuple[AgentHandle, bool]:
        """Start an agent unless one like it is running there already. Also returns whether it is new."""
        folder, kind = folder.resolve(), kind or self._settings.agent.name
        async with self._launching():
            for agent in self.agents():
                alike = (agent.info.folder, agent.info.kind) == (folder, kind) and name in (None, agent.info.name)
                if alike and await agent.state() != AgentState.STOPPED:
                    return agent, False
            return await self._start(folder, kind, flags, "", name), True

    async def ensure_here(self, folder: Path) -> AgentHandle:
        """Reuse or revive the agent in this folder, else move the current one if it is idle, else start another."""
        folder, kind = folder.resolve(), self._settings.agent.name
        async with self._launching():
            here = [agent for agent in reversed(self.agents()) if agent.info.folder == folder]
            for agent in here:
                if await agent.state() != AgentState.STOPPED:
                    return self._put(self._registry.entry(agent.info.id))
            if here:
                conversation = _resumable(here[0]) if here[0].info.kind == kind else ""
                return await self._relaunch(here[0], folder, kind, (), conversation)
            if (current := next(reversed(self.agents()), None)) and await current.is_at_rest():
                return await self._relaunch(current, folder, kind, (), "")
            return await self._start(folder, kind, (), "", None)

    async def close(self, agent_id: str) -> None:
        async with self._launching():
            files = self._handle(self._registry.entry(agent_id).info).files
            await launcher.stop_host(files)
            self._registry.replace(agent_id)
            shutil.rmtree(files.folder, ignore_errors=True)

    async def restart(self, agent_id: str, folder: Path | None = None, flags: Sequence[str] = ()) -> AgentHandle:
        """In its own folder the conversation goes on; in another, a new one begins."""
        async with self._launching():
            entry = self._registry.entry(agent_id)
            agent, kind = self._handle(entry.info), entry.info.kind
            folder = (folder or entry.info.folder).resolve()
            conversation = _resumable(agent) if folder == entry.info.folder else ""
            flags = flags or KINDS[kind].without_session_flags(entry.flags)
            return await self._relaunch(agent, folder, kind, flags, conversation)

    async def renew(self, agent: AgentHandle) -> None:
        """Restart a host from an earlier release, which lacks this one's guards, if that would lose no work."""
        if await agent.is_outdated() and await agent.is_at_rest():
            modes = MODES[agent.info.kind]
            mode = await agent.mode() if modes else ""
            await self.restart(agent.info.id)
            while await agent.state() == AgentState.STARTING:
                await asyncio.sleep(POLL_S)
            if mode in modes:  # it has started in the default mode, which may allow more
                await agent.set_mode(mode)

    def rename(self, agent_id: str, name: str) -> None:
        entry = self._registry.entry(agent_id)
        self._put(replace(entry, info=replace(entry.info, name=self._free_name(name, agent_id)), named=True))

    def conversations(self) -> list[PastConversation]:
        return past_conversations()

    async def resume(self, query: str, folder: Path, name: str | None = None, focus: str | None = None) -> AgentHandle:
        """Reopen a conversation in its own folder.

        It takes the place of the agent with this `name`, or of the one in `focus` or at `folder` if that works in the
        same project. Any other agent is left running.
        """
        async with self._launching():
            live = [agent for agent in self.agents() if await agent.state() != AgentState.STOPPED]
            holders = {agent.files.resume_point().conversation: agent for agent in live}
            conversations, open_now = await asyncio.to_thread(lambda: (past_conversations(), open_conversations()))
            past = _choose(conversations, query.strip(), skip={*holders, *open_now})
            if past.id in holders:
                return holders[past.id]
            if past.id in open_now:
                raise Failure(about_launching.OPEN_ELSEWHERE)
            home = past.folder.resolve()
            agent = self.find(name, folder) if name else self._addressed(home, folder, focus)
            if agent is None:
                return await self._start(home, past.kind, (), past.id, None)
            if not await agent.is_at_rest():
                raise Failure(about_launching.TOO_BUSY_TO_RESUME.format(name=agent.info.name))
            return await self._relaunch(agent, home, past.kind, (), past.id)

    async def switch_mode(self, agent_id: str, mode: str) -> None:
        agent = self._handle(self._registry.entry(agent_id).info)
        await agent.set_mode(mode)
        if mode not in UNGUARDED_MODES:
            save_setting(self._paths.settings_file, "agent", f"{agent.info.kind}_mode", mode)

    def find_project(self, spoken: str) -> Path:
        return projects.find_project(spoken, self._paths, self._settings.agent.project_roots)

    async def _start(
        self, folder: Path, kind: AgentKind, flags: Sequence[str], resume: str, name: str | None
    ) -> AgentHandle:
        for agent in self.agents():
            same = agent.info.name.casefold() == name.casefold() if name else agent.info.folder == folder
            if same and await agent.state() == AgentState.STOPPED:
                return await self._relaunch(agent, folder, kind, flags, resume)
        launch = self._prepare(kind, folder, flags, resume)
        agent_id = secrets.token_hex(5)
        info = AgentInfo(agent_id, self._free_name(name) if name else self._default_name(folder), kind, folder)
        await launcher.start_host(AgentFiles(self._paths, agent_id), launch)
        projects.note_project(self._paths, folder)
        return self._put(RegistryEntry(info, tuple(flags), named=bool(name)))

    async def _relaunch(
        self, agent: AgentHandle, folder: Path, kind: AgentKind, flags: Sequence[str], resume: str
    ) -> AgentHandle:
        launch = self._prepare(kind, folder, flags, resume)
        entry = self._registry.entry(agent.info.id)
        keeps_name = entry.named or folder == entry.info.folder
        name = entry.info.name if keeps_name else self._default_name(folder, entry.info.id)
        await launcher.stop_host(agent.files)
        await launcher.start_host(agent.files, launch)
        return self._put(RegistryEntry(AgentInfo(entry.info.id, name, kind, folder), tuple(flags), entry.named))

    def _prepare(self, kind: AgentKind, folder: Path, flags: Sequence[str], resume: str) -> Launch:
        """Any process may have changed the default modes, so they come from the file."""
        modes = load_settings(self._paths.settings_file).agent.model_dump(include={"claude_code_mode", "codex_mode"})
        launch = launcher.prepare(kind, folder, flags, self._settings.agent.model_copy(update=modes), resume)
        return replace(launch, mode_is_default=not is_chosen(self._paths.settings_file, "agent", f"{kind}_mode"))

    def _addressed(self, project: Path, folder: Path, focus: str | None) -> AgentHandle | None:
        there = [agent for agent in self.agents() if agent.info.folder == project and focus in (None, agent.info.id)]
        return there[0] if len(there) == 1 and folder.resolve().is_relative_to(project) else None

    def _handle(self, info: AgentInfo) -> AgentHandle:
        if info.id not in self._handles:
            self._handles[info.id] = AgentHandle(info, AgentFiles(self._paths, info.id), self._model_floor, self.renew)
        self._handles[info.id].info = info
        return self._handles[info.id]

    def _model_floor(self, kind: AgentKind) -> str:
        settings = self._settings.agent
        floors = {"claude_code": settings.claude_code_model, "codex": settings.codex_model}
        return floors.get(kind, "") if settings.check_model else ""

    def _put(self, entry: RegistryEntry) -> AgentHandle:
        self._registry.replace(entry.info.id, entry)
        return self._handle(entry.info)

    @contextlib.asynccontextmanager
    async def _launching(self) -> AsyncIterator[None]:
        """Held while agents start or stop, which takes seconds. Flags choose a mode, so no agent may do either."""
        for agent in self.agents():
            await agent.check_caller()
        async with AsyncFileLock(self._paths.state / "launch.lock", mode=0o600):
            yield

    def _names(self, apart_from: str) -> set[str]:
        return {entry.info.name.casefold() for entry in self._registry.entries() if entry.info.id != apart_from}

    def _free_name(self, name: str, agent_id: str = "") -> str:
        name = " ".join(name.split())
        if not name or not name.isprintable() or len(name) > MAX_NAME_CHARACTERS:
            raise Failure(about_launching.BAD_NAME.format(limit=MAX_NAME_CHARACTERS))
        if name.casefold() in self._names(agent_id):
            raise Failure(about_launching.NAME_TAKEN.format(name=name))
        return name

    def _default_name(self, folder: Path, agent_id: str = "") -> str:
        base, taken = "".join(filter(str.isprintable, folder.name)).strip() or "agent", self._names(agent_id)
        names = itertools.chain([base], (f"{base}-{number}" for number in itertools.count(2)))
        return next(name for name in names if name.casefold() not in taken)


def _resumable(agent: AgentHandle) -> str:
    """An agent exits at once if told to resume a conversation that has been deleted."""
    conversation = agent.files.resume_point().conversation
    return conversation if conversation and is_recorded(agent.info.kind, conversation) else ""


def _choose(conversations: list[PastConversation], query: str, skip: set[str]) -> PastConversation:
    """The newest that fits. "The last one" is not one that is open now, unless there is no other."""
    if not conversations:
        raise Failure(about_launching.NO_CONVERSATIONS)
    if not query:
        return next((each for each in conversations if each.id not in skip), conversations[0])
    for each in conversations:
        if each.name.casefold() == query.casefold() or (len(query) >= MIN_ID_CHARACTERS and each.id.startswith(query)):
            return each
    names = best_matches(query, sorted({each.name for each in conversations}))
    folders = [] if names else best_matches(query, sorted({each.folder.name for each in conversations}))
    for each in conversations:
        if each.name in names or each.folder.name in folders:
            return each
    raise Failure(about_launching.NO_SUCH_CONVERSATION.format(query=query))
