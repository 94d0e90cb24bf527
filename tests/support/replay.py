"""Runs the real conversation on a virtual clock, with plain stand-ins for speech input, the voice and the agents.

Script what is said and when; then look at what was spoken, sent and answered. An afternoon takes milliseconds.
"""

import heapq
import itertools
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from voice_agent.commands import COMMANDS
from voice_agent.core.conversation import Conversation
from voice_agent.domain import effects as fx
from voice_agent.domain import events as ev
from voice_agent.domain.agents import AgentInfo, AgentState, Answer, Interruption, Request, ToolRun
from voice_agent.domain.intents import Context, Intent, Route, Speaker
from voice_agent.domain.session import SavedSession
from voice_agent.domain.settings import Settings
from voice_agent.storage.settings import default_settings

SECONDS_PER_WORD = 0.3
ONSET_S = 0.1
EffectT = TypeVar("EffectT")


def agent_named(name: str) -> AgentInfo:
    return AgentInfo(name, name, "claude_code", Path("/projects") / name)


@dataclass
class StandInAgent:
    state: AgentState = AgentState.READY
    prompts: list[str] = field(default_factory=list)
    open_requests: dict[str, Request] = field(default_factory=dict)
    answers: list[tuple[str, Answer]] = field(default_factory=list)
    interrupts: int = 0
    background: str = ""  # what survives an interrupt
    refusal: str = ""  # why a send fails


