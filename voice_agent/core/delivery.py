"""Getting confirmed prompts to an agent exactly once, and stopping it. A prompt that can't go returns to the draft."""

from functools import partial

from voice_agent.core.desks import Desk, Desks, Parcel
from voice_agent.core.floor import Floor, Kind
from voice_agent.core.orders import JobEvent, Orders
from voice_agent.domain.agents import AgentState
from voice_agent.domain.effects import CheckDelivery, Cue, Deliver, Interrupt
from voice_agent.domain.events import Interrupted, JobDone, JobFailed
from voice_agent.domain.session import Change, SetAside
from voice_agent.language import lines

RETRY_AFTER_S = 1
MOST_RETRIES = 30  # while it shows as idle, and yet says that it is busy
WAITING = ("ready", "follow_up")


class Delivery:
    def __init__(self, orders: Orders, floor: Floor, desks: Desks) -> None:
        self._orders, self._floor, self._desks = orders, floor, desks
        self._interrupting: set[Desk] = set()

    def confirm(self, desk: Desk, parcel: Parcel, follow_up: bool = False, at_once: bool = False) -> None:
        parcel.stage = "follow_up" if follow_up and desk.has_work else "ready"
        if at_once:
            desk.outbox.sort(key=lambda each: each is not parcel)
            self.interrupt(desk, keep_outbox=True)
        elif parcel.stage == "follow_up" or desk.state not in (AgentState.READY, AgentState.STOPPED):
            self._floor.say(lines.kept_for_later(self._desks.title(desk), desk.state))

    def carry_on(self, desk: Desk) -> None:
        desk.interrupted_at = None
        desk.outbox.append(Parcel(lines.CARRY_ON_PROMPT, "ready"))

    def put_back(self, desk: Desk, parcel: Parcel) -> None:
        desk.outbox.remove(parcel)
        if parcel.is_dictated:
            # A confirmed prompt is older than the draft, and one that was only just said is newer.
            self._desks.add(desk, Change("append" if parcel.stage == "unconfirmed" else "prepend", parcel.text))

    def recall(self, desk: Desk, *stages: str) -> int:
        """Put back what waits at these stages, and count it."""
        parcels = [parcel for parcel in desk.outbox if parcel.stage in stages]
        for parcel in reversed(parcels):
            self.put_back(desk, parcel)
        return len(parcels)

    def cancel_waiting(self, desk: Desk) -> int:
        """Set aside what waits to be sent, where "bring it back" finds it."""
        parcels = [parcel for parcel in desk.outbox if parcel.stage in WAITING]
        desk.outbox = [parcel for parcel in desk.outbox if parcel not in parcels]
        desk.set_aside += [SetAside(parcel.text) for parcel in parcels]
        return len(parcels)

    def agent_replaced(self, desk: Desk) -> None:
        """What was confirmed for one agent must not go to the one that took its place."""
        desk.interrupted_at = None
        if self._call_back(desk):
            self._floor.say(lines.AGENT_REPLACED, Kind.NEWS)

    def turn_succeeded(self, desk: Desk) -> None:
        """A follow-up that was confirmed behind another prompt follows that one's turn."""
        if parcel := next((parcel for parcel in desk.outbox if parcel.stage in WAITING), None):
            parcel.stage = "ready"

    def turn_fell_short(self, desk: Desk) -> None:
        if self.recall(desk, "follow_up"):
            self._floor.say(self._desks.prefix(desk) + lines.FOLLOW_UP_NOT_SENT, Kind.NEWS)

    def interrupt(self, desk: Desk, keep_outbox: bool = False) -> None:
        # Otherwise the end of the turn would send the next prompt to an agent that was just told to stop.
        recalled = 0 if keep_outbox else self._call_back(desk)
        self._interrupting.add(desk)
        desk.interrupted_at = None if keep_outbox else self._orders.now
        self.turn_fell_short(desk)
        self._orders.start(lambda job: Interrupt(job, desk.agent), partial(self._stopped, desk, recalled))

    def recall_all(self) -> None:
        for desk in self._desks:
            self.recall(desk, "restored", *WAITING)

    def advance(self) -> None:
        for desk in self._desks:
            if desk in self._interrupting or any(parcel.stage == "sending" for parcel in desk.outbox):
                continue
            if parcel := next((each for each in desk.outbox if each.stage in ("ready", "restored")), None):
                self._move_on(desk, parcel)
            elif desk.state is AgentState.STOPPED:
                self.turn_fell_short(desk)

    def _call_back(self, desk: Desk) -> int:
        for parcel in desk.outbox:
            parcel.called_back = parcel.stage == "sending"
        return self.recall(desk, *WAITING)

    def _move_on(self, desk: Desk, parcel: Parcel) -> None:
        if parcel.stage == "restored":
            self._check_restored(desk, next((each for each in desk.outbox if each.sending_since), parcel))
        elif desk.state is AgentState.STOPPED:
            self.recall(desk, *WAITING)
            self._floor.report(lines.not_running(self._desks.title(desk)))
        elif desk.state is AgentState.READY and self._orders.due(parcel.retry_at):
            parcel.stage, parcel.sending_since, desk.last_sent = "sending", self._orders.unix_time, parcel.text
            self._orders.start(
                lambda job: Deliver(job, desk.agent, parcel.text, parcel.slash_command),
                partial(self._delivered, desk, parcel),
            )

    def _check_restored(self, desk: Desk, parcel: Parcel) -> None:
        """A restart never consents, so at most we learn that the prompt had already arrived."""
        since = parcel.sending_since
        if since is None or desk.info is None:
            self.recall(desk, "restored")
            self._floor.say(self._desks.prefix(desk) + lines.UNSENT_AFTER_RESTART, Kind.NEWS)
            return
        parcel.stage = "sending"
        self._orders.start(
            lambda job: CheckDelivery(job, desk.agent, parcel.text, since), partial(self._checked, desk, parcel)
        )

    def _checked(self, desk: Desk, parcel: Parcel, event: JobEvent) -> None:
        if isinstance(event, JobDone):
            desk.outbox.remove(parcel)
            self._floor.say(self._desks.prefix(desk) + lines.SENT_BEFORE_RESTART, Kind.NEWS)
        else:
            parcel.stage, parcel.sending_since = "restored", None

    def _delivered(self, desk: Desk, parcel: Parcel, event: JobEvent) -> None:
        match event:
            case JobDone():
                desk.outbox.remove(parcel)
                self._floor.cue(Cue.GLASS)
                self._orders.publish("sent", text=parcel.text, agent=desk.name)
            case JobFailed(problem="") if not parcel.called_back and parcel.retries < MOST_RETRIES:
                parcel.retries += 1
                parcel.stage, parcel.sending_since, parcel.retry_at = "ready", None, self._orders.now + RETRY_AFTER_S
            case JobFailed(problem=problem):
                self.recall(desk, "sending", *WAITING)  # those behind it may build on it
                self._floor.report(f"{self._desks.prefix(desk)}{problem or lines.NOT_SENT} {lines.DRAFT_IS_KEPT}")

    def _stopped(self, desk: Desk, recalled: int, event: JobEvent) -> None:
        self._interrupting.discard(desk)
        if not (isinstance(event, Interrupted) and (event.outcome.stopped or event.outcome.restart_cancelled)):
            desk.interrupted_at = None  # there is nothing to carry on
            desk.outbox = [each for each in desk.outbox if (each.text, each.stage) != (lines.CARRY_ON_PROMPT, "ready")]
        if isinstance(event, JobFailed):
            self._floor.report(event.problem)
        elif isinstance(event, Interrupted):
            desk.progress = None
            self._floor.say(lines.stopped(self._desks.title(desk), event.outcome, recalled))
