"""The loop: take an event, let the conversation decide, save the session, and only then perform the effects."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from voice_agent.commands import COMMANDS
from voice_agent.core.conversation import Conversation
from voice_agent.domain import events as ev
from voice_agent.domain.effects import Effect, Publish
from voice_agent.domain.failure import Failure
from voice_agent.domain.session import SavedSession
from voice_agent.domain.settings import Settings
from voice_agent.domain.view import View
from voice_agent.english.sentences import about_listener
from voice_agent.runtime.audio_pipeline import Wiring
from voice_agent.runtime.control import ControlMessage
from voice_agent.runtime.control_server import ControlServer
from voice_agent.runtime.effect_runner import EffectRunner
from voice_agent.runtime.introductions import Introductions
from voice_agent.runtime.logs import spoken_log
from voice_agent.runtime.tasks import Tasks, explain
from voice_agent.storage.barge_ins import record_barge_in
from voice_agent.storage.paths import Paths
from voice_agent.storage.session import load_session, save_session
from voice_agent.system import clock

SAVE_RETRY_S = 2


class Listener:
    def __init__(self, settings: Settings, paths: Paths, wiring: Wiring, print_events: bool = False) -> None:
        self._paths = paths
        self._loop = asyncio.get_running_loop()
        self._inbox: asyncio.Queue[ev.Event] = asyncio.Queue()
        self._tasks = Tasks(self.post)
        self._effects = EffectRunner(settings, paths, self.post, self._tasks, wiring)
        self._control = ControlServer(paths, self._obey, echo=print_events)
        self._saved: SavedSession | None = self._load_session()
        self._conversation = Conversation(COMMANDS, settings, self._saved)
        self._introductions = Introductions(paths)
        self._stepped = asyncio.Event()
        self._alarm: asyncio.TimerHandle | None = None
        self._in_real_time = True
        self._loading, self._ended = True, False

    def post(self, event: ev.Event) -> None:
        with suppress(RuntimeError):  # a worker may finish just after the loop has closed
            self._loop.call_soon_threadsafe(self._inbox.put_nowait, event)

    def refusal(self, event: ev.Typed | ev.KeyPressed) -> str | None:
        return self._conversation.refusal(event)

    def level(self) -> float:
        return self._effects.audio.speech_input.level

    async def views(self) -> AsyncIterator[View]:
        shown = None
        while not self._ended:
            stepped, view = self._stepped, replace(self._conversation.view(), loading=self._loading)
            if view != shown:
                shown = view
                yield view
            await stepped.wait()

    async def run(self) -> None:
        """Listen until cancelled, or until the input has ended and what it held is dealt with."""
        try:
            async with self._control.serving():
                await self._effects.load()
                self._loading = False
                self._control.publish("ready", {})
                self._step(self._effects.agents.refresh(focus=self._agent_here()))
                self._tasks.spawn(self._converse())
                await self._effects.audio.hear_to_the_end(in_real_time=lambda: self._in_real_time)
                await self._caught_up()
                while self._conversation.busy:
                    await self._stepped.wait()
                    await self._caught_up()
        finally:
            self._ended = True
            self._stepped.set()
            await self._tasks.close()
            await self._effects.close()

    async def _converse(self) -> None:
        while True:
            event = await self._inbox.get()
            try:
                self._step(event)
            except Exception as error:
                if not isinstance(event, ev.Problem):  # or it would fail again, for ever
                    self.post(ev.Problem(explain(error)))
            self._inbox.task_done()

    def _step(self, event: ev.Event) -> None:
        effects = self._conversation.handle(event, clock.now(), time.time())
        self._save()
        for effect in effects:
            try:
                self._perform(effect)
            except (Failure, OSError) as error:
                self.post(ev.Problem(explain(error)))
        self._notice(event)
        self._in_real_time = self._conversation.busy or self._conversation.awaits_answer
        self._set_alarm()
        stepped, self._stepped = self._stepped, asyncio.Event()
        stepped.set()

    def _perform(self, effect: Effect) -> None:
        if not isinstance(effect, Publish):
            self._effects.perform(effect)
            return
        fields = effect.fields
        self._control.publish(effect.event, fields)
        if effect.event == "say":
            spoken_log.info("%s", fields["text"])
        elif effect.event == "barge_in":
            record_barge_in(self._paths, time.time(), *(str(fields[key]) for key in ("speaker", "route", "handling")))

    def _notice(self, event: ev.Event) -> None:
        """Events that adapters need to hear of too."""
        if isinstance(event, ev.MicrophoneChanged):
            self._effects.audio.on_microphone(event.name)
        elif isinstance(event, ev.AgentListChanged):
            for agent in [info.id for info in event.agents] or [""]:
                self._effects.learn_project(agent)
        elif isinstance(event, ev.TurnEnded):
            self._effects.learn_project(event.agent)  # the turn may have made new names
        if text := self._introductions.due_after(event):
            self.post(ev.Notice(text))

    def _save(self) -> None:
        session = self._conversation.snapshot()
        if session == self._saved:
            return
        try:
            save_session(self._paths, session)
            self._saved = session
        except OSError as error:
            if self._saved is not None:
                self.post(ev.Problem(explain(error)))
            self._saved = None

    def _set_alarm(self) -> None:
        if self._alarm:
            self._alarm.cancel()
        deadlines = [self._conversation.next_deadline(), clock.now() + SAVE_RETRY_S if self._saved is None else None]
        if deadline := min(filter(None, deadlines), default=None):
            self._alarm = self._loop.call_later(deadline - clock.now(), self._inbox.put_nowait, ev.Tick())

    def _load_session(self) -> SavedSession:
        try:
            return load_session(self._paths)
        except Failure as error:
            self.post(ev.Problem(explain(error)))
            return SavedSession()

    def _agent_here(self) -> str | None:
        with suppress(Failure):
            return self._effects.agents.supervisor.find(None, Path.cwd()).info.id
        return None

    async def _caught_up(self) -> None:
        await asyncio.sleep(0)  # let what was just posted reach the inbox
        await self._inbox.join()

    async def _obey(self, message: ControlMessage, by_agent: bool) -> None:
        match message["do"]:
            case "tell":
                await self._caught_up()
                typed = ev.Typed(message["text"], by_agent=by_agent)
                refusal = self._conversation.refusal(typed)
                self.post(typed)
                if refusal:
                    raise Failure(refusal)
            case "reset" if by_agent:
                raise Failure(about_listener.NOT_FROM_AN_AGENT)
            case "reset":
                self.post(ev.ResetAsked())
            case "forget_history":
                self.post(ev.HistoryCleared())
            case "reload" if not self._loading:
                self._tasks.spawn(self._effects.reload())
        await self._caught_up()
