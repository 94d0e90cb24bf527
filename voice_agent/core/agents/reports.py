"""Telling the person what their agents do: progress, results checked against evidence, and failures."""

from functools import partial

from voice_agent.core.agents.delivery import PromptDelivery
from voice_agent.core.agents.sessions import AgentSession, AgentSessions
from voice_agent.core.environment import Environment
from voice_agent.core.speech.queue import OUTAGE_S, Priority, SpeechQueue
from voice_agent.core.speech.transcript import Transcript
from voice_agent.domain.agents import AgentState
from voice_agent.domain.effects import Remember, Summarise
from voice_agent.domain.events import AgentChanged, JobDone, JobEvent, JobFailed, TurnEnded
from voice_agent.english.narration.claims import contradiction
from voice_agent.english.narration.speakable import gist, is_short_and_plain, speakable
from voice_agent.english.sentences import about_agents, about_hosts
from voice_agent.text.secrets import masked


class AgentReports:
    def __init__(
        self,
        env: Environment,
        speech: SpeechQueue,
        transcript: Transcript,
        sessions: AgentSessions,
        delivery: PromptDelivery,
    ) -> None:
        self._env, self._speech, self._transcript = env, speech, transcript
        self._sessions, self._delivery = sessions, delivery

    def state_changed(self, session: AgentSession, event: AgentChanged) -> None:
        session.activity.change_state(event.state, self._env.clock.now, event.will_restart)
        self._env.effects.publish("agent", agent=session.name, state=event.state)

    def turn_started(self, session: AgentSession, prompt: str) -> None:
        if prompt.split() != session.outbox.last_sent.split():
            self._delivery.turn_fell_short(session)  # the keyboard took the work elsewhere
        session.activity.start_turn(masked(prompt), self._env.clock.now)  # it is saved, and shown to the model
        self._env.effects.emit(Remember("prompt", session.agent, prompt))

    def step_taken(self, session: AgentSession, step: str) -> None:
        if session.activity.progress:
            session.activity.progress.take_step(step)

    def turn_ended(self, session: AgentSession, turn: TurnEnded) -> None:
        doubt = contradiction(turn.reply, turn.runs) or ""
        session.activity.end_turn(f"{doubt} {gist(turn.reply, aloud=False)}".strip())
        self._transcript.note("result", self._sessions.prefix(session) + turn.reply)
        self._env.effects.emit(Remember("result", session.agent, turn.reply))
        if is_short_and_plain(turn.reply):
            self._tell(session, doubt, speakable(turn.reply))
        elif self._env.llm.available:
            summarised = partial(self._summarised, session, doubt, turn.reply)
            self._env.jobs.start(lambda job: Summarise(job, turn.prompt, turn.reply), summarised)
        else:
            self._tell(session, doubt, gist(turn.reply))
        if doubt:
            self._delivery.turn_fell_short(session)
        else:
            self._delivery.turn_succeeded(session)

    def turn_failed(self, session: AgentSession, problem: str) -> None:
        session.activity.end_turn(about_hosts.with_title(problem, self._sessions.title(session)))
        self._speech.report(session.activity.last_result)
        self._delivery.turn_fell_short(session)

    def notice(self, session: AgentSession, text: str) -> None:
        self.step_taken(session, "")  # whatever it was doing, this is newer
        self._speech.say(about_hosts.with_title(text, self._sessions.title(session)), Priority.NEWS)

    def status(self, session: AgentSession) -> str:
        title, progress = self._sessions.title(session), session.activity.progress
        if session.info is None:
            return about_agents.NO_AGENT
        if session.activity.will_restart:
            return about_agents.WAITING_FOR_LIMIT.format(title=title)
        if progress is None:
            return about_agents.status(title, session.state, "", 0)
        if session.state is AgentState.READY:
            return about_agents.IDLE_MID_TURN.format(title=title)
        return about_agents.status(title, session.state, progress.step, self._env.clock.now - progress.since)

    def give_updates(self) -> None:
        for session in self._sessions.attached:
            if session.activity.progress and session.state is AgentState.BUSY:
                session.activity.progress.advance(self._env, self._speech, self._sessions.prefix(session))

    def _summarised(self, session: AgentSession, doubt: str, reply: str, event: JobEvent) -> None:
        summary = speakable(event.text) if isinstance(event, JobDone) else ""
        self._tell(session, doubt, summary or gist(reply))
        if isinstance(event, JobFailed):
            self._speech.report(event.problem, once_in_s=OUTAGE_S)

    def _tell(self, session: AgentSession, doubt: str, summary: str) -> None:
        lead = f"{self._sessions.prefix(session)}{doubt} " if doubt else ""
        self._speech.say(lead + about_agents.finished(self._sessions.title(session), summary), Priority.NEWS)
