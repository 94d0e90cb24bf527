"""The demo's `AudioInput`: speaks each line of a script in real time, and waits for the reply."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
import soxr

from voice_agent.audio.io.devices.once import play
from voice_agent.audio.tts.piper_voice import steady_speech
from voice_agent.audio.tts.voice import SystemVoice
from voice_agent.domain.audio import PIPED, PLAY_RATE, SAMPLE_RATE, AudioInput, Feed, Samples
from voice_agent.domain.events import MicrophoneChanged
from voice_agent.domain.failure import Failure
from voice_agent.domain.ports import Listening, Post
from voice_agent.domain.settings import Settings
from voice_agent.domain.view import View
from voice_agent.runtime.fetching import TOUR_VOICE
from voice_agent.storage.models import ModelStore

BLOCK_SAMPLES = SAMPLE_RATE // 20
SILENCE = np.zeros(BLOCK_SAMPLES, np.float32)
BETWEEN_LINES_S = 1.7
PATIENCE_S = 60


class ScriptedInput(AudioInput):
    def __init__(self, models: ModelStore, settings: Settings) -> None:
        self._models, self._settings, self._view = models, settings, View(loading=True)

    def open(self, feed: Feed, post: Post) -> None:
        self._feed = feed
        post(MicrophoneChanged(PIPED))

    async def run(self, in_real_time: Callable[[], bool]) -> None:
        await asyncio.Event().wait()

    async def converse(self, listener: Listening, script: Sequence[str]) -> None:
        speeches = await asyncio.to_thread(lambda: [self._synthesise(line) for line in script])
        watching = asyncio.create_task(self._watch(listener))
        try:
            for speech in speeches:
                await self._wait_until(lambda view: view.activity == "listening" and not view.loading)
                await asyncio.gather(asyncio.to_thread(self._play_aloud, speech), self._feed_in_real_time(speech))
            await self._wait_until(lambda view: view.activity == "listening" and bool(view.agents[0].last_result))
        finally:
            watching.cancel()

    async def _watch(self, listener: Listening) -> None:
        async for view in listener.views():
            self._view = view

    async def _wait_until(self, condition: Callable[[View], bool]) -> None:
        """Feed silence until the condition has held for a moment."""
        began = since = time.monotonic()
        while time.monotonic() - since < BETWEEN_LINES_S:
            if time.monotonic() - began > PATIENCE_S:
                raise Failure("The tour stalled, as if a line was misheard. Run vybespk doctor to check the models.")
            await (asyncio.sleep(0.05) if self._view.loading else self._feed_in_real_time(SILENCE))
            since = since if condition(self._view) else time.monotonic()

    async def _feed_in_real_time(self, samples: Samples) -> None:
        began = time.monotonic()
        for start in range(0, len(samples), BLOCK_SAMPLES):
            await asyncio.to_thread(self._feed, samples[start : start + BLOCK_SAMPLES])
            await asyncio.sleep(began + (start + BLOCK_SAMPLES) / SAMPLE_RATE - time.monotonic())

    def _play_aloud(self, speech: Samples) -> None:
        with suppress(Failure):  # the listener has already said so if there is no loudspeaker
            play([soxr.resample(speech, SAMPLE_RATE, PLAY_RATE)], self._settings)

    def _synthesise(self, line: str) -> Samples:
        try:
            return steady_speech(self._models.voice(TOUR_VOICE), line)
        except Failure:
            spoken = np.concatenate([*SystemVoice().synthesise(line)])
            return np.asarray(soxr.resample(spoken, PLAY_RATE, SAMPLE_RATE), np.float32)
