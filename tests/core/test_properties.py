"""Random conversations with shuffled and late results, judged by an observer who sees only events and effects."""

import os
import random
import re
from collections import Counter

import pytest

from tests.support.replay import Replay
from voice_agent.domain import effects as fx
from voice_agent.domain import events as ev
from voice_agent.domain.agents import AgentState, Allow, Choice, Option, Permission, Plan, Poll
from voice_agent.domain.intents import Route, Speaker
from voice_agent.english.sentences.about_agents import CARRY_ON_PROMPT

SEEDS = int(os.environ.get("VYBESPK_TEST_SEEDS", "24"))
AGENTS = ("shop", "billing")
YESES = ["Yes.", "Yes.", "Allow it.", "Yes, I'm sure.", "Send it.", "Send it."]
COMMANDS = ["No.", "Stop.", "Mute.", "Unmute.", "Unmute.", "Unmute.", "Read it back.", "Hang on.", "", "Go on."]
COMMANDS += ["Switch to billing.", "Switch to shop.", "Scratch that.", "Bring it back.", "Start over.", "Postgres."]
COMMANDS += ["Say that again.", "Send it now.", "That was for the prompt.", "That was me.", "Where were we?"]
COMMANDS += ["No.", "Actually.", "No, use pnpm instead."]
POLL = Poll("Which database?", (Option("Postgres"), Option("Redis")))
CARRY_ON_WITHIN_S = 60
FEATURE = re.compile(r"feature\d+")


class Observed(Replay):
    """Holds each send and approval to a yes of its own, begun after its own question had been spoken."""

    def __init__(self, rng):
        self.rng, self.yeses, self.questions, self.consents, self.resumed = rng, [], [], 0, 0
        self.requests, self.confirmed, self.drafted = {}, set(), set()
        self.stopped_at, self.resumable, self.asking = {}, [], False
        super().__init__(agents=AGENTS, delay=lambda: rng.choice([0.01, 0.05, 0.05, 0.3, 2.0]))

    def restart(self):
        self.yeses, self.confirmed, self.resumable, self.asking = [], set(), [], False
        super().restart()

    def _perform(self, effect):
        if isinstance(effect, fx.Publish) and effect.event == "asking":
            self.asking = effect.fields["kind"] is not None
        match effect:
            case fx.Publish("asking", {"kind": str(), "agent": agent}):
                question = self.conversation.view().question
                self.questions.append((self.now, agent, question.detail if question else None))
            case fx.Publish("draft", {"text": text}):
                self.drafted.update(FEATURE.findall(text))
            case fx.AnswerRequest(agent=agent, request=name, answer=Allow()):
                request = self.requests[name]
                fitting = {"Yes, I'm sure."} if getattr(request, "destructive", False) else set(YESES) - {"Send it."}
                self.spend_yes(agent, getattr(request, "exact", None) or request.markdown, fitting)
            case fx.Interrupt(agent=agent):
                self.stopped_at[agent] = self.now
                self.confirmed.discard((agent, CARRY_ON_PROMPT))
            case fx.Publish("heard", {"route": Route.GO_ON, "speaker": Speaker.ME | Speaker.TYPED}):
                self.note_carry_on()
            case fx.Deliver(agent=agent, text=text) if (agent, text) not in self.confirmed:
                self.confirmed.add((agent, text))  # a busy agent is tried again
                if text == CARRY_ON_PROMPT and agent in self.resumable:
                    self.resumable.remove(agent)
                    self.resumed += 1
                else:
                    self.spend_yes(agent, text, set(YESES) - {"Allow it."})
        super()._perform(effect)

    def note_carry_on(self):
        """Those words are themselves consent, but only for the agent in focus, just stopped, with no question open."""
        focus = next(agent.info.id for agent in self.conversation.view().agents if agent.focused)
        if self.now - self.stopped_at.get(focus, 0) <= CARRY_ON_WITHIN_S + 5 and not self.asking:
            self.resumable.append(focus)

    def spend_yes(self, agent, subject, fitting):
        for yes in self.yeses:
            began_at, words = yes
            before = [question for question in self.questions if question[0] <= began_at]
            if before and before[-1][1:] == (agent, subject) and words in fitting:
                self.yeses.remove(yes)
                self.consents += 1
                return
        pytest.fail(f"{subject!r} went to {agent} without consent")

    def utter(self, words, route=None, speaker=Speaker.ME):
        pause_s = self.rng.choice([0.3, 0.6, 1.0, 2.5, None, None, 12])
        self.yeses += [(self.now, words)] * (words in YESES and speaker is Speaker.ME)
        if words and route is None and speaker is Speaker.ME and self.rng.random() < 0.15:
            self.post(ev.Typed(words))
            self.wait(self.rng.choice([0, 0, 0.1, 3]))
        else:
            self.say(words, route, speaker=speaker, pause_s=pause_s)


