"""Turns one sentence at a time into orders for the mixer, on a thread of its own.

Every sentence that is not cut ends in `End`, even if no voice works, so nobody waits for it in vain.
"""

import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from voice_agent.audio.tts.voice import SYSTEM, SystemVoice, Voice, load_voice
from voice_agent.domain.audio import CutPlayback, End, Order, Samples, Say
from voice_agent.domain.events import Problem
from voice_agent.domain.failure import Failure
from voice_agent.domain.ports import Post
from voice_agent.domain.settings import TtsSettings
from voice_agent.english.sentences import about_speech_models as say
from voice_agent.storage.models import ModelStore

log = logging.getLogger(__name__)

LONGEST_CACHED_CHARS = 40
CACHED_SENTENCES = 32


@dataclass(eq=False)
class Sentence:
    speech: int
    text: str


class SentencePlayer:
    def __init__(self, settings: TtsSettings, models: ModelStore, post: Post, order: Callable[[Order], None]) -> None:
        self._settings, self._models, self._post, self._order = settings, models, post, order
        self._voice: Voice = SystemVoice()
        self._cache: dict[tuple[Voice, float, str], list[Samples]] = {}  # least recently used first
        self._current: Sentence | None = None
        self._lock = threading.Lock()  # no part of a sentence may follow its cut
        self._worker = ThreadPoolExecutor(1, "synthesis")
        self._failure_reported = False

    def load(self) -> None:
        name = self._settings.voice
        try:
            voice = load_voice(self._models, name)
        except Failure as failure:
            log.warning("The voice %s did not load", name, exc_info=True)
            falls_back = name != SYSTEM and isinstance(self._voice, SystemVoice)
            self._post(Problem(say.USING_SYSTEM_VOICE.format(failure=failure) if falls_back else str(failure)))
        else:
            if name == self._settings.voice:  # it may have changed again during a download
                self._voice = voice

    def configure(self, settings: TtsSettings) -> None:
        before, self._settings = self._settings, settings
        if settings.voice != before.voice:
            threading.Thread(target=self.load, name="voice loader", daemon=True).start()

    def play(self, speech: int, text: str) -> None:
        """Takes the place of any sentence that is still playing."""
        with self._lock:
            self._order(CutPlayback())
            self._current = Sentence(speech, text)
            self._worker.submit(self._synthesise, self._current)

    def cut(self) -> None:
        with self._lock:
            self._order(CutPlayback())
            self._current = None

    def close(self) -> None:
        self._current = None
        self._worker.shutdown(cancel_futures=True)

    def _synthesise(self, sentence: Sentence) -> None:
        try:
            parts = self._parts(sentence.text)
            while sentence is self._current and (part := next(parts, None)) is not None:
                self._order_for(sentence, Say(sentence.speech, part))
        except Exception:  # whatever a voice does, the conversation goes on
            log.exception("Synthesis failed")
            if not self._failure_reported:  # the report is spoken too, and may fail in turn
                self._failure_reported = True
                self._post(Problem(say.VOICE_FAILED))
        self._order_for(sentence, End(sentence.speech))

    def _order_for(self, sentence: Sentence, order: Order) -> None:
        with self._lock:
            if sentence is self._current:
                self._order(order)

    def _parts(self, text: str) -> Iterator[Samples]:
        voice, rate = self._voice, self._settings.rate
        key = (voice, rate, text)
        if key in self._cache:
            self._cache[key] = self._cache.pop(key)
            yield from self._cache[key]
            return
        parts = []
        for part in voice.synthesise(text, rate):
            parts.append(part)
            yield part
        if len(text) <= LONGEST_CACHED_CHARS:
            self._cache[key] = parts
        if len(self._cache) > CACHED_SENTENCES:
            del self._cache[next(iter(self._cache))]
