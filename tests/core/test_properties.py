"""Random conversations with shuffled and late results, judged by an observer who sees only events and effects."""

import random
from collections import Counter

import pytest

from evals.harness.replay import Replay
from voice_agent.domain import effects as fx
from voice_agent.domain import events as ev
from voice_agent.domain.agents import AgentState, Allow, Permission
from voice_agent.domain.intents import Route, Speaker

AGENTS = ("shop", "billing")
YESES = ["Yes.", "Yes.", "Allow it.", "Yes, I'm sure.", "Send it.", "Send it."]
COMMANDS = ["No.", "Stop.", "Mute.", "Unmute.", "Unmute.", "Read it back.", "Hang on.", ""]
COMMANDS += ["Switch to billing.", "Switch to shop."]


class Observed(Replay):
    """Holds each send and approval to a yes of its own, begun after its own question had been spoken."""

    def __init__(self, rng):
        self.yeses, self.questions, self.consents, self.dictated = [], [], 0, []
        self.requests = {}
        super().__init__(agents=AGENTS, delay=lambda: rng.choice([0.01, 0.05, 0.05, 0.3, 2.0]))

    def _perform(self, effect):
        if isinstance(effect, fx.Publish) and effect.event == "asking" and effect.fields["kind"]:
            detail = self.conversation.view().question
            self.questions.append((self.now, effect.fields["agent"], detail.detail if detail else None))
        elif isinstance(effect, fx.AnswerRequest) and effect.answer == Allow():
            request = self.requests[effect.request]
            self.spend_yes(
                effect.agent, request.exact, {"Yes, I'm sure."} if request.destructive else set(YESES) - {"Send it."}
            )
        elif isinstance(effect, fx.Deliver) and not any(
            effect.text == each.text for each in self.given(fx.Deliver)[:-1]
        ):
            self.spend_yes(effect.agent, effect.text, set(YESES) - {"Allow it."})
        super()._perform(effect)

    def spend_yes(self, agent, subject, fitting):
        for yes in self.yeses:
            began_at, words = yes
            before = [question for question in self.questions if question[0] <= began_at]
            if before and before[-1][1:] == (agent, subject) and words in fitting:
                self.yeses.remove(yes)
                self.consents += 1
                return
        pytest.fail(f"{subject!r} went to {agent} without consent")


def converse(seed):
    rng = random.Random(seed)
    talk = Observed(rng)
    for step in range(60):
        agent, pause_s, roll = rng.choice(AGENTS), rng.choice([0.3, 0.6, 1.0, 2.5, None, None, 12]), rng.random()
        speaker = rng.choice([Speaker.ME] * 6 + [Speaker.OTHER, Speaker.UNSURE])
        if roll < 0.4:
            words = rng.choice(YESES)
            talk.yeses += [(talk.now, words)] * (speaker is Speaker.ME)
            talk.say(words, speaker=speaker, pause_s=pause_s)
        elif roll < 0.55:
            talk.say(rng.choice(COMMANDS), speaker=speaker, pause_s=pause_s)
        elif roll < 0.7:
            talk.say(f"Implement feature{step} today.", pause_s=pause_s)
        elif roll < 0.75:
            talk.say("Put your shoes on, sweetie.", Route.ASIDE, pause_s=pause_s)
        elif roll < 0.85:
            request = talk.requests[f"r{step}"] = Permission(f"r{step}", "do it", f"run {step}", rng.random() < 0.3)
            talk.request(request, agent)
            talk.wait(rng.choice([0, 1, 5]))
        elif roll < 0.9 and talk.agents[agent].open_requests:
            talk.withdraw(min(talk.agents[agent].open_requests), agent)
        elif talk.agents[agent].state is AgentState.BUSY:
            talk.end_turn(agent=agent)
        else:
            talk.post(rng.choice([ev.JobDone(10**6), ev.Settled(10**6, "Late words."), ev.VoiceFinished(step)]))
    talk.wait(30)
    talk.tell("unmute")
    return talk


@pytest.mark.parametrize("seeds", [range(start, start + 10) for start in range(0, 40, 10)])
def test_nothing_happens_without_its_own_consent_and_nothing_is_lost(seeds):
    consents = 0
    for seed in seeds:
        talk = converse(seed)
        consents += talk.consents

        for _ in range(len(talk.requests) + 2):
            talk.wait(15)
            talk.tell("no")
        assert not any(agent.open_requests for agent in talk.agents.values()), seed
        assert max(Counter(request for request, _ in talk.answers).values(), default=1) == 1, seed

        desks = talk.conversation.snapshot().desks
        kept = [each.text for desk in desks for each in (*desk.changes, *desk.outbox)]
        everywhere = " ".join([*talk.sent, *kept])
        for heard in talk.published("heard"):
            if heard["route"] == "dictation" and "feature" in heard["text"]:
                assert everywhere.count(heard["text"].split()[1] + " ") == 1, (seed, heard)
    assert consents >= len(seeds)