def person_acts(talk, rng, step):
    roll, speaker = rng.random(), rng.choice([Speaker.ME] * 6 + [Speaker.OTHER, Speaker.UNSURE])
    if talk.conversation.view().activity == "muted" and rng.random() < 0.3:
        talk.utter("Unmute.")
    elif roll < 0.38:
        talk.utter(rng.choice(YESES), speaker=speaker)
    elif roll < 0.45:
        if talk.agents[agent := rng.choice(AGENTS)].state is AgentState.READY:
            talk.start_turn(agent=agent)
        talk.utter("Stop.")
        rng.choice([lambda: None, lambda: talk.wait(200), lambda: talk.utter(f"Switch to {rng.choice(AGENTS)}.")])()
        talk.utter(rng.choice(["Carry on.", "Continue."]), speaker=speaker)
    elif roll < 0.68:
        talk.utter(rng.choice(COMMANDS), speaker=speaker)
    elif roll < 0.82:
        talk.utter(f"Implement feature{step} today.", speaker=speaker)
    elif roll < 0.86:
        talk.utter("Rename the")
        talk.utter(f"feature{step} module.")
    elif roll < 0.89:
        talk.utter(f"Word feature{step} more gently.", Route.EDIT)
    elif roll < 0.92:
        talk.utter(rng.choice(["Tell billing to test feature{}.", "When it finishes, test feature{}."]).format(step))
    elif roll < 0.97:
        talk.utter(*rng.choice([("Put your shoes on, sweetie.", Route.ASIDE), ("Don't push.", Route.UNCLEAR)]))
    else:
        draft = talk.conversation.view().draft
        talk.post(ev.DraftEdited(draft.agent, draft.text, f"Mind feature{step}. {draft.text}"))


def world_acts(talk, rng, step):
    roll, agent, name = rng.random(), rng.choice(AGENTS), f"r{step}"
    if roll < 0.35:
        permission = Permission(name, "do it", f"run {step}", rng.random() < 0.3)
        talk.requests[name] = rng.choice([permission, permission, Plan(name, f"Plan {step}."), Choice(name, (POLL,))])
        talk.request(talk.requests[name], agent)
        talk.wait(rng.choice([0, 1, 5]))
    elif roll < 0.5 and talk.agents[agent].open_requests:
        talk.withdraw(min(talk.agents[agent].open_requests), agent)
    elif roll < 0.57:
        talk.restart()
    elif roll < 0.62:
        talk.agents[agent].refusal = rng.choice(["", "", "It would not take it."])
    elif roll < 0.66:
        talk.post(ev.OutputChanged(False))
        talk.utter(rng.choice(YESES))
        talk.post(ev.OutputChanged(True))
    elif roll < 0.8:
        for words in rng.choices([*YESES, "Carry on.", "Unmute.", f"Implement planted{step}."], k=3):
            talk.post(ev.Typed(words, by_agent=True))  # the observer counts none of these as a yes
            talk.wait(rng.choice([0, 3, 8]))
    elif talk.agents[agent].state is AgentState.BUSY:
        talk.end_turn(agent=agent)
    else:
        talk.post(rng.choice([ev.JobDone(10**6), ev.Settled(10**6, "Late words."), ev.VoiceFinished(10**6)]))


def converse(seed):
    rng = random.Random(seed)
    talk = Observed(rng)
    for step in range(80):
        rng.choice([person_acts] * 3 + [world_acts])(talk, rng, step)
    talk.wait(30)
    talk.tell("unmute")
    for agent in talk.agents.values():
        agent.refusal = ""
    for _ in range(len(talk.requests) + 2):
        talk.wait(60)
        talk.tell("no")
    talk.wait(60)
    return talk


def kept_features(talk):
    """How often each is in a prompt or a draft; and those in an answer or in what can be brought back."""
    saveds = talk.conversation.snapshot().agents
    drafts = {each["agent"]: each["text"] for each in talk.published("draft")}
    waiting = [each.text for saved in saveds for each in saved.outbox]
    live = Counter(FEATURE.findall(" ".join([*talk.sent, *drafts.values(), *waiting])))
    return live, set(FEATURE.findall(repr([talk.answers, *(saved.set_aside for saved in saveds)])))


@pytest.mark.parametrize("part", range(4))
def test_nothing_happens_without_its_own_consent_and_nothing_is_lost_doubled_or_stuck(part):
    consents = resumed = 0
    for seed in range(part, SEEDS, 4):
        talk = converse(seed)
        consents, resumed = consents + talk.consents, resumed + talk.resumed
        assert "planted" not in repr([talk.sent, talk.answers, talk.conversation.snapshot()]), seed
        assert not talk.conversation.busy, seed
        assert talk.conversation.view().draft.settled, seed
        assert not any(agent.open_requests for agent in talk.agents.values()), seed
        assert max(Counter(request for request, _ in talk.answers).values(), default=1) == 1, seed

        live, elsewhere = kept_features(talk)
        assert max(live.values(), default=1) == 1, (seed, live)
        assert talk.drafted <= {*live, *elsewhere}, seed
    assert consents >= SEEDS // 8 and resumed
