"""Commands that are plain I/O. Each returns what to say, or raises a Failure."""

import asyncio
from datetime import datetime
from pathlib import Path
from typing import cast

from voice_agent.audio.sound import Sound
from voice_agent.domain.agents import AgentKind
from voice_agent.domain.effects import RunErrand
from voice_agent.domain.failure import Failure
from voice_agent.domain.intents import Act, Intent
from voice_agent.domain.protocols import Agent, Post
from voice_agent.language import lines
from voice_agent.language.screen import read_screen
from voice_agent.runtime.crew import Crew
from voice_agent.runtime.recall import recall
from voice_agent.storage.history import History


class Errands:
    def __init__(self, crew: Crew, sound: Sound, history: History, post: Post) -> None:
        self._crew, self._sound, self._history, self._post = crew, sound, history, post

    async def run(self, errand: RunErrand) -> str:
        intent, folder, roster = errand.intent, self._crew.folder(errand.agent), self._crew.roster
        match intent.act:
            case Act.WHICH_FOLDER:
                return f"We're in {folder.name}, inside {folder.parent.name or 'the root folder'}."
            case Act.WHICH_BRANCH:
                return await _describe_branch(folder)
            case Act.RECALL:
                return await asyncio.to_thread(recall, self._history, intent.text, datetime.now())
            case Act.WHICH_MICROPHONE:
                return self._sound.describe_microphone()
            case Act.USE_MICROPHONE:
                return self._sound.use_microphone(intent.name)
            case Act.START_AGENT:
                project = await asyncio.to_thread(roster.find_project, intent.name)
                agent = await roster.start(project, cast(AgentKind | None, intent.text or None))
                return f"Started {self._turn_to(agent)}. You're talking to it now."
            case Act.RESUME:
                info = self._crew.info(errand.agent)
                agent = await roster.resume(intent.name, folder, focus=info.id if info else None)
                return f"Resumed the conversation in {self._turn_to(agent)}."
            case Act.UNDO_TURN | Act.UNDO_WHOLE_TURN:
                undo = self._crew.turns.preview_undo if errand.preview else self._crew.turns.undo
                return await undo(self._crew.agent(errand.agent).info, whole=intent.act is Act.UNDO_WHOLE_TURN)
            case Act.REDO_TURN:
                redo = self._crew.turns.preview_redo if errand.preview else self._crew.turns.redo
                return await redo(self._crew.agent(errand.agent).info)
            case _:
                return await self._run_on(self._crew.agent(errand.agent), intent)

    async def _run_on(self, agent: Agent, intent: Intent) -> str:
        roster = self._crew.roster
        match intent.act:
            case Act.READ_SCREEN:
                return read_screen(await agent.screen())
            case Act.WHAT_CHANGED:
                return await self._crew.turns.review(agent.info)
            case Act.WHICH_MODE:
                return await agent.mode()
            case Act.SET_MODE:
                await roster.switch_mode(agent.info.id, intent.name)
                return f"Now in {lines.mode_name(intent.name)} mode."
            case Act.RENAME_AGENT:
                roster.rename(agent.info.id, intent.name)
                self._post(self._crew.muster())
                return f"It's now called {self._crew.agent(agent.info.id).info.name}."
            case Act.CLOSE_AGENT:
                await roster.close(agent.info.id)
                return f"Closed {agent.info.name}. Its conversation can be resumed."
            case _:
                raise Failure(lines.UNKNOWN_COMMAND)

    def _turn_to(self, agent: Agent) -> str:
        self._post(self._crew.muster(focus=agent.info.id))
        return agent.info.name


async def _describe_branch(folder: Path) -> str:
    git = await asyncio.create_subprocess_exec(
        "git", "branch", "--show-current", cwd=folder, stdout=asyncio.subprocess.PIPE, stderr=asyncio.subprocess.DEVNULL
    )
    branch = (await git.communicate())[0].decode(errors="replace").strip()
    if git.returncode:
        return "This folder is not a git repository."
    return f"We're on {branch}." if branch else "We're on no branch: HEAD is detached."
