"""One desk for each agent, with its own draft, discussion and outbox. A desk that holds words outlives its agent."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from voice_agent.core.draft import Draft
from voice_agent.core.orders import Orders
from voice_agent.core.progress import Progress
from voice_agent.domain.agents import AgentInfo, AgentState
from voice_agent.domain.effects import Exchange
from voice_agent.domain.events import RosterChanged
from voice_agent.domain.session import Change, SavedDesk, SavedPrompt, SetAside
from voice_agent.domain.view import AgentView
from voice_agent.language import lines


@dataclass(eq=False)
class Parcel:
    """A prompt that has left the draft, or never was in it, and has not yet reached the agent."""

    text: str
    stage: Literal["unconfirmed", "follow_up", "ready", "sending", "restored"]
    slash_command: bool = False
    sending_since: float | None = None
    retry_at: float = 0
    retries: int = 0
    called_back: bool = False  # while being sent, so it is not tried again

    @property
    def is_dictated(self) -> bool:
        """Whether these are the person's own words, which must not be lost."""
        return not self.slash_command and self.text != lines.CARRY_ON_PROMPT


@dataclass(eq=False)
class Desk:
    agent: str = ""
    folder: str = ""
    info: AgentInfo | None = None
    state: AgentState = AgentState.STOPPED
    draft: Draft = field(default_factory=Draft)
    discussion: list[Exchange] = field(default_factory=list)
    set_aside: list[SetAside] = field(default_factory=list)
    outbox: list[Parcel] = field(default_factory=list)
    progress: Progress | None = None  # of the turn that is going on
    last_prompt: str = ""
    last_result: str = ""  # as written, with code in backticks
    last_sent: str = ""
    turns: int = 0
    interrupted_at: float | None = None  # by us, so "carry on" resumes it
    will_restart: bool = False  # by itself, once a limit has passed
    published: tuple[str, bool] = ("", True)

    @property
    def name(self) -> str:
        return self.info.name if self.info else ""

    @property
    def address(self) -> tuple[str, str]:
        """Whom a consent is for. An agent keeps its id when it is moved to another project."""
        return self.agent, self.folder

    @property
    def working(self) -> bool:
        return self.state in (AgentState.BUSY, AgentState.DIALOG)

    @property
    def has_work(self) -> bool:
        """Whether a turn is going on, if only in the background, or is about to."""
        on_its_way = any(parcel.stage in ("ready", "sending") for parcel in self.outbox)
        return self.working or self.progress is not None or on_its_way

    @property
    def holds_words(self) -> bool:
        return bool(self.draft.changes or self.set_aside or self.outbox)

    def clear(self) -> None:
        """Forget the conversation. A prompt that is being pasted right now can't be called back."""
        self.draft.take()
        self.set_aside = []
        self.forget_history()
        self.outbox = [parcel for parcel in self.outbox if parcel.stage == "sending"]

    def forget_history(self) -> None:
        self.discussion, self.last_prompt, self.last_result = [], "", ""

    def save(self, held: tuple[str, ...], confirming: bool) -> SavedDesk:
        return SavedDesk(
            self.agent,
            self.folder,
            tuple(self.draft.changes.values()),
            tuple(self.discussion),
            tuple(self.set_aside),
            tuple(SavedPrompt(parcel.text, parcel.sending_since) for parcel in self.outbox if parcel.is_dictated),
            held,
            confirming,
            self.last_prompt,
            self.last_result,
        )


class Desks:
    def __init__(self, orders: Orders) -> None:
        self._orders = orders
        self.focus = Desk()
        self._desks = [self.focus]

    def __iter__(self) -> Iterator[Desk]:
        return iter(list(self._desks))

    @property
    def staffed(self) -> list[Desk]:
        return [desk for desk in self._desks if desk.info]

    def of(self, agent: str) -> Desk | None:
        return next((desk for desk in self.staffed if desk.agent == agent), None)

    def named(self, name: str) -> Desk:
        """The desk of this agent, or the one in focus."""
        return next((desk for desk in self.staffed if desk.name == name), self.focus)

    def title(self, desk: Desk) -> str:
        """What we call its agent aloud. With more than one, whatever we say names its source."""
        if desk.info and len(self.staffed) > 1:
            return desk.name
        return lines.AGENT_TITLES.get(desk.info.kind if desk.info else "", lines.THE_AGENT)

    def prefix(self, desk: Desk) -> str:
        return f"{desk.name}: " if desk.info and len(self.staffed) > 1 else ""

    def restore(self, saved: SavedDesk) -> Desk:
        desk = Desk(saved.agent, saved.folder, last_prompt=saved.last_prompt, last_result=saved.last_result)
        desk.discussion, desk.set_aside = list(saved.discussion), list(saved.set_aside)
        desk.outbox = [Parcel(each.text, "restored", sending_since=each.sending_since) for each in saved.outbox]
        for change in saved.changes:
            self.add(desk, change)
        self._desks.append(desk)
        if not self.focus.agent and not self.focus.holds_words:
            self._desks.remove(self.focus)
            self.focus = desk
        return desk

    def add(self, desk: Desk, change: Change) -> None:
        desk.draft.put(self._orders.next_id(), change)

    def update(self, roster: RosterChanged) -> list[Desk]:
        """Seat the agents, and return the desks that now have another address."""
        addresses = {desk: desk.address for desk in self._desks}
        present = {info.id for info in roster.agents}
        for desk in self.staffed:
            if desk.agent not in present:
                desk.info, desk.state, desk.progress = None, AgentState.STOPPED, None
        # Those that had a desk go first, so that a newcomer cannot take it.
        for info in sorted(roster.agents, key=lambda info: all(desk.agent != info.id for desk in self._desks)):
            desk = self.of(info.id) or self._seat(info)
            desk.agent, desk.folder, desk.info = info.id, str(info.folder), info
        wanted = self.of(roster.focus) if roster.focus else None
        self.focus = wanted or (self.focus if self.focus.info else next(iter(self.staffed), self.focus))
        self._desks = [desk for desk in self._desks if desk.info or desk.holds_words or desk is self.focus]
        return [desk for desk in self._desks if desk.address != addresses.get(desk, desk.address)]

    def publish_drafts(self) -> None:
        for desk in self._desks:
            if (current := (desk.draft.text, desk.draft.settled)) != desk.published:
                desk.published = current
                self._orders.publish("draft", text=desk.draft.text, settled=desk.draft.settled, agent=desk.name)

    def view(self) -> tuple[AgentView, ...]:
        return tuple(
            AgentView(
                desk.info,
                desk.state,
                desk is self.focus,
                desk.progress.since if desk.progress and desk.working else None,
                desk.progress.step if desk.progress and desk.working else "",
                desk.last_result.replace("`", ""),
                sum(parcel.stage in ("ready", "follow_up") for parcel in desk.outbox),
            )
            for desk in self._desks
            if desk.info
        )

    def _seat(self, info: AgentInfo) -> Desk:
        vacant = [desk for desk in self._desks if desk.info is None]
        candidates = [
            *(desk for desk in vacant if desk.agent == info.id),
            *(desk for desk in vacant if desk.folder == str(info.folder)),
            *(desk for desk in vacant if desk is self.focus),
        ]
        desk = candidates[0] if candidates else Desk()
        if not candidates:
            self._desks.append(desk)
        desk.state = AgentState.STARTING
        return desk
