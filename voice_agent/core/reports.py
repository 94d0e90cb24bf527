"""Telling the person what their agents do: progress, results checked against evidence, and failures."""

from functools import partial

from voice_agent.core.delivery import Delivery
from voice_agent.core.desks import Desk, Desks
from voice_agent.core.floor import OUTAGE_S, Floor, Kind
from voice_agent.core.journal import Journal
from voice_agent.core.orders import JobEvent, Orders
from voice_agent.core.progress import Progress
from voice_agent.domain.agents import AgentState
from voice_agent.domain.effects import Remember, Summarise
from voice_agent.domain.events import JobDone, JobFailed, TurnEnded
from voice_agent.language import lines
from voice_agent.language.claims import contradiction
from voice_agent.language.credentials import masked
from voice_agent.language.speakable import gist, is_short_and_plain, speakable


class Reports:
    def __init__(self, orders: Orders, floor: Floor, journal: Journal, desks: Desks, delivery: Delivery) -> None:
        self._orders, self._floor, self._journal = orders, floor, journal
        self._desks, self._delivery = desks, delivery

    def state_changed(self, desk: Desk, state: AgentState, will_restart: bool) -> None:
        desk.state, desk.will_restart = state, will_restart
        self._orders.publish("agent", agent=desk.name, state=state)
        if desk.working and desk.progress is None:
            desk.progress = Progress(self._orders.now)
        elif state is AgentState.STOPPED:
            desk.progress = None

    def turn_started(self, desk: Desk, prompt: str) -> None:
        if prompt.split() != desk.last_sent.split():
            self._delivery.turn_fell_short(desk)  # the keyboard took the work elsewhere
        desk.last_prompt, desk.interrupted_at, desk.progress = masked(prompt), None, Progress(self._orders.now)
        desk.turns += 1
        self._orders.give(Remember("prompt", desk.agent, prompt))

    def step_taken(self, desk: Desk, step: str) -> None:
        if desk.progress:
            desk.progress.step = step

    def turn_ended(self, desk: Desk, turn: TurnEnded) -> None:
        doubt = contradiction(turn.reply, turn.runs) or ""
        desk.progress, desk.last_result = None, f"{doubt} {gist(turn.reply, aloud=False)}".strip()
        self._journal.note("result", self._desks.prefix(desk) + turn.reply)
        self._orders.give(Remember("result", desk.agent, turn.reply))
        if is_short_and_plain(turn.reply):
            self._tell(desk, doubt, speakable(turn.reply))
        elif self._orders.llm.available:
            summarised = partial(self._summarised, desk, doubt, turn.reply)
            self._orders.start(lambda job: Summarise(job, turn.prompt, turn.reply), summarised)
        else:
            self._tell(desk, doubt, gist(turn.reply))
        if doubt:
            self._delivery.turn_fell_short(desk)
        else:
            self._delivery.turn_succeeded(desk)

    def turn_failed(self, desk: Desk, problem: str) -> None:
        desk.progress, desk.last_result = None, lines.about(self._desks.title(desk), problem)
        self._floor.report(desk.last_result)
        self._delivery.turn_fell_short(desk)

    def notice(self, desk: Desk, text: str) -> None:
        self.step_taken(desk, "")  # whatever it was doing, this is newer
        self._floor.say(lines.about(self._desks.title(desk), text), Kind.NEWS)

    def status(self, desk: Desk) -> str:
        if desk.info is None:
            return lines.NO_AGENT
        if desk.will_restart:
            return lines.about(self._desks.title(desk), lines.WAITING_FOR_LIMIT)
        if desk.progress and desk.state is AgentState.READY:
            return lines.about(self._desks.title(desk), lines.IDLE_MID_TURN)
        progress = desk.progress or Progress(self._orders.now)
        elapsed_s = self._orders.now - progress.since
        return lines.status(self._desks.title(desk), desk.state, progress.step, elapsed_s)

    def advance(self, may_update: bool) -> None:
        for desk in self._desks.staffed:
            if may_update and desk.progress and desk.state is AgentState.BUSY:
                desk.progress.advance(self._orders, self._floor, self._desks.prefix(desk))

    def _summarised(self, desk: Desk, doubt: str, reply: str, event: JobEvent) -> None:
        summary = speakable(event.text) if isinstance(event, JobDone) else ""
        self._tell(desk, doubt, summary or gist(reply))
        if isinstance(event, JobFailed):
            self._floor.report(event.problem, once_in_s=OUTAGE_S)

    def _tell(self, desk: Desk, doubt: str, summary: str) -> None:
        lead = f"{self._desks.prefix(desk)}{doubt} " if doubt else ""
        self._floor.say(lead + lines.finished(self._desks.title(desk), summary), Kind.NEWS)