class Replay:
    def __init__(
        self,
        settings: Settings | None = None,
        session: SavedSession | None = None,
        agents: tuple[str, ...] = ("shop",),
        classify: Callable[[str, Context], Intent] | None = None,
        delay: Callable[[], float] = lambda: 0.05,
    ) -> None:
        """`classify` defaults to the routes given to `say`; `delay` is how long each job takes."""
        self.settings = settings or default_settings()
        self.conversation = Conversation(COMMANDS, self.settings, session)
        self.now = 1_000_000.0
        self.effects: list[fx.Effect] = []
        self.agents = {name: StandInAgent() for name in agents}
        self._classify = classify or (lambda text, _: Intent(self._routes.get(text, Route.DICTATION)))
        self._delay = delay
        self._routes: dict[str, Route] = {}
        self._accurate: dict[int, str] = {}
        self._timeline: list[tuple[float, int, Callable[[], None]]] = []
        self._order = itertools.count()
        self._utterance, self._speech_ended_at = 0, 0.0
        self._attach_agents()

    # The script

    def restart(self) -> None:
        """A crash: only the saved session and the agents live on."""
        self.conversation = Conversation(COMMANDS, self.settings, self.conversation.snapshot())
        self._timeline.clear()
        self._attach_agents()

    def post(self, event: ev.Event) -> None:
        for effect in self.conversation.handle(event, self.now):
            self.effects.append(effect)
            self._perform(effect)
        if (deadline := self.conversation.next_deadline()) is not None and deadline <= self.now:
            raise AssertionError(f"After {event}, the conversation would spin on a deadline that has passed.")

    def wait(self, seconds: float) -> None:
        until = self.now + seconds
        while True:
            due = self._timeline[0][0] if self._timeline else float("inf")
            deadline = self.conversation.next_deadline() or float("inf")
            if min(due, deadline) > until:
                break
            self.now = max(self.now, min(due, deadline))
            if due <= deadline:
                heapq.heappop(self._timeline)[2]()
            else:
                self.post(ev.Tick())
        self.now = until

    def listen(self, at_most_s: float = 120) -> None:
        """Wait until we have stopped talking."""
        until, quiet_since = self.now + at_most_s, self.now
        while self.now < until and self.now - quiet_since < self.settings.pauses.continuation_s + 0.2:
            self.wait(0.1)
            if self.conversation.view().activity in ("speaking", "hearing"):
                quiet_since = self.now

    def say(
        self,
        text: str,
        route: Route | None = None,
        *,
        speaker: Speaker = Speaker.ME,
        accurate: str | None = None,
        confident: bool = True,
        pause_s: float | None = None,
    ) -> None:
        """Speak, and then be silent for `pause_s`, or until our answer has been given. No text is a noise."""
        pauses, accurate = self.settings.pauses, text if accurate is None else accurate
        self._routes |= {text: route, accurate: route} if route else {}
        self._utterance = number = self._utterance + 1
        self._accurate[number] = accurate
        length_s = max(1, len(text.split())) * SECONDS_PER_WORD
        self._post_after(ONSET_S, ev.SpeechStarted(number, self.now, self.now - self._speech_ended_at))
        if text and length_s > pauses.barge_in_s:
            self._post_after(pauses.barge_in_s, ev.VoiceChecked(number, speaker))
        self._post_after(length_s + pauses.end_of_speech_s, ev.SpeechEnded(number))
        heard = ev.Transcribed(number, text, speaker, confident)
        self._post_after(length_s + pauses.end_of_speech_s + self._delay(), heard)
        for gap_s in (pauses.breath_gap_s, pauses.destructive_breath_gap_s, pauses.continuation_s):
            self._silence_after(number, length_s, gap_s)
        self.wait(length_s)
        self._speech_ended_at = self.now
        if pause_s is None:
            self.listen()
        else:
            self.wait(max(pause_s, pauses.end_of_speech_s))

    def tell(self, text: str, route: Route | None = None) -> None:
        self._routes |= {text: route} if route else {}
        self.post(ev.Typed(text))
        self.listen()

    def set_state(self, state: AgentState, agent: str = "shop") -> None:
        self.agents[agent].state = state
        self.post(ev.AgentChanged(agent, state))

    def start_turn(self, prompt: str = "Fix it.", agent: str = "shop") -> None:
        self.post(ev.TurnStarted(agent, prompt))
        self.set_state(AgentState.BUSY, agent)

    def end_turn(self, reply: str = "Done.", agent: str = "shop", runs: tuple[ToolRun, ...] = ()) -> None:
        self.post(ev.TurnEnded(agent, "", reply, runs))
        self.set_state(AgentState.READY, agent)

    def request(self, request: Request, agent: str = "shop") -> None:
        self.agents[agent].open_requests[request.id] = request
        self.set_state(AgentState.DIALOG, agent)
        self.post(ev.RequestOpened(agent, request))

    def withdraw(self, request: str, agent: str = "shop") -> None:
        self.agents[agent].open_requests.pop(request, None)
        self.post(ev.RequestClosed(agent, request))
        if not self.agents[agent].open_requests:
            self.set_state(AgentState.BUSY, agent)

    # What happened

    @property
    def draft(self) -> str:
        return self.conversation.view().draft.text

    @property
    def said(self) -> list[str]:
        return [fields["text"] for fields in self.published("say")]

    @property
    def sent(self) -> list[str]:
        return [prompt for agent in self.agents.values() for prompt in agent.prompts]

    @property
    def answers(self) -> list[tuple[str, Answer]]:
        return [answer for agent in self.agents.values() for answer in agent.answers]

    @property
    def cues(self) -> Counter[fx.Cue]:
        return Counter(effect.cue for effect in self.given(fx.PlayCue))

    def times_said(self, words: str) -> int:
        return sum(words in line for line in self.said)

    def published(self, event: str) -> list[dict[str, Any]]:
        return [effect.fields for effect in self.given(fx.Publish) if effect.event == event]

    def given(self, kind: type[EffectT]) -> list[EffectT]:
        return [effect for effect in self.effects if isinstance(effect, kind)]

    # The stand-ins. Models and commands' tasks have none: a script posts their results itself.

    def _attach_agents(self) -> None:
        self.post(ev.AgentListChanged(tuple(agent_named(name) for name in self.agents)))
        for name, agent in self.agents.items():
            self.set_state(agent.state, name)
            for request in agent.open_requests.values():
                self.post(ev.RequestOpened(name, request))

    def _after(self, seconds: float, action: Callable[[], None]) -> None:
        heapq.heappush(self._timeline, (self.now + seconds, next(self._order), action))

    def _post_after(self, seconds: float, event: ev.Event) -> None:
        self._after(seconds, lambda: self.post(event))

    def _silence_after(self, number: int, length_s: float, gap_s: float) -> None:
        self._after(
            length_s + gap_s, lambda: self.post(ev.Silence(number, gap_s)) if self._utterance == number else None
        )

    def _perform(self, effect: fx.Effect) -> None:
        match effect:
            case fx.Speak(speech=speech, sentence=sentence):
                self._post_after(0.05, ev.VoiceStarted(speech))
                self._post_after(0.05 + len(sentence.split()) * SECONDS_PER_WORD, ev.VoiceFinished(speech))
            case fx.Classify(job=job, text=text, context=context):
                self._post_after(self._delay(), ev.Classified(job, self._classify(text, context)))
            case fx.Settle(job=job, utterances=pieces, text=text):
                settled = " ".join(self._accurate.get(piece, "") for piece in pieces).strip() or text
                self._post_after(self._delay() * 8, ev.Settled(job, settled))
            case fx.LogFault(error=error):
                raise error
            case fx.SaveSetting(section=section, key=key, value=value):
                self.settings = self.settings.changed(section, key, value)
            case fx.Deliver() | fx.CheckDelivery() | fx.AnswerRequest() | fx.Interrupt():
                self._after(self._delay(), lambda: self._as_agent(effect))

    def _as_agent(self, order: fx.Deliver | fx.CheckDelivery | fx.AnswerRequest | fx.Interrupt) -> None:
        agent = self.agents[order.agent]
        match order:
            case fx.Deliver(text=text) if agent.state is AgentState.READY and not agent.refusal:
                agent.prompts.append(text)
                self.post(ev.JobDone(order.job))
                self.start_turn(text, order.agent)
            case fx.CheckDelivery(text=text) if text in agent.prompts:
                self.post(ev.JobDone(order.job))
            case fx.AnswerRequest(request=request, answer=answer) if request in agent.open_requests:
                agent.answers.append((request, answer))
                self.post(ev.JobDone(order.job))
                self.withdraw(request, order.agent)
            case fx.Interrupt():
                agent.interrupts += 1
                outcome = Interruption(agent.state is not AgentState.READY, tuple(filter(None, [agent.background])))
                for request in sorted(agent.open_requests):
                    self.withdraw(request, order.agent)
                self.set_state(AgentState.READY, order.agent)
                self.post(ev.Interrupted(order.job, outcome))
            case fx.Deliver():
                self.post(ev.JobFailed(order.job, agent.refusal) if agent.refusal else ev.AgentWasBusy(order.job))
            case fx.CheckDelivery():
                self.post(ev.PromptNotFound(order.job))
            case fx.AnswerRequest():
                self.post(ev.JobFailed(order.job, agent.refusal) if agent.refusal else ev.AnsweredElsewhere(order.job))
