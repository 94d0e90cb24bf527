"""Getting confirmed prompts to an agent exactly once, and stopping it. A prompt that can't go returns to the draft."""

from dataclasses import replace
from functools import partial

from voice_agent.core.agents.outbox import OutgoingPrompt
from voice_agent.core.agents.sessions import AgentSession, AgentSessions
from voice_agent.core.environment import Environment
from voice_agent.core.speech.queue import Priority, SpeechQueue
from voice_agent.core.states import Checking, Delivered, FollowUp, Queued, Restored, Returned, Sending, Unconfirmed
from voice_agent.domain.agents import AgentState
from voice_agent.domain.effects import CheckDelivery, Cue, Deliver, Interrupt
from voice_agent.domain.events import AgentWasBusy, Interrupted, JobDone, JobEvent, JobFailed
from voice_agent.domain.session import Change
from voice_agent.english.sentences import about_agents, about_draft

RETRY_AFTER_S = 1
MOST_RETRIES = 30  # while it shows as idle, and yet says that it is busy
CONFIRMED = (Queued, FollowUp)


class PromptDelivery:
    def __init__(self, env: Environment, speech: SpeechQueue, sessions: AgentSessions) -> None:
        self._env, self._speech, self._sessions = env, speech, sessions

    def confirm(
        self, session: AgentSession, prompt: OutgoingPrompt, follow_up: bool = False, at_once: bool = False
    ) -> None:
        follow_up = follow_up and session.has_work
        session.outbox.move(prompt, FollowUp() if follow_up else Queued())
        if at_once:
            session.outbox.put_first(prompt)
            self.interrupt(session, keep_outbox=True)
        elif follow_up or session.state not in (AgentState.READY, AgentState.STOPPED):
            self._speech.say(about_agents.kept_for_later(self._sessions.title(session), session.state))

    def carry_on(self, session: AgentSession) -> None:
        session.activity.forget_interrupt()
        session.outbox.move(session.outbox.add(about_agents.CARRY_ON_PROMPT), Queued())

    def put_back(self, session: AgentSession, prompt: OutgoingPrompt) -> None:
        if prompt.is_dictated:
            # A confirmed prompt is older than the draft, and one that was only just said is newer.
            session.draft.add(Change("append" if isinstance(prompt.state, Unconfirmed) else "prepend", prompt.text))
        session.outbox.move(prompt, Returned())

    def cancel_waiting(self, session: AgentSession) -> int:
        """Set aside what waits to be sent, where "bring it back" finds it."""
        prompts = session.outbox.in_state(*CONFIRMED)
        for prompt in prompts:
            session.draft.keep_aside(prompt.text)
            session.outbox.move(prompt, Returned())
        return len(prompts)

    def agent_replaced(self, session: AgentSession) -> None:
        """What was confirmed for one agent must not go to the one that took its place."""
        session.activity.forget_interrupt()
        if self._call_back(session):
            self._speech.say(about_agents.AGENT_REPLACED, Priority.NEWS)

    def turn_succeeded(self, session: AgentSession) -> None:
        """A follow-up that was confirmed behind another prompt follows that one's turn."""
        match session.outbox.in_state(*CONFIRMED):
            case [OutgoingPrompt(state=FollowUp()) as first, *_]:
                session.outbox.move(first, Queued())

    def turn_fell_short(self, session: AgentSession) -> None:
        if self._recall(session, FollowUp):
            self._speech.say(self._sessions.prefix(session) + about_agents.FOLLOW_UP_NOT_SENT, Priority.NEWS)

    def interrupt(self, session: AgentSession, keep_outbox: bool = False) -> None:
        recalled = 0
        if keep_outbox:
            session.activity.forget_interrupt()
        else:  # or the end of the turn would send the next prompt to an agent that was just told to stop
            recalled = self._call_back(session)
            session.activity.note_interrupt(self._env.clock.now)
        self.turn_fell_short(session)
        stopped = partial(self._stopped, session, recalled)
        self._env.jobs.start(lambda job: Interrupt(job, session.agent), stopped, owner=session)

    def recall_all(self) -> None:
        for session in self._sessions:
            self._recall(session, Restored, *CONFIRMED)

    def advance(self) -> None:
        for session in self._sessions:
            if self._env.jobs.of(session):  # one send, check or interrupt at a time
                continue
            match session.outbox.in_state(Queued, Restored):
                case [OutgoingPrompt(state=Queued() as queued) as prompt, *_]:
                    self._send_if_ready(session, prompt, queued)
                case [_, *_]:
                    self._check_restored(session)
                case _ if session.state is AgentState.STOPPED:
                    self.turn_fell_short(session)

    def _recall(self, session: AgentSession, *states: type) -> int:
        """Put back the prompts in these states, and count them."""
        prompts = session.outbox.in_state(*states)
        for prompt in reversed(prompts):
            self.put_back(session, prompt)
        return len(prompts)

    def _call_back(self, session: AgentSession) -> int:
        for prompt in session.outbox:
            if isinstance(prompt.state, Sending):
                session.outbox.move(prompt, replace(prompt.state, recalled=True))
        return self._recall(session, *CONFIRMED)

    def _send_if_ready(self, session: AgentSession, prompt: OutgoingPrompt, queued: Queued) -> None:
        if session.state is AgentState.STOPPED:
            self._recall(session, *CONFIRMED)
            self._speech.report(about_agents.not_running(self._sessions.title(session)))
        elif session.state is AgentState.READY and self._env.clock.wait_until(queued.retry_at):
            session.outbox.move(prompt, Sending(self._env.clock.unix_time, queued.retries))
            self._env.jobs.start(
                lambda job: Deliver(job, session.agent, prompt.text, prompt.slash_command),
                partial(self._delivered, session, prompt),
                owner=session,
            )

    def _check_restored(self, session: AgentSession) -> None:
        """A restart never consents, so at most we learn that a prompt had already arrived."""
        for prompt in session.outbox:
            if isinstance(prompt.state, Restored) and (since := prompt.state.since) and session.info:
                session.outbox.move(prompt, Checking(since))
                check = partial(CheckDelivery, agent=session.agent, text=prompt.text, since=since)
                self._env.jobs.start(check, partial(self._checked, session, prompt), owner=session)
                return
        self._recall(session, Restored)
        self._speech.say(self._sessions.prefix(session) + about_agents.UNSENT_AFTER_RESTART, Priority.NEWS)

    def _checked(self, session: AgentSession, prompt: OutgoingPrompt, event: JobEvent) -> None:
        if isinstance(event, JobDone):
            session.outbox.move(prompt, Delivered())
            self._speech.say(self._sessions.prefix(session) + about_agents.SENT_BEFORE_RESTART, Priority.NEWS)
        else:
            session.outbox.move(prompt, Restored(since=None))

    def _delivered(self, session: AgentSession, prompt: OutgoingPrompt, event: JobEvent) -> None:
        match event, prompt.state:
            case JobDone(), _:
                session.outbox.move(prompt, Delivered())
                self._speech.cue(Cue.GLASS)
                self._env.effects.publish("sent", text=prompt.text, agent=session.name)
            case AgentWasBusy(), Sending(retries=retries, recalled=False) if retries < MOST_RETRIES:
                session.outbox.move(prompt, Queued(retries + 1, self._env.clock.now + RETRY_AFTER_S))
            case _:
                self._recall(session, Sending, *CONFIRMED)  # those behind it may build on it
                problem = event.problem if isinstance(event, JobFailed) else about_draft.NOT_SENT
                self._speech.report(f"{self._sessions.prefix(session)}{problem} {about_draft.DRAFT_IS_KEPT}")

    def _stopped(self, session: AgentSession, recalled: int, event: JobEvent) -> None:
        if not (isinstance(event, Interrupted) and (event.outcome.stopped or event.outcome.restart_cancelled)):
            session.activity.forget_interrupt()  # there is nothing to carry on
            for prompt in session.outbox.in_state(Queued):
                if prompt.text == about_agents.CARRY_ON_PROMPT:
                    self.put_back(session, prompt)
        if isinstance(event, JobFailed):
            self._speech.report(event.problem)
        elif isinstance(event, Interrupted):
            session.activity.end_turn()
            self._speech.say(about_agents.stopped(self._sessions.title(session), event.outcome, recalled))
