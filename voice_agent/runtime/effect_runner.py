"""Carries out the conversation's effects, each through its adapter. Nothing here waits: slow work becomes a task."""

import asyncio
import logging
import time
from concurrent.futures import ThreadPoolExecutor
from typing import cast

from voice_agent.account.plan import until_plan_changes
from voice_agent.account.sharing import Sharing
from voice_agent.agents.client.supervisor import AgentSupervisor
from voice_agent.commands import COMMANDS
from voice_agent.commands.tasks import Adapters, Task, TaskCall
from voice_agent.domain import effects as fx
from voice_agent.domain import events as ev
from voice_agent.domain.failure import Failure
from voice_agent.domain.intents import Asking, Context
from voice_agent.domain.ports import Classifier, Post
from voice_agent.domain.settings import Settings
from voice_agent.llm.assistant import Assistant
from voice_agent.project.undo import Snapshots
from voice_agent.project.vocabulary import Vocabulary
from voice_agent.routing import load_classifier
from voice_agent.runtime.agent_pool import AgentPool
from voice_agent.runtime.audio_pipeline import AudioPipeline, Wiring
from voice_agent.runtime.logs import spoken_log
from voice_agent.runtime.memory import Heap
from voice_agent.runtime.tasks import Tasks
from voice_agent.storage.account import llm_relay
from voice_agent.storage.history import History
from voice_agent.storage.models import ModelStore
from voice_agent.storage.paths import Paths
from voice_agent.storage.settings import load_settings, save_setting

log = logging.getLogger(__name__)


