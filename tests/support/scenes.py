"""The window's states, each made by replaying a real conversation. Snapshot tests and the README picture draw them."""

import asyncio
from collections.abc import AsyncIterator, Callable
from dataclasses import replace

from tests.support.replay import Replay
from voice_agent.domain import events as ev
from voice_agent.domain.agents import AgentState, Choice, Option, Permission, Plan, Poll
from voice_agent.domain.effects import Research
from voice_agent.domain.intents import Route
from voice_agent.domain.view import View

DIFF = """\
/etc/hosts
@@ -1,3 +1,3 @@
-127.0.0.1 localhost
+127.0.0.1 localhost shop.test
 ::1 localhost"""
ANSWER = "Three attempts is usual, with **exponential backoff**.\n\n- Wait 1, 2, then 4 seconds\n- Add jitter"
PLAN = "# Retry uploads\n\n" + "\n".join(f"{n}. Wrap call {n} in `with_retries`, and test it." for n in range(1, 41))
POLL = Poll("Which database?", (Option("Postgres", "Already deployed"), Option("SQLite", "No server to run")))


class StillListener:
    """Shows one replayed conversation to the window, and plays the window's events into it."""

    def __init__(self, talk: Replay) -> None:
        self.talk = talk
        self._changed = asyncio.Event()

    async def views(self) -> AsyncIterator[View]:
        while True:
            self._changed.clear()
            view = self.talk.conversation.view()
            # A start in the future shows as 0:00, whenever the picture is taken.
            agents = tuple(replace(each, busy_since=each.busy_since and 2**40) for each in view.agents)
            yield replace(view, agents=agents)
            await self._changed.wait()

    def post(self, event: ev.Event) -> None:
        self.talk.post(event)
        self.talk.listen()
        self.redraw()

    def refusal(self, event: ev.Typed | ev.KeyPressed) -> str | None:
        return self.talk.conversation.refusal(event)

    def redraw(self) -> None:
        self._changed.set()

    def level(self) -> float:
        return 0.6 if self.talk.conversation.view().activity == "hearing" else 0


def first_run(agents: tuple[str, ...] = ("shop",)) -> Replay:
    talk = Replay(agents=agents)
    talk.post(ev.MicrophoneChanged("MacBook Pro Microphone"))
    talk.post(ev.LlmChanged(True, "Anthropic, on your API key"))
    return talk


def conversing(agents: tuple[str, ...] = ("shop",)) -> Replay:
    talk = first_run(agents)
    talk.say("Add a retry to the upload client, and log each failure to SQLite.")
    talk.say("How many retries are sensible?", Route.QUESTION)
    talk.post(ev.JobDone(talk.given(Research)[0].job, ANSWER))
    talk.post(ev.LlmChanged(True, "Anthropic, on your API key", 0.04))
    talk.listen()
    talk.say("Shoes on, please, we're leaving in five minutes.", Route.ASIDE)
    talk.say("Actually, make it Postgres.", Route.EDIT)
    return talk


def dictating() -> Replay:
    talk = conversing()
    talk.say("The blue one over there.", Route.UNCLEAR)
    talk.say("Then rename the")
    talk.post(ev.SpeechStarted(99, talk.now, 5))
    talk.post(ev.WordsGuessed(99, "billing module to"))
    return talk


def destructive_request() -> Replay:
    talk = conversing()
    talk.start_turn()
    talk.request(Permission("hosts", "edit the hosts file, outside the project", DIFF, destructive=True))
    talk.listen()
    return talk


def four_agents() -> Replay:
    talk = conversing(("shop", "billing", "docs", "mobile"))
    talk.start_turn(agent="billing")
    talk.post(ev.StepTaken("billing", "running the unit tests"))
    talk.end_turn("Fixed the broken links in `setup.md`.", "docs")
    talk.set_state(AgentState.STOPPED, "mobile")
    talk.listen()
    talk.request(Permission("lint", "run the linter", "npm run lint", destructive=False))
    talk.listen()
    return talk


def long_plan() -> Replay:
    talk = conversing(("shop", "billing", "docs", "mobile"))
    talk.request(Plan("plan", PLAN))
    talk.listen()
    return talk


def choice() -> Replay:
    talk = first_run()
    talk.request(Choice("database", (POLL,)))
    talk.listen()
    return talk


def muted() -> Replay:
    talk = conversing()
    talk.say("Mute.")
    return talk


def failing() -> Replay:
    talk = conversing()
    talk.post(ev.MicrophoneChanged(None))
    talk.post(ev.TurnFailed("shop", "hit a rate limit"))
    talk.tell("Keep [bold red]markup[/] and \x1b[31mescapes as text.")
    return talk


SCENES: dict[str, Callable[[], Replay]] = {
    scene.__name__: scene
    for scene in (first_run, dictating, destructive_request, four_agents, long_plan, choice, muted, failing)
}
