"""One session for each agent, with its own draft, discussion and outbox. One that holds words outlives its agent."""

from collections.abc import Iterator

from voice_agent.core.agents.activity import AgentActivity
from voice_agent.core.agents.outbox import PromptOutbox
from voice_agent.core.draft.draft import Draft
from voice_agent.core.environment import Environment
from voice_agent.core.speech.discussion import Discussion
from voice_agent.core.states import Checking, FollowUp, Queued, Sending
from voice_agent.domain.agents import AgentInfo, AgentState
from voice_agent.domain.events import AgentListChanged
from voice_agent.domain.session import SavedAgent
from voice_agent.domain.view import AgentView
from voice_agent.english.sentences import common

NOTHING_SAVED = SavedAgent(agent="", folder="")


class AgentSession:
    """Each part owns its state, and changes only through its own methods."""

    def __init__(self, env: Environment, saved: SavedAgent = NOTHING_SAVED) -> None:
        self.agent, self.folder = saved.agent, saved.folder
        self.info: AgentInfo | None = None  # None while no agent is attached
        self.draft = Draft(env.next_id, saved.changes, saved.set_aside)
        self.discussion = Discussion(saved.discussion)
        self.outbox = PromptOutbox(saved.outbox)
        self.activity = AgentActivity(saved.last_prompt, saved.last_result)

    @property
    def name(self) -> str:
        return self.info.name if self.info else ""

    @property
    def state(self) -> AgentState:
        return self.activity.state

    @property
    def address(self) -> tuple[str, str]:
        """Whom a consent is for. An agent keeps its id when it is moved to another project."""
        return self.agent, self.folder

    @property
    def has_work(self) -> bool:
        """Whether a turn is going on, if only in the background, or is about to."""
        return bool(self.activity.working or self.activity.progress or self.outbox.in_state(Queued, Sending, Checking))

    @property
    def holds_words(self) -> bool:
        return bool(self.draft.changes or self.draft.set_aside or self.outbox)

    def clear(self) -> None:
        self.draft.clear()
        self.outbox.clear()
        self.forget_history()

    def forget_history(self) -> None:
        self.discussion.take()
        self.activity.forget_history()

    def save(self, held: tuple[str, ...], confirming: bool) -> SavedAgent:
        return SavedAgent(
            self.agent,
            self.folder,
            tuple(self.draft.changes.values()),
            self.discussion.exchanges,
            self.draft.set_aside,
            self.outbox.save(),
            held,
            confirming,
            self.activity.last_prompt,
            self.activity.last_result,
        )


class AgentSessions:
    def __init__(self, env: Environment) -> None:
        self._env = env
        self.focus = AgentSession(env)
        self._sessions = [self.focus]
        self._published: dict[AgentSession, tuple[str, bool]] = {}

    def __iter__(self) -> Iterator[AgentSession]:
        return iter(list(self._sessions))

    @property
    def attached(self) -> list[AgentSession]:
        return [session for session in self._sessions if session.info]

    def of(self, agent: str) -> AgentSession | None:
        return next((session for session in self.attached if session.agent == agent), None)

    def named(self, name: str) -> AgentSession:
        """The session of this agent, or the one in focus."""
        return next((session for session in self.attached if session.name == name), self.focus)

    def title(self, session: AgentSession) -> str:
        """What we call its agent aloud. With more than one, whatever we say names its source."""
        if session.info and len(self.attached) > 1:
            return session.name
        return common.AGENT_TITLES.get(session.info.kind if session.info else "", common.THE_AGENT)

    def prefix(self, session: AgentSession) -> str:
        return f"{session.name}: " if session.info and len(self.attached) > 1 else ""

    def switch_to(self, session: AgentSession) -> None:
        self.focus = session

    def restore(self, saved: SavedAgent) -> AgentSession:
        self._sessions.append(session := AgentSession(self._env, saved))
        if not self.focus.agent and not self.focus.holds_words:
            self._sessions.remove(self.focus)
            self.focus = session
        return session

    def attach(self, listed: AgentListChanged) -> list[AgentSession]:
        """Attach these agents and detach the rest. Returns the sessions that now have another address."""
        addresses = {session: session.address for session in self._sessions}
        present = {info.id for info in listed.agents}
        for session in self.attached:
            if session.agent not in present:
                session.info = None
                session.activity.change_state(AgentState.STOPPED, self._env.clock.now)
        # Those that had a session go first, so that a new agent cannot take it.
        for info in sorted(listed.agents, key=lambda info: all(each.agent != info.id for each in self._sessions)):
            session = self.of(info.id) or self._free_session(info)
            session.agent, session.folder, session.info = info.id, str(info.folder), info
        wanted = self.of(listed.focus) if listed.focus else None
        self.focus = wanted or (self.focus if self.focus.info else next(iter(self.attached), self.focus))
        self._sessions = [each for each in self._sessions if each.info or each.holds_words or each is self.focus]
        return [session for session in self._sessions if session.address != addresses.get(session, session.address)]

    def publish_drafts(self) -> None:
        before, self._published = self._published, {each: (each.draft.text, each.draft.settled) for each in self}
        for session, (text, settled) in self._published.items():
            if (text, settled) != before.get(session, ("", True)):
                self._env.effects.publish("draft", text=text, settled=settled, agent=session.name)

    def view(self) -> tuple[AgentView, ...]:
        return tuple(self._view_of(session, session.info) for session in self._sessions if session.info)

    def _view_of(self, session: AgentSession, info: AgentInfo) -> AgentView:
        progress = session.activity.progress if session.activity.working else None
        return AgentView(
            info,
            session.state,
            session is self.focus,
            progress.since if progress else None,
            progress.step if progress else "",
            session.activity.last_result.replace("`", ""),
            len(session.outbox.in_state(Queued, FollowUp)),
        )

    def _free_session(self, info: AgentInfo) -> AgentSession:
        free = [session for session in self._sessions if session.info is None]
        candidates = [
            *(session for session in free if session.agent == info.id),
            *(session for session in free if session.folder == str(info.folder)),
            *(session for session in free if session is self.focus),
        ]
        if not candidates:
            self._sessions.append(AgentSession(self._env))
        session = candidates[0] if candidates else self._sessions[-1]
        session.activity.change_state(AgentState.STARTING, self._env.clock.now)
        return session