class EffectRunner:
    _classifier: Classifier
    _assistant: Assistant

    def __init__(self, settings: Settings, paths: Paths, post: Post, tasks: Tasks, wiring: Wiring) -> None:
        self._settings, self._paths, self._post, self._tasks = settings, paths, post, tasks
        self._models = ModelStore(paths.models)
        self._vocabulary, self._sharing = Vocabulary(paths), Sharing(paths, post)
        self._history = History(paths, settings.history.keep_days)
        self._history_thread = ThreadPoolExecutor(1, "history")  # one thread, so that records stay in order
        self._heap = Heap()
        self.audio = AudioPipeline(settings, paths, self._models, post, wiring)
        self.agents = AgentPool(AgentSupervisor(paths, settings), Snapshots(paths), post, tasks)

    async def load(self) -> None:
        self._limit_history()
        await asyncio.gather(self.audio.load(), self._load_understanding())
        self._tasks.spawn(self._sharing.run())
        self._tasks.spawn(self._follow_plan())
        self._tasks.spawn(self.agents.follow_list())

    async def reload(self) -> None:
        """Another command changed the settings, the keys, the account or the voice profiles."""
        self._configure(load_settings(self._paths.settings_file))
        self._post(ev.SettingsChanged(self._settings))
        retired = self._assistant
        await asyncio.gather(self._load_understanding(), asyncio.to_thread(self.audio.speakers.load))
        await retired.close()

    async def close(self) -> None:
        self.audio.close()
        self._history_thread.shutdown()
        self.agents.snapshots.close()
        if hasattr(self, "_assistant"):
            await self._assistant.close()

    def learn_project(self, agent: str) -> None:
        if self._settings.stt.project_words:
            self._vocabulary.index(self.agents.folder(agent))

    def perform(self, effect: fx.Effect) -> None:
        speech_output, speech_input, job = self.audio.speech_output, self.audio.speech_input, self._tasks.job
        match effect:
            case fx.Speak(speech=speech, sentence=sentence):
                speech_output.speak(speech, sentence)
            case fx.CutSpeech():
                speech_output.cut()
            case fx.Duck(lowered=lowered):
                speech_output.duck(lowered)
            case fx.PlayCue(cue=cue):
                speech_output.cue(cue)
            case fx.Classify():
                job(effect.job, self._classify(effect))
            case fx.Settle():
                job(effect.job, self._settle(effect))
            case fx.Forget(utterances=utterances):
                speech_input.forget(utterances)
            case fx.Enroll(name=name, utterances=utterances):
                clips = [speech_input.clip((utterance,)) for utterance in utterances]
                job(effect.job, asyncio.to_thread(self.audio.speakers.enroll, name, clips))
            case fx.LearnWord(heard=heard, written=written):
                self._vocabulary.learn(heard, written)
            case fx.Rewrite():
                job(effect.job, self._assistant.rewrite(effect))
            case fx.Summarise():
                job(effect.job, self._assistant.summarise(effect))
            case fx.Research():
                job(effect.job, self._assistant.research(effect, self.agents.folder(effect.agent)))
            case fx.Deliver():
                job(effect.job, self.agents.deliver(effect))
            case fx.CheckDelivery():
                job(effect.job, self.agents.check_delivery(effect))
            case fx.AnswerRequest():
                job(effect.job, self.agents.answer(effect))
            case fx.Interrupt():
                job(effect.job, self.agents.interrupt(effect))
            case fx.RunCommand():
                job(effect.job, self._run_command(effect))
            case fx.Cancel():
                self._tasks.cancel(effect.job)
            case fx.SaveSetting(section=section, key=key, value=value):
                self._configure(self._settings.changed(section, key, value))  # even if it can't be saved
                self._assistant.configure(self._settings)
                save_setting(self._paths.settings_file, section, key, value)
            case fx.LogFault(error=error):
                log.error("a rule failed", exc_info=error)
            case fx.Remember():
                self._tasks.spawn(self._remember(effect))
            case fx.OfferToShare(utterances=utterances, text=text, route=route, speaker=speaker) if self._sharing.on:
                self._sharing.offer_utterance(speech_input.clip(utterances), text, route, speaker, effect.said_at)
                self._sharing.offer_text("answer", effect.answer, effect.said_at)

    def _configure(self, settings: Settings) -> None:
        self._settings = settings
        self.audio.configure(settings)
        self.agents.supervisor.configure(settings)
        self._limit_history()

    def _limit_history(self) -> None:
        self._history.keep_days = self._settings.history.keep_days
        spoken_log.disabled = not self._history.keep_days
        self._history_thread.submit(self._history.expire)  # a damaged history is reported when it is next added to

    async def _follow_plan(self) -> None:
        while True:
            await until_plan_changes(self._paths)
            await self.reload()

    async def _load_understanding(self) -> None:
        try:
            relay = llm_relay(self._paths, self._settings.llm.provider)
        except Failure as failure:
            relay = None
            self._post(ev.Problem(str(failure)))
        self._assistant = await asyncio.to_thread(Assistant, self._settings, self._paths, self._post, relay)
        await self._assistant.start()
        loading = asyncio.to_thread(load_classifier, self._settings, self._paths, self._models, self._post)
        self._classifier = await loading
        # The first match parses the templates, and no answer should wait for that.
        await asyncio.to_thread(COMMANDS.phrases.match, "warm up", Context(asking=Asking.PERMISSION))

    async def _run_command(self, order: fx.RunCommand) -> str:
        def refresh(focus: str | None) -> None:
            self._post(self.agents.refresh(focus))

        task = cast(Task, COMMANDS.find(order.intent).handler)
        adapters = Adapters(self.agents.supervisor, self.agents.snapshots, self._history, self.audio.devices, refresh)
        target = self.agents.agent(order.agent) if self.agents.info(order.agent) else None
        return await task.run(TaskCall(adapters, order.intent, target, order.preview))

    async def _classify(self, order: fx.Classify) -> ev.Classified:
        return ev.Classified(order.job, await self._classifier.classify(order.text, order.context))

    async def _settle(self, order: fx.Settle) -> ev.Settled:
        folder, text, confident = self.agents.folder(order.agent), order.text, True
        if order.utterances:
            transcript = await self.audio.speech_input.settle(order.utterances)
            text, confident = transcript.text or text, transcript.confident
            asyncio.get_running_loop().run_in_executor(None, self._heap.trim_if_grown)
        if not self._settings.stt.project_words:
            return ev.Settled(order.job, text, confident)
        text, doubts = await asyncio.to_thread(self._vocabulary.correct, folder, text, not order.utterances)
        return ev.Settled(order.job, text, confident, doubts)

    async def _remember(self, record: fx.Remember) -> None:
        info = self.agents.info(record.agent)
        if record.kind == "prompt":
            self._sharing.offer_text(record.kind, record.text)
        loop, agent = asyncio.get_running_loop(), info.name if info else ""
        await loop.run_in_executor(
            self._history_thread, self._history.add, (time.time(), record.kind, agent, record.text)
        )
